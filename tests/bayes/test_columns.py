"""How the columns of a table become variables."""

import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

import textmodels as tm
from textmodels.bayes.bins import bin_names, cuts_of

learn = tm.BayesianNetwork.learn
AGES = np.arange(400) % 80
PEOPLE = {"age": AGES, "retired": np.where(AGES >= 60, "yes", "no")}


def content(net):
    return {v: (repr(net.states(v)), net.parents(v), net.table(v).round(9).tolist()) for v in net.variables}


def test_every_container_gives_the_same_network(tmp_path):
    rng = np.random.default_rng(0)
    size = rng.integers(1, 12, 500)
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(500) < 0.1, np.nan, size),
            "big": size > 5,
            "kind": np.where(size % 2, "café", "tea"),
            "weight": (size + rng.normal(size=500)).round(2),
        }
    )
    frame.to_csv(tmp_path / "rows.csv")
    frame.to_csv(tmp_path / "rows.tsv", sep="\t", index=False, na_rep="NA", encoding="utf-16")
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    frame.to_excel(tmp_path / "rows.xlsx", index=False)
    in_memory = [
        frame.to_dict("records"),
        iter(frame.to_dict("records")),
        frame.to_dict("list"),
        frame.astype({"kind": "category", "size": "Int64", "weight": "float32"}),
        polars.from_pandas(frame),
        pyarrow.table(frame),
    ]
    expected = learn(frame, bins={"weight": 3})
    assert expected.states("size") == list(range(1, 12)) and expected.states("big") == [False, True]
    for rows in [*in_memory, *tmp_path.iterdir()]:
        assert content(learn(rows, bins={"weight": 3}, missing="NA")) == content(expected), rows


def test_bins_hold_equal_shares_and_take_numbers(tmp_path):
    net = learn(PEOPLE, bins=4, prior=0)
    assert net.states("age") == ["under_20", "from_20_to_40", "from_40_to_60", "from_60"]
    assert list(net.query("age")["age"].values()) == pytest.approx([0.25] * 4)
    copies = [pickle.loads(pickle.dumps(net))]
    for suffix in "safetensors", "bif", "xmlbif", "net", "uai", "xdsl":
        net.save(tmp_path / f"net.{suffix}")
        copies.append(tm.load(tmp_path / f"net.{suffix}"))
    for copy in copies:
        rows = [{"age": age} for age in (-5, 59.99, 60, "61", np.inf, "from_60")]
        assert copy.predict("retired", rows).tolist() == ["no", "no", "yes", "yes", "yes", "yes"]
        assert copy.query("retired", {"age": 70})["retired"]["yes"] == 1
        assert copy.log_likelihood(PEOPLE) == pytest.approx(np.log(0.25))
    assert net.do({"age": 30}).table("age").tolist() == [0, 1, 0, 0]


def test_a_very_common_number_gets_a_bin_of_its_own():
    gains = np.concatenate([np.zeros(900), np.arange(99) * 10.0 + 150])
    net = learn({"gain": gains}, bins=4, prior=0)
    assert (net.table("gain") * 999).round().tolist() == [900, 33, 33, 33]


def test_cuts_by_hand_and_a_number_that_marks_a_gap():
    rows = {"age": [*AGES, -99], "code": [*AGES, 0]}
    net = learn(rows, bins={"age": [17.5, 65], "code": None}, missing=[-99])
    assert net.states("age") == ["under_17.5", "from_17.5_to_65", "from_65"]
    assert net.states("code") == list(range(80))
    assert net.query_batch([], [{"age": -99}], missing=[-99]).log_evidence == pytest.approx([0])


def test_only_our_own_names_are_bins():
    cuts = (-1e-7, 0.0, 0.1, 1e22)
    assert cuts_of(bin_names(cuts)) == cuts
    for states in ("under_1", "from_2"), ("under_2", "from_2_to_1", "from_1"), (0, 1), ("under_1",):
        assert cuts_of(states) == ()


