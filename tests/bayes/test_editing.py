import pickle

import numpy as np
import pytest

import textmodels as tm
from tests.support import networks
from tests.support.networks import agrum_marginals, enumerated, sampled_columns, worst_error


@pytest.fixture
def lawn(leak):
    return leak.add("mud", ["no", "yes"], ["wet"], [[1, 0], [0.3, 0.7]]).add(
        "rain", [False, True], table=[0.6, 0.4]
    )


EDITS = {
    "set_table": lambda net: net.set_table("wet", {True: [0.5, 0.5], False: {"yes": 0, "no": 1}}),
    "add_arc": lambda net: net.add_arc("rain", "wet").set_table(
        "wet", tm.noisy_or({"rain": 0.7, "leak": 0.9}, on="yes")
    ),
    "remove_arc": lambda net: net.remove_arc("wet", "mud").set_table("mud", [0.5, 0.5]),
    "remove": lambda net: net.remove("leak").set_table("wet", [0.1, 0.9]),
    "fit": lambda net: net.fit([{"leak": True}], only="leak"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_answer_outlives_an_edit(lawn, edit):
    cases = [{"mud": "no"}, {"mud": {"no": 0.9, "yes": 0.2}}]
    before, copy = [lawn.query(evidence=case) for case in cases], lawn.copy()
    assert EDITS[edit](lawn) is lawn
    rebuilt = tm.BayesianNetwork()
    for name in lawn.variables:
        rebuilt.add(name, lawn.states(name), lawn.parents(name), lawn.table(name))
    for case, old in zip(cases, before, strict=True):
        assert worst_error(lawn.query(evidence=case), enumerated(rebuilt, case)) < 1e-12
        assert lawn.query(evidence=case) != old == copy.query(evidence=case)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.add_arc("mud", "leak"), "cycle: leak -> wet -> mud -> leak"),
        (lambda net: net.add_arc("mud", "mud"), "own parent"),
        (lambda net: net.add_arc("wet", "mud"), "already has the arc wet -> mud"),
        (lambda net: net.add_arc("Rain", "mud"), "Did you mean 'rain'"),
        (lambda net: net.remove_arc("mud", "wet"), "no arc mud -> wet. It has wet -> mud"),
        (lambda net: net.remove("sun"), "'sun' is not in"),
        (lambda net: net.set_table("mud", [0.5, 0.5]), "shape"),
        (lambda net: net.set_table("mud", [[1, 0], [0.5, 0.4]]), "wet=yes"),
        (
            lambda net: net.set_table("mud", tm.noisy_or({"rain": 0.5}, on="yes")),
            "each parent of 'mud': 'wet'",
        ),
        (lambda net: net.set_table("mud", tm.noisy_or({"wet": 0.5})), "which state of 'wet' is active"),
        (lambda net: net.set_table("wet", tm.noisy_or({"leak": 1.5})), "at most 1"),
        (lambda net: net.do({"wet": "yes", "mud": "deep"}), "no state 'deep'"),
        (lambda net: net.fit([{"wet": "no"}], only=[]), "nothing to fit"),
        (lambda net: net.fit([{"wet": "no"}], prior=net), "equivalent_sample_size. pair"),
        (lambda net: net.fit([{"wet": "no"}], prior=(networks.grid(2), 5)), "prior has no variable 'leak'"),
        (lambda net: net.fit([{"wet": {"no": 1, "yes": 0.5}}]), "soft evidence on 'wet'"),
    ],
)
def test_a_failed_edit_names_its_cause_and_changes_nothing(lawn, edit, message):
    before = pickle.dumps(lawn)
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        edit(lawn)
    assert pickle.dumps(lawn) == before


def test_a_changed_arc_takes_the_child_s_table(lawn):
    lawn.add_arc("rain", "wet")
    assert lawn.arcs == [("leak", "wet"), ("rain", "wet"), ("wet", "mud")]
    with pytest.raises(tm.NotFittedError, match="for 'wet':"):
        lawn.query()
    assert lawn.do({"wet": "yes"}).query("mud")["mud"]["yes"] == pytest.approx(0.7)


