"""Arrays laid out for the kernels, and ways to walk large ones in blocks."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._ext.common import memory as kernels
from . import validation
from .types import Floats, Longs

Count = TypeVar("Count", int, Longs)

LINE = 16  # float32 values in a cache line
BLOCK = 1 << 20  # elements that a NumPy pass handles at a time, which bounds its temporaries


def spans(length: int, step: int) -> Iterator[slice]:
    """Consecutive slices of at most `step` that cover `range(length)`."""
    step = max(1, step)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def weighted_spans(costs: Longs, limit: int) -> Iterator[slice]:
    """Consecutive slices whose costs add up to at most `limit`, or that hold one item."""
    ends, start = costs.cumsum(), 0
    while start < len(costs):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - costs[start] + limit, side="right")))
        yield slice(start, stop)
        start = stop


def offsets_of(sizes: NDArray[Any]) -> Longs:
    """Where runs of these sizes start when laid end to end, and where the last one stops."""
    return np.concatenate([[0], sizes.cumsum(dtype=np.int64)])


def padded_width(width: int) -> int:
    return -(-width // LINE) * LINE


def aligned_rows(rows: int, width: int, threads: int = 1) -> Floats:
    """A zero matrix whose rows are padded to whole cache lines and start on one."""
    size = rows * padded_width(width)
    memory = np.empty(size + LINE, np.float32)  # Unlike `zeros`, this asks for huge pages in any NumPy.
    kernels.clear(memory.view(np.uint8).data, threads)
    skip = -memory.ctypes.data % (4 * LINE) // 4
    return memory[skip : skip + size].reshape(rows, padded_width(width))


def copy_of(array: NDArray[Any], threads: int) -> NDArray[Any]:
    """Of a flat, contiguous array."""
    copy = np.empty(len(array), array.dtype)
    kernels.copy(array.view(np.uint8).data, copy.view(np.uint8).data, threads)
    return copy


def fill_uniform(matrix: Floats, bound: float, rng: np.random.Generator) -> None:
    """Fill with draws from [-bound, bound)."""
    for rows in spans(len(matrix), BLOCK // matrix.shape[1]):
        matrix[rows] = (rng.random(matrix[rows].shape, np.float32) - 0.5) * (2 * bound)


def strip_padding(padded: Floats, width: int) -> Floats:
    """The first `width` columns as a contiguous matrix, moved together inside the memory of `padded`."""
    packed = padded.reshape(-1)[: len(padded) * width].reshape(len(padded), width)
    for rows in spans(len(padded), BLOCK // width):
        packed[rows] = padded[rows, :width]
    return packed


def select_top_k(scores: NDArray[Any], topn: int) -> NDArray[np.intp]:
    """Return the indices of the `topn` largest scores, best first. Ties keep their order, and NaN is last."""
    keys = -scores.astype(np.result_type(scores, np.int8), copy=False)
    if 0 < validation.integer("topn", topn, 0) < len(keys):
        candidates = np.flatnonzero(~(keys > np.partition(keys, topn - 1)[topn - 1]))
        return candidates[np.argsort(keys[candidates], kind="stable")[:topn]]
    return np.argsort(keys, kind="stable")[:topn]


def distinct_rows(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct rows and their counts. Comparing rows as bytes is much faster than by columns."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, counts = np.unique(whole, return_index=True, return_counts=True)
    return rows[firsts], counts


def all_finite(*arrays: NDArray[Any]) -> bool:
    return all(np.isfinite(array.min()) and np.isfinite(array.max()) for array in arrays)
