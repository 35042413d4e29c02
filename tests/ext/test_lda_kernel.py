import itertools
from collections import Counter

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from tests.support import reference
from tests.support.emulation import every_variant
from textmodels._ext import variant
from textmodels._ext.common import runtime
from textmodels.topics import inference as lda_inference
from textmodels.topics.document_priors import DocumentPriors
from textmodels.topics.gibbs import batches, tables
from textmodels.topics.gibbs import sampler as lda_sampler
from textmodels.topics.gibbs.sampler import LDASampler, LDASettings
from textmodels.topics.gibbs.tokens import tokens_of

kernels = every_variant("topics.gibbs")


@pytest.fixture(params=["lanes", "dense", "sparse"])
def sampler_for(request, kernels, monkeypatch):
    monkeypatch.setattr(lda_sampler, "kernels", kernels)
    monkeypatch.setattr(tables, "kernels", kernels)
    monkeypatch.setattr(lda_sampler, "_MAX_DENSE_TOPICS", 0 if request.param == "sparse" else 10**6)
    monkeypatch.setattr(lda_sampler, "_MAX_LANE_TOPICS", 10**6 if request.param == "lanes" else 0)
    monkeypatch.setattr(batches, "_MIN_PART_TOKENS", 1)
    monkeypatch.setattr(lda_sampler, "_TOKENS_PER_CALL", 1000)

    def make(counts, alpha, eta, threads=1, optimize=False, **steering):
        settings = LDASettings(np.array(alpha, float), eta, 1, optimize)
        tokens = tokens_of(scipy.sparse.csr_matrix(counts, dtype=float))
        return LDASampler(settings, tokens, np.random.default_rng(0), threads, **steering)

    return make


def documents_of(sampler):
    return np.repeat(np.arange(len(sampler.tokens.offsets) - 1), np.diff(sampler.tokens.offsets))


def joint(sampler, topics):
    return reference.lda_log_joint(
        documents_of(sampler), sampler.tokens.words, topics, sampler._n_words, sampler.alpha, sampler.eta
    )


def zipfian_counts(n_documents=40):
    counts = np.random.default_rng(0).poisson(5 / np.arange(1, 1201) ** 0.7, (n_documents, 1200))
    counts[7], counts[8, 5:], counts[9, 3] = 0, 0, 900
    return counts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "alpha", "eta"),
    [
        ([[2, 1, 0], [0, 1, 1], [1, 0, 0]], [0.7, 0.3], 0.4),
        ([[1, 1, 0], [0, 0, 0], [1, 0, 1]], [0.5, 1, 0.25], 5),
        ([[1, 0], [1, 1]], [0.2] * 8 + [1], 0.5),
        ([[2]], [0.01] * 60 + [0.2] * 10, 1),
    ],
    ids=range(4),
)
def test_samples_follow_the_exact_posterior(sampler_for, counts, alpha, eta):
    sampler = sampler_for(counts, alpha, eta)
    states = list(itertools.product(range(len(alpha)), repeat=np.sum(counts)))
    assert_samples_follow(sampler, states, np.exp([joint(sampler, np.array(state)) for state in states]))


def by_urns(sampler, topics, alphas, etas):
    """log p(words, topics), token by token. `alphas` is documents by topics, and `etas` words by topics."""
    alphas, etas, total = np.array(alphas, float), np.array(etas, float), 0.0
    for document, word, topic in zip(documents_of(sampler), sampler.tokens.words, topics, strict=True):
        if not alphas[document, topic]:
            return -np.inf
        total += np.log(
            alphas[document, topic] / alphas[document].sum() * etas[word, topic] / etas[:, topic].sum()
        )
        alphas[document, topic] += 1
        etas[word, topic] += 1
    return total


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "seeds"),
    [
        (None, [[2, 0, 0], [0, 0, 0], [1, 3, 0]]),
        ([[0.5, 0.5, 0], [0, 0.5, 0], [0.5, 0, 0.5]], None),
        ([[2, 0.1, 0.3], [0.2, 1, 0.2], [0.1, 0.1, 3]], None),
    ],
    ids=["seeded", "labelled", "regressed"],
)
def test_steered_samples_follow_the_exact_posterior(sampler_for, table, seeds):
    sampler = sampler_for(
        [[2, 1, 0], [0, 0, 1], [1, 0, 1]], [0.4] * 3, 0.3,
        seeds=seeds and scipy.sparse.csr_matrix(seeds, dtype=float),
        document_priors=table and DocumentPriors(np.array(table), np.arange(3)),
    )  # fmt: skip
    priors = table or np.full((3, 3), 0.4), np.add(seeds or np.zeros((3, 3)), 0.3)
    *_, last = sampler.run_epoch(1)
    assert last.loss_sum == pytest.approx(by_urns(sampler, sampler.topics, *priors), rel=1e-5)
    states = list(itertools.product(range(3), repeat=6))
    assert_samples_follow(sampler, states, np.exp([by_urns(sampler, state, *priors) for state in states]))


