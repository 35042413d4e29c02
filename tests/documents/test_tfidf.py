import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import textmodels as tm

TEXTS = ["red fox", "red red hen", "", "red blue jay jay"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sublinear_tf": True, "norm": "l1"},
        {"min_df": 3, "max_df": 0.2, "norm": None},
        {"min_df": 0.01, "max_df": 99},
    ],
    ids=str,
)
def test_it_equals_scikit_learn(newsgroups, options):
    train, test = newsgroups.train[::5], newsgroups.test[::20]
    ours, peer = tm.TfIdf(**options), TfidfVectorizer(analyzer=list, **options)
    fitted, expected = ours.fit_transform(train), peer.fit_transform(list(train))
    assert sorted(ours.words_) == list(peer.get_feature_names_out())
    columns = [peer.vocabulary_[word] for word in ours.words_]
    np.testing.assert_allclose(ours.idf_, peer.idf_[columns])
    assert abs(fitted - expected[:, columns]).max() < 1e-10
    assert abs(ours.transform(test) - peer.transform(list(test))[:, columns]).max() < 1e-10


def test_the_textbook_formula():
    model = tm.TfIdf(idf="textbook", norm=None).fit(["a b b", "a c"])
    assert model.words_ == ["a", "b", "c"]
    np.testing.assert_allclose(model.transform(["a b b"]).toarray(), [[0, 2 * np.log(2), 0]])
    assert model.set_params(norm="l2").fit(["a b b", "a"]).transform(["a"]).nnz == 0


def test_max_vocab_keeps_the_most_frequent_of_what_is_left():
    assert tm.TfIdf(max_df=2, max_vocab=2).fit(TEXTS).words_ == ["jay", "fox"]


@pytest.mark.parametrize("norm", ["l2", "l1", None])
def test_search_ranks_by_cosine(norm):
    unit = tm.TfIdf().fit(TEXTS)
    cosines = (unit.transform(TEXTS) @ unit.transform(["red hen"]).T).toarray().ravel()
    model = tm.TfIdf(norm=norm)
    model.fit_transform(TEXTS).data[:] = 0  # The caller's copy.
    expected = [(row, pytest.approx(cosines[row])) for row in (1, 0, 3)]
    assert model.search("Red hen!") == model.search(["red", "hen"]) == expected
    assert model.search("red hen", topn=1) == expected[:1]
    assert model.search("unknown") == model.search("") == []


@pytest.mark.parametrize(
    "options", [{"min_df": 9}, {"max_df": 1.5}, {"min_df": None}, {"idf": "x"}, {"norm": "l3"}], ids=str
)
def test_a_bad_argument_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        tm.TfIdf(**options).fit(TEXTS)
