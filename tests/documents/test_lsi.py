import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD

import textmodels as tm
from tests.support.samples import planted_text


def test_it_captures_as_much_as_scikit_learn(newsgroups):
    model = tm.LSI(100).fit(newsgroups.train)
    weights = tm.TfIdf(min_df=2).fit_transform(newsgroups.train)
    rows = model.transform(newsgroups.train)
    np.testing.assert_allclose(rows, weights @ model.components_.T, atol=1e-5)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(100), atol=1e-4)
    assert np.sum(rows.astype(float) ** 2) >= np.sum(
        TruncatedSVD(100, random_state=0).fit_transform(weights) ** 2
    )


def test_a_search_for_car_finds_documents_that_only_say_automobile(data):
    corpus = tm.Corpus(data("labelled/20newsgroups-bydate.jsonl.xz"), field="text")
    only = {i for i, words in enumerate(corpus) if "automobile" in words and not {"car", "cars"} & set(words)}
    by_the_word = dict(tm.TfIdf().fit(corpus).search("car", topn=len(corpus)))
    model = tm.LSI(50, max_df=0.1).fit(corpus)
    assert not only & by_the_word.keys()
    assert len(only & dict(model.search("car", topn=len(by_the_word))).keys()) >= 2
    assert model.wv.similarity("car", "cars") > 0.8 > model.wv.similarity("car", "hockey")
    assert model.search("zzzunknown") == []


@pytest.mark.parametrize("num_topics", [1, 4, 60])
def test_shape_signs_and_values(num_topics):
    texts = planted_text(30) + planted_text(30)[:5]
    model = tm.LSI(num_topics, min_df=1)
    rows = model.fit_transform(texts)
    assert rows.shape == (35, num_topics)
    assert np.array_equal(rows, model.transform(texts))
    exact = np.linalg.svd(tm.TfIdf().fit_transform(texts).toarray(), compute_uv=False)
    np.testing.assert_allclose(model.singular_values_, np.pad(exact, (0, 60))[:num_topics], atol=1e-3)
    assert all(words[0][1] >= 0 and len(words) == 3 for words in model.top_words(3))
    np.testing.assert_allclose(tm.LSI(num_topics, min_df=1, seed=5).fit_transform(texts), rows, atol=0.02)
    assert dict(model.search(texts[7], topn=35))[7] == pytest.approx(1)
