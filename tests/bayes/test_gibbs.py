import warnings

import numpy as np
import pytest

import textmodels as tm
from tests.support import networks
from tests.support.networks import enumerated, marginals_of, random_network, some_evidence, worst_error
from textmodels.bayes.inference.gibbs import chains, diagnostics
from textmodels.bayes.inference.gibbs import initialization as starts

SAMPLERS = [{}, {"max_table": 1}, {"max_table": 12, "scan": "random"}, {"blocking": False}]


@pytest.mark.parametrize("settings", SAMPLERS, ids=str)
def test_evidence_reaches_its_causes(leak, settings):
    trace = leak.gibbs({"wet": "yes"}, **settings)
    assert trace.converged
    assert trace.marginal("leak")[True] == pytest.approx(9 / 13, abs=0.01)
    assert trace.samples["leak"].shape == (4, 10_000)
    assert trace.samples["leak"].mean() == pytest.approx(trace.expectation(lambda draw: draw["leak"]))
    assert set(trace.samples["wet"].flat) == {"yes"}
    assert trace.interval("wet", "yes") == (1, 1)


@pytest.mark.parametrize("settings", SAMPLERS, ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_marginals_equal_enumeration(each_variant, seed, settings):
    net = random_network(seed, 10)
    evidence = some_evidence(net, seed, 3)
    trace = net.gibbs(evidence, samples=20_000, **settings)
    assert worst_error(marginals_of(trace), enumerated(net, evidence)) < 0.015


@pytest.mark.parametrize("zeros", [0, 0.2])
def test_a_random_sweep_follows_the_transition_matrix(each_variant, zeros):
    net, evidence = random_network(5, 4, zeros, most_states=3), {"v3": "s0"}
    assignments, q = net.transition_matrix(evidence)
    p = np.array([net.probability(evidence | assignment) for assignment in assignments])
    assert p.sum() == pytest.approx(net.probability(evidence))
    np.testing.assert_allclose(q.sum(axis=1), 1)
    np.testing.assert_allclose(p[:, None] * q, (p[:, None] * q).T, atol=1e-15)
    samples = net.gibbs(evidence, samples=100_000, chains=1, scan="random", blocking=False).samples
    place = {tuple(assignment.values()): i for i, assignment in enumerate(assignments)}
    path = [place[draw] for draw in zip(*(samples[name][0].tolist() for name in assignments[0]), strict=True)]
    moves = np.zeros(q.shape)
    np.add.at(moves, (path[:-1], path[1:]), 1)

    def misfit(power):
        expected = moves.sum(axis=1, keepdims=True) * np.linalg.matrix_power(q, power)
        return np.max(np.abs(moves - expected) / np.sqrt(expected + 1))

    assert misfit(3) < 4.5 < min(misfit(2), misfit(4))


@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", "win95pts", "andes", "pathfinder", "pigs"])
@pytest.mark.parametrize("leaves", [{}, {"every": 1, "most": None}], ids=["some leaves", "all leaves"])
def test_real_networks(real, name, leaves):
    net = real(name)
    evidence = networks.leaf_evidence(net, **leaves)
    posterior = net.query(evidence=evidence, method="gibbs", samples=4000)
    assert posterior.converged
    assert worst_error(posterior, net.query(evidence=evidence)) < 0.02


def test_the_bound_cannot_solve_the_hard_networks_whole(real):
    for name in "andes", "pathfinder", "pigs":
        graph, exact = real(name)._graph, real(name)._exact
        assert exact.whole.order.cells / len(graph) > chains.MAX_TABLE


def test_a_grid_that_needs_several_blocks():
    net, evidence = networks.grid(14), {"g13_13": 1, "g7_7": 0, "g13_2": 1}
    assert not chains.NetworkSampler(net._exact.factors, net._given(evidence)[1]).is_whole
    assert worst_error(marginals_of(net.gibbs(evidence, samples=4000)), net.query(evidence=evidence)) < 0.02


@pytest.mark.parametrize("seed", range(8))
def test_the_textbook_sampler_says_when_it_is_trapped(real, seed):
    with pytest.warns(tm.ConvergenceWarning, match="disagree|blocked sweeps"):
        assert not real("asia").gibbs(blocking=False, seed=seed).converged


def test_blocks_that_are_too_small_say_when_they_are_trapped():
    net = tm.BayesianNetwork().add("a", [0, 1], table=[0.999, 0.001]).add("b", [0, 1], ["a"], np.eye(2))
    net.add("c", [0, 1], ["b"], [[0.999, 0.001], [0.001, 0.999]])
    with pytest.warns(tm.ConvergenceWarning, match="no chain came to .*=1"):
        assert not net.gibbs({"c": 1}, max_table=2).converged


@pytest.mark.parametrize("seed", range(30))
def test_right_or_not_converged(seed):
    net = random_network(seed, 10, zeros=0.6)
    evidence = some_evidence(net, seed)
    for settings in {"blocking": False}, {"max_table": 8}:
        with warnings.catch_warnings(action="ignore", category=tm.ConvergenceWarning):
            trace = net.gibbs(evidence, samples=5000, **settings)
        assert not trace.converged or worst_error(marginals_of(trace), enumerated(net, evidence)) < 0.05


def test_intervals_cover_the_exact_value():
    net = tm.BayesianNetwork().add("a", [0, 1], table=[0.6, 0.4])
    for parent, name in "ab", "bc", "cd":
        net.add(name, [0, 1], [parent], [[0.9, 0.1], [0.1, 0.9]])
    exact = net.query("a", {"d": 1})["a"][1]
    with warnings.catch_warnings(action="ignore", category=tm.ConvergenceWarning):
        traces = [
            net.gibbs({"d": 1}, samples=2000, blocking=False, seed=seed, workers=1) for seed in range(200)
        ]
    assert 182 <= sum(low <= exact <= high for low, high in (t.interval("a", 1) for t in traces)) <= 197
    assert traces[0].ess("a") < 8000 / 4


def test_diagnostics_equal_arviz(real):
    with warnings.catch_warnings(action="ignore"):
        import arviz
    trace = real("cancer").gibbs({"Xray": "positive"}, blocking=False)
    data = trace.to_arviz()
    assert data["posterior"]["Cancer"].attrs["states"] == ["True", "False"]
    assert trace.ess("Cancer") == pytest.approx(float(arviz.ess(data, method="mean")["Cancer"]), rel=0.02)
    assert trace.rhat("Cancer") == pytest.approx(float(arviz.rhat(data, method="split")["Cancer"]))


def test_chains_that_are_stuck_apart_have_no_effective_size():
    assert diagnostics.effective_size(np.repeat([[0], [1]], 1000, axis=1)) < 3


@pytest.mark.parametrize("settings", SAMPLERS, ids=str)
def test_the_same_seed_on_any_number_of_threads(real, settings):
    net = real("hepar2")
    with warnings.catch_warnings(action="ignore", category=tm.ConvergenceWarning):
        one, three, other = (
            net.gibbs(networks.leaf_evidence(net), samples=300, workers=workers, seed=seed, **settings)._codes
            for workers, seed in [(1, 0), (3, 0), (1, 1)]
        )
    assert (one == three).all() and (one != other).any() and (one[0] != one[1]).any()


def test_thinning_and_burn_in_skip_sweeps(leak):
    def draws(**settings):
        with warnings.catch_warnings(action="ignore", category=tm.ConvergenceWarning):
            return leak.gibbs(blocking=False, **settings).samples["leak"]

    assert (draws(samples=100, burn_in=0)[:, 44::5] == draws(samples=12, burn_in=40, thin=5)).all()


@pytest.mark.parametrize("blocking", [False, True])
def test_a_hub_whose_products_underflow(each_variant, blocking):
    net, evidence = networks.hub(300, 1 - 1e-6)
    assert net.gibbs(evidence, samples=2000, blocking=blocking).marginal("hub")["a"] == pytest.approx(
        0.3, abs=0.02
    )


def test_a_long_chain_and_many_states():
    net = tm.BayesianNetwork().add("n0", range(300), table=np.eye(300)[299])
    for i in range(1, 2000):
        net.add(
            f"n{i}",
            [0, 1],
            [f"n{i - 1}"],
            [[0.9, 0.1]] * 299 * (i == 1) + [[0.9, 0.1]] * (i > 1) + [[0.1, 0.9]],
        )
    trace = net.gibbs({"n1999": 1}, samples=500, burn_in=0)
    assert trace.marginal("n0")[299] == 1
    assert trace.marginal("n1998")[1] == pytest.approx(0.9, abs=0.03)


def test_a_sampler_without_a_start_says_just_that(real, monkeypatch):
    monkeypatch.setattr(starts, "_SEARCH_ROUNDS", 0)
    monkeypatch.setattr(starts, "_PROOF_MEMORY", 0)
    with pytest.raises(ValueError, match="found no start.*may still be possible") as caught:
        real("asia").gibbs({"tub": "no", "either": "yes", "smoke": "no"})
    assert not isinstance(caught.value, tm.ImpossibleEvidence)


def test_an_interval_allows_for_a_trap_too_small_to_report():
    net = tm.BayesianNetwork().add("rare", [0, 1], table=[0.997, 0.003])
    for i in range(12):
        net.add(f"c{i}", [0, 1], ["rare"], [[0.99, 0.01], [0.01, 0.99]])
    assert net.gibbs(blocking=False).interval("rare", 1)[1] > 0.003