@pytest.mark.parametrize("ids", [range(400), [f"p{i // 2 * 2 + (i < 9)}" for i in range(400)], [None] * 400])
def test_ids_and_empty_columns_are_left_out_by_name(ids):
    rows = PEOPLE | {"patient": list(ids)}
    with pytest.warns(tm.DataWarning, match="'patient' (looks like ids|is empty)"):
        assert set(learn(rows, bins=4).variables) == {"age", "retired"}
    with pytest.raises(ValueError, match="required names 'patient', which is left out"), pytest.warns():
        learn(rows, bins=4, required=[("patient", "age")])


def test_a_constant_column_is_named_and_kept():
    with pytest.warns(tm.DataWarning, match="same value for 'site'"):
        net = learn(PEOPLE | {"site": ["A"] * 400}, bins=4)
    assert net.states("site") == ["A"] and not net.markov_blanket("site")


def test_a_likely_mark_of_a_gap_is_named():
    with pytest.warns(tm.DataWarning, match=r"'\?' is taken as a state of 'a'"):
        learn({"a": ["x", "?", "y"]})


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (PEOPLE, {}, "different numbers in 'age'. Pass bins="),
        ({"age": [*AGES, "?"]}, {"bins": 3}, r"row 400: 'age' .*missing=\['\?'\]"),
        ({"age": [f"{age},5" for age in AGES]}, {"bins": 3}, "decimal point"),
        ({"age": [*AGES, "90+", "<17", "refused", "unknown"]}, {"bins": 3}, "'90.' is no number"),
        ({"age": [*range(9), "."]}, {"bins": 3}, "'.' is no number. If it marks"),
        (PEOPLE, {"bins": {"age": [3, 3]}}, "rising"),
        (PEOPLE, {"bins": {"Age": 3}}, "Did you mean 'age'"),
        (PEOPLE, {"bins": 1}, "at least 2"),
        ([], {}, "nothing to learn"),
        ([{"a": None}], {}, "nothing to learn.*'a' is empty"),
        ([{"a": {"x": 1}}], {}, "Row 0: 'a' holds"),
        ({"a": "x"}, {}, "list of dicts"),
        ("a b\n1 2\n", {}, "delimiter"),
        ("yes,no\nno,no\nyes,yes\n", {}, "must be a header"),
        ("a,a\n1,2\n", {}, "Two columns are named 'a'"),
    ],
)
def test_what_cannot_be_read_is_named(rows, settings, message, tmp_path):
    if isinstance(text := rows, str):
        (rows := tmp_path / "rows.csv").write_text(text)
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        learn(rows, **settings)


@pytest.mark.parametrize(
    "column",
    [
        pd.array([2**60, 2**60 + 1, None], "Int64"),
        pd.Categorical([2**60, 2**60 + 1, None]),
        pd.to_datetime(["2020-01-01", "2020-01-02", None]),
        pd.to_timedelta([1, 2, None], "D"),
        np.float32([0.1, 0.2, np.nan]),
        pd.cut([1, 15, np.nan], [0, 5, 20]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_network_takes_the_cells_that_it_was_learned_from(column):
    frame = pd.concat([pd.DataFrame({"x": column, "y": list("aba")})] * 30, ignore_index=True)
    net = learn(frame)
    assert len(net.states("x")) == 2
    assert net.predict("y", frame[:2]).tolist() == ["a", "b"]
    assert net.query("y", {"x": frame["x"][1]})["y"]["b"] > 0.9


def test_an_ordered_categorical_keeps_its_order():
    levels = ["low", "mid", "high"]
    frame = pd.DataFrame({"x": pd.Categorical(["high", None, "low", "mid"], levels, ordered=True)})
    assert learn(frame).states("x") == levels


def test_columns_without_a_name_are_not_dropped_in_silence(tmp_path):
    (tmp_path / "rows.csv").write_text("Survey,,\na,b,c\nx,y,z\n")
    with pytest.warns(tm.DataWarning, match="2 columns have no name"):
        learn(tmp_path / "rows.csv")
