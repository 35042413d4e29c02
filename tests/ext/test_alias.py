import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import reference
from textmodels._ext.common import alias
from textmodels.embeddings.word2vec.sampling import keep_thresholds, noise_weights


def probabilities(table):
    own = table[:, 0] / 2**32
    return (own + np.bincount(table[:, 1], 1 - own, len(table))) / len(table)


@given(st.lists(st.just(0.0) | st.floats(1e-9, 1e12), min_size=1, max_size=50).filter(sum))
def test_a_table_holds_its_distribution(weights):
    weights = np.array(weights)
    np.testing.assert_allclose(probabilities(alias.build_table(weights)), weights / weights.sum(), atol=1e-9)


def test_draws_equal_the_reference_and_follow_the_weights():
    weights = np.array([5.0, 0, 1, 3, 1])
    table, draws = alias.build_table(weights), np.empty(200_000, np.int32)
    alias.draw(table, 7, draws)
    assert draws[:200].tolist() == [
        reference.draw_alias(table, reference.random_at(7, i)) for i in range(200)
    ]
    np.testing.assert_allclose(np.bincount(draws) / len(draws), weights / 10, atol=0.004)


@pytest.mark.parametrize("exponent", [0.75, 0, 1, -0.5])
def test_counts_past_32_bits_give_right_tables(exponent):
    counts = np.array([5 * 10**9, 10**9, 1000])
    expected = counts.astype(float) ** exponent
    table = alias.build_table(noise_weights(counts, exponent))
    np.testing.assert_allclose(probabilities(table), expected / expected.sum(), atol=1e-9)
    rarity = 1e-3 * 6e9 / counts[:2]
    np.testing.assert_allclose(keep_thresholds(counts, 1e-3) / 2**31, [*(rarity**0.5 + rarity), 1], rtol=1e-6)


@pytest.mark.parametrize(("exponent", "expected"), [(500, [1, 0]), (-500, [0, 1])])
def test_extreme_exponents_do_not_overflow(exponent, expected):
    assert noise_weights(np.array([10**9, 5]), exponent).tolist() == expected
