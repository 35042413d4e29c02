"""The scores against their formulas, and the search against an enumeration of graphs."""

import graphlib
import itertools
import logging
import lzma

import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from tests.support import networks
from tests.support.networks import class_distance, coded, family_score, graph_score, sampled_columns
from textmodels._utils.progress import Progress
from textmodels.bayes.graph import Graph
from textmodels.bayes.learning import search
from textmodels.bayes.learning.constraints import Constraints
from textmodels.bayes.learning.equivalence import compelled_arcs
from textmodels.bayes.learning.families import END, Candidates, Families, Scorer
from textmodels.bayes.variable import Variable

learn = tm.BayesianNetwork.learn
pytestmark = pytest.mark.filterwarnings("ignore:Every row has the same value")


@pytest.fixture(scope="module")
def alarm(real):
    return sampled_columns(real("alarm"), 5000)


def tables_of(net):
    return {name: (net.parents(name), net.table(name).tolist()) for name in net.variables}


@pytest.mark.parametrize("prior", [0, 1, 7.5])
@pytest.mark.parametrize("n_rows", [1, 15, 16, 256, 3000])
def test_the_kernel_equals_the_formulas(prior, n_rows):
    rng, sizes = np.random.default_rng(n_rows), [2, 3, 1, 5, 256, 2, 40]
    states = np.array([(rng.random(n_rows) ** 6 * size).astype(np.int16) for size in sizes])
    states[4, 0], columns = 255, list(zip(states, sizes, strict=True))
    families = [(0, []), (1, [0, 5]), (3, [2]), (6, [1, 3]), (4, [0])]
    for was_set in None, rng.random(states.shape) < 0.3:
        found = Scorer(states, sizes, was_set, prior, 2).extended(Families.of(families, 3))
        for (child, parents), scores in zip(families, found, strict=True):
            used = slice(None) if was_set is None else ~was_set[child]
            for more in {*range(len(sizes) + 1)} - {child, *parents}:
                above = [columns[parent] for parent in [*parents, more] if parent < len(sizes)]
                assert scores[more] == pytest.approx(
                    family_score(columns[child], above, prior, used), abs=1e-7
                )


def test_the_scores_are_bnlearn_s_and_pgmpy_s(data):
    frame = pd.read_csv(data("tables/alarm-20k.csv.xz"))
    with lzma.open(data("tables/alarm-20k.arcs.tsv.xz"), "rt") as file:
        truth = [tuple(line.split()) for line in file]
    assert graph_score(truth, frame) == pytest.approx(-218_769.8, abs=0.05)  # bnlearn's
    assert graph_score(truth, frame, prior=1) == pytest.approx(-218063.036, abs=0.001)  # pgmpy 1.1.2's
    found = learn(frame).arcs
    assert graph_score(found, frame) > -218_769.8
    assert class_distance(found, truth) <= 6


def acyclic_graphs(names):
    pairs = list(itertools.combinations(names, 2))
    for ways in itertools.product([0, 1, -1], repeat=len(pairs)):
        arcs = [pair[::way] for pair, way in zip(pairs, ways, strict=True) if way]
        parents = {name: tuple(sorted(a for a, b in arcs if b == name)) for name in names}
        try:
            graphlib.TopologicalSorter(parents).prepare()
        except graphlib.CycleError:
            continue
        yield set(arcs), parents


FOUR = [f"v{i}" for i in range(4)]
ALL_GRAPHS = list(acyclic_graphs(FOUR))


@pytest.mark.parametrize("seed", range(12))
def test_four_variables_reach_the_optimum_of_all_543_graphs(seed):
    rows = sampled_columns(networks.random_network(seed, 4), [30, 300, 3000][seed % 3], seed)
    columns, prior = coded(rows), seed % 2
    local = {
        (name, parents): family_score(columns[name], [columns[parent] for parent in parents], prior)
        for name, parents in {family for _, graph in ALL_GRAPHS for family in graph.items()}
    }
    cases = [
        ({}, lambda arcs: True),
        ({"max_parents": 1}, lambda arcs: len({child for _, child in arcs}) == len(arcs)),
        (
            {"required": [("v3", "v0"), ("v0", "v1")], "forbidden": [("v1", "v2")]},
            lambda arcs: {("v3", "v0"), ("v0", "v1")} <= arcs and ("v1", "v2") not in arcs,
        ),
        (
            {"tiers": [["v2", "v3"], "v1"]},
            lambda arcs: not {("v1", "v2"), ("v1", "v3")} & arcs,
        ),
    ]
    assert len(ALL_GRAPHS) == 543
    for settings, is_allowed in cases:
        best = max(sum(map(local.get, graph.items())) for arcs, graph in ALL_GRAPHS if is_allowed(arcs))
        found = learn(rows, score=["bic", "bdeu"][prior], **settings).arcs
        assert is_allowed(set(found))
        assert graph_score(found, rows, prior) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("trials", [0, 40])
