"""Data frames of term counts, whose columns are matched to a model's words by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._utils import validation
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Key

_MIN_ROW_NUMBERS = 10  # Fewer consecutive integers may be counts.


def is_count_frame(X: Any) -> bool:
    """Return whether `X` is a pandas or Polars DataFrame with only numeric columns."""
    if not (hasattr(type(X), "columns") and hasattr(X, "to_numpy") and len(X.columns)):
        return False
    return all(
        dtype.kind in "biuf" if hasattr(dtype, "kind") else dtype.is_numeric() for dtype in set(X.dtypes)
    )


def read_count_frame(frame: Any) -> tuple[Csr, list[Key]]:
    """Return the counts of a frame for which `is_count_frame` holds, and the name of each column."""
    names = validation.distinct_keys("the DataFrame's columns", frame.columns)
    if names == list(range(len(names))):
        raise TypeError(
            "A DataFrame without column names could be counts or sequences. Name each column by its word "
            "for counts, or pass tm.Corpus(frame.to_numpy()) for sequences."
        )
    if hasattr(frame, "sparse") and not any(dtype.fill_value for dtype in set(frame.dtypes)):
        values = frame.sparse.to_coo()
    elif hasattr(frame, "iloc"):
        values = frame.to_numpy(np.float64, na_value=np.nan)
    else:
        values = frame.to_numpy()
    counts = sparse.of_counts(values)
    first_column = counts[:, [0]].toarray()[:, 0]
    if len(first_column) >= _MIN_ROW_NUMBERS and (np.diff(first_column) == 1).all():
        raise ValueError(f"The column {names[0]!r} holds row numbers, not counts. Drop it.")
    return counts, names


def align_count_frame(frame: Any, word_to_column: Mapping[Key, int]) -> Csr:
    """Return the frame's counts in a model's columns. Columns with other names are omitted."""
    counts, names = read_count_frame(frame)
    columns = np.array([word_to_column.get(name, -1) for name in names], np.int32)
    if not len(in_vocabulary := np.flatnonzero(columns >= 0)):
        raise ValueError(
            f"No column of the DataFrame, such as {names[0]!r}, is among the model's words_. Name each "
            "column by its word, or pass a SciPy matrix with the columns of the fitted one."
        )
    counts = counts[:, in_vocabulary]
    indices = columns[in_vocabulary][counts.indices].astype(counts.indptr.dtype)
    aligned = type(counts)(
        (counts.data, indices, counts.indptr), shape=(counts.shape[0], len(word_to_column))
    )
    aligned.sort_indices()
    return aligned
