"""Exact nearest neighbours by cosine."""

import math

import numpy as np
from numpy.typing import NDArray

from .._ext.vectors import neighbours as kernels
from .._utils.arrays import BLOCK, spans
from .._utils.memory import require_memory
from .._utils.threads import thread_count
from .._utils.types import Doubles, Floats, Longs

_QUERIES_AT_ONCE = 512  # whose panels and heaps stay in the cache
_PRODUCTS_PER_CALL = 1 << 32  # about 0.1 s
_PRODUCTS_PER_THREAD = 1 << 18  # Fewer are not worth waking one for.
_FEW_EXCLUDED = 100  # Up to so many rows are searched with the others, and dropped from the result.


class NotFinite(ValueError):
    """A vector holds NaN or infinity. The caller knows its key."""


def unit_rows(matrix: NDArray[np.floating]) -> Floats:
    """Each row divided by its length; a zero row stays zero."""
    result = np.empty(matrix.shape, np.float32)
    for part in spans(len(matrix), BLOCK // matrix.shape[1]):
        rows = matrix[part].astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        if not np.isfinite(lengths).all():
            raise NotFinite
        result[part] = rows / np.where(lengths, lengths, 1)
    return result


def unit_sum(terms: list[tuple[NDArray[np.floating], float]]) -> Floats:
    """The weighted sum of some vectors at length 1, itself at length 1."""

    def scaled(vector: Doubles, length: float) -> Doubles:
        if not math.isfinite(square := vector.dot(vector)):
            raise NotFinite
        return vector * (length / (math.sqrt(square) or 1))

    first, *others = (scaled(vector.astype(np.float64), weight) for vector, weight in terms)
    return scaled(sum(others, first), 1).astype(np.float32)


def all_cosines(vectors: Floats, queries: Floats) -> Floats:
    """Of a few unit queries with every row, one row a query."""
    parts = spans(len(vectors), BLOCK // vectors.shape[1])
    return np.hstack([queries @ unit_rows(vectors[part]).T for part in parts]).clip(-1, 1)


def nearest_rows(
    vectors: Floats, queries: Floats, topn: int, among: Longs | None = None, workers: int | None = None
) -> tuple[Longs, Floats]:
    """For each unit query the `topn` nearest rows, or as many as there are, and their cosines.

    The best comes first, and of equals the earlier. `among` lists the rows to choose from.
    """
    topn = min(topn, len(vectors if among is None else among))
    require_memory(
        12 * len(queries) * topn, f"{topn:,} neighbours of {len(queries):,} queries", "Lower topn."
    )
    rows, cosines = np.empty((len(queries), topn), np.int64), np.empty((len(queries), topn), np.float32)
    threads = thread_count(workers)
    if topn:
        for batch in spans(len(queries), min(_QUERIES_AT_ONCE, BLOCK // topn)):
            rows[batch], cosines[batch] = _search(vectors, queries[batch], topn, among, threads)
    return rows, cosines


def nearest_to_one(
    vectors: Floats, query: Floats, topn: int, excluded: set[int], among: Longs | None = None
) -> list[tuple[int, float]]:
    """The same for one unit query, with some rows left out."""
    if len(excluded) > _FEW_EXCLUDED:
        allowed = np.arange(len(vectors)) if among is None else among
        among, excluded = allowed[np.isin(allowed, list(excluded), invert=True)], set()
    if not (count := min(topn + len(excluded), len(vectors if among is None else among))):
        return []
    rows, cosines = _search(vectors, query[None], count, among, thread_count())
    found = zip(rows[0].tolist(), cosines[0].tolist(), strict=True)
    return [pair for pair in found if pair[0] not in excluded][:topn]


def distinct(rows: Longs, limit: int) -> Longs:
    """Those below `limit`, each once, in rising order."""
    if 32 * len(rows) < limit:
        return np.unique(rows[rows < limit])
    is_listed = np.zeros(limit + 1, bool)
    is_listed[np.minimum(rows, limit)] = True
    return np.flatnonzero(is_listed[:limit])


def without(rows: Longs, cosines: Floats, excluded: Longs, topn: int) -> tuple[Longs, Floats]:
    """The first `topn` neighbours of each query that are not in its row of `excluded`."""
    unwanted = (rows[:, :, None] == excluded[:, None, :]).any(axis=2)
    topn = min(topn, rows.shape[1] - int(unwanted.sum(axis=1).max(initial=0)))
    order = np.argsort(unwanted, axis=1, kind="stable")[:, :topn]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)


def _search(
    vectors: Floats, queries: Floats, topn: int, among: Longs | None, threads: int
) -> tuple[Longs, Floats]:
    n_candidates = len(vectors if among is None else among)
    threads = max(1, min(threads, n_candidates * queries.size // _PRODUCTS_PER_THREAD, n_candidates // topn))
    scores = np.full((threads, len(queries), topn), -np.inf, np.float32)
    rows = np.zeros(scores.shape, np.int64)
    for part in spans(n_candidates, _PRODUCTS_PER_CALL // queries.size):
        if not kernels.search(vectors, among, part.start, part.stop, queries, scores, rows):
            raise NotFinite
    kernels.merge(scores, rows)
    return rows[0] if among is None else among[rows[0]], scores[0]
