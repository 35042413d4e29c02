import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from textmodels._ext import variant
from textmodels._utils.arrays import aligned_rows
from textmodels._utils.linalg import svd


def decompose(dense, rank):
    left, values, right = svd.truncated_svd(
        scipy.sparse.csr_matrix(dense), rank, np.random.default_rng(0), 2, False
    )
    return svd.SVDFactors(left[:, :rank], values, right[:, :rank])


@given(st.integers(1, 120), st.integers(1, 120), st.integers(1, 150), st.floats(0, 1), st.integers(1, 3))
def test_the_product_equals_scipys(isa, n_rows, n_columns, width, density, threads):
    matrix = scipy.sparse.random(n_rows, n_columns, density, "csr", np.float32, 0)
    dense = aligned_rows(n_columns, width)
    dense[:] = np.random.default_rng(0).normal(size=dense.shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svd, "kernels", variant("linalg.product", isa))
        np.testing.assert_allclose(svd.times(matrix, dense, threads), matrix @ dense, atol=1e-4)


@pytest.mark.parametrize("shape", [(200, 300), (300, 200), (12, 300), (300, 12), (1, 1)])
@pytest.mark.parametrize("true_rank", [3, 200])
def test_it_equals_a_dense_svd(shape, true_rank):
    rng = np.random.default_rng(0)
    dense = (
        rng.normal(size=(shape[0], true_rank))
        / np.arange(1, true_rank + 1)
        @ rng.normal(size=(true_rank, shape[1]))
    )
    left, values, right = decompose(dense, 10)
    u, s, vt = np.linalg.svd(dense, full_matrices=False)
    found = min(10, true_rank, *shape)
    assert (left.shape, right.shape) == ((shape[0], 10), (shape[1], 10))
    np.testing.assert_allclose(values, [*s[:found], *[0] * (10 - found)], rtol=1e-3)
    np.testing.assert_allclose(left * values @ right.T, u[:, :10] * s[:10] @ vt[:10], atol=1e-3 * s[0])
    for side in left, right:
        np.testing.assert_allclose(side.T @ side, np.diag(np.arange(10) < found), atol=1e-3)
    assert (right.max(axis=0) >= -right.min(axis=0)).all()


def test_equal_singular_values_and_a_zero_matrix():
    np.testing.assert_allclose(decompose(np.eye(100), 5).values, 1, rtol=1e-5)
    assert not any(factor.any() for factor in decompose(np.zeros((50, 60)), 5))
