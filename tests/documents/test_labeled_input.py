"""Names and indexes take precedence over positions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import textmodels as tm

WORDS = ["oak", "elm", "ash"]
COUNTS = np.array([[3, 0, 1], [0, 2, 0], [1, 1, 4], [0, 5, 1]])
LABELS = ["a", "b", "a", "b"]
MATRIX = sparse.csr_matrix(COUNTS)


@pytest.mark.parametrize(
    "words",
    [{"ash": 2, "oak": 0, "elm": 1}.keys(), {2: "ash", 0: "oak", 1: "elm"}.values(), pd.Series(WORDS)],
    ids=["keys", "values", "series"],
)
def test_words_follow_their_column_indices(words):
    model = tm.NaiveBayes().fit(MATRIX, LABELS, words=words)
    assert model.partial_fit(MATRIX, LABELS, words=words).words_ == WORDS


@pytest.mark.parametrize("words", [set(WORDS), pd.Series([2, 0, 1], WORDS), pd.Series(WORDS, [2, 0, 1])])
def test_words_of_ambiguous_order_are_rejected(words):
    with pytest.raises((TypeError, ValueError), match="^words "):
        tm.TfIdf().fit(MATRIX, words=words)


@pytest.mark.parametrize(
    "make_frame",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).astype("Int64"),
        lambda columns: pd.DataFrame(columns).astype(pd.SparseDtype(int, 0)),
    ],
    ids=["pandas", "polars", "nullable", "sparse"],
)
@pytest.mark.parametrize("model", [tm.LSI(2, min_df=3), tm.LDA(2, epochs=3)], ids=repr)
def test_a_frame_of_counts_is_matched_by_column_name(model, make_frame):
    expected = model.fit(MATRIX, words=WORDS).transform(sparse.csr_matrix(COUNTS * [0, 1, 1]))
    model.fit(make_frame(dict(zip(WORDS, COUNTS.T, strict=True))))
    later = make_frame({"ash": COUNTS[:, 2], "unknown": COUNTS[:, 0], "elm": COUNTS[:, 1]})
    np.testing.assert_allclose(model.transform(later), expected)


def test_partial_fit_adds_the_new_columns_of_a_frame():
    frame = pd.DataFrame(COUNTS, columns=WORDS)
    model = tm.NaiveBayes().fit(frame[:1][["oak", "ash"]], LABELS[:1]).partial_fit(frame[1:], LABELS[1:])
    expected = tm.NaiveBayes().fit(MATRIX, LABELS).predict_proba(MATRIX)
    np.testing.assert_allclose(model.predict_proba(frame), expected)


def test_a_frame_that_is_not_named_counts_is_rejected():
    with pytest.raises(TypeError, match="without column names"):
        tm.TfIdf().fit(pd.DataFrame(COUNTS))
    with pytest.raises(ValueError, match="'id' holds row numbers"):
        tm.TfIdf().fit(pd.DataFrame({"id": range(12), "oak": 1}))
    with pytest.raises(ValueError, match="No column"):
        tm.TfIdf().fit(MATRIX).transform(pd.DataFrame(COUNTS, columns=WORDS))


def test_labels_whose_index_contradicts_the_documents_are_rejected():
    frame = pd.DataFrame({"text": ["oak", "elm", "oak ash", "elm elm"], "label": LABELS}, [7, 5, 9, 2])
    model = tm.NaiveBayes().fit(frame.text.reset_index(drop=True), frame.label)
    assert model.score(frame.text, frame.label) == 1
    for method in model.fit, model.partial_fit, model.score:
        with pytest.raises(ValueError, match=r"y.loc\[X.index\]"):
            method(frame.text, frame.label.sort_index())
    with pytest.raises(ValueError, match=r"tags.loc\[X.index\]"):
        tm.Doc2Vec().fit(frame.text, tags=frame.label.sort_index())


def test_search_accepts_tokens_with_spaces_if_the_model_has_them():
    model = tm.BM25().fit([["red oak", "elm"], ["ash", "elm"]])
    assert [index for index, _ in model.search(["red oak", "white oak"])] == [0]
    with pytest.raises(ValueError, match="search_many"):
        tm.BM25().fit(["red oak", "elm"]).search(np.array(["elm", "red oak"]))
