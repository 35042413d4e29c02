"""What LDA's workers exchange: changes to the table of words, and histograms. Both against plain NumPy."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from textmodels.topics.gibbs.changes import SharedTable
from textmodels.topics.gibbs.sampler import LDASampler, LDASettings
from textmodels.topics.gibbs.tables import DenseTable, SparseTable
from textmodels.topics.gibbs.tokens import TokenArrays, tokens_of


@pytest.mark.parametrize("layout", [DenseTable, SparseTable])
@given(st.integers(1, 12), st.sampled_from([1, 3, 64, 65, 200]), st.integers(0, 400), st.integers(0, 2**32))
def test_two_tables_stay_the_sum_of_their_tokens(layout, n_words, n_topics, n_tokens, seed):
    rng = np.random.default_rng(seed)
    words = rng.integers(n_words, size=(2, n_tokens), dtype=np.int32)
    frequencies = np.bincount(words.ravel(), minlength=n_words) + 1

    def counts_of(words, topics):
        return csr_matrix((np.ones(len(words), np.int32), (words, topics)), (n_words, n_topics))

    def fresh(counts):
        table = layout(TokenArrays(words[0][:0], None, frequencies), words[0][:0], n_topics)
        table.fill(counts)
        return table

    table, totals = fresh(counts_of([], [])), np.zeros(n_topics, np.int64)
    shared = SharedTable(table, n_words, n_topics, n_tokens, totals)
    own_before = other_before = counts_of([], [])
    for most in n_topics, 1, n_topics:  # Lists grow, shrink and grow.
        own, other = (counts_of(some, rng.integers(most, size=n_tokens)) for some in words)
        swept = fresh(own + other_before)
        table.cells[:] = swept.cells
        if layout is SparseTable:
            table.sizes[:] = swept.sizes
        changes = shared.changes()
        assert changes.has_sorted_indices and changes.data.all()
        np.testing.assert_array_equal(changes.toarray(), (own - own_before).toarray())
        shared.agree(changes + other - other_before)
        np.testing.assert_array_equal(table.cells, fresh(own + other).cells)
        np.testing.assert_array_equal(table.count_ranges()[1], fresh(own + other).count_ranges()[1])
        np.testing.assert_array_equal(totals, (own + other).toarray().sum(axis=0))
        own_before, other_before = own, other


@pytest.mark.parametrize("n_topics", [3, 170])
def test_the_documents_histogram_after_a_sweep(n_topics):
    """Long documents are read from the sampler's cached counts, and short ones from their tokens."""
    rng = np.random.default_rng(0)
    counts = csr_matrix(rng.poisson([[0], [0.2], [3], [300], [0.5]] * 4, (20, 30)).astype(float))
    sampler = LDASampler(LDASettings(np.full(n_topics, 0.1), 0.01, 1, False), tokens_of(counts), rng, 1)
    list(sampler.sweep(rng))
    found, cells = sampler.document_histogram(), sampler.document_counts().tocoo()
    assert dict(zip(zip(found.columns, found.values, strict=True), found.repeats, strict=True)) == Counter(
        zip(cells.col, cells.data, strict=True)
    )
