"""Interventions, soft evidence, predictions and information, against enumeration and pyAgrum."""

import numpy as np
import pandas as pd
import pytest

from tests.support import networks
from tests.support.networks import enumerated, full_joint, marginals_of, random_network, to_agrum, worst_error
from textmodels.bayes.inference import exact


def mixed_evidence(net, seed):
    """One state that is possible, and two likelihoods."""
    rng, evidence = np.random.default_rng(seed), networks.some_evidence(net, seed, 3)
    for name in list(evidence)[1:]:
        evidence[name] = {state: rng.random() for state in reversed(net.states(name))}
    return evidence


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("small", [exact._SMALL, 0], ids=["whole", "pruned"])
def test_soft_evidence_equals_enumeration(seed, small, monkeypatch):
    monkeypatch.setattr(exact, "_SMALL", small)
    net = random_network(seed, zeros=0.2)
    first = mixed_evidence(net, seed)
    second = {
        name: {s: 1 - p for s, p in v.items()} if isinstance(v, dict) else v for name, v in first.items()
    }
    cases = [first, second, mixed_evidence(net, seed + 100), {}]
    batch = net.query_batch(None, cases)
    for row, evidence in enumerate(cases):
        joint, expected = full_joint(net, evidence), enumerated(net, evidence)
        assert list(net.query(evidence=evidence)) == net.variables
        assert worst_error(net.query(evidence=evidence), expected) < 1e-12
        assert worst_error(net.query("v1", evidence), {"v1": expected["v1"]}) < 1e-12
        assert worst_error({name: batch[name][row] for name in batch}, expected) < 1e-12
        assert net.probability(evidence) == pytest.approx(joint.sum()) == np.exp(batch.log_evidence[row])
        pair = list(net.joint(["v0", "v1"], evidence).values())
        assert np.allclose(pair, joint.sum(axis=(2, 3, 4, 5, 6)).ravel() / joint.sum())
        best = net.most_probable(evidence)
        assert joint[tuple(net.states(name).index(state) for name, state in best.items())] == pytest.approx(
            joint.max()
        )


@pytest.mark.parametrize("blocking", [True, False])
def test_gibbs_takes_soft_evidence_and_interventions(blocking):
    net = random_network(3).do({"v2": "s0"})
    evidence = mixed_evidence(net, 3)
    trace = net.gibbs(evidence, blocking=blocking)
    assert list(trace.samples) == net.variables
    assert worst_error(marginals_of(trace), enumerated(net, evidence)) < 0.02


@pytest.mark.parametrize("method", ["exact", "gibbs", "loopy", "meanfield"])
def test_each_method_weighs_by_the_likelihood(leak, method):
    posterior = leak.query(evidence={"wet": "yes", "leak": {True: 1, False: 9}}, method=method)
    assert list(posterior) == ["leak", "wet"]
    assert posterior["leak"][True] == pytest.approx(0.2, abs=0.01)
    assert leak.do({"wet": "yes"}).query("leak", method=method)["leak"][True] == pytest.approx(0.2, abs=0.01)


def test_the_transition_matrix_keeps_the_weighted_posterior(leak):
    states, matrix = leak.transition_matrix(evidence := {"wet": {"no": 0.2, "yes": 0.7}})
    assert list(states[0]) == ["leak", "wet"]
    assert np.allclose((joint := full_joint(leak, evidence).ravel()) @ matrix, joint)


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ({"yes": 0.8}, "a likelihood for each of 'no', 'yes'. It has 'yes'"),
        ({"yes": -1, "no": 1}, "at least 0"),
        ({"yes": np.nan, "no": 1}, "finite"),
        ({"yes": 0, "no": 0}, "likelihood of wet.*probability 0"),
        ([0.2, 0.8], "no state"),
    ],
)
def test_a_bad_likelihood_is_named(leak, likelihood, message):
    with pytest.raises(ValueError, match=message):
        leak.query("leak", {"wet": likelihood})
    with pytest.raises(ValueError, match=f"(?i)row 1.*{message}"):
        leak.query_batch("leak", pd.DataFrame({"wet": ["no", likelihood]}))


