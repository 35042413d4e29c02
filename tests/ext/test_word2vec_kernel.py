import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import word2vec_reference as reference
from tests.support.emulation import every_variant
from textmodels._ext.common import alias, runtime
from textmodels._utils.arrays import aligned_rows, offsets_of
from textmodels.embeddings.word2vec.huffman import HuffmanTree
from textmodels.embeddings.word2vec.plan import DEFAULT_SHARING, Profile, make_plan
from textmodels.embeddings.word2vec.sampling import keep_thresholds, noise_weights
from textmodels.embeddings.word2vec.settings import Word2VecSettings

N_WORDS = 12
WAYS = {
    "plain": {},
    "bias": {"bias": True},
    "nce": {"objective": "nce"},
    "nce, bias": {"objective": "nce", "bias": True},
    "tied": {"tied": True},
    "tree": {"objective": "hierarchical"},
    "tree and noise": {"objective": "hierarchical"},
    "true negatives": {"true_negatives": True},
    "pairs": {},
    "one at a time": {"last_rate": 0.2},
}


kernels = every_variant("word2vec.sgd")


def settings_of(size, sg, window=1, negative=5, shrink=False, **others):
    return Word2VecSettings(size, sg, window, negative, 0.75, 0, 1, 0.02, shrink, **others)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@given(
    size=st.sampled_from([1, 7, 16, 33, 100, 150]),
    sg=st.booleans(),
    window=st.sampled_from([1, 3, 8, 500]),
    negative=st.sampled_from([1, 5, 13, 60]),
    sample=st.sampled_from([0, 0.01]),
    shrink=st.booleans(),
    chunk=st.sampled_from([2, 6, 64]),
    n_hot=st.sampled_from([0, 5, N_WORDS]),
    spread=st.sampled_from([0.3, 1.5]),  # The larger makes losses that shorten a step.
    lengths=st.lists(st.sampled_from([0, 1, 2, 5, 30]), min_size=1, max_size=4).filter(sum),
    seed=st.integers(0, 2**63),
)
def test_a_job_equals_its_reference(
    kernels, way, size, sg, window, negative, sample, shrink, chunk, n_hot, spread, lengths, seed
):
    rng, is_pairs = np.random.default_rng(seed), way == "pairs"
    offsets = offsets_of(np.array(lengths) * (1 + is_pairs))
    ids = rng.integers(
        N_WORDS + 2 * (not is_pairs), size=offsets[-1], dtype=np.int32
    )  # Two words are pruned.
    counts = np.sort(rng.integers(1, 100, N_WORDS))[::-1]
    starts = rng.permutation(np.arange(0, len(ids), chunk))
    rates = (rng.uniform(0.005, 0.1, len(starts)) / max(5, negative)).astype(np.float32)
    settings = settings_of(size, sg or way == "true negatives", window, negative, shrink, **WAYS[way])
    plan = make_plan(settings, Profile(max(lengths), is_pairs, longest_path=N_WORDS))
    plan = plan.replace(chunk=chunk, chunks_per_job=len(starts), by_noise=way != "tree")
    text = ids, offsets, keep_thresholds(counts, sample)
    tables = {"noise": alias.build_table(noise_weights(counts, 0.75))}
    tables["paths"] = HuffmanTree.of(counts).paths(np.arange(N_WORDS))
    if settings.true_negatives:
        is_seen = rng.random((N_WORDS, N_WORDS)) < 0.5
        tables["seen"] = offsets_of(is_seen.sum(axis=1)), is_seen.nonzero()[1].astype(np.int32)
    ours = {name: aligned_rows(N_WORDS, plan.columns) for name in ("inputs", "outputs", "nodes")}
    for matrix in ours.values():
        matrix[:, : plan.columns] = rng.normal(0, spread * size**-0.25, (N_WORDS, plan.columns))
    twins = {name: matrix.astype(float) for name, matrix in ours.items()}
    for matrices in (ours, twins) if settings.tied else ():
        matrices["outputs"] = matrices["inputs"]

    sharing = DEFAULT_SHARING.replace(n_hot_rows=n_hot, n_hot_nodes=n_hot)
    noise, tree = (ours["outputs"], tables["noise"], tables.get("seen")), (ours["nodes"], tables["paths"])
    kernel = kernels.Kernel(plan, sharing, text, ours["inputs"], noise=noise, tree=tree)

    *totals, _ = kernel.train(starts, rates, seed)

    expected = reference.Job(plan, *text, **twins, **tables).train(starts, rates, seed)
    assert totals == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(list(ours.values()), list(twins.values()), atol=2e-4)


def one_word_twice(kernels, score):
    """The kernel for a text of two tokens whose every pair has this score."""
    plan = make_plan(settings_of(1, False), Profile(2)).replace(max_loss=np.inf)
    inputs, outputs = aligned_rows(1, 1), aligned_rows(1, 1)
    inputs[0, 0], outputs[0, 0] = 1, score
    text = np.zeros(2, np.int32), np.array([0, 2]), keep_thresholds(np.array([2]), 0)
    noise = outputs, alias.build_table(np.ones(1)), None
    return kernels.Kernel(plan, DEFAULT_SHARING, text, inputs, noise=noise)


