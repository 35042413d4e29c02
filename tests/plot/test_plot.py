import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import textmodels as tm
from tests.support.networks import grid
from tests.support.samples import planted_text
from textmodels import plot

KEYS = ["$a^$", r"$\oops$", "<b>", "_under", 7, *(f"word{i}" for i in range(45))]
KV = tm.KeyedVectors(KEYS, np.random.default_rng(0).normal(size=(50, 6)))


@pytest.fixture
def ax():
    ax = Figure((8, 5.5), layout="constrained").subplots()
    yield ax
    ax.figure.draw_without_rendering()  # which fails on text that is taken for a bad formula


def test_labels_are_all_there_and_do_not_overlap(ax):
    assert plot.words(KV, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert [text.get_text().replace(r"\$", "$") for text in ax.texts] == list(map(str, KEYS))
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_plane_keeps_the_distances_of_three_words(ax):
    points = plot.words(KV, KEYS[:3], ax=ax).collections[0].get_offsets()
    assert np.linalg.norm(points[0] - points[2]) == pytest.approx(
        (2 - 2 * KV.similarity(KEYS[0], KEYS[2])) ** 0.5
    )


def test_arrows_join_the_pairs(ax):
    points = plot.analogies(KV, [(7, "<b>"), ("word1", "word2")], ax=ax).collections[0].get_offsets()
    arrows = [(text.xyann, text.xy) for text in ax.texts if not text.get_text()]
    np.testing.assert_allclose(np.reshape(arrows, (4, 2)), points)


def test_loss_curves(ax):
    model = tm.GloVe(4, epochs=3).fit(planted_text())
    assert list(plot.loss({"$x^$": model}, ax=ax).lines[0].get_ydata()) == list(model.loss_)
    with pytest.raises(tm.NotFittedError):
        plot.loss(tm.GloVe(), ax=ax)


@pytest.mark.parametrize("model", [tm.LDA(3, epochs=20), tm.LSI(3)], ids=repr)
def test_topics(ax, model):
    labels = [
        label.get_text() for label in plot.topics(model.fit(planted_text()), 2, ax=ax).get_yticklabels()
    ]
    assert " ".join(word for word, _ in model.top_words(2)[0]) + "  [0]" in labels


def test_a_neighbourhood_in_a_large_network_with_and_without_tables(ax):
    net = grid(13)
    with pytest.raises(ValueError, match="around="):
        plot.network(net)
    texts = [text.get_text() for text in plot.network(net, {"g9_9": 1}, around="g0_0", ax=ax).texts]
    assert {text for text in texts if text.startswith("g")} == {"g0_0", "g0_1", "g1_0"}
    assert f"{net.query('g0_0', {'g9_9': 1})['g0_0'][1]:.1%}" in texts
    ax.clear()
    drawn = plot.network(net.remove_arc("g0_0", "g0_1"), around="g0_0", ax=ax)
    assert [text.get_text() for text in drawn.texts if text.get_text()] == ["g0_0", "g1_0"]


def test_a_network_and_its_trace(ax):
    net = tm.BayesianNetwork().add("$a^$", [0, 1], table=[0.8, 0.2])
    net.add("b", [0, 1], ["$a^$"], [[0.9, 0.1], [0.1, 0.9]]).add(
        "c", range(9), ["b", "$a^$"], np.full((2, 2, 9), 1 / 9)
    )
    assert {"69.2%", "100.0%", "4 others"} <= {
        text.get_text() for text in plot.network(net, {"b": 1}, ax=ax).texts
    }
    lines = plot.trace(trace := net.gibbs({"b": 1}), "$a^$", ax=Figure().subplots()).lines
    assert np.mean([line.get_ydata()[-1] for line in lines]) == pytest.approx(trace.marginal("$a^$")[1])


def test_the_commands(run):
    assert run("convert model vectors.txt.gz")[0] == run("convert vectors.txt.gz few.bin --limit 9")[0] == 0
    assert (tm.load("few.bin").vectors == tm.load("model").wv.vectors[:9]).all()
    first, second, *_ = tm.load("few.bin")
    assert run(f"similar vectors.txt.gz {first}") == run(f"similar model {first}")
    assert (
        run(f"plot few.bin {first} -o a.png")[0]
        == run(f"plot model {first} {second} --pairs -o b.svg")[0]
        == 0
    )
    assert Path("a.png").read_bytes().startswith(b"\x89PNG") and "<svg" in Path("b.svg").read_text()
    for mistake in "convert model out.what", "convert model model", "plot model nowhere -o c.png":
        assert run(mistake)[0] == 2
    assert not Path("c.png").exists()


def test_the_example_index_finds_most_neighbours(tmp_path, capsys):
    tm.KeyedVectors(range(3000), np.random.default_rng(0).normal(size=(3000, 8))).save(tmp_path / "v")
    runpy.run_path(Path(__file__).parents[2] / "examples/approximate_neighbours.py")["main"](tmp_path / "v")
    assert float(capsys.readouterr().out.split()[-1]) > 0.9
