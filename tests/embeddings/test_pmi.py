import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, purity


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_vectors_are_those_of_a_dense_svd(power):
    counted = tm.Cooccurrence().fit(planted_rows())
    left, values, _ = np.linalg.svd(counted.pmi(shift=1.5, smoothing=0.75, positive=True).toarray())
    expected = left[:, :4] * values[:4] ** power
    model = tm.PMIEmbedding(4, shift=1.5, eigenvalue_power=power).fit(counted)
    np.testing.assert_allclose(model.singular_values_, values[:4], rtol=1e-4)
    np.testing.assert_allclose(model.wv.vectors @ model.wv.vectors.T, expected @ expected.T, atol=1e-3)
    assert purity(model.wv) == 1


def test_more_dimensions_than_words_are_zero():
    vectors = tm.PMIEmbedding(100).fit(planted_rows()).wv.vectors
    assert vectors.shape == (40, 100)
    assert np.isfinite(vectors).all()
    assert not vectors[:, 40:].any()


def test_quality_on_real_text(articles, data):
    model = tm.PMIEmbedding(48).fit(articles)
    assert model.wv.evaluate_similarity(data("eval/MEN/MEN_dataset_natural_form_full")).spearman > 0.4


def test_an_island_outside_the_dimensions_gets_zeros_and_not_rounding_errors():
    vectors = tm.PMIEmbedding(2).fit([*planted_rows(groups=3, size=60).tolist(), *[[998, 999]] * 5]).wv
    assert not vectors[998].any()
    assert vectors[0].any()
