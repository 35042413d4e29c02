import math
import sys
import tempfile

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support import reference
from tests.support.emulation import every_variant
from textmodels._utils.spill_arrays import Budget
from textmodels.embeddings.glove.objective import first_rows
from textmodels.embeddings.glove.tiles import CELL_BLOCK, Tiles

WEIGHTINGS = ["glove", "indicator", np.sqrt]
kernels = every_variant("glove.sgd")


def random_counts(shape, density=0.6, seed=0):
    rng = np.random.default_rng(seed)
    counts = rng.lognormal(1, 1.5, shape) * (rng.random(shape) < density)
    counts[0, 0] = 1
    return scipy.sparse.csr_matrix(counts)


def tiled(matrix, settings, n_groups, threads=1):
    return Tiles(matrix, n_groups, settings, Budget(10**9), np.random.default_rng(0), threads)


def blocks_of(tiles, described):
    """Each as its word's row, its contexts' rows and their log counts."""
    for first, count, base in described:
        for cell_block in (
            tiles.cell_blocks[first : first + count, : CELL_BLOCK.itemsize].copy().view(CELL_BLOCK).ravel()
        ):
            size = cell_block["size"]
            yield (
                cell_block["word"],
                base + cell_block["contexts"][:size].astype(int),
                cell_block["log_counts"][:size].astype(float),
            )


def rule_for(settings, rate, damping):
    return {
        "rate": rate,
        "damping": damping,
        "log_x_max": math.log(10),
        "exponent": settings.weight_exponent,
        "width": settings.width,
    }


@given(
    st.tuples(st.integers(1, 40), st.integers(1, 90)), st.integers(1, 5), st.integers(1, 3), st.floats(0, 1)
)
def test_an_epoch_holds_each_cell_once_and_a_round_no_row_twice(shape, n_groups, threads, density):
    matrix = random_counts(shape, density)
    tiles = tiled(matrix, tm.GloVe()._checked(), n_groups, threads)
    seen = np.zeros((n_groups * tiles.words.group_size, n_groups * tiles.contexts.group_size))
    for described, cells in zip(*tiles.rounds(np.random.default_rng(0), np.arange(n_groups)), strict=True):
        owners = {}
        for i, tile in enumerate(described):
            assert sum(len(logs) for *_, logs in blocks_of(tiles, [tile])) == cells[i]
            for word, contexts, logs in blocks_of(tiles, [tile]):
                seen[word, contexts] += np.exp(logs)
                assert {owners.setdefault(row, i) for row in [~word, *contexts]} == {i}
    np.testing.assert_allclose(
        seen[np.ix_(tiles.words.rows, tiles.contexts.rows)], matrix.toarray(), rtol=1e-5
    )


@given(
    st.sampled_from([1, 6, 7, 40]),
    st.booleans(),
    st.sampled_from(WEIGHTINGS),
    st.sampled_from([0, 0.1]),
    st.sampled_from([1, 2, 3, 9]),  # Many groups leave one or two cells in a block.
)
def test_an_epoch_equals_its_reference(kernels, size, bias, weighting, damping, n_groups):
    settings, rng = tm.GloVe(size, bias=bias, cell_weight=weighting)._checked(), np.random.default_rng(0)
    tiles = tiled(random_counts((12, 35)), settings, n_groups)
    words, contexts, masks = first_rows(
        settings, n_groups * tiles.words.group_size, n_groups * tiles.contexts.group_size, rng
    )
    for rows in words, contexts:
        rows[:, :size] = rng.normal(0, size**-0.25, (len(rows), size))
    arrays = [words, np.ones(len(words), np.float32), contexts, np.ones(len(contexts), np.float32)]
    twins = [array.astype(float) for array in arrays]
    rounds, _ = tiles.rounds(rng, np.arange(n_groups))
    losses, _ = kernels.train(
        rule_for(settings, 0.003, damping), tiles.cell_blocks, rounds, *arrays, masks, 2
    )
    for described, loss in zip(rounds, losses.sum(axis=1), strict=True):
        expected = sum(
            reference.glove_step(
                *twins, masks, word, rows, logs, settings.weights(np.exp(logs)), 0.003, damping
            )
            for word, rows, logs in blocks_of(tiles, described)
        )
        assert loss == pytest.approx(expected, rel=1e-4)
    for array, twin in zip(arrays, twins, strict=True):
        np.testing.assert_allclose(array, twin, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["adagrad", "sgd", "gd"])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("bias", [True, False])
def test_a_small_step_follows_the_numerical_gradient(optimizer, weighting, bias):
    """Through the public interface: the change in an epoch, against the objective written out."""
    counts, rate = random_counts((5, 11)).toarray(), 1e-5
    cells = np.where(counts > 0, counts, 1)
    weights = (counts > 0) * {
        "glove": np.minimum(1, cells / 10) ** 0.75,
        "indicator": 1,
        np.sqrt: cells**0.5,
    }[weighting]
    points = []

    def note(model, epoch):
        sides = (model.word_vectors_, model.word_bias_), (model.context_vectors_, model.context_bias_)
        points.append(
            np.vstack([np.column_stack([side.vectors, biases]) for side, biases in sides]).astype(float)
        )

    def half_objective(point):
        x, y = point[:5], point[5:]
        return np.sum(weights * (x[:, :3] @ y[:, :3].T + x[:, 3:] + y[:, 3] - np.log(cells)) ** 2) / 2

    model = tm.GloVe(3, optimizer=optimizer, cell_weight=weighting, bias=bias, learning_rate=rate, epochs=2)
    model.fit(tm.Cooccurrence.from_matrix(counts, range(5), range(11)), callback=note)
    nudges = 1e-6 * np.eye(points[0].size).reshape(-1, *points[0].shape)
    gradient = (
        np.reshape([half_objective(points[0] + n) - half_objective(points[0] - n) for n in nudges], (16, 4))
        / 2e-6
    )
    gradient[:, 3] *= bias
    ratios = -(points[1] - points[0]) / rate
    if optimizer == "adagrad":  # which scales each step, by less than 1
        assert np.sum(ratios * gradient) > 0.8 * np.linalg.norm(ratios) * np.linalg.norm(gradient)
    else:
        np.testing.assert_allclose(ratios, gradient, rtol=0.01, atol=0.01)
    assert model.loss_[-1] == pytest.approx(
        2 * half_objective(points[1]) / np.count_nonzero(counts), rel=0.01
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_row_17_million_at_256_dimensions(kernels):
    settings, row = tm.GloVe(256, bias=False, cell_weight="indicator")._checked(), 17_000_000
    with tempfile.TemporaryFile() as file:
        rows = np.memmap(file, np.float32, "w+", shape=(row + 2, 256))
    rows[row], rows[row + 1], history = 0.125, 0.25, np.ones(row + 2, np.float32)
    cell_block = np.array([(row, 1, [0] * 8, [3] * 8)], CELL_BLOCK).view(np.uint8)[None]
    tiles, masks = np.array([[[0, 1, row + 1]]]), np.ones((2, 256), np.float32)
    ((loss,),), _ = kernels.train(
        rule_for(settings, 0.01, 0), cell_block, tiles, rows, history, rows, history, masks, 1
    )
    assert loss == pytest.approx((8 - 3) ** 2)
    np.testing.assert_allclose(rows[row:, 255], [0.125 - 0.05 * 0.25, 0.25 - 0.05 * 0.125], rtol=1e-5)
