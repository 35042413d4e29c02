"""Labels are matched, or the input is rejected: they are never ignored in favour of positions."""

import networkx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import textmodels as tm

EXPECTED = [[0.9, 0.1], [0.3, 0.7]]
ROWS = pd.DataFrame({"cause": [0, 1] * 30, "effect": [0, 1] * 30})


def add_child(table, states=("dry", "wet")):
    network = tm.BayesianNetwork().add("sky", ["clear", "cloudy"], table=[0.5, 0.5])
    return network.add("lawn", states, ["sky"], table).table("lawn").tolist()


@pytest.mark.parametrize(
    "table",
    [
        [pd.Series({"wet": 0.1, "dry": 0.9}), pd.Series({"wet": 0.7, "dry": 0.3})],
        [{"wet": 0.1, "dry": 0.9}, [0.3, 0.7]],
        pa.table({"wet": [0.1, 0.7], "dry": [0.9, 0.3]}),
    ],
    ids=["list of Series", "list with a dict", "Arrow"],
)
def test_labels_are_matched_in_every_container(table):
    assert add_child(table) == EXPECTED


def test_xarray_coordinates_are_matched():
    coordinates = {"lawn": ["wet", "dry"], "sky": ["clear", "cloudy"]}
    table = pytest.importorskip("xarray").DataArray([[0.1, 0.7], [0.9, 0.3]], coordinates)
    assert add_child(table) == EXPECTED


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(EXPECTED, ["clear", "cloudy"], ["Wet", "Dry"]),
        pd.DataFrame(EXPECTED, ["overcast", "sunny"], ["dry", "wet"]),
        pd.DataFrame(EXPECTED, columns=["p", "q"]),
        [pd.Series({"Wet": 0.1, "Dry": 0.9})] * 2,
        {"clear": pd.Series({"Wet": 0.1, "Dry": 0.9}), "cloudy": [0.3, 0.7]},
        pa.table({"Wet": [0.1, 0.7], "Dry": [0.9, 0.3]}),
    ],
)
def test_labels_that_are_not_the_states_are_rejected(table):
    with pytest.raises(ValueError, match="must be the states, each once.*'lawn' has 'dry', 'wet'"):
        add_child(table)


def test_default_index_that_permutes_integer_states_is_rejected():
    assert add_child(pd.DataFrame(EXPECTED), states=[0, 1]) == EXPECTED
    for index in None, ["clear", "cloudy"]:
        with pytest.raises(ValueError, match="either positions or the states of 'lawn'"):
            add_child(pd.DataFrame(EXPECTED, index), states=[1, 0])


def test_soft_evidence_and_interventions_reject_other_labels(leak):
    weights = pd.Series({"Yes": 0.9, "No": 0.1})
    with pytest.raises(ValueError, match="needs a likelihood for each of 'no', 'yes'"):
        leak.query("leak", {"wet": weights})
    with pytest.raises(ValueError, match="must be the states"):
        leak.do({"wet": weights})


def test_intervened_series_in_another_order_is_rejected():
    intervened = pd.Series(["effect"] * 10 + [None] * 50)
    network = tm.BayesianNetwork.learn(ROWS, intervened=intervened)
    for fit in tm.BayesianNetwork.learn, network.fit:
        with pytest.raises(ValueError, match="index of rows in another order"):
            fit(ROWS[::-1], intervened=intervened)


@pytest.mark.parametrize(
    "arcs",
    [
        pd.DataFrame({"to": ["effect"], "from": ["cause"]}),
        pd.DataFrame([("cause", "effect")]),
        pa.table({"share": [1.0], "Child": ["effect"], "Parent": ["cause"]}),
        {"target": ["effect"], "source": ["cause"]},
        [{"to": "effect", "from": "cause"}],
        networkx.DiGraph([("cause", "effect")]).edges,
    ],
    ids=["pandas", "unnamed columns", "Arrow", "dict of columns", "records", "NetworkX"],
)
def test_arcs_may_be_a_table(arcs):
    assert tm.BayesianNetwork.from_arcs(arcs, ROWS).arcs == [("cause", "effect")]
    assert tm.BayesianNetwork.learn(ROWS, required=arcs).arcs == [("cause", "effect")]
    assert tm.BayesianNetwork.learn(ROWS, forbidden=arcs).arcs == [("effect", "cause")]


def test_arc_table_with_other_column_names_is_rejected():
    with pytest.raises(TypeError, match="columns from and to.*got the columns 'head', 'tail'"):
        tm.BayesianNetwork.learn(ROWS, forbidden=pd.DataFrame({"head": ["effect"], "tail": ["cause"]}))


def test_bins_of_a_sample_are_ordered_by_their_edges():
    network = tm.BayesianNetwork.learn({"x": np.arange(-20, 200)}, bins={"x": [-10, -2.5, 30, 100]})
    rows, states = pd.DataFrame(network.sample(400)), network.states("x")
    relearned = tm.BayesianNetwork.learn(rows)
    assert relearned.states("x") == states
    assert relearned.probability({"x": 42}) == relearned.probability({"x": "from_30_to_100"})
    assert tm.BayesianNetwork.learn(rows[rows.x != states[2]]).states("x") == states[:2] + states[3:]
