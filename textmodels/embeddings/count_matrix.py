"""Validation of a user's co-occurrence matrix: its labels, and whether it stores only one triangle."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._utils import validation
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Key
from ..corpus.column_names import validate_column_names

_MIN_TRIANGLE_CELLS = 3  # off the diagonal. Fewer can lie on one side of it by chance.


def validate_counts(
    matrix: Any, words: Iterable[Key] | None, contexts: Iterable[Key] | None, symmetric: bool | None
) -> tuple[Csr, list[Key], list[Key]]:
    """Return a copy of the counts, and the keys of its rows and columns. See `Cooccurrence.from_matrix`."""
    values, row_labels, column_labels = _split_labels(matrix)
    counts = sparse.of_counts(values)
    if words is None and not _is_labelled(row_labels, []):
        raise TypeError("words is required, unless matrix is a DataFrame with the words as its index.")
    row_keys = validate_column_names("words", (row_labels or []) if words is None else words)
    if contexts is None and column_labels and all(isinstance(label, str) for label in column_labels):
        keys_by_name = {str(key): key for key in row_keys}  # A CSV file's header makes integer keys strings.
        if keys_by_name.keys() == set(column_labels):
            column_labels = [keys_by_name[label] for label in column_labels]
    if contexts is not None:
        column_keys = validate_column_names("contexts", contexts)
    elif _is_labelled(column_labels, row_keys) and set(column_labels or ()) != set(row_keys):
        column_keys = validate_column_names("the columns", column_labels or [])
    else:
        column_keys = row_keys
    if counts.shape != (len(row_keys), len(column_keys)):
        raise ValueError(
            f"A shape of {counts.shape} for {len(row_keys):,} words and {len(column_keys):,} contexts."
        )
    is_triangular = _is_triangular(counts)  # before any reordering
    if _is_labelled(row_labels, row_keys):
        counts = counts[_find_label_indices("words", row_keys, row_labels)]
    if _is_labelled(column_labels, column_keys):
        counts = counts[:, _find_label_indices("contexts", column_keys, column_labels)].sorted_indices()
    if symmetric is None and (is_triangular or _is_triangular(counts)) and set(row_keys) == set(column_keys):
        raise ValueError(
            "matrix is triangular, as when text2vec or quanteda stores half of a symmetric matrix, so words "
            "lack some of their contexts. Pass symmetric=True to fill in the other half, or symmetric=False "
            "if the counts are directed."
        )
    if symmetric is not None and validation.flag("symmetric", symmetric):
        return _mirror(counts, row_keys, column_keys), row_keys, row_keys
    return counts, row_keys, column_keys


def _split_labels(matrix: Any) -> tuple[Any, list[Any] | None, list[Any] | None]:
    """Return the values, row labels and column labels. Only data frames have labels."""
    if not hasattr(matrix, "columns"):
        return matrix, None, None
    column_labels = list(getattr(matrix, "column_names", matrix.columns))  # Arrow's `columns` are arrays.
    if not hasattr(matrix, "iloc"):
        values = np.column_stack([np.asarray(matrix[label]) for label in column_labels])
        return values, None, column_labels
    try:
        values = matrix.sparse.to_coo() if hasattr(matrix, "sparse") else matrix.to_numpy(np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"Every column of matrix must contain counts ({error}). If one has the words, make it the index "
            "with set_index."
        ) from error
    return values, list(matrix.index), column_labels


def _is_labelled(labels: list[Any] | None, keys: list[Key]) -> bool:
    """Labels 0, 1, 2... are pandas's default, and mean positions unless they are the keys."""
    return labels is not None and (labels != list(range(len(labels))) or set(labels) == set(keys))


def _find_label_indices(name: str, keys: list[Key], labels: Any) -> list[int]:
    indices = {label: index for index, label in enumerate(labels)}
    if missing := [key for key in keys if key not in indices]:
        raise ValueError(
            f"{missing[0]!r} is in {name}, but is not a label of matrix, which has {labels[0]!r}. Omit "
            f"{name} to use the labels, or pass matrix.to_numpy() to match by position."
        )
    return [indices[key] for key in keys]


def _is_triangular(counts: Csr) -> bool:
    """`counts` has sorted indices, so only the first and last cell of each row are compared."""
    rows = np.flatnonzero(np.diff(counts.indptr))
    first_columns = counts.indices[counts.indptr[rows]]
    last_columns = counts.indices[counts.indptr[rows + 1] - 1]
    is_one_sided = (first_columns >= rows).all() or (last_columns <= rows).all()
    return bool(is_one_sided and counts.nnz - np.count_nonzero(counts.diagonal()) >= _MIN_TRIANGLE_CELLS)


def _mirror(counts: Csr, row_keys: list[Key], column_keys: list[Key]) -> Csr:
    """Return the symmetric matrix in which each empty cell has the count of its transposed cell."""
    if set(row_keys) != set(column_keys):
        raise ValueError("symmetric=True requires that the contexts are the words.")
    counts = counts[:, _find_label_indices("words", row_keys, column_keys)]
    mirrored = counts.maximum(counts.T)
    if ((mirrored - counts).multiply(counts > 0)).count_nonzero():
        raise ValueError(
            "symmetric=True, but some pair of words has two different counts. Pass matrix + matrix.T to add "
            "them."
        )
    return sparse.of_counts(mirrored)
