"""Copies of a matrix that train apart for a round, and are then made equal again.

Workers that change a row in the same direction have corrected the same error, so their sum would overshoot.
Changes in unrelated directions should add up. As in AdaSum (Maleki et al., 2021), the sum is therefore
scaled, here by sum |change|^2 / |sum of changes|^2. That is 1 for orthogonal changes, and gives the mean of
equal ones. Nearly all changes share a few directions, which would damp everything else along with them. So
each of those directions is scaled on its own.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._ext.word2vec import deltas as kernels
from .._utils.threads import blas_threads
from .._utils.types import Doubles, Floats, Ids

_SAMPLE = 2000  # changes, from which the shared directions are found


class Changes(NamedTuple):
    """To the rows that one worker merges. Worker j of n has rows j, j + n, ..., at indices 0, 1, ..."""

    indices: Ids
    bfloat16s: NDArray[np.uint16]


class Replica:
    """One worker's copy. It reuses its message buffers, since fresh pages cost more than the arithmetic.

    That is safe: no worker finds changes before all have merged, or merges before all have found theirs.
    """

    def __init__(self, rows: Floats, n_workers: int, threads: int) -> None:
        self._rows, self._before, self._n_workers, self._threads = rows, rows.copy(), n_workers, threads
        most, width = rows[::n_workers].shape
        self._outgoing = np.empty((n_workers, most, width), np.uint16)
        self._incoming = np.empty((n_workers * most, width), np.uint16)
        self._merged = np.empty((most, width), np.uint16)

    def mark_synchronised(self) -> None:
        """Take the rows as they are now for the state that all workers share."""
        self._before[:] = self._rows

    def changes(self) -> list[Changes]:
        """What has changed since the last merge, split by the worker that merges it."""
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._changes_for, range(self._n_workers)))

    def merge(self, changes: Sequence[Changes], ceilings: Floats) -> Changes:
        """Merge all workers' changes to this one's rows. `ceilings` has the largest scale for each row."""
        indices = np.concatenate([part.indices for part in changes])
        bfloat16s = np.concatenate([part.bfloat16s for part in changes], out=self._incoming[: len(indices)])
        order = np.argsort(indices, kind="stable")
        offsets = np.flatnonzero(np.diff(indices[order], prepend=-1, append=-1)).astype(np.int32)
        indices = indices[order[offsets[:-1]]]
        merged = self._merged[: len(indices)]
        kernels.merge(offsets, order, bfloat16s, shared_directions(bfloat16s), ceilings[indices], merged)
        return Changes(indices, merged)

    def adopt(self, merged: Sequence[Changes]) -> None:
        """Replace this worker's own changes by the merged ones."""
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(self._apply, range(self._n_workers), merged))

    def _changes_for(self, rank: int) -> Changes:
        indices, bfloat16s = np.empty(len(self._merged), np.int32), self._outgoing[rank]
        count = kernels.find(self._rows, self._before, rank, self._n_workers, indices, bfloat16s)
        return Changes(indices[:count], bfloat16s[:count])

    def _apply(self, rank: int, changes: Changes) -> None:
        kernels.apply(*changes, rank, self._n_workers, self._rows, self._before)


def ceilings_for(steps: Doubles, n_workers: int) -> Floats:
    """The most that the sum of the workers' changes to each row may count.

    A row that is trained very often forgets its start, and then the workers' copies differ only by noise.
    Suppose that one machine would move it 1 - exp(-s) of the way to its optimum, where s is the sum of its
    steps. Each of n workers then moves it 1 - exp(-s / n). The ceiling is the first amount over n times the
    second, and falls from 1 to 1 / n.
    """
    steps = np.maximum(steps, 1e-9)
    return np.asarray(np.expm1(-steps) / (n_workers * np.expm1(-steps / n_workers)), np.float32)


def shared_directions(bfloat16s: NDArray[np.uint16]) -> Floats:
    """Orthonormal rows, or zeros. A column that no sampled change has, such as padding, is zero in all."""
    directions = np.zeros((kernels.DIRECTIONS, bfloat16s.shape[1]), np.float32)
    sample = np.left_shift(bfloat16s[:: 1 + len(bfloat16s) // _SAMPLE], 16, dtype=np.uint32).view(np.float32)
    squares = np.einsum("ij,ij->i", sample, sample)
    usable = (squares > 0) & (squares < np.inf)
    units = sample[usable] / np.sqrt(squares[usable, None])
    with blas_threads(1):
        products = (units.T @ units).astype(np.float64)
        used = products.diagonal() > 0
        axes = np.linalg.eigh(products[np.ix_(used, used)])[1].T[::-1][: len(directions)]
    directions[: len(axes), used] = axes
    return directions