def test_noisy_or():
    net = tm.BayesianNetwork().add("flu", [True, False]).add("smoke", ["never", "daily", "once"])
    table = tm.noisy_or({"smoke": 0.5, "flu": 0.8}, leak=0.1, on={"smoke": "daily", "cough": "yes"})
    net.add("cough", ["yes", "no"], ["flu", "smoke"], table)
    assert np.allclose(net.table("cough")[..., 1], 0.9 * np.outer([0.2, 1], [1, 0.5, 1]))
    net.add("rare", [False, True], ["flu"], tm.noisy_or({"flu": 1e-20}))
    assert net.table("rare")[:, 1].tolist() == [1e-20, 0]


def test_from_arcs_counts_and_keeps_every_column(lawn):
    rows = sampled_columns(lawn, 500)
    net = tm.BayesianNetwork.from_arcs(lawn.arcs, rows, prior=2)
    lawn.fit(rows, prior=2)
    assert net.variables == lawn.variables
    assert all(np.allclose(net.table(name), lawn.table(name)) for name in net.variables)
    with pytest.raises(ValueError, match="cycle"):
        tm.BayesianNetwork.from_arcs([("wet", "mud"), ("mud", "wet")], rows)


def test_only_some_tables_are_fitted(lawn):
    wet = lawn.table("wet")
    lawn.remove_arc("wet", "mud").fit([{"leak": True}] * 3, only=["leak"])
    assert lawn.table("leak").tolist() == [0.2, 0.8]
    with pytest.raises(tm.NotFittedError, match="table of 'mud'"):
        lawn.fit([{"wet": "no"}, {"leak": True}], only="leak")
    rows = [{"wet": "yes"}] * 50 + [{"wet": "no"}] * 50  # This has one solution: 0.1 + 0.8 p = 0.5.
    with pytest.warns(tm.DataWarning, match="No row has a value for 'leak'\\."):
        lawn.remove("mud").fit(rows, only="leak", prior=0, tolerance=1e-9)
    assert lawn.table("leak") == pytest.approx([0.5, 0.5], abs=1e-6)
    assert (lawn.table("wet") == wet).all()
    with pytest.raises(tm.ImpossibleEvidence, match="wet=yes"):
        lawn.set_table("wet", [[1, 0], [1, 0]]).fit([*rows, {"leak": True}], only="leak")


def test_an_expert_is_worth_so_many_rows(leak):
    rows = [{"leak": True, "wet": "no"}] * 10
    net = tm.BayesianNetwork().add("wet", ["yes", "no"]).add("leak", [True, False], ["wet"])
    counts = 100 * networks.full_joint(leak).T[::-1, ::-1] + [[0, 0], [10, 0]]
    assert np.allclose(networks.full_joint(net.fit(rows, prior=(leak, 100))), counts / 110)
    expert = leak.copy().set_table("leak", [0, 1])
    assert np.allclose(leak.fit(rows, prior=(expert, 10)).table("wet"), [[0.9, 0.1], [0.55, 0.45]])


@pytest.mark.parametrize("suffix", ["bif", "bifxml"])
def test_pyagrum_opens_a_learned_and_edited_network(suffix, tmp_path, real):
    pyagrum = pytest.importorskip("pyagrum")
    rows = sampled_columns(real("asia"), 2000)
    rows["dose"] = (rows["smoke"] == "yes") + np.random.default_rng(0).normal(size=2000)
    net = tm.BayesianNetwork.learn(rows, bins=4, forbidden=[("asia", "dose")], tiers=[["asia"], ["dose"]])
    net.add_arc("asia", "dose").fit(rows, only="dose").do({"tub": "no"}).save(tmp_path / f"net.{suffix}")
    engine = pyagrum.LazyPropagation(pyagrum.loadBN(str(tmp_path / f"net.{suffix}")))
    theirs = agrum_marginals(engine, net.variables, {"xray": "yes"})
    assert worst_error(net.do({"tub": "no"}).query(evidence={"xray": "yes"}), theirs) < 1e-6