def test_the_kernel_keeps_the_best_families_of_its_order(alarm, trials):
    columns = coded(alarm)
    states, sizes = zip(*columns.values(), strict=True)
    graph = Graph([Variable(name, tuple(range(columns[name][1])), (), None) for name in columns])
    scorer = Scorer(np.array(states, np.int16), list(sizes), None, 0, 1)
    candidates = Candidates(scorer, Constraints(graph, ~np.eye(len(graph), dtype=bool), 3), Progress())
    candidates.extend(candidates.families)
    children, parents = candidates.families

    def best_for(order):
        position = np.argsort(order)
        fits = ((parents == END) | (position[parents] < position[children, None])).all(axis=1)
        return [np.flatnonzero(fits & (children == child))[0] for child in range(len(order))]

    rng = np.random.default_rng(trials)
    order = rng.permutation(len(graph)).astype(np.int32)
    before = candidates.scores[best_for(order)].sum()
    chosen, _ = search._round(order, candidates, trials, rng, Progress())
    assert sorted(order) == list(range(len(graph)))
    assert chosen.tolist() == best_for(order)
    assert candidates.scores[chosen].sum() > before


def test_parents_that_matter_only_together_are_found():
    a, b = np.random.default_rng(0).integers(2, size=(2, 1000))
    arcs = learn({"a": a, "b": b, "xor": a ^ b}, tiers=[["a", "b"], ["xor"]]).arcs
    assert arcs == [("a", "xor"), ("b", "xor")]


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_neither_the_columns_order_nor_the_threads_count(alarm, gaps, caplog):
    frame = pd.DataFrame(alarm)[:1500]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < gaps)
    one = learn(frame, workers=1, bootstrap=2, starts=1)
    with caplog.at_level(logging.DEBUG, "textmodels"):
        other = learn(frame.sample(frac=1, axis=1, random_state=0), workers=3, bootstrap=2, starts=1)
    assert max(getattr(record, "threads", 0) for record in caplog.records) == 3
    assert set(one.arcs) == set(other.arcs)
    assert one.arc_strength_ == other.arc_strength_
    assert all(np.allclose(one.table(name), other.table(name), atol=1e-9) for name in one.variables)


def test_missing_cells_cost_few_arcs(real, alarm):
    frame = pd.DataFrame(alarm)
    with_gaps = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15)
    assert len(with_gaps.dropna()) < 30
    whole, found = (class_distance(learn(rows).arcs, real("alarm").arcs) for rows in (frame, with_gaps))
    assert found <= whole + 6


def test_a_search_is_kept_where_em_does_not_fit():
    frame = pd.DataFrame(sampled_columns(networks.grid(3), 2000))
    with pytest.warns(tm.DataWarning, match="one draw"):
        assert learn(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2), memory=1).arcs


def test_interventions_give_the_direction_and_leave_the_tables_alone(leak):
    parts = [leak.sample(3000), leak.do({"wet": {"no": 0.5, "yes": 0.5}}).sample(3000, seed=1)]
    frame, targets = pd.DataFrame(parts[0] + parts[1]), [None] * 3000 + ["wet"] * 3000
    for seed in range(4):
        net = learn(frame, intervened=targets, seed=seed)
        assert net.arcs == [("leak", "wet")]
    assert np.allclose(net.table("wet"), leak.table("wet"), atol=0.04)
    assert tables_of(learn(frame.assign(did=targets), intervened="did")) == tables_of(net)
    assert tables_of(net.copy().fit(frame.assign(did=targets), intervened="did")) == tables_of(net)
    frame["leak"] = frame["leak"].mask(np.arange(6000) % 3 == 0)
    assert np.allclose(net.fit(frame, intervened=targets).table("wet"), leak.table("wet"), atol=0.04)


def test_sachs_with_interventions(data, real):
    frame = pd.read_csv(data("tables/sachs-interventional.csv.xz"))
    targets = [[frame.columns[column - 1]] if column else [] for column in frame.pop("INT")]
    assert set(learn(frame, intervened=targets, score="bdeu").arcs) >= set(real("sachs").arcs)


