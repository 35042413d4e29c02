import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from textmodels._ext import variant
from textmodels._ext.common import runtime


def blended(isa, rows, hidden, bias, base, threads):
    result = np.empty(len(rows), np.float32)
    return variant("sessions.softmax", isa).blend(rows, hidden, bias, 0.7, base, 0.3, result, threads), result


@given(
    st.sampled_from([1, 7, 8, 2048, 2049, 5003]), st.sampled_from([1, 8, 13, 32]), st.sampled_from([0.1, 30])
)
def test_it_equals_numpy_on_any_number_of_threads(isa, n_rows, width, spread):
    rng = np.random.default_rng(n_rows)
    rows, hidden, bias, base = (
        rng.normal(size=shape).astype("f") for shape in [(n_rows, width), width, n_rows, n_rows]
    )
    arrays = rows, spread * hidden, bias, abs(base) / n_rows
    (one, result), (several, again) = (blended(isa, *arrays, threads) for threads in (1, 3))
    assert (one, several) == (1, 3 if runtime.OPENMP else 1)
    np.testing.assert_array_equal(result, again)
    np.testing.assert_allclose(
        result, 0.7 * softmax(rows.astype(float) @ arrays[1] + bias) + 0.3 * arrays[3], 1e-3
    )


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", [0, 2050, 3002])
def test_a_score_that_is_not_finite_is_reported(isa, value, row):
    rows, ones = np.ones((3003, 8), np.float32), np.ones(3003, np.float32)
    rows[row, 3] = value
    assert blended(isa, rows, ones[:8], ones, ones, 1)[0] == 0
