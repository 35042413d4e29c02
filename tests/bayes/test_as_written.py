"""Networks, tables and rows as other tools and people write them."""

import itertools

import numpy as np
import pandas as pd
import pyagrum
import pytest

import textmodels as tm
from textmodels.plot._network import _percent

TABLE = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [0.75, 0.25]]])
RAIN, WIND, LATE = ["no", "yes"], [0, 1, 2], [False, True]


def loaded(folder, suffix, text):
    (path := folder / f"net.{suffix}").write_text(text)
    return tm.BayesianNetwork.load(path)


def parents():
    return tm.BayesianNetwork().add("rain", RAIN, table=[0.7, 0.3]).add("wind", WIND, table=[0.5, 0.3, 0.2])


@pytest.fixture
def net():
    return parents().add("late", LATE, ["rain", "wind"], TABLE)


@pytest.mark.parametrize(
    "states",
    [
        ["[18-40]", "[41-90]"],
        ["(0,10]", "(10,20]"],
        ["[0, 5)", "[5, Inf)"],
        ["a[1]", "low (a)"],
        ["[0-5[", "]5,9]"],
    ],
)
def test_bif_states_keep_their_brackets(states, tmp_path):
    declared = "".join(
        f"variable {name} {{ type discrete [ 2 ] {{ {', '.join(states)} }}; }}" for name in "abc"
    )
    rows = [f"({a}, {b}) 0.{i + 1}, 0.{9 - i};" for i, (a, b) in enumerate(itertools.product(states, states))]
    roots = "".join(f"probability ({name}) {{ table 0.5, 0.5; }}" for name in "ab")
    net = loaded(tmp_path, "bif", f"{declared}{roots} probability (c | a, b) {{ {' '.join(rows[::-1])} }}")
    assert net.states("c") == states
    assert net.table("c")[..., 0].tolist() == [[0.1, 0.2], [0.3, 0.4]]


@pytest.mark.filterwarnings("ignore:.*is read as aGrUM")
def test_pyagrums_xdsl_has_the_tables_of_its_bif(tmp_path):
    peer = pyagrum.fastBN("a->c<-b[3];d[4]->c")
    for name in "net.xdsl", "net.bif":
        pyagrum.saveBN(peer, str(tmp_path / name))
    first, second = (tm.load(tmp_path / name).joint(list("abcd")) for name in ("net.xdsl", "net.bif"))
    assert first == pytest.approx(second, abs=1e-5)


def test_a_noisy_max_node_equals_its_enumeration(tmp_path):
    rows = np.random.default_rng(0).dirichlet([1, 1, 1], 6)
    rows[[2, 4]] = [0, 0, 1]  # Each parent's weakest state proposes nothing.
    nodes = "".join(
        f'<cpt id="{name}">{"".join(f"<state id={state!r}/>" for state in states)}'
        f"<probabilities>1{' 0' * (len(states) - 1)}</probabilities></cpt>"
        for name, states in [("a", "xyz"), ("b", "xy")]
    )
    text = (
        f'<smile><nodes>{nodes}<noisymax id="c"><state id="high"/><state id="low"/><state id="none"/>'
        "<parents>a b</parents><strengths>1 2 0 1 0</strengths>"
        f"<parameters>{' '.join(map(str, rows.ravel()))}</parameters></noisymax></nodes></smile>"
    )
    expected = np.zeros((3, 2, 3))
    for a, b, i, j, leak in itertools.product(range(3), range(2), *[range(3)] * 3):
        expected[a, b, min(i, j, leak)] += rows[[1, 2, 0].index(a), i] * rows[4 - b, j] * rows[5, leak]
    np.testing.assert_allclose(loaded(tmp_path, "xdsl", text).table("c"), expected, atol=1e-12)
    with pytest.raises(tm.FormatError, match="strengths of 'c'"):
        loaded(tmp_path, "xdsl", text.replace("1 2 0 1 0", "1 1 0 1 0"))


def test_a_hugin_class_with_weights_for_chances(tmp_path):
    text = 'class c { inputs = (); node a { states = ("x" "y"); } potential (a) { data = (3 1); } }'
    with pytest.warns(tm.DataWarning, match="sums to 4"):
        net = loaded(tmp_path, "oobn", text)
    assert net.table("a").tolist() == [0.75, 0.25]
    with pytest.raises(ValueError, match=r"Write a \.net file"):
        net.save(tmp_path / "other.oobn")


