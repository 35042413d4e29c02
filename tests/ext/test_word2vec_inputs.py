"""The word2vec kernel with subwords and with tags, against its reference implementation."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import word2vec_reference as reference
from tests.support.emulation import every_variant
from tests.support.reference import random_at
from textmodels._ext.common import alias
from textmodels._utils.arrays import aligned_rows, offsets_of
from textmodels.embeddings.word2vec.huffman import HuffmanTree
from textmodels.embeddings.word2vec.plan import DEFAULT_SHARING, Profile, make_plan
from textmodels.embeddings.word2vec.sampling import keep_thresholds, noise_weights
from textmodels.embeddings.word2vec.settings import Word2VecSettings

N_WORDS, N_ROWS, N_TAGS = 12, 400, 5

kernels = every_variant("word2vec.sgd")


@st.composite
def cases(draw):
    size, window, negative, sample, chunk = (
        draw(st.sampled_from(options))
        for options in ([1, 16, 33, 100, 150], [1, 3, 500], [1, 5, 13], [0, 0.01], [2, 6, 64])
    )
    lengths = draw(st.lists(st.sampled_from([0, 1, 2, 5, 30]), min_size=1, max_size=4).filter(sum))
    sg, shrink, rng = draw(st.booleans()), draw(st.booleans()), np.random.default_rng(draw(st.integers(0)))
    ids = rng.integers(N_WORDS + 2, size=sum(lengths), dtype=np.int32)  # Two words are pruned.
    counts, starts = np.sort(rng.integers(1, 100, N_WORDS))[::-1], rng.permutation(range(0, len(ids), chunk))

    def matrix(n_rows, columns=size):
        rows = aligned_rows(n_rows, columns)
        rows[:, :columns] = rng.normal(0, 0.5 * size**-0.25, (n_rows, columns))
        return rows

    def lists(n_lists, longest, n_items):
        sizes = rng.integers(1, longest + 1, n_lists)
        return offsets_of(sizes), rng.integers(n_items, size=sizes.sum(), dtype=np.int32)

    return SimpleNamespace(
        settings=Word2VecSettings(size, sg, window, negative, 0.75, 0, 1, 0.02, shrink),
        lengths=lengths,
        cuts={"chunk": chunk, "chunks_per_job": len(starts)},
        text=(ids, offsets_of(np.array(lengths)), keep_thresholds(counts, sample)),
        job=(starts, rng.uniform(0.001, 0.01, len(starts)).astype(np.float32), int(rng.integers(2**63))),
        noise=alias.build_table(noise_weights(counts, 0.75)),
        paths=HuffmanTree.of(counts).paths(np.arange(N_WORDS)),
        sharing=DEFAULT_SHARING.replace(n_hot_rows=draw(st.sampled_from([0, 5]))),
        matrix=matrix,
        lists=lists,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", [{}, {"objective": "hierarchical"}, {"bias": True}, {"last_rate": 0.2}], ids=str
)
@given(case=cases())
def test_a_job_with_subwords_equals_its_reference(kernels, way, case):
    profile = Profile(max(case.lengths), longest_path=N_WORDS, max_subwords=40)
    plan = make_plan(case.settings._replace(**way), profile).replace(**case.cuts)
    starts, rows = case.lists(N_WORDS, 40, N_ROWS)
    shares = ((1 + rows % 3) / np.repeat(2 * np.diff(starts), np.diff(starts))).astype(np.float32)
    tables = {"noise": case.noise, "paths": case.paths, "subwords": (starts, rows, shares)}
    sizes = {"inputs": N_ROWS, "outputs": N_WORDS, "nodes": N_WORDS}
    ours = {name: case.matrix(n_rows, plan.columns) for name, n_rows in sizes.items()}
    twins = {name: matrix.astype(float) for name, matrix in ours.items()}
    arrays = {"noise": (ours["outputs"], case.noise, None), "tree": (ours["nodes"], case.paths)}
    kernel = kernels.Kernel(
        plan, case.sharing, case.text, ours["inputs"], subwords=tables["subwords"], **arrays
    )

    *totals, _ = kernel.train(*case.job)

    assert totals == pytest.approx(
        reference.SubwordJob(plan, *case.text, **twins, **tables).train(*case.job), 1e-4
    )
    np.testing.assert_allclose(np.vstack([*ours.values()]), np.vstack([*twins.values()]), atol=2e-4)


@given(case=cases(), max_tags=st.sampled_from([1, 3]))
def test_a_job_with_tags_equals_its_reference(kernels, case, max_tags):
    plan = make_plan(case.settings, Profile(max(case.lengths), max_tags=max_tags)).replace(**case.cuts)
    tables = {"noise": case.noise, "tags": case.lists(len(case.lengths), max_tags, N_TAGS)}
    inputs, documents, outputs = map(case.matrix, [N_WORDS, N_TAGS, N_WORDS])
    twins = {"inputs": np.vstack([inputs, documents], dtype=float), "outputs": outputs.astype(float)}
    arrays = {"tags": (documents, tables["tags"]), "noise": (outputs, case.noise, None)}

    *totals, _ = kernels.Kernel(plan, case.sharing, case.text, inputs, **arrays).train(*case.job)

    assert totals == pytest.approx(
        reference.TaggedJob(plan, *case.text, **twins, **tables).train(*case.job), 1e-4
    )
    np.testing.assert_allclose(
        np.vstack([inputs, documents, outputs]), np.vstack([*twins.values()]), atol=2e-4
    )


@given(case=cases(), epochs=st.sampled_from([1, 3]))
def test_inference_equals_the_reference_on_each_document_alone(kernels, case, epochs):
    plan = make_plan(case.settings, Profile(max(case.lengths), max_tags=1)).replace(**case.cuts, frozen=True)
    (ids, offsets, keep), seed, rate = case.text, case.job[2], 0.02
    inputs, documents, outputs = map(case.matrix, [N_WORDS, len(case.lengths), N_WORDS])
    words, expected = np.vstack([inputs, outputs]), documents.astype(float)
    arrays = {"tags": (documents, None), "noise": (outputs, case.noise, None)}
    kernel = kernels.Kernel(plan, DEFAULT_SHARING.replace(threads=2), case.text, inputs, **arrays)

    kernel.infer(0, len(documents), 0, epochs, rate, seed)

    for number in np.flatnonzero(case.lengths):
        own, rows = ids[offsets[number] : offsets[number + 1]], np.vstack([inputs, expected[number]])
        starts = np.tile(range(0, len(own), plan.chunk), epochs)
        tables = {"outputs": outputs, "noise": case.noise, "tags": ([0, 1], np.array([0]))}
        rates = rate * (1 - (np.arange(len(starts)) + 0.5) / len(starts))
        reference.TaggedJob(plan, own, [0, len(own)], keep, rows, **tables).train(
            starts, rates, random_at(seed, 0)
        )
        expected[number] = rows[-1]
    np.testing.assert_allclose(documents, expected, atol=2e-4)
    np.testing.assert_array_equal(np.vstack([inputs, outputs]), words)
