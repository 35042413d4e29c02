import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer

import textmodels as tm
from tests.support.samples import labels_of, planted_text

PEERS = {
    "multinomial": naive_bayes.MultinomialNB,
    "bernoulli": naive_bayes.BernoulliNB,
    "complement": naive_bayes.ComplementNB,
}
each_kind = pytest.mark.parametrize("kind", PEERS)


@each_kind
def test_it_equals_scikit_learn(newsgroups, kind):
    train, labels, test = newsgroups.train[::3], newsgroups.train_labels[::3], newsgroups.test[::5]
    counter = CountVectorizer(analyzer=list)
    peer = PEERS[kind](alpha=0.3).fit(counter.fit_transform(list(train)), labels)
    model, counts = tm.NaiveBayes(kind=kind, alpha=0.3).fit(train, labels), counter.transform(list(test))
    assert list(model.classes_) == list(peer.classes_)
    np.testing.assert_allclose(model.predict_proba(test), peer.predict_proba(counts), atol=1e-7)
    assert model.score(test, newsgroups.test_labels[::5]) == peer.score(counts, newsgroups.test_labels[::5])


@each_kind
def test_partial_fit_with_new_words_and_classes_equals_fit(kind, tmp_path):
    texts = [*sorted(planted_text(), key=lambda text: -labels_of([text])[0]), "new words"]
    labels = ["class " + "x" * (4 - label) for label in labels_of(texts[:-1])] + ["another"]
    model = tm.NaiveBayes(kind=kind)
    for start in range(0, len(texts), 50):
        model.partial_fit(texts[start : start + 50], labels[start : start + 50]).save(tmp_path / "model")
        model.predict(texts[:1])
        model = tm.load(tmp_path / "model", mmap=True) if start % 100 else model
    np.testing.assert_allclose(
        model.predict_log_proba(texts),
        tm.NaiveBayes(kind=kind).fit(texts, labels).predict_log_proba(texts),
        atol=1e-9,
    )


@each_kind
def test_a_class_named_early_is_impossible_until_seen(kind):
    model = tm.NaiveBayes(kind=kind).partial_fit(["a b"], [1], classes=[0, 1])
    assert model.predict_proba(["a", "c"]).tolist() == [[0, 1], [0, 1]]


@each_kind
def test_telling_words_and_very_long_documents(kind):
    texts = [f"the {text}" for text in planted_text()]
    model = tm.NaiveBayes(kind=kind).fit(texts, pd.Series(labels_of(planted_text())))
    assert {
        label: {int(word[1:]) // 10 for word, _ in words} for label, words in model.top_words(5).items()
    } == {i: {i} for i in range(4)}
    assert model.predict_proba(["w11 w12 w13 w14 w15 w16 w17 " * 50_000])[0, 1] > 0.99


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (None, "y must be"),
        ([1], "2 documents and 1 labels"),
        (["a", None], "Label 1"),
        ([1, np.nan], "Label 1"),
        ([0.5, 1], "Label 0"),
        (["a", 1], "do not mix"),
    ],
)
def test_bad_labels_are_named(labels, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tm.NaiveBayes().fit(["a", "b"], labels)


def test_labels_of_another_type_are_not_scored():
    with pytest.raises(TypeError, match="labels are like '1'"):
        tm.NaiveBayes().fit(["a", "b"], [1, 2]).score(["a"], ["1"])


def test_many_classes_are_scored_in_blocks(monkeypatch):
    documents = [[f"w{index % 50}", f"v{index // 50}"] for index in range(2000)]
    model = tm.NaiveBayes().fit(documents, range(2000))
    model.predict(documents[:1])
    tracemalloc.start()
    predicted, peak_bytes = model.predict(documents * 4), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predicted.tolist() == list(range(2000)) * 4
    assert peak_bytes < 8 * 8000 * 2000 / 4
    assert model.predict_proba(documents).argmax(axis=1).tolist() == list(range(2000))
    monkeypatch.setattr("textmodels._utils.memory.memory_limit", lambda: 10**7)
    with pytest.raises(tm.TooLarge, match="2,000 classes.*Use predict"):
        model.predict_proba(documents)