@pytest.mark.parametrize("n_topics", [5, 70])
def test_threads_keep_each_document_to_its_own_topics(sampler_for, n_topics):
    counts, rng = zipfian_counts(), np.random.default_rng(0)
    table = 0.1 * ((rng.random((9, n_topics)) < 0.2) | np.eye(9, n_topics, dtype=bool)[np.arange(9) % 5])
    priors = DocumentPriors(table, np.arange(40) % 9)
    sampler = sampler_for(counts, [0.1] * n_topics, 0.05, threads=3, document_priors=priors)
    for epoch in range(1, 9):
        *slices, last = sampler.run_epoch(epoch)
    assert max(done.threads for done in slices) == (3 if runtime.OPENMP else 1)
    assert sum(done.work for done in [*slices, last]) == counts.sum()
    exact = by_urns(sampler, sampler.topics, table[priors.rows], np.full((1200, n_topics), 0.05))
    assert last.loss_sum == pytest.approx(exact, rel=1e-6)


def assert_samples_follow(sampler, states, exact):
    seen = Counter()
    for sweep in range(30_000):
        list(sampler.sweep(sampler._rng))
        seen[tuple(sampler.topics.tolist())] += sweep % 4 == 0  # Thinned, to be nearly independent.
    bins = np.empty(len(exact), int)  # States of like probability are pooled, until each pool is large.
    bins[np.argsort(exact)] = np.sort(exact).cumsum() / exact.sum() * 49.99
    observed, expected = np.bincount(bins, [seen[state] for state in states]), np.bincount(bins, exact)
    used = expected > 0
    assert not any(seen[state] for state, chance in zip(states, exact, strict=True) if not chance)
    assert chisquare(observed[used], expected[used] / expected.sum() * observed.sum()).pvalue > 1e-4


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("n_topics", [1, 3, 8, 20, 30, 70, 200])
def test_counts_and_likelihood_equal_those_rebuilt_from_the_topics(sampler_for, threads, n_topics):
    counts = zipfian_counts()
    sampler = sampler_for(counts, [0.1] * n_topics, 0.05, threads, optimize=True)
    for epoch in range(17, 24):  # The priors change at 20.
        *slices, last = sampler.run_epoch(epoch)
        assert sum(done.work for done in slices) == last.loss_terms == counts.sum()
        assert last.loss_sum == pytest.approx(joint(sampler, sampler.topics), rel=1e-6)
    rebuilt = np.zeros((1200, n_topics))
    np.add.at(rebuilt, (sampler.tokens.words, sampler.topics), 1)
    assert np.array_equal(sampler.word_counts().toarray(), rebuilt)
    assert np.array_equal(rebuilt.sum(axis=1), counts.sum(axis=0))
    assert np.array_equal(sampler._totals, rebuilt.sum(axis=0))
    assert np.array_equal(sampler.document_counts().toarray().sum(axis=1), counts.sum(axis=1))


@pytest.mark.parametrize("n_topics", [5, 40])
def test_each_draw_follows_the_conditional_of_its_batch(sampler_for, n_topics):
    """A twin replays the sweeps, and sums the probability that each kind of move has."""
    sampler = sampler_for(zipfian_counts(), np.linspace(0.1, 1, n_topics), 0.3, threads=2)
    words, documents, seen, expected = sampler.tokens.words, documents_of(sampler), 0, 0
    for _ in range(3):
        topics = sampler.topics.copy()
        list(sampler.sweep(sampler._rng))
        for first, last in sampler._batches.parts[:, [0, -1]]:
            frozen = np.zeros((sampler._n_words, n_topics))
            np.add.at(frozen, (words, topics), 1)
            for start, stop, *_ in sampler._batches.pieces[first:last]:
                table, totals = frozen.copy(), frozen.sum(axis=0)
                own = np.bincount(topics[documents == documents[start]], minlength=n_topics)
                for i in range(start, stop):
                    row, old, new = table[words[i]], topics[i], sampler.topics[i]
                    for counts in row, own, totals:
                        counts[old] -= 1
                    weights = (row + 0.3) * (own + sampler.alpha) / (totals + 0.3 * sampler._n_words)
                    kinds = 4 * np.minimum(row, 2).astype(int) + 2 * (own > 1) + (np.arange(n_topics) == old)
                    chances = weights / (weights.sum() - np.minimum(weights, weights[old]))  # Liu (1996)
                    chances[old] += 1 - chances.sum()
                    expected += np.bincount(kinds, chances, 12)
                    seen += np.arange(12) == kinds[new]
                    topics[i] = new
                    for counts in row, own, totals:
                        counts[new] += 1
    assert chisquare(seen + 5, expected + 5).pvalue > 1e-4  # Some kinds hardly occur.