@pytest.mark.parametrize("version", ["", ' VERSION="0.3"'])
@pytest.mark.parametrize("numbers", ["0.9 0.3 0.1 0.7", "0.9 0.1 0.3 0.7"])
def test_xmlbifs_old_tag_in_either_layout(version, numbers, tmp_path):
    declared = "".join(f"<VARIABLE><NAME>{v}</NAME><VALUE>x</VALUE><VALUE>y</VALUE></VARIABLE>" for v in "ab")
    text = (
        f'<?XML VERSION="1.0"?>\n<BIF{version}><NETWORK>{declared}'
        "<PROBABILITY><FOR>a</FOR><TABLE>0.5 0.5</TABLE></PROBABILITY>"
        f"<PROBABILITY><FOR>b</FOR><GIVEN>a</GIVEN><TABLE>{numbers}</TABLE></PROBABILITY></NETWORK></BIF>"
    )
    assert loaded(tmp_path, "xml", text).table("b").tolist() == [[0.9, 0.1], [0.3, 0.7]]


@pytest.mark.parametrize(("version", "row"), [("", [0.8, 0, 0.2]), (' VERSION="0.3"', [0.8, 0.2, 0])])
def test_xmlbifs_version_decides_where_both_layouts_fit(version, row, tmp_path):
    states = "".join(f"<VALUE>{state}</VALUE>" for state in "xyz")
    text = (
        f"<BIF{version}><NETWORK>{''.join(f'<VARIABLE><NAME>{v}</NAME>{states}</VARIABLE>' for v in 'ab')}"
        "<PROBABILITY><FOR>a</FOR><TABLE>1 0 0</TABLE></PROBABILITY><PROBABILITY><FOR>b</FOR><GIVEN>a</GIVEN>"
        "<TABLE>.8 .2 0 0 .8 .2 .2 0 .8</TABLE></PROBABILITY></NETWORK></BIF>"
    )
    assert loaded(tmp_path, "xml", text).table("b")[0].tolist() == row


INDEX = pd.MultiIndex.from_product([RAIN, WIND], names=["rain", "wind"])
FRAME = pd.DataFrame(TABLE.reshape(6, 2), INDEX, pd.Index(LATE, name="late")).iloc[::-1, ::-1]


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.T,
        FRAME.swaplevel(),
        FRAME.stack(),
        FRAME.rename(columns=lambda state: str(state).upper()),
        FRAME.to_dict("index"),
        {rain: {wind: TABLE[RAIN.index(rain), wind] for wind in WIND[::-1]} for rain in RAIN[::-1]},
    ],
    ids=range(7),
)
def test_a_labelled_table_is_placed_by_its_labels(table):
    assert np.array_equal(parents().add("late", LATE, ["rain", "wind"], table).table("late"), TABLE)


def test_pandass_default_index_is_no_label():
    net = tm.BayesianNetwork().add("a", [True, False], table=pd.Series([0.9, 0.1]))
    net.add("b", [2, 1], ["a"], pd.DataFrame([[0.9, 0.1], [0.2, 0.8]]))
    net.add("c", ["y", "n"], ["a"], pd.DataFrame({"n": [0.1, 0.8], "y": [0.9, 0.2]}))
    net.add("d", ["y", "n"], ["a"], {False: [0.2, 0.8], True: pd.Series({"n": 0.1, "y": 0.9})})
    assert net.table("a").tolist() == [0.9, 0.1]
    assert [net.table(name).tolist() for name in "bcd"] == [[[0.9, 0.1], [0.2, 0.8]]] * 3


