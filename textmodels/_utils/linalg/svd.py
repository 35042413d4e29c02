"""The truncated singular value decomposition of a sparse matrix."""

from typing import NamedTuple

import numpy as np

from ..._ext.linalg import product as kernels
from ..arrays import BLOCK, aligned_rows, fill_uniform, offsets_of, padded_width, spans
from ..memory import require_memory
from ..progress import progress_bar
from ..threads import blas_threads, log_threads
from ..types import Doubles, Floats
from . import sparse
from .sparse import Csr

_ITERATIONS = 5
_NEGLIGIBLE = 1e-6  # of the largest squared singular value: float32 cannot tell less from zero
_STRIP = 64  # columns that pass through the longer side at a time
_PRODUCTS_PER_CALL = 1 << 29


class SVDFactors(NamedTuple):
    """matrix is close to left * values @ right.T. Past its rank, values and vectors are zero.

    `left` and `right` have further columns of zeros, as `aligned_rows` pads them.
    """

    left: Floats
    values: Floats
    right: Floats


def truncated_svd(
    matrix: Csr, rank: int, rng: np.random.Generator, threads: int, progress: bool | None
) -> SVDFactors:
    """By randomised subspace iteration (Halko, Martinsson and Tropp, 2011) on the shorter side.

    The largest entry of each right vector is positive.
    """
    wide = matrix.shape[0] <= matrix.shape[1]
    width = min(padded_width(rank + max(10, rank // 10)), *matrix.shape)
    require_memory(
        4 * (sum(matrix.shape) + 3 * min(matrix.shape)) * max(width, rank),
        f"An SVD of shape {matrix.shape} to {rank:,} dimensions",
        "Ask for fewer.",
    )
    matrix = sparse.narrowed(matrix)
    square = _Square(*((matrix, matrix.T.tocsr()) if wide else (matrix.T.tocsr(), matrix)), threads)
    with blas_threads(threads):
        basis = _dominant_subspace(square, width, rng, progress)
        squares, rotation = _principal_axes(basis, square.times(basis, np.empty_like(basis)))
        found = int(np.count_nonzero(squares[:rank] > _NEGLIGIBLE * squares[0]))
        values, near = np.zeros(rank, np.float32), aligned_rows(len(basis), rank)
        values[:found] = np.sqrt(squares[:found])
        near[:, :found] = basis @ rotation[:, :found].astype(np.float32)
    basis = near.copy()
    basis[:, :found] /= values[:found]
    far = times(square.long, basis, threads)
    left, right = (near, far) if wide else (far, near)
    signs = np.where(right.max(axis=0) >= -right.min(axis=0), np.float32(1), np.float32(-1))
    left *= signs
    right *= signs
    return SVDFactors(left, values, right)


def times(matrix: Csr, dense: Floats, threads: int, out: Floats | None = None) -> Floats:
    """A float32 matrix times rows that `aligned_rows` laid out."""
    out = aligned_rows(matrix.shape[0], dense.shape[1]) if out is None else out
    for rows, (sizes, columns, values) in sparse.row_blocks(matrix, _PRODUCTS_PER_CALL // dense.shape[1]):
        if len(values):
            some_threads = threads if len(values) > 1 << 12 else 1
            ran = kernels.multiply(offsets_of(sizes), columns, values, dense, out[rows], some_threads)
            log_threads("A sparse product", ran)
        else:
            out[rows] = 0
    return out


class _Square:
    """A A' for a matrix A that is wider than tall."""

    def __init__(self, short: Csr, long: Csr, threads: int) -> None:
        self.short, self.long, self._threads = short, long, threads
        self._between = aligned_rows(long.shape[0], _STRIP)

    def times(self, dense: Floats, out: Floats) -> Floats:
        for strip in spans(dense.shape[1], _STRIP):
            columns = np.ascontiguousarray(dense[:, strip])
            between = self._between.ravel()[: self.long.shape[0] * columns.shape[1]].reshape(
                -1, columns.shape[1]
            )
            out[:, strip] = times(
                self.short, times(self.long, columns, self._threads, between), self._threads
            )
        return out


def _dominant_subspace(
    square: _Square, width: int, rng: np.random.Generator, progress: bool | None
) -> Floats:
    """Orthonormal columns that span about the top eigenvectors of A A'.

    Each pass multiplies by A A' - shift, with the shift near half the smallest eigenvalue kept. That
    centres the unwanted eigenvalues on zero, so they fade much faster than under A A' alone.
    """
    basis = aligned_rows(square.short.shape[0], width)
    if width == len(basis):
        np.fill_diagonal(basis, 1)
        return basis
    fill_uniform(basis, 1, rng)
    product, shift = aligned_rows(*basis.shape), 0.0
    with progress_bar(progress, "SVD", "passes", _ITERATIONS) as bar:
        for iteration in range(_ITERATIONS):
            square.times(basis, product)
            basis *= shift
            product -= basis
            smallest = _orthonormalise(product, out=basis)
            if iteration and smallest > shift:  # The first basis was not orthonormal, so it measures nothing.
                shift = (smallest + shift) / 2
            bar.advance(1)
    _orthonormalise(basis, out=product)  # Again, since one pass in float32 is not exact enough.
    return product


def _orthonormalise(columns: Floats, out: Floats) -> float:
    """Returns their smallest singular value. Directions that are only rounding error become zero."""
    squares, axes = _principal_axes(columns, columns)
    real = squares > 1e-14 * squares[0]
    np.matmul(columns, (axes * real / np.sqrt(np.where(real, squares, 1))).astype(np.float32), out=out)
    return float(np.sqrt(squares[-1])) if real[-1] else 0.0


def _principal_axes(left: Floats, right: Floats) -> tuple[Doubles, Doubles]:
    """The eigenvalues of the symmetric matrix left' right, largest first, and its eigenvectors."""
    gram = np.zeros((left.shape[1], left.shape[1]))
    for part in spans(len(left), BLOCK // left.shape[1]):
        block = left[part].astype(np.float64)
        gram += block.T @ (block if right is left else right[part].astype(np.float64))
    squares, axes = np.linalg.eigh(gram)
    return squares[::-1], axes[:, ::-1]
