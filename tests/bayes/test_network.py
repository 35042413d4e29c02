import copy
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest

import textmodels as tm
from tests.support.networks import enumerated, full_joint, random_network


def test_structure(real):
    net = real("asia")
    assert net.parents("either") == ["lung", "tub"]
    assert net.children("either") == ["xray", "dysp"]
    assert net.markov_blanket("lung") == ["tub", "smoke", "either"]
    assert (net.n_parameters, real("alarm").n_parameters, real("pigs").n_parameters) == (18, 509, 5618)


@pytest.mark.parametrize("seed", range(6))
def test_d_separation_is_independence_in_the_joint(seed):
    net = random_network(seed, 6, most_states=3)
    joint, varying = full_joint(net), [i for i, size in enumerate(full_joint(net).shape) if size > 1]
    for x, y in itertools.combinations(varying, 2):
        for given in itertools.chain(*(itertools.combinations({*range(6)} - {x, y}, n) for n in range(3))):
            p = joint.sum(tuple({*range(6)} - {x, y, *given}), keepdims=True)
            gap = p * p.sum((x, y), keepdims=True) - p.sum(x, keepdims=True) * p.sum(y, keepdims=True)
            separated = net.is_independent(f"v{x}", f"v{y}", [f"v{i}" for i in given])
            if separated or len(varying) == 6:  # A variable of one state passes nothing on.
                assert separated == (np.abs(gap).max() < 1e-13)


def test_local_independencies_hold(real):
    net = real("asia")
    found = net.local_independencies()
    assert ("bronc", ["asia", "tub", "lung", "either", "xray"], ["smoke"]) in found
    assert all(net.is_independent(*statement) for statement in found)


def test_forward_samples_follow_the_joint(each_variant):
    net = random_network(3, zeros=0.3)
    samples = net.sample(20_000)
    assert samples[:5] == net.sample(5) != net.sample(5, seed=1)
    assert all(net.probability(sample) > 0 for sample in samples[:300])
    for name, marginal in enumerated(net).items():
        counts = Counter(sample[name] for sample in samples)
        assert [counts[state] / 20_000 for state in net.states(name)] == pytest.approx(marginal, abs=0.015)


def test_rounded_rows_are_normalised():
    net = tm.BayesianNetwork().add("day", range(7), table=[0.1429] * 7).add("x", [*"abc"], table=[0.33] * 3)
    assert net.table("day") == pytest.approx(np.full(7, 1 / 7), abs=1e-15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", [0, 1], ["leak"], [[0.5, 0.5], [0.5, 0.4]]), "'x' for leak=True .* sums to 0.9"),
        (("x", [0, 1], [], [1.5, -0.5]), "negative"),
        (("x", [0, 1], [], [np.nan, 1]), "sums to nan"),
        (("x", [0, 1, 2], ["leak"], np.full((3, 2), 0.5)), r"axes \(leak, x\) need \(2, 3\)"),
        (("x", [0, 1], ["x"]), "cycle"),
        (("x", [0, 1], ["later"]), "Add it first"),
        (("x", [0, 1], ["wet", "wet"]), "twice"),
        (("x", [0, 1], "wet"), "must be a list"),
        (("wet", [0, 1]), "already"),
        (("x", "ab"), "must be a list"),
        (("x", []), "at least one"),
        (("x", [1, True]), "must differ"),
        (("x", [1, "1"]), "must differ"),
        (("x", [0.5, 1.5]), "str, int or bool"),
    ],
)
def test_a_bad_variable_is_refused_and_changes_nothing(leak, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        leak.add(*arguments)
    assert leak.variables == ["leak", "wet"]


def test_states_are_names_and_never_positions(leak):
    with pytest.raises(ValueError, match="no state 1. It has 'no', 'yes'"):
        leak.query(evidence={"wet": 1})
    with pytest.raises(KeyError, match="not in the network. Did you mean 'wet'"):
        leak.query("Wet")
    with pytest.raises(TypeError, match="evidence="):
        leak.query({"wet": "yes"})
    with pytest.raises(TypeError, match="samples is not an argument"):
        leak.query(method="loopy", samples=10)
    backwards = tm.BayesianNetwork().add("x", [1, 0], table=[0.9, 0.1])
    assert backwards.probability({"x": 0}) == pytest.approx(0.1)


def test_answers_follow_changes_and_copies_do_not(leak):
    leak.query()
    leak.table("leak")[:] = 0.5
    copies = [copy.copy(leak), copy.deepcopy(leak), pickle.loads(pickle.dumps(leak))]
    leak.add("mould", [0, 1], ["wet"], [[1, 0], [0.5, 0.5]])
    assert leak.query(evidence={"mould": 1})["leak"][True] == pytest.approx(9 / 13)
    assert [list(other.query()) for other in copies] == [["leak", "wet"]] * 3


def test_a_missing_table_is_named(leak, tmp_path):
    leak.add("mould", [0, 1], ["wet"]).save(tmp_path / "net.safetensors")
    for use in (
        leak.query,
        tm.load(tmp_path / "net.safetensors").gibbs,
        lambda: leak.save(tmp_path / "net.bif"),
    ):
        with pytest.raises(tm.NotFittedError, match="'mould'"):
            use()
