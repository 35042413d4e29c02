import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyagrum
import pytest

import textmodels as tm
from tests.support import networks
from tests.support.networks import enumerated, full_joint, random_network, some_evidence, worst_error
from textmodels.bayes.inference import exact


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("pruned", [False, True])
def test_everything_equals_enumeration(each_variant, seed, pruned, monkeypatch):
    monkeypatch.setattr(exact, "_SMALL", 0 if pruned else math.inf)
    net = random_network(seed, 9, zeros=0.3 * (seed % 2))
    evidence = some_evidence(net, seed, seed % 4)
    joint, expected = full_joint(net, evidence), enumerated(net, evidence)
    assert worst_error(net.query(evidence=evidence), expected) < 1e-12
    assert worst_error(expected, net.query(["v5", "v2", *evidence], evidence)) < 1e-12
    assert net.probability(evidence) == pytest.approx(joint.sum(), rel=1e-12)
    assert net.query("v1", evidence).log_evidence == pytest.approx(np.log(joint.sum()), abs=1e-12)
    best = net.most_probable(evidence)
    assert net.probability(best) == pytest.approx(joint.max(), rel=1e-12)
    assert evidence.items() <= best.items()
    triple = np.einsum(joint, range(9), [7, 1, 4]) / joint.sum()
    found = net.joint(["v7", "v1", "v4"], evidence)
    assert list(found.values()) == pytest.approx(triple.ravel(), abs=1e-12)
    assert list(found)[-1] == tuple(net.states(name)[-1] for name in ("v7", "v1", "v4"))


@pytest.mark.parametrize("name", ["alarm", "hepar2", "win95pts", "andes", "pathfinder", "pigs", "munin"])
def test_real_networks_equal_pyagrum(real, name):
    net = real(name)
    evidence, engine = networks.leaf_evidence(net), pyagrum.LazyPropagation(networks.to_agrum(net))
    posterior = net.query(evidence=evidence, method="exact")
    assert worst_error(posterior, networks.agrum_marginals(engine, net.variables, evidence)) < 1e-9
    assert posterior.log_evidence == pytest.approx(np.log(engine.evidenceProbability()))


@pytest.mark.parametrize(("children", "likelihood"), [(300, 0.9), (300, 1 - 1e-6), (2100, 2 / 3)])
def test_evidence_that_underflows_and_then_turns(each_variant, children, likelihood):
    net, evidence = networks.hub(children, likelihood)
    net.add("other", ["a", "b"], ["hub"], [[1, 0], [0.5, 0.5]])
    posterior = net.query(evidence=evidence)
    assert (posterior["hub"]["a"], posterior["other"]["a"]) == pytest.approx((0.3, 0.65))
    assert posterior.log_evidence == pytest.approx(children / 2 * np.log(likelihood * (1 - likelihood)))
    assert net.joint("hub", evidence)["a",] == pytest.approx(0.3)
    assert net.most_probable(evidence)["hub"] == "b"


@pytest.mark.parametrize("method", ["exact", "gibbs", "meanfield", "loopy"])
def test_impossible_evidence_raises_whatever_is_asked(real, method):
    net = tm.BayesianNetwork().add("apart", [0, 1], table=[0.5, 0.5]).add("rare", [0, 1], table=[1, 1e-300])
    net.add("copy", [0, 1], ["rare"], [[1, 0], [0, 1]]).add("rarer", [0, 1], ["copy"], [[1, 0], [1, 1e-300]])
    for evidence in {"rare": 0, "copy": 1}, {"rare": 0, "rarer": 1}:
        with pytest.raises(tm.ImpossibleEvidence, match="rare=0"):
            net.query("apart", evidence, method=method)
    assert net.query("rare", {"rarer": 1}, method=method)["rare"][1] == 1


def test_impossible_evidence_elsewhere(real):
    net, evidence = real("asia"), {"tub": "yes", "either": "no"}
    assert net.probability(evidence) == 0
    for ask in net.most_probable, net.transition_matrix, lambda evidence: net.joint("asia", evidence):
        with pytest.raises(tm.ImpossibleEvidence):
            ask(evidence)


def test_a_tree_is_sized_before_it_is_built():
    net = networks.grid(40)
    with pytest.raises(tm.TooLarge, match='needs over .* GB, and the limit is 1.00 GB.*method="gibbs"'):
        net.query(method="exact", memory="1GB")
    assert worst_error(net.query("g0_1", {"g0_0": 1}), {"g0_1": net.table("g0_1")[1]}) < 1e-12
    assert net.query("g39_39", samples=50).method == "gibbs"


@pytest.mark.parametrize("workers", [1, 3])
def test_a_batch_equals_single_queries(real, workers):
    net = real("alarm")
    rows = [some_evidence(net, seed, seed % 9) for seed in range(40)]
    result = net.query_batch(["HR", "CO"], rows, workers=workers)
    for i, row in enumerate(rows):
        single = net.query(["HR", "CO"], row)
        assert worst_error({name: result[name][i] for name in result}, single) < 1e-14
        assert result.log_evidence[i] == pytest.approx(single.log_evidence)
    assert net.query_batch("HR", [])["HR"].shape == (0, 3)


def test_an_impossible_row(real):
    rows = [{"tub": None}, {"tub": "yes", "either": "no"}]
    with pytest.raises(tm.ImpossibleEvidence, match="Row 1"):
        real("asia").query_batch("smoke", rows)
    result = real("asia").query_batch("smoke", rows, on_impossible="nan")
    np.testing.assert_allclose(result["smoke"], [[0.5, 0.5], [np.nan, np.nan]])
    assert result.log_evidence[1] == -np.inf


def test_queries_from_many_threads(real):
    net = real("pathfinder")
    cases = [networks.leaf_evidence(net, seed) for seed in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda case: net.query(None, case), cases)) == [
            net.query(None, c) for c in cases
        ]
