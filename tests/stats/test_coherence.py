"""The counts behind coherence, against dense products."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import textmodels as tm
from tests.support.samples import planted_text
from textmodels._ext.common import runtime
from textmodels._ext.topics import overlaps
from textmodels.stats import coherence


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("size", "density"), [(2, 0.5), (10, 0.1), (17, 0.9), (4, 0)])
def test_the_kernel_counts_the_documents_of_each_pair(size, density, threads):
    rng = np.random.default_rng(size)
    has = (rng.random((30, 2000)) < density).astype(np.int64)
    words, by_word = rng.integers(30, size=(200, size)), csr_matrix(has)
    scratch, shared = np.zeros((threads, 2000), np.uint8), np.empty((200, size * (size - 1) // 2), np.int64)
    ran = overlaps.shared_documents(by_word.indptr.astype(np.int64), by_word.indices, words, scratch, shared)
    assert ran == (threads if runtime.OPENMP else 1)
    earlier, later = np.triu_indices(size, 1)
    np.testing.assert_array_equal(shared, (has @ has.T)[words[:, earlier], words[:, later]])
    assert not scratch.any()


@pytest.mark.parametrize("measure", ["npmi", "umass"])
def test_topics_may_be_counted_a_few_at_a_time(measure, monkeypatch):
    model = tm.LDA(7, epochs=3).fit(texts := planted_text())
    at_once = model.coherence(texts, measure=measure)
    monkeypatch.setattr(coherence, "_STEPS_PER_CALL", 1)
    np.testing.assert_allclose(model.coherence(texts, measure=measure), at_once)


def test_a_topic_of_under_ten_words_has_the_same_coherence_in_the_summary():
    texts = planted_text(20)
    model = tm.LDA(60, epochs=3, min_df=1, max_df=1.0).fit(texts)
    assert np.diff(model._word_counts.T.tocsr().indptr).min() < 10
    np.testing.assert_allclose(model.summary()["coherence"], model.coherence(texts))