def test_the_result_does_not_depend_on_the_threads(sampler_for):
    samplers = [sampler_for(zipfian_counts(300), [0.1] * 20, 0.05, threads) for threads in (1, 2, 7)]
    ran = [max(done.threads for _ in range(5) for done in one.sweep(one._rng)) for one in samplers]
    assert ran == ([1, 2, 7] if runtime.OPENMP else [1, 1, 1])
    assert all(np.array_equal(one.topics, samplers[0].topics) for one in samplers)


@given(
    st.lists(st.integers(0, 3000), min_size=1, max_size=60),
    st.integers(1, 2000),
    st.integers(1, 64),
    st.sampled_from([0, 128]),
)
def test_batches_hold_each_token_once_and_no_document_twice(lengths, n_topics, threads, in_lanes):
    offsets = np.cumsum([0, *lengths])
    pieces, parts, token_offsets, *_ = batches.batches_of(offsets, n_topics, threads, None, in_lanes)
    times = np.zeros(offsets[-1])
    for bounds, tokens in zip(parts, token_offsets, strict=True):
        starts, stops, *_ = pieces[bounds[0] : bounds[-1]].T
        documents = np.searchsorted(offsets, starts, side="right")
        assert len(set(documents)) == len(documents)
        assert (stops <= offsets[documents]).all()
        assert np.array_equal(np.cumsum([0, *stops - starts])[bounds - bounds[0]], tokens)
        for start, stop in zip(starts, stops, strict=True):
            times[start:stop] += 1
    assert (times == 1).all()


@pytest.mark.parametrize("n_vectors", [*range(1, 10), 17, 40])
def test_a_draw_inverts_the_cumulative_sum_lane_by_lane(kernels, n_vectors):
    weights = np.random.default_rng(0).integers(3, size=n_vectors * kernels.VECTOR).astype(np.float32)
    order = np.arange(len(weights)).reshape(n_vectors, -1).T.ravel()
    expected = np.repeat(order, weights[order].astype(int))
    assert [kernels.pick(weights, (i + 0.5) / len(expected)) for i in range(len(expected))] == list(expected)


@pytest.mark.parametrize("n_vectors", range(1, 10))
def test_each_unrolled_width_keeps_the_likelihood(sampler_for, kernels, n_vectors):
    sampler = sampler_for(zipfian_counts(12), [0.1] * (n_vectors * kernels.VECTOR - 1), 0.05)
    *_, last = sampler.run_epoch(1)
    assert last.loss_sum == pytest.approx(joint(sampler, sampler.topics), rel=1e-6)


@given(st.lists(st.just(0.0) | st.floats(1e-12, 1e12), min_size=1, max_size=40).filter(any))
def test_a_draw_stays_in_range_for_the_extreme_random_numbers(kernels, weights):
    padded = np.float32([*weights, *[0] * (-len(weights) % kernels.VECTOR)])
    pick = kernels.pick
    assert padded[pick(padded, 0)] > 0
    assert 0 <= pick(padded, 1 - 2**-24) < len(padded)
    drawn = np.bincount(
        [pick(padded, fraction) for fraction in (np.arange(500) + 0.5) / 500], minlength=len(padded)
    )
    np.testing.assert_allclose(drawn / 500, padded / padded.sum(), atol=0.0021)


@given(st.integers(1, 40), st.integers(1, 3))
def test_inference_equals_its_reference(isa, n_topics, threads):
    rng = np.random.default_rng(0)
    counts, alpha = rng.poisson(0.5, (6, 30)) * (np.arange(6)[:, None] != 2), rng.uniform(0.1, 1, n_topics)
    topics = rng.dirichlet([0.3] * 30, n_topics)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lda_inference, "kernels", variant("topics.cvb0", isa))
        found = lda_inference.infer(
            scipy.sparse.csr_matrix(counts, dtype=float), topics, alpha, threads, False
        )
    np.testing.assert_allclose(
        found, [reference.infer_topics(row, topics, alpha) for row in counts], atol=2e-3
    )