def test_the_bootstrap_tells_firm_arcs_and_directions(tmp_path):
    a, b, x, noise = np.random.default_rng(0).random((4, 2000)) < 0.4
    rows = {"a": a, "b": b, "both": a & b | np.roll(noise, 2), "x": x, "y": x ^ (noise & np.roll(noise, 1))}
    net = learn(rows, bootstrap=30)
    found = {frozenset(row[:2]): row[2:] for row in zip(*net.arc_strength_.values(), strict=True)}
    assert list(net.arc_strength_) == ["parent", "child", "share", "direction"]
    assert found.pop(frozenset(["a", "both"])) == found.pop(frozenset(["b", "both"])) == (1, 1)
    assert found.pop(frozenset("xy"))[0] == 1
    assert all(share < 0.5 for share, _ in found.values())
    assert tables_of(net) == tables_of(learn(rows)) and learn(rows).arc_strength_ is None
    net.save(tmp_path / "net.safetensors")
    assert tm.load(tmp_path / "net.safetensors").arc_strength_ == net.arc_strength_
    assert "both" not in net.remove("both").arc_strength_["child"]


@pytest.mark.parametrize(
    ("settings", "direction"),
    [
        ({}, 0.5),
        ({"tiers": ["x", "y"]}, 1),
        ({"required": [("x", "y")]}, 1),
        ({"intervened": ["x", None] * 1000}, 1),
    ],
)
def test_an_arc_that_may_point_either_way_counts_half(settings, direction):
    x, *flips = np.random.default_rng(0).random((3, 2000)) < [[0.5], [0.1], [0.1]]
    table = learn(
        {"x": x, "y": x ^ flips[0], "z": x ^ flips[0] ^ flips[1]}, bootstrap=5, **settings
    ).arc_strength_
    assert table["direction"][:2].tolist() == [direction] * 2


@pytest.mark.parametrize("name", ["alarm", "insurance", "hepar2"])
def test_the_compelled_arcs_are_pyagrum_s(real, name):
    net = real(name)
    essential = pytest.importorskip("pyagrum").EssentialGraph(other := networks.to_agrum(net))
    expected = {tuple(other.variable(node).name() for node in arc) for arc in essential.arcs()}
    found = compelled_arcs(net._graph.parents, np.zeros((len(net.variables),) * 2, bool))
    assert {(net.variables[a], net.variables[b]) for a, b in found} == expected


def test_the_progress_bar(capsys):
    learn({"a": [0, 1] * 5, "b": [0, 1] * 5}, bootstrap=2, progress=True)
    shown = capsys.readouterr().err
    assert "Searching" in shown and "Bootstrap: 100%" in shown


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "a -> b is both required and forbidden"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "contradict.*a -> b -> c -> a"),
        ({"required": [("b", "a")], "tiers": [["a"], ["b"]]}, "b -> a is required, and points to an earlier"),
        ({"required": [("a", "c"), ("b", "c")], "max_parents": 1}, "'c' has 2 required parents"),
        ({"required": [("a", "a")]}, "own parent"),
        ({"required": ("a", "b")}, "must list pairs"),
        ({"forbidden": [("a", "B")]}, "'B' is not in the columns.*Did you mean 'b'"),
        ({"tiers": [["a"], ["b", "a"]]}, "'a' is in two lists"),
        ({"intervened": ["a"]}, "1 entries for 2 rows"),
        ({"intervened": [0, 2]}, "row 0: intervened has 0, which is not the name of a variable"),
        ({"intervened": "did"}, "the column 'did'"),
        ({"score": "aic"}, "score must be one of"),
        ({"equivalent_sample_size": 5}, "belongs to"),
    ],
)
def test_what_cannot_be_is_named(settings, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        learn({name: [0, 1] for name in "abc"}, **settings)


@pytest.mark.filterwarnings("ignore:Every row has the same value")
def test_a_constant_column_gets_only_the_arcs_that_are_required(data):
    rows = pd.read_csv(data("tables/coronary.csv.xz"))[:1400]
    tiers = [["Family"], ["Smoking", "M. Work", "P. Work"], ["Pressure", "Proteins"]]
    for seed, required in enumerate([[], [], [("Family", "Smoking")]]):
        net = tm.BayesianNetwork.learn(rows, tiers=tiers, required=required, seed=seed)
        assert [arc for arc in net.arcs if "Family" in arc] == required
