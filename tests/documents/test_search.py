"""N-grams against scikit-learn, BM25 against its formula and bm25s, and what every document model shares."""

import pickle

import bm25s
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import textmodels as tm
from textmodels._ext.text import postings
from textmodels.documents import search as searching


def zipf_documents(n, seed=0, longest=30):
    rng = np.random.default_rng(seed)
    return [[f"w{i}" for i in rng.zipf(1.3, rng.integers(longest)) % 3000] for _ in range(n)]


@pytest.mark.parametrize("ngram_range", [(1, 2), (2, 2), (2, 4)])
@pytest.mark.parametrize("odd", [[], ["w1 w2", "w1", "w2 w1"]])
def test_ngrams_equal_scikit_learn(ngram_range, odd, monkeypatch):
    monkeypatch.setattr(tm.corpus.encoded.Encoded.batches, "__defaults__", (500,))
    documents, later = [*zipf_documents(300), odd], zipf_documents(50, seed=1)
    options = {"ngram_range": ngram_range, "min_df": 2}
    ours = tm.TfIdf(**options).fit(documents)
    theirs = TfidfVectorizer(tokenizer=list, token_pattern=None, lowercase=False, **options).fit(documents)
    order = np.argsort(ours.get_feature_names_out())
    assert ours.get_feature_names_out()[order].tolist() == theirs.get_feature_names_out().tolist()
    for texts in documents, later:
        assert abs(ours.transform(texts)[:, order] - theirs.transform(texts)).max() < 1e-12


@pytest.mark.parametrize("ngram_range", [2, (0, 1), (2, 1), "12"])
def test_a_wrong_ngram_range_is_named(ngram_range):
    with pytest.raises((TypeError, ValueError), match="ngram_range"):
        tm.TfIdf(ngram_range=ngram_range).fit(["a b"])


def bm25_by_hand(documents, query, k1, b):
    lengths = np.array(list(map(len, documents)))
    scores = np.zeros(len(documents))
    for word in query:
        tf = np.array([document.count(word) for document in documents])
        idf = np.log(1 + (len(tf) - (tf > 0).sum() + 0.5) / ((tf > 0).sum() + 0.5))
        scores += idf * tf / (tf + k1 * (1 - b + b * lengths / lengths.mean()) + (tf == 0))
    return scores


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0, 0.5), (3, 0), (1, 1)])
@pytest.mark.parametrize("is_large", [False, True])
def test_bm25_equals_its_formula(k1, b, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(searching, "spill_threshold", lambda: 0)
    documents, queries = zipf_documents(200), [*zipf_documents(30, 1, longest=5), ["unknown"]]
    found, scores = tm.BM25(k1=k1, b=b).fit(documents).search_many(queries, topn=7)
    for query, row, row_scores in zip(queries, found, scores, strict=True):
        expected = bm25_by_hand(documents, query, k1, b)
        np.testing.assert_allclose(row_scores, np.sort(expected)[:-8:-1])
        np.testing.assert_allclose(np.where(row < 0, 0, expected[row]), row_scores)
        assert ((row < 0) == (row_scores == 0)).all()


def test_bm25_equals_bm25s():
    documents, queries = zipf_documents(500), [[*query, "w1"] for query in zipf_documents(20, 1, longest=5)]
    peer = bm25s.BM25()
    peer.index(documents, show_progress=False)
    expected = peer.retrieve(queries, k=5, show_progress=False).scores
    np.testing.assert_allclose(tm.BM25().fit(documents).search_many(queries, 5)[1], expected, rtol=1e-5)


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 3), st.sampled_from([0.02, 0.5]))
def test_the_kernel_ranks_as_numpy_does(seed, topn, threads, density):
    rng = np.random.default_rng(seed)
    queries, terms = (
        rng.integers(-1, 4, shape) * (rng.random(shape) < p)
        for shape, p in [((9, 12), 0.3), ((12, 40), density)]
    )
    arrays = (
        part
        for matrix in map(csr_matrix, [queries, terms])
        for part in (matrix.indptr.astype(np.int64), matrix.indices, matrix.data.astype(float))
    )
    sums, documents, scores = np.zeros((threads, 40)), np.full((9, topn), -1), np.zeros((9, topn))
    postings.best_documents(*arrays, sums, documents, scores)
    best = np.argsort(-(products := queries @ terms), kind="stable")[:, :topn]
    expected = np.take_along_axis(products, best, 1).clip(0)
    assert (scores == expected).all()
    assert (documents == np.where(expected, best, -1)).all()
    assert not sums.any()


@pytest.mark.parametrize("model", [tm.BM25(), tm.TfIdf(), tm.TfIdf(norm=None), tm.LSI(5)], ids=repr)
def test_search_many_gives_each_query_s_search(model):
    queries = [*zipf_documents(40, 1, longest=4), []]
    documents, scores = model.set_params(workers=2).fit(zipf_documents(3000)).search_many(queries * 20, 4)
    for query, row, row_scores in zip(queries, documents, scores, strict=False):
        hits = model.search(query, 4)
        np.testing.assert_allclose(row_scores[row >= 0], [score for _, score in hits], atol=1e-6)
        assert isinstance(model, tm.LSI) or row[row >= 0].tolist() == [at for at, _ in hits]
    assert model.search_many([])[0].shape == (0, 10)
    with pytest.raises(TypeError, match="For one query, use search"):
        model.search_many("w1 w2")


TEXTS = ["Cats chase mice", "the cat chased 2 dogs", "dogs chasing cats"] * 3
VECTORS = tm.KeyedVectors(["cat", "dog", "chase"], np.eye(3))
MAKERS = [tm.TfIdf, tm.BM25, tm.NaiveBayes, lambda **o: tm.LSI(2, **o), lambda **o: tm.LDA(2, epochs=2, **o)]
MAKERS.append(lambda **options: tm.DocumentEmbedding(VECTORS, **options))


@pytest.mark.parametrize("make", MAKERS)
def test_every_document_model_takes_a_tokenizer(make, tmp_path):
    tokenizer = tm.Tokenizer(stem="english", stop_words=["the", "mice"], numbers=False)
    model = clone(make(tokenizer=tokenizer)).fit(TEXTS, [0, 1, 2] * 3)
    model.save(tmp_path / "model")
    for copy in model, tm.load(tmp_path / "model"):
        assert sorted(copy.words_) == ["cat", "chase", "dog"]
        assert copy.tokenizer == copy.tokenizer_ == tokenizer
    with pytest.raises(ValueError, match="was split by"):
        model.fit(tm.Corpus(TEXTS), [0, 1, 2] * 3)
    with pytest.warns(UserWarning, match="tokenizer was not used"):
        model.fit(list(map(tokenizer, TEXTS)), [0, 1, 2] * 3)


@pytest.mark.parametrize("make", MAKERS[3:])
def test_a_transformer_gives_data_frames(make, tmp_path):
    texts = pd.Series([text.replace("s ", " ") + " cat dog" for text in TEXTS], index=range(10, 19))
    plain = make().fit(texts).transform(texts)
    pipeline = clone(make_pipeline(tm.Phrases(min_count=99), make()).set_output(transform="pandas")).fit(
        texts
    )
    assert list(pipeline.transform(texts)) == pipeline.get_feature_names_out().tolist()
    pipeline[-1].save(tmp_path / "model")
    for copy in tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(pipeline[-1])):
        frame = copy.transform(texts)
        assert frame.index.equals(texts.index)
        np.testing.assert_array_equal(frame, plain)
    assert make().set_output(transform="polars").fit_transform(texts).columns == list(frame)
