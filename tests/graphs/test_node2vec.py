from itertools import pairwise
from types import SimpleNamespace

import networkx
import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_edges, purity, several_threads
from textmodels.graphs import trainer
from textmodels.graphs.walks import WalkSettings, walk_blocks

EDGES = planted_edges()


@pytest.mark.parametrize("options", [{}, {"p": 0.5, "q": 2}], ids=str)
def test_it_finds_planted_communities(options):
    model = tm.Node2Vec(16, sample=0, **options).fit(EDGES)
    assert sorted(model.wv) == list(range(40))
    assert purity(model.wv) > 0.95
    assert model.wv.counts.sum() == 40 * 10 * 80


@pytest.mark.parametrize("tokens", [100, 7000, 10**6])
def test_every_walk_is_trained_once_whatever_the_buffer_holds(tokens, monkeypatch):
    monkeypatch.setattr(trainer, "TOKENS_PER_THREAD", tokens)
    graph = tm.Graph([*EDGES, (0, 99)], directed=True)
    settings = tm.Node2Vec(walks=3, length=30)._checked()[1]
    buffer = trainer.WalkBuffer(graph._adjacency, settings, 1)
    text = buffer.count(graph.nodes, 5, False)
    for seed in 5, 6, 5:
        rows = np.vstack([text.ids.reshape(-1, 30).copy() for _ in buffer.parts(seed)])
        found = [[text.vocabulary.words[at] for at in row if at < 41] for row in rows]
        made = np.vstack(list(trainer.walk_blocks(graph._adjacency, settings, seed, 1)))
        assert list(filter(None, found)) == [[graph.nodes[at] for at in row if at >= 0] for row in made]
    np.testing.assert_array_equal(text.vocabulary.counts, np.bincount(rows.ravel())[:41])
    assert purity(tm.Node2Vec(16, sample=0, workers=1).fit(EDGES).wv) > 0.95


def test_every_node_gets_a_vector_and_an_isolated_one_zeros():
    graph = networkx.DiGraph([*EDGES, (0, "dead end"), ("source", 1)])
    graph.add_node("alone")
    with pytest.warns(tm.DataWarning, match="1 nodes have no edge, such as 'alone'"):
        wv = tm.Node2Vec(8, sample=0).fit(graph).wv
    assert set(wv) == set(graph)
    assert [node for node in graph if not wv[node].any()] == ["alone"]


def test_nodes_whose_walks_reach_a_dead_end_at_once_are_learned():
    rng = np.random.default_rng(0)
    edges = [(author, f"venue{author % 4}-{k}") for author in range(120) for k in rng.permutation(8)[:4]]
    model = tm.Node2Vec(16, workers=1).fit(tm.Graph(edges, directed=True))
    nearest = [model.most_similar(author, topn=1, among=range(120))[0][0] for author in range(120)]
    assert np.mean(np.array(nearest) % 4 == np.arange(120) % 4) > 0.95


def test_a_walk_restarts_after_a_dead_end_with_an_unbiased_step():
    graph = tm.Graph([(0, 1), (0, 2), (2, 3)], directed=True)
    settings = WalkSettings(walks=20, length=200, p=100, q=1, restarts=True)
    walks = np.vstack(list(walk_blocks(graph._adjacency, settings, 0, 1)))
    assert (walks[np.isin(walks[:, 0], [1, 3]), 1:] == -1).all()
    assert (walks[walks[:, 0] == 2] == [2, 3] * 100).all()
    walks = walks[walks[:, 0] == 0]
    assert {pair for walk in walks.tolist() for pair in pairwise(walk)} == {
        (0, 1),
        (0, 2),
        (2, 3),
        (1, 0),
        (3, 0),
    }
    assert np.mean(walks[:, 2:][walks[:, :-2] == 1] == 1) == pytest.approx(0.5, abs=0.06)


def test_subsampling_that_leaves_no_pair_is_an_error():
    with pytest.raises(ValueError, match="sample=0"):
        tm.Node2Vec(4, walks=1, length=2, sample=1e-12).fit([("a", "b")])


def test_walks_that_cannot_be_stored_are_rejected_first(monkeypatch):
    with pytest.raises(tm.TooLarge, match="40,000,000,000,000 walks needs 13,120,000.0 GB"):
        tm.Graph(EDGES).walks(10**12)
    monkeypatch.setattr("textmodels.graphs.walks.spill_threshold", lambda: 0)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10_000))
    assert len(tm.Graph([(0, 1)], directed=True).walks(100)) == 200  # Dead ends keep them small.
    with pytest.raises(tm.TooLarge, match="200 walks"):
        tm.Graph([(0, 1)]).walks(100)


def test_walks_are_no_graph():
    with pytest.raises(TypeError, match="Give a Corpus of walks to Word2Vec"):
        tm.Node2Vec().fit(tm.Graph(EDGES).walks())
    with pytest.raises(TypeError, match="a graph has none"):
        tm.Bootstrap(tm.Node2Vec()).fit(EDGES)


def test_it_labels_cora_as_gensim_does_on_the_same_walks(data):
    from gensim.models import Word2Vec
    from sklearn.linear_model import LogisticRegression

    graph = tm.Graph(data("graphs/cora.edges.tsv.xz"))
    nodes, labels = np.random.default_rng(0).permutation(np.loadtxt(data("graphs/cora.labels.tsv.xz"), str)).T
    with several_threads():
        model = tm.Node2Vec(32, walks=5, length=40, window=5, epochs=1, workers=2).fit(graph)
    ours, theirs = (
        LogisticRegression(max_iter=500).fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2])
        for wv in (model.wv, Word2Vec(list(graph.walks(5, 40)), vector_size=32, sg=1, epochs=1).wv)
        for rows in [wv[nodes.tolist()]]
    )
    assert ours > theirs - 0.03 > 0.6


def test_the_command_keeps_ids_as_they_are(run, tmp_path):
    (tmp_path / "edges.txt").write_text("".join(f"GO:{a} HLA-{b} 1 x\n" for a, b in EDGES))
    status, output, _ = run(
        "train edges.txt -o nodes --model node2vec --columns 0,1,2 --q 2 --directed --sample 0"
    )
    assert (status, output.split()[:3]) == (0, ["Learned", "80", "nodes"])
    assert run("similar nodes HLA-3")[0] == 0
    assert "--columns SOURCE,TARGET or" in run("train edges.txt -o nodes --model node2vec")[2]
    assert "--stem does not apply" in run("train edges.txt -o nodes --model node2vec --stem english")[2]
    assert "--directed does not apply" in run("train edges.txt -o nodes --directed")[2]
