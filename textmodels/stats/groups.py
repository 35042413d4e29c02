"""Documents grouped by a column of their metadata."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import warn
from .._utils.types import Doubles, Longs
from ..corpus.records import SOURCE
from ..tables.columns import as_column
from ..tables.table import Table

_MOST_POINTS, _BINS = 32, 20  # along a trend
_MIN_IDENTIFIER_LEVELS = 20


def column_of(metadata: Table, given: Any, n_documents: int) -> NDArray[Any]:
    """The one with that name, or those values."""
    if isinstance(given, str | int):
        if given not in metadata:
            raise make_missing_column_error(given, metadata)
        return metadata[given]
    if len(column := as_column("of groups", given)) != n_documents:
        raise ValueError(
            f"Give a column's name or {n_documents:,} values, one for each document, not {given!r:.60}."
        )
    if (
        hasattr(given, "iloc")
        and not given.index.is_monotonic_increasing
        and set(given.index) == set(range(n_documents))
    ):
        raise ValueError(
            "The index of this Series is a permutation of the documents' positions, so it is ambiguous. "
            "Pass series.sort_index() to match by label, or series.to_numpy() to match by position."
        )
    return column


def make_missing_column_error(name: Hashable, metadata: Table, hint: str = "") -> ValueError:
    """`hint` replaces the default remedy, which is for a fitted model."""
    remedy = f" Pass the fitted documents as corpus=tm.Corpus(..., keep=[{name!r}])."
    if hint or metadata.keys() - {SOURCE}:
        columns = ", ".join(map(repr, metadata)) or "none"
        return ValueError(
            f"The documents have no column {name!r}. The columns are: {columns}.{hint or remedy}"
        )
    return ValueError(
        f"There is no column {name!r}, because the model has no metadata: it was saved without "
        f"include_metadata=True, or fitted without keep= or on a cluster.{remedy}"
    )


def reject_identifier(name: object, level_count: int, document_count: int) -> None:
    """Raise if a categorical variable has fewer than two documents for each level, as an id has."""
    if level_count > max(_MIN_IDENTIFIER_LEVELS, document_count / 2):
        raise ValueError(
            f"{name!r:.40} has {level_count:,} distinct values in {document_count:,} documents, so it "
            "identifies documents and does not group them. Use a column with fewer values, or "
            "a number as a term of effects."
        )


def warn_of_missing_values(missing_count: int, document_count: int) -> None:
    if missing_count:
        warn(f"{missing_count:,} of {document_count:,} documents lack a value, and are left out.")


def grouped(name: Hashable, column: NDArray[Any]) -> tuple[list[Any], Longs]:
    """The distinct values in order, and each document's number among them: -1 if it has none."""
    if column.dtype.kind in "bif":
        is_present, codes = column == column, np.full(len(column), -1, np.int64)
        values, codes[is_present] = np.unique(column[is_present], return_inverse=True)
        return values.tolist(), codes
    cells = column.tolist()
    try:
        distinct = {cell for cell in set(cells) if cell is not None and cell == cell}
    except TypeError:
        raise ValueError(
            f"{name!r:.40} has lists for values, and a document can be in only one group."
        ) from None
    levels = sorted(distinct, key=lambda cell: (isinstance(cell, str), cell))
    numbers = {level: number for number, level in enumerate(levels)}
    return levels, np.array([numbers.get(cell, -1) for cell in cells], np.int64)


def stretches(name: Hashable, column: NDArray[Any]) -> tuple[NDArray[Any], Longs]:
    """As `grouped`, for a trend along numbers, ISO dates or ordered labels.

    Many numbers or dates are put in bins of equal width, each at the mean of its documents.
    """
    levels, codes = grouped(name, column)
    if not levels:
        raise ValueError(f"No document has a value for {name!r:.40}.")
    places = _as_dates(levels) if column.dtype == object else np.array(levels)
    if len(levels) <= _MOST_POINTS:
        return places, codes
    if places.dtype == object:
        raise ValueError(
            f"{name!r:.40} has {len(levels):,} labels. A trend needs numbers, ISO dates or few labels."
        )
    numbers: Doubles = places.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name!r:.40} has an infinite value.")
    edges = np.linspace(numbers[0], numbers[-1], _BINS + 1)[1:-1]
    bins = np.unique(np.digitize(numbers, edges), return_inverse=True)[1]
    sizes = np.bincount(codes[codes >= 0])
    means = np.bincount(bins, sizes * numbers) / np.bincount(bins, sizes)
    if places.dtype.kind == "M":
        means = means.astype(np.int64).astype(places.dtype)
    return means, np.append(bins, -1)[codes]


def _as_dates(levels: list[Any]) -> NDArray[Any]:
    """Or else as labels."""
    try:
        if all(isinstance(level, str) and level[4:5] == "-" for level in levels):
            return np.array([level[:19] for level in levels], "datetime64[s]")
    except ValueError:
        pass
    return np.array(list(map(str, levels)), object)