@pytest.mark.parametrize("seed", range(6))
def test_do_is_the_truncated_product(seed):
    net = random_network(seed)
    actions, operands = networks.some_evidence(net, seed), []
    for axis, name in enumerate(net.variables):
        if name in actions:
            operands += [np.array(net.states(name)) == actions[name], [axis]]
        else:
            operands += [net.table(name), [*map(net.variables.index, net.parents(name)), axis]]
    assert np.allclose(full_joint(net.do(actions)), np.einsum(*operands, range(7)))


def bits(joint):
    ratios = joint * joint.sum() / np.maximum(np.outer(joint.sum(1), joint.sum(0)), 1e-300)
    return (joint * np.log2(np.where(joint > 0, ratios, 1))).sum() / joint.sum()


@pytest.mark.parametrize("seed", range(6))
def test_information_equals_enumeration(seed):
    net = random_network(seed, zeros=0.3)
    evidence = mixed_evidence(net, seed)
    observed, *_, target = evidence
    table, joint = net.information(target, evidence), full_joint(net, evidence)
    assert set(table["variable"]) == set(net.variables) - {observed, target}
    assert (np.diff(table["bits"]) < 1e-12).all()
    for name, found in zip(*table.values(), strict=True):
        pair = np.einsum(joint, range(7), [net.variables.index(target), net.variables.index(name)])
        assert found == pytest.approx(bits(pair), abs=1e-12)
    with pytest.raises(ValueError, match="gives the state"):
        net.information(observed, evidence)


def test_alarm_agrees_with_pyagrum(real):
    pyagrum, net = pytest.importorskip("pyagrum"), real("alarm")
    other, weights = to_agrum(net), [0.7, 0.2, 0.05]
    engine = pyagrum.LazyPropagation(other)
    engine.setEvidence({"BP": weights, "CVP": "HIGH"})
    evidence = {"BP": dict(zip(net.states("BP"), weights, strict=True)), "CVP": "HIGH"}
    theirs = {name: engine.posterior(name).toarray() for name in net.variables}
    assert worst_error(net.query(evidence=evidence), theirs) < 1e-12
    table = net.information("LVFAILURE", evidence)
    for name, found in list(zip(*table.values(), strict=True))[:4]:
        theory = pyagrum.InformationTheory(engine, "LVFAILURE", name)
        assert found == pytest.approx(theory.mutualInformationXY(), abs=1e-9)
    for parent in net.parents("CO"):
        other.eraseArc(parent, "CO")
    other.cpt("CO").fillWith(1).normalizeAsCPT()
    theirs = networks.agrum_marginals(pyagrum.LazyPropagation(other), net.variables, {"CO": "LOW"})
    assert worst_error(net.do({"CO": "LOW"}).query(), theirs) < 1e-12


def test_a_prediction_never_reads_its_answer(leak):
    rows = pd.DataFrame({"wet": ["yes", "no", "?"], "leak": [False, True, "unknown"]})
    assert leak.predict("leak", rows, missing="?").tolist() == [True, False, False]
    assert leak.predict("leak", []).shape == (0,)


def test_log_likelihood_is_a_mean_over_rows_with_their_gaps_summed_out(leak):
    rows = [{"leak": True, "wet": "no"}, {"wet": "yes"}, {"leak": False, "wet": "NA"}, {}]
    assert leak.log_likelihood(rows, missing="NA") == pytest.approx(np.log([0.02, 0.26, 0.8]).mean())
    assert leak.do({"wet": "no"}).log_likelihood([{"wet": "yes"}]) == -np.inf
    with pytest.raises(ValueError, match="nothing to score"):
        leak.log_likelihood([])
