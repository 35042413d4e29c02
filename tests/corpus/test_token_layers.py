"""A model's phrases and filters apply to documents that are given as tokens."""

import pickle

import numpy as np
import pytest

import textmodels as tm
from textmodels.embeddings.phrases import join_phrases

RNG = np.random.default_rng(0)
DOCUMENTS = [
    [f"w{i}" for i in RNG.integers(40, size=12)] + ["new", "york", "times"] * (index % 4 == 0)
    for index in range(120)
]
TEXTS = [" ".join(tokens) for tokens in DOCUMENTS]


def filter_and_join(source):
    corpus = tm.Corpus(source).filter(stop_words=["w0"], min_df=2)
    return tm.Phrases().fit_transform(tm.Phrases().fit_transform(corpus))


@pytest.mark.parametrize("source", [DOCUMENTS, TEXTS], ids=["tokens", "text"])
@pytest.mark.parametrize(
    "model", [tm.LSI(4), tm.LDA(2, epochs=3), tm.Doc2Vec(4, epochs=1, workers=1)], ids=repr
)
def test_every_form_of_a_document_gives_the_same_row(model, source, tmp_path):
    corpus = filter_and_join(source)
    assert corpus[0][-1] == "new_york_times"
    expected = model.fit(corpus).transform(corpus[:9])
    model.save(tmp_path / "model")
    for fitted in model, tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        for documents in (
            DOCUMENTS[:9],
            tm.Corpus(DOCUMENTS[:9]),
            list(corpus[:9]),
            tm.Corpus(list(corpus[:9])),
        ):
            np.testing.assert_array_equal(fitted.transform(documents), expected)


def test_a_short_query_is_joined_by_many_phrases():
    documents = [[f"a{i}", f"b{i}"] for i in range(50)] * 5
    model = tm.BM25().fit(tm.Phrases().fit_transform(documents))
    assert {index % 50 for index, _ in model.search(["a7", "b7", "a9_b9", "a3"], topn=99)} == {7, 9}


def test_phrases_transform_is_idempotent():
    corpus = tm.Corpus(DOCUMENTS).filter(min_df=2)
    joined = (phrases := tm.Phrases().fit(corpus)).transform(corpus)
    assert list(phrases.transform(joined)) == list(phrases.transform(list(joined))) == list(joined)


def test_words_that_a_filter_made_adjacent_are_not_joined():
    tokenizer = tm.Phrases().fit_transform(TEXTS).filter(stop_words=["w0"]).tokenizer
    documents = [["new", "york", "new", "w0", "york"], ["new", "york"], []]
    expected = [["new_york", "new", "york"], ["new_york"], []]
    assert list(tm.Corpus(documents + expected, tokenizer=tokenizer)) == expected * 2


def test_partial_fit_joins_tokens():
    model = tm.NaiveBayes().fit(filter_and_join(DOCUMENTS), [0, 1] * 60)
    assert "york" not in model.partial_fit([["new", "york", "times"]], [2]).words_


def test_a_model_of_tokens_rejects_text():
    with pytest.raises(ValueError, match="no tokenizer"):
        tm.BM25().fit(filter_and_join(DOCUMENTS)).search("new york")


@pytest.mark.filterwarnings("ignore:.*is a function")
def test_phrases_are_saved_without_their_function(tmp_path):
    tm.BM25().fit(filter_and_join(tm.Corpus(TEXTS, tokenizer=str.split))).save(tmp_path / "model")
    assert len(tm.load(tmp_path / "model").search(["new", "york", "times"], topn=99)) == 30


def test_a_word_is_joined_to_itself_only_for_an_old_checkpoint():
    corpus = tm.Corpus([*TEXTS, *["retry retry"] * 20, *["step of step"] * 20])
    model = tm.Phrases(connectors=["of"])
    assert set(model.fit(corpus).phrases_) == {("new", "york"), ("york", "times")}
    assert "retry_retry" in join_phrases(model, corpus, 2).vocabulary