def test_a_plan_rejects_unknown_and_missing_fields(kernels):
    plan = make_plan(settings_of(1, False), Profile(2))
    with pytest.raises(TypeError, match="chunk_size"):
        plan.replace(chunk_size=2)
    del plan.noise.max_rows
    with pytest.raises(AttributeError, match="max_rows"):
        kernels.Kernel(plan, DEFAULT_SHARING, None, None)


@pytest.mark.parametrize("score", [-200, -25, -5, -1.1, -0.3, 0, 0.01, 0.35, 2, 12, 200])
def test_the_loss_is_right_for_any_score(kernels, score):
    loss, terms, _ = one_word_twice(kernels, score).train(np.array([0]), np.zeros(1, np.float32), 0)
    assert terms == 12
    assert loss == pytest.approx(2 * (np.logaddexp(0, -score) + 5 * np.logaddexp(0, score)), rel=2e-5)


def test_the_reference_follows_the_gradient():
    rng = np.random.default_rng(0)
    (point, direction), weights = rng.normal(size=(2, 7, 4)), rng.normal(size=(5, 2))

    def step(at, rate):
        moved = at.copy()
        return reference.logistic_step(moved[:2], moved[2:], weights, rate), moved - at

    slope = (step(point + 1e-6 * direction, 0)[0] - step(point - 1e-6 * direction, 0)[0]) / 2e-6
    assert np.sum(step(point, 1)[1] * direction) == pytest.approx(-slope, rel=1e-6)


@pytest.mark.parametrize("shrink", [False, True])
def test_a_blocks_weights_are_on_average_those_of_word2vecs_windows(shrink):
    window, plan = 3, make_plan(settings_of(1, True, 3, shrink=shrink), Profile(12)).replace(chunk=12)
    text, mean = (
        (np.arange(12), np.array([0, 12]), keep_thresholds(np.ones(12), 0), 12, 0),
        np.zeros((12, 12)),
    )
    for draw in range(window):  # each reach once
        bits = iter([(2 * draw + 1) * 2**63 // window] * 3)
        for centres, targets, weights in reference.Text(plan, *text, bits).blocks(0):
            mean[np.ix_(targets, centres[:, 0])] += weights / window
    distances = abs(np.arange(12) - np.arange(12)[:, None])
    reaches = range(1, window + 1) if shrink else [window]
    np.testing.assert_allclose(mean, np.mean([(distances > 0) & (distances <= r) for r in reaches], axis=0))


def test_the_baseline_keeps_the_mean_step_and_lowers_its_variance():
    rng, baseline, steps = np.random.default_rng(0), reference.Baseline(max_chance=1), []
    for _ in range(3000):
        point = rng.normal(0.1, 0.3, (4, 8))  # a hidden vector and three noise rows
        plain, controlled = point.copy(), point.copy()
        reference.logistic_step(plain[:1], plain[1:], -np.ones((3, 1)), 1)
        reference.logistic_step(controlled[:1], controlled[1:], -np.ones((3, 1)), 1, baseline=baseline)
        steps.append([plain - point, controlled - point])
    plain, controlled = np.swapaxes(steps, 0, 1)
    np.testing.assert_allclose(controlled.mean(axis=(0, 2)), plain.mean(axis=(0, 2)), rtol=0.05)
    assert controlled.var(axis=0).mean() < 0.2 * plain.var(axis=0).mean()


@pytest.mark.skipif(not runtime.OPENMP, reason="needs threads")
def test_threads_that_change_a_hot_row_at_once_keep_each_others_changes(kernels):
    """Job j moves word 0 along axis j alone, so a merge that loses or doubles a change shows on that axis."""
    n_jobs, n_pairs, rate = 64, 8192, 1e-7
    ids = np.column_stack([np.zeros(n_jobs * n_pairs), np.repeat(np.arange(n_jobs), n_pairs)])
    inputs, outputs = aligned_rows(1, n_jobs), aligned_rows(n_jobs + 1, n_jobs)
    np.fill_diagonal(outputs, 1)  # The last row is the only noise, and starts at zero.
    plan = make_plan(settings_of(n_jobs, True, negative=1), Profile(2, is_pairs=True))
    plan = plan.replace(chunk=2 * n_pairs, chunks_per_job=1)
    text = ids.ravel().astype(np.int32), np.array([0, ids.size]), keep_thresholds(np.ones(1), 0)
    noise = outputs, alias.build_table(np.arange(n_jobs + 1) == n_jobs), None
    kernel = kernels.Kernel(plan, DEFAULT_SHARING.replace(threads=2, n_hot_rows=1), text, inputs, noise=noise)

    *_, threads = kernel.train(np.arange(n_jobs) * plan.chunk, np.full(n_jobs, rate, np.float32), 0)

    assert threads == 2
    is_whole = np.isclose(inputs[0], n_pairs * rate / 2, rtol=0.2)
    assert is_whole.sum() >= n_jobs - 3  # Two merges in the same microsecond may still race.
