import numpy as np
import pytest

import textmodels as tm
from tests.support import networks
from tests.support.networks import enumerated, full_joint, random_network, some_evidence, worst_error


@pytest.mark.parametrize("seed", range(10))
def test_mean_field_is_a_fixed_point_with_a_true_bound(seed):
    net = random_network(seed, zeros=0.3 * (seed % 2))
    evidence = some_evidence(net, seed)
    posterior = net.query(evidence=evidence, method="meanfield")
    q = [np.array([*posterior[name].values()]) for name in net.variables]

    def expected_log(marginals):
        weights = np.einsum(*(x for axis, m in enumerate(marginals) for x in (m, [axis])), range(7))
        with np.errstate(divide="ignore"):
            return weights[weights > 0] @ np.log(full_joint(net)[weights > 0])

    entropy = -sum(m[m > 0] @ np.log(m[m > 0]) for m in q)
    assert posterior.converged
    assert posterior.lower_bound == pytest.approx(expected_log(q) + entropy)
    assert -np.inf < posterior.lower_bound <= net.probability(evidence, log=True) + 1e-12
    for axis in (i for i, name in enumerate(net.variables) if name not in evidence):
        best = np.exp([expected_log([*q[:axis], sure, *q[axis + 1 :]]) for sure in np.eye(len(q[axis]))])
        assert q[axis] == pytest.approx(best / best.sum(), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_propagation_is_exact_without_loops(real, seed):
    for net in real("cancer"), real("earthquake"):
        evidence = some_evidence(net, seed)
        assert worst_error(net.query(evidence=evidence, method="loopy"), enumerated(net, evidence)) < 1e-8
    net, evidence = networks.hub(300, 1 - 1e-6)
    assert net.query("hub", evidence, method="loopy")["hub"]["a"] == pytest.approx(0.3)


@pytest.mark.parametrize("name", ["asia", "win95pts", "pigs"])
def test_networks_with_zeros(real, name):
    net = real(name)
    exact = net.query(evidence=(evidence := networks.leaf_evidence(net)))
    assert worst_error(net.query(evidence=evidence, method="loopy"), exact) < 0.15
    assert -np.inf < net.query(evidence=evidence, method="meanfield").lower_bound < exact.log_evidence


@pytest.mark.parametrize("method", ["meanfield", "loopy"])
def test_stopping_early_is_reported(real, method):
    net = real("hepar2")
    with pytest.warns(tm.ConvergenceWarning, match="Raise iterations"):
        assert not net.query(evidence=networks.leaf_evidence(net), method=method, iterations=1).converged
