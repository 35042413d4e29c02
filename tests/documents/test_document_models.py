"""What all models of documents do with their input."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import textmodels as tm
from tests.support.samples import labels_of, planted_text

TEXTS = planted_text()
LABELS = labels_of(TEXTS)
MODELS = {
    "tfidf": tm.TfIdf,
    "lsi": lambda: tm.LSI(4),
    "bayes": tm.NaiveBayes,
    "lda": lambda: tm.LDA(4, epochs=40),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


def output(model, X):
    rows = getattr(model, "transform", getattr(model, "predict_proba", None))(X)
    return rows.toarray() if scipy.sparse.issparse(rows) else rows


def test_empty_and_unknown_documents_keep_their_rows(model):
    model.fit([["a", "b"], ["b", "c"], ["a", "c"], []], [0, 0, 0, 1])
    rows = output(model, [["a", "b"], [], ["never-seen"], ["b"]])
    blank = {tm.NaiveBayes: [0.75, 0.25]}.get(type(model), 0)
    if isinstance(model, tm.LDA):
        blank = model.alpha_ / model.alpha_.sum()
    assert len(rows) == 4
    np.testing.assert_allclose(rows[1:3], np.broadcast_to(blank, rows[1:3].shape))
    assert output(model, []).shape == (0, rows.shape[1])
    np.testing.assert_allclose(output(model, [[]]), rows[1:2])


def test_a_matrix_serves_in_place_of_text(model):
    expected = output(model.fit(TEXTS, LABELS), TEXTS[:9])
    words = model.words_
    matrix = scipy.sparse.coo_array([[text.split().count(word) for word in words] for text in TEXTS])
    assert np.array_equal(output(model, matrix.tocsr()[:9]), expected)
    model.fit(matrix, LABELS, words=words)
    assert model.words_ == words
    assert np.array_equal(output(model, matrix.tocsr()[:9]), expected)
    assert np.array_equal(output(model, map(str.split, TEXTS[:9])), expected)


def test_a_matrix_keeps_its_shape_when_columns_are_dropped(tmp_path):
    matrix = scipy.sparse.csr_matrix([[1, 0, 2, 1], [0, 0, 1, 3]])
    tm.TfIdf(min_df=2, norm=None).fit(matrix).save(tmp_path / "model")
    model = tm.load(tmp_path / "model")
    assert (model.words_, output(model, matrix).tolist()) == ([2, 3], [[2, 1], [1, 3]])


def test_later_text_gets_the_models_tokenizer(model, tmp_path):
    model.fit(
        tm.Corpus([f"{text} Dogs" for text in TEXTS[:150]] + TEXTS[150:], tokenizer=tm.Tokenizer(stem="en")),
        LABELS,
    )
    model.save(tmp_path / "model")
    loaded = tm.load(tmp_path / "model", mmap=True)
    assert np.array_equal(output(loaded, ["DOGS w1"]), output(model, [["dog", "w1"]]))
    with pytest.raises(ValueError, match=r"tokenizer=model\.tokenizer_"):
        output(loaded, tm.Corpus(TEXTS))


def test_a_model_that_lost_its_function_asks_for_tokens(model, tmp_path):
    with pytest.warns(tm.DataWarning, match="tokenizer_ is a function"):
        model.fit(tm.Corpus(TEXTS, tokenizer=str.split), LABELS).save(tmp_path / "model")
    loaded = tm.load(tmp_path / "model")
    with pytest.raises(ValueError, match="as tokens"):
        output(loaded, TEXTS)
    assert np.array_equal(output(loaded, tm.Corpus(TEXTS, tokenizer=str.split)), output(model, TEXTS))


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.ones((300, 40), int), "counts or sequences"),
        (-scipy.sparse.eye(300, 40), "positive"),
        (scipy.sparse.eye(300, 40) * np.nan, "finite"),
    ],
    ids=range(3),
)
def test_doubtful_matrices_are_refused(model, X, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        model.fit(X, LABELS)
    with pytest.raises((TypeError, ValueError), match=cause):
        output(model.fit(TEXTS, LABELS), X)


def test_other_mistakes_are_named_and_leave_the_model_whole(model):
    expected = output(model.fit(TEXTS, LABELS), TEXTS)
    with pytest.raises(ValueError, match="3 columns"):
        output(model, scipy.sparse.eye(3))
    with pytest.raises(ValueError, match="no words"):
        model.fit(["", ""], [0, 1])
    with pytest.raises(ValueError, match="2 names for 3"):
        model.fit(scipy.sparse.eye(3), [0, 1, 1], words=["a", "b"])
    assert np.array_equal(output(model, TEXTS), expected)


@pytest.mark.parametrize(
    ("steps", "grid"),
    [
        ([tm.NaiveBayes()], {"naivebayes__kind": ["multinomial", "bernoulli"]}),
        ([tm.TfIdf(), tm.NaiveBayes()], {"tfidf__sublinear_tf": [True, False]}),
        ([tm.LSI(), LogisticRegression()], {"lsi__num_topics": [1, 4]}),
        ([tm.LDA(epochs=30), LogisticRegression()], {"lda__num_topics": [1, 6]}),
    ],
    ids=range(4),
)
def test_as_steps_of_a_pipeline_under_grid_search(steps, grid):
    search = GridSearchCV(make_pipeline(*steps), grid, cv=3, error_score="raise").fit(TEXTS, LABELS)
    assert search.best_score_ > 0.95
    assert list(search.predict(["w1 w2 w3 w4", "w31 w32 w33 w34"])) == [0, 3]