def test_labels_that_are_no_states():
    assert tm.BayesianNetwork().add("a", RAIN, table=pd.Series([0.9, 0.1])).table("a").tolist() == [0.9, 0.1]
    with pytest.raises(ValueError, match=r"'a' has 'no', 'yes'. Got \('dry', 'wet'\)"):
        tm.BayesianNetwork().add("a", RAIN, table=pd.Series({"dry": 0.9, "wet": 0.1}))
    with pytest.raises(ValueError, match="needs a key for each state"):
        tm.BayesianNetwork().add("a", RAIN, table={"no": 1.0})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("rain wind\nyes 2\n? 1\n", {"missing": "?"}),
        ('"Rain"   "wind"\n"yes"  2.0 \nNA  1\n', {"missing": ["NA", "?"]}),
        ("Rain and wind in 2020\nrain,wind\nyes,2\n?,1\n", {"missing": "?"}),
        ("rain:wind\nyes:2\n-99:1\n", {"missing": [-99], "delimiter": ":"}),
    ],
)
def test_rows_in_a_file_equal_those_in_dicts(net, text, options, tmp_path):
    (path := tmp_path / "cases.txt").write_text(text)
    expected = net.query_batch("late", [{"RAIN": "yes", "wind": "2"}, {"RAIN": None, "wind": 1.0}])["late"]
    assert expected[0].tolist() == pytest.approx(TABLE[1, 2])
    assert np.array_equal(net.query_batch("late", path, **options)["late"], expected)
    with pytest.raises(tm.FormatError, match=r"line [34]: .* pass missing=\["):
        net.fit(path, delimiter=options.get("delimiter"))


def test_a_gap_in_the_evidence_is_no_evidence(net):
    assert net.query("late", {"rain": float("nan"), "wind": None}) == net.query("late")


def test_a_prediction_from_rows_that_hold_the_answer_warns(net):
    rows = [{"rain": "no", "late": True}]
    with pytest.warns(tm.DataWarning, match="Every row gives the state of 'late'"):
        net.query_batch("late", rows)
    assert net.query_batch(None, rows)["late"].tolist() == [[0, 1]]


def test_auto_samples_when_memory_runs_out(net, monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr("textmodels.bayes.inference.exact.JunctionTree.marginals", run_out)
    assert net.query("late").method == "gibbs"
    with pytest.raises(MemoryError):
        net.query("late", method="exact")


def test_a_small_risk_is_not_drawn_as_none():
    assert list(map(_percent, [0, 1e-9, 0.0006, 0.9999, 1])) == ["0.0%", "<0.1%", "0.1%", ">99.9%", "100.0%"]


def test_add_rebuilds_a_loaded_network_in_the_order_of_its_variables(tmp_path):
    (tmp_path / "net.uai").write_text(
        "BAYES 3  2 2 2  3  2 2 0  1 1  2 1 2  4 1 0 0 1  2 .5 .5  4 .25 .75 0 1"
    )
    loaded, rebuilt = tm.BayesianNetwork.load(tmp_path / "net.uai"), tm.BayesianNetwork()
    assert loaded.variables == ["1", "2", "0"]
    for name in loaded.variables:
        rebuilt.add(name, loaded.states(name), loaded.parents(name), loaded.table(name))
    rebuilt.save(tmp_path / "again.uai")
    assert (tmp_path / "again.uai").read_text().split()[5:14] == ["3", "2", "2", "0", "1", "1", "2", "1", "2"]


@pytest.mark.parametrize("name", ["a b.bif", "é.bif", "<5.bif", "1.5.bif", "table.bif", "1e5.bif", "é.net"])
def test_a_name_that_pyagrum_cannot_read_is_written_with_a_warning(name, tmp_path):
    state, _, suffix = name.rpartition(".")
    with pytest.warns(tm.DataWarning, match="pyAgrum cannot read"):
        tm.BayesianNetwork().add("v", [state, "y"], table=[0.5, 0.5]).save(tmp_path / f"net.{suffix}")
    assert state in tm.BayesianNetwork.load(tmp_path / f"net.{suffix}").states("v")


@pytest.mark.parametrize("suffix", ["bif", "net"])
def test_pyagrum_reads_the_names_that_get_no_warning(suffix, tmp_path):
    states, path = ("12", "-1", "1a", "a-b", "a.b", "a?", "_a%"), str(tmp_path / f"net.{suffix}")
    tm.BayesianNetwork().add("v", states, table=np.full(7, 1 / 7)).save(path)
    assert pytest.importorskip("pyagrum").loadBN(path).variable(0).labels() == states


def test_a_blank_row_changes_no_estimate(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n" + "x,x\n" * 3 + ",\n" + "y,x\n" * 4)
    net = tm.BayesianNetwork().add("a", ["x", "y"]).add("b", ["x"], ["a"])
    assert net.fit(tmp_path / "rows.csv", prior=0).table("a") == pytest.approx([3 / 7, 4 / 7], abs=1e-12)
