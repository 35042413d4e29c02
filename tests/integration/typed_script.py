"""A user's program, which test_host_process.py gives to `mypy --strict`."""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import textmodels as tm


def vectors(text: Path) -> None:
    corpus = tm.Corpus(text, tokenizer=tm.Tokenizer(min_length=2))
    model = tm.Word2Vec(100, window="sentence").fit(corpus, callback=lambda model, epoch: epoch > 2)
    assert_type(model.loss_, list[float])
    assert_type(model.most_similar("sweden", topn=8), list[tuple[str | int, float]])
    assert_type(model.wv["sweden"], NDArray[np.float32])
    assert_type(tm.GloVe.load("glove.safetensors", mmap=True).wv, tm.KeyedVectors)
    assert_type(corpus[0], list[str | int])
    assert_type(corpus[[0, 0]], tm.Corpus)
    tm.Word2Vec(size=100)  # type: ignore[call-arg]
    model.most_simlar("sweden")  # type: ignore[attr-defined]
    tm.Word2vec()  # type: ignore[attr-defined]


def documents(texts: list[str], labels: list[int]) -> None:
    assert_type(tm.LDA(20).fit(texts).perplexity(texts), float)
    assert_type(tm.NaiveBayes().fit(texts, labels).score(texts, labels), float)
    assert_type(tm.TfIdf().fit(texts).search("query"), list[tuple[int, float]])


def network() -> None:
    net = tm.BayesianNetwork()
    net.add("rain", ["no", "yes"], table=[0.8, 0.2])
    net.add("wet", [False, True], parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    evidence = {"wet": True}
    assert_type(net.query(["rain"], evidence)["rain"]["yes"], float)
    assert_type(net.gibbs(evidence), tm.Trace)
    assert_type(tm.get_include(), str)
