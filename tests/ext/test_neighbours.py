import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import reference
from tests.support.emulation import every_variant
from textmodels.vectors import search

kernels = every_variant("vectors.neighbours")


def nearest(kernels, vectors, queries, topn, among=None, workers=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "kernels", kernels)
        patch.setattr(search, "_PRODUCTS_PER_THREAD", 1)
        patch.setattr(search, "_PRODUCTS_PER_CALL", 50_000)
        return search.nearest_rows(vectors, search.unit_rows(queries), topn, among, workers)


@given(
    shape=st.tuples(st.sampled_from([1, 5, 97, 300]), st.sampled_from([1, 3, 8, 9, 16, 17, 32, 100])),
    n_queries=st.sampled_from([1, 4, 5, 16, 35]),
    topn=st.sampled_from([1, 3, 10, 1000]),
    scale=st.sampled_from([1, 1e-25, 1e25]),
    subset=st.booleans(),
    workers=st.integers(1, 3),
)
def test_search_equals_a_full_product(kernels, shape, n_queries, topn, scale, subset, workers):
    rng = np.random.default_rng(0)
    vectors, queries = scale * rng.standard_normal(shape, np.float32), rng.normal(size=(n_queries, shape[1]))
    vectors[3::11] = 0
    candidates = np.arange(0, shape[0], 1 + subset)
    rows, cosines = nearest(kernels, vectors, queries, topn, candidates if subset else None, workers)
    exact = reference.cosines(queries, vectors)
    np.testing.assert_allclose(cosines, -np.sort(-exact[:, candidates])[:, :topn], atol=1e-5)
    np.testing.assert_allclose(cosines, np.take_along_axis(exact, rows, 1), atol=1e-5)
    assert all(len(set(row)) == len(row) and set(row) <= set(candidates) for row in rows)


@pytest.mark.parametrize("n_queries", [1, 20])
@pytest.mark.parametrize("workers", [1, 3])
def test_of_equals_the_earlier_row_wins(kernels, n_queries, workers):
    rows, _ = nearest(kernels, np.ones((500, 12), np.float32), np.ones((n_queries, 12)), 7, workers=workers)
    assert rows.tolist() == [list(range(7))] * n_queries


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("width", [3, 20])
def test_a_row_that_is_not_finite_stops_the_search(kernels, bad, width):
    vectors = np.ones((200, width), np.float32)
    vectors[150, -1] = bad
    with pytest.raises(search.NotFinite):
        nearest(kernels, vectors, np.ones((1, width)), 3)
