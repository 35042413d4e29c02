import pickle

import numpy as np
import pytest
from sklearn.base import clone

import textmodels as tm

KV = tm.KeyedVectors(["a", "b", "c", "d"], np.random.default_rng(0).normal(size=(4, 5)))
TEXTS = ["a b a", "", "never-seen", "c a b b", "a"]
COUNTS = np.array([[2, 1, 0, 0], [0] * 4, [0] * 4, [1, 2, 1, 0], [1, 0, 0, 0]])


@pytest.mark.parametrize("method", ["mean", "tfidf", "sif"])
def test_each_method_equals_its_formula(method, tmp_path):
    weights = {
        "mean": np.ones(4),
        "tfidf": 1 + np.log(6 / (1 + (COUNTS > 0).sum(axis=0))),
        "sif": 1e-3 / (1e-3 + COUNTS.sum(axis=0) / 8),
    }[method]
    totals = (COUNTS * (1 if method == "sif" else weights)).sum(axis=1, keepdims=True)
    expected = COUNTS * weights @ KV.vectors / np.maximum(totals, 1)
    if method == "sif":
        first = np.linalg.svd(expected)[2][0]
        expected -= np.outer(expected @ first, first)
    model = clone(tm.DocumentEmbedding(KV, method=method))
    np.testing.assert_allclose(found := model.fit_transform(TEXTS), expected, atol=1e-6 * weights[0])
    model.save(tmp_path / "model")
    assert (tm.load(tmp_path / "model", mmap=True).transform(TEXTS[3:]) == found[3:]).all()
    assert not found[1:3].any()


def test_sif_prefers_the_counts_of_the_vectors():
    kv = tm.KeyedVectors(KV, KV.vectors)
    kv.counts = np.array([1, 1, 997, 1])
    assert tm.DocumentEmbedding(kv).fit(TEXTS).weights_ == pytest.approx([0.5, 0.5, 1 / 998, 0.5])


def test_text_that_does_not_match_the_vectors():
    with pytest.raises(ValueError, match="No word .* has a vector"):
        tm.DocumentEmbedding(KV).fit(["x y"])
    with pytest.warns(tm.DataWarning, match="Only 33%"):
        tm.DocumentEmbedding(KV).fit(["x y a"])
    with pytest.raises(TypeError, match="a model's wv"):
        tm.DocumentEmbedding(tm.Word2Vec()).fit(TEXTS)


SENTENCES = [f"New York walker{i % 7} strolled past shop{i % 11}" for i in range(80)]


@pytest.fixture(scope="module")
def stemmed_vectors():
    corpus = tm.Corpus(SENTENCES, tokenizer=tm.Tokenizer(stem="english"))
    return tm.Word2Vec(4, epochs=1, workers=1).fit(tm.Phrases(threshold=0.9).fit_transform(corpus)).wv


def test_documents_are_preprocessed_as_the_vectors_were(stemmed_vectors):
    expected = stemmed_vectors[["new_york", "stroll_past"]].mean(axis=0, keepdims=True)
    text, tokens = "New York: strolling past", ["new", "york", "stroll", "past"]
    corpus = tm.Corpus([text], tokenizer=tm.Tokenizer(stem="english", stop_words=["the"]))
    for documents in [text], [tokens], corpus:
        model = tm.DocumentEmbedding(stemmed_vectors, method="mean")
        for rows in model.fit_transform(documents), model.transform([text]), model.transform([tokens]):
            np.testing.assert_allclose(rows, expected, atol=1e-7)


def test_a_corpus_with_other_word_forms_needs_an_explicit_tokenizer(stemmed_vectors):
    corpus = tm.Corpus(["shop1 walker2"])
    with pytest.raises(ValueError, match="tokenizer=vectors.tokenizer"):
        tm.DocumentEmbedding(stemmed_vectors).fit(corpus)
    assert tm.DocumentEmbedding(stemmed_vectors, tokenizer=corpus.tokenizer).fit_transform(corpus).any()


@pytest.mark.parametrize("method", ["mean", "tfidf", "sif"])
def test_unknown_words_are_composed_from_subwords(method, tmp_path):
    vectors = tm.FastText(4, epochs=1, buckets=500, workers=1).fit(SENTENCES).wv
    model = tm.DocumentEmbedding(vectors, method=method).fit(["york walkers", "walkers", "past"])
    weights = {  # of a key, of a composed word of the fitted documents, and of a new one
        "mean": np.ones(3),
        "tfidf": 1 + np.log(4 / np.array([2, 3, 1])),
        "sif": np.array([1e-3 / (1e-3 + 1 / 6), 1, 1]),
    }[method]
    expected = weights @ vectors[["york", "walkers", "shops"]] / (3 if method == "sif" else weights.sum())
    expected -= expected @ model.component_ * model.component_
    model.save(tmp_path / "model")
    for fitted in model, tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(fitted.transform(["York walkers shops qqq"])[0], expected, atol=1e-7)
