"""The default prior, which backs off to fewer parents."""

import itertools

import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from textmodels.bayes.learning import backoff

PARENTS = list("abcdef")
ARCS = [(name, "fault") for name in PARENTS]


def make_rows(row_count=500, seed=0):
    """The rate of `fault` is 0.3 where c is 0, and 0.02 elsewhere. Most configurations have no row."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(3, size=(row_count, len(PARENTS))), columns=PARENTS)
    return rows.assign(fault=(rng.random(row_count) < np.where(rows.c == 0, 0.3, 0.02)).astype(int))


def get_rate(network, **evidence):
    return network.query("fault", evidence)["fault"][1]


@pytest.mark.parametrize(
    "fit",
    [
        lambda rows: tm.BayesianNetwork.from_arcs(ARCS, rows),
        lambda rows: tm.BayesianNetwork.from_arcs(ARCS, rows, prior=1).fit(rows),
        lambda rows: tm.BayesianNetwork.learn(rows, required=ARCS, max_parents=6),
        lambda rows: tm.BayesianNetwork.from_arcs(
            ARCS, rows.mask(np.random.default_rng(1).random(rows.shape) < [0.1, 0.1, 0, 0.1, 0.1, 0.1, 0])
        ),
    ],
    ids=["from_arcs", "fit", "learn", "missing cells"],
)
def test_sparse_table_keeps_the_rates_of_the_rows(fit):
    network = fit(rows := make_rows())
    assert get_rate(network) == pytest.approx(rows.fault.mean(), abs=0.01)
    for state, expected in rows.groupby("c").fault.mean().items():
        assert get_rate(network, c=state) == pytest.approx(expected, abs=0.03)


def test_command_backs_off_by_default(run, tmp_path):
    (rows := make_rows()).to_csv(tmp_path / "rows.csv", index=False)
    required = " ".join(f"--required {parent} {child}" for parent, child in ARCS)
    assert run(f"learn rows.csv -o faults.bif {required}")[0] == 0
    assert get_rate(tm.load(tmp_path / "faults.bif")) == pytest.approx(rows.fault.mean(), abs=0.01)


def test_unobserved_parent_state_gets_the_rate_of_a_rare_outcome():
    network = tm.BayesianNetwork().add("site", range(3)).add("fault", [0, 1], ["site"])
    network.fit({"site": [0, 1] * 1000, "fault": [1] * 10 + [0] * 1990})
    assert get_rate(network, site=2) == pytest.approx(0.005, abs=0.001)


def test_interaction_without_main_effects_is_not_smoothed_away():
    rows = [{"a": a, "b": b, "fault": a ^ b} for a, b in itertools.product([0, 1], repeat=2)] * 25
    assert get_rate(tm.BayesianNetwork.from_arcs(ARCS[:2], rows), a=0, b=1) > 0.99


def test_intervened_rows_do_not_enter_the_prior():
    rows, forced = make_rows(), make_rows(seed=1).assign(fault=1)
    expected = tm.BayesianNetwork.from_arcs(ARCS, rows).table("fault")
    intervened = [None] * len(rows) + ["fault"] * len(forced)
    network = tm.BayesianNetwork.from_arcs(ARCS, pd.concat([rows, forced]), intervened=intervened)
    np.testing.assert_allclose(network.table("fault"), expected)


def test_table_does_not_depend_on_the_order_of_the_parents():
    forward, backward = (tm.BayesianNetwork.from_arcs(arcs, make_rows()) for arcs in (ARCS, ARCS[::-1]))
    np.testing.assert_allclose(forward.table("fault"), backward.table("fault").transpose(5, 4, 3, 2, 1, 0, 6))


def test_concentration_maximizes_the_leave_one_out_likelihood_by_enumeration():
    counts = np.array([[9.0, 1, 0], [2, 6, 1], [0, 0, 0], [1, 0, 12]])

    def compute_log_likelihood(concentration):
        total = 0
        for row, state in np.argwhere(counts):
            remaining = counts.copy()
            remaining[row, state] -= 1
            mean = (remaining[:, state].sum() + 2 / 3) / (remaining.sum() + 2)
            estimate = (remaining[row, state] + concentration * mean) / (remaining[row].sum() + concentration)
            total += counts[row, state] * np.log(estimate)
        return total

    scores = np.array(list(map(compute_log_likelihood, backoff._CONCENTRATIONS))) + backoff._LOG_HYPERPRIOR
    assert backoff.Backoff.from_counts(counts).concentrations == [backoff._CONCENTRATIONS[scores.argmax()]]


@pytest.mark.parametrize("name", ["alarm", "insurance"])
def test_held_out_likelihood_exceeds_that_of_a_pseudocount(real, name):
    rows = pd.DataFrame(real(name).sample(3300))
    default, pseudocount = (
        real(name).copy().fit(rows[:300], prior=prior).log_likelihood(rows[300:]) for prior in (None, 1)
    )
    assert default > pseudocount
