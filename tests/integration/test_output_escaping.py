"""What a user's words look like must mean nothing to whatever opens our output."""

import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import textmodels as tm
from textmodels import plot

WORDS = ["$x^{$", "</script><script>alert(1)", "\"a'&amp;", "=1+1", "<!--", "_hidden", "]]>"]


@pytest.fixture
def texts(run):
    rows = np.random.default_rng(0).choice([*WORDS, "\x1b[2J"], (40, 8))
    Path("odd.txt").write_text("\n".join(map(" ".join, rows)))
    return "odd.txt --tokenizer whitespace"


def test_in_a_page_a_spreadsheet_and_a_terminal(run, texts):
    pytest.importorskip("pyLDAvis")
    status, output, _ = run(f"topics {texts} --num-topics 2 --epochs 5 --html page.html --rows rows.csv")
    assert (status, "\x1b" in output, r"\x1b[2J" in output) == (0, False, True)
    data = re.search(r'new LDAvis\("#topics", (.*)\);</script>', Path("page.html").read_text("utf-8"))[1]
    assert "<" not in data and set(json.loads(data)["tinfo"]["Term"]) >= set(WORDS)
    with open("rows.csv", newline="") as file:
        assert all(re.fullmatch(r"[\w.-]*", cell) for row in csv.reader(file) for cell in row)


def test_in_xml(tmp_path):
    tm.BayesianNetwork().add(WORDS[1], WORDS, table=np.full(7, 1 / 7)).save(tmp_path / "net.xmlbif")
    variable = ElementTree.parse(tmp_path / "net.xmlbif").find("NETWORK/VARIABLE")
    assert [child.text for child in variable] == [WORDS[1], *WORDS]


def test_in_pictures(run, texts):
    corpus = tm.Corpus("odd.txt", tokenizer="whitespace")
    model, net = tm.GloVe(4, epochs=2).fit(corpus), tm.BayesianNetwork()
    net.add(WORDS[0], [WORDS[3], "$a$"], table=[0.5, 0.5])
    drawings = [
        (lambda ax: plot.words(model, WORDS, ax=ax), WORDS),
        (lambda ax: plot.loss(dict.fromkeys(WORDS, model), ax=ax), WORDS),
        (lambda ax: plot.topics(tm.LSI(2).fit(corpus), ax=ax), WORDS[2:]),
        (lambda ax: plot.network(net, ax=ax), [WORDS[0], "$a$"]),
        (lambda ax: plot.trace(net.gibbs(), WORDS[0], "$a$", ax=ax), [WORDS[0], "$a$"]),
    ]
    for draw, expected in drawings:
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            draw(Figure((12, 6)).subplots()).figure.savefig("picture.svg")
        shown = "".join(ElementTree.parse("picture.svg").getroot().itertext())
        assert [word for word in expected if word not in shown] == []
