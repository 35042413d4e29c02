import numpy as np
import pytest

from textmodels._ext import variant
from textmodels.distributed import merging
from textmodels.distributed.merging import Replica, ceilings_for, shared_directions


@pytest.fixture(autouse=True)
def kernels(isa, monkeypatch):
    monkeypatch.setattr(merging, "kernels", variant("word2vec.deltas", isa))


def after_a_round(start, changes, ceiling=1):
    """Each replica's matrix, and the directions that each worker used."""
    matrices = [start.copy() for _ in changes]
    replicas = [Replica(matrix, len(changes), 2) for matrix in matrices]
    for matrix, change in zip(matrices, changes, strict=True):
        matrix += change
    inboxes = list(zip(*(replica.changes() for replica in replicas), strict=True))
    ceilings = np.full(len(start), ceiling, np.float32)
    merged = [replica.merge(inbox, ceilings) for replica, inbox in zip(replicas, inboxes, strict=True)]
    for replica in replicas:
        replica.adopt(merged)
    return matrices, [shared_directions(np.concatenate([c.bfloat16s for c in inbox])) for inbox in inboxes]


def compute_reference(changes, directions):
    parts = [np.outer(changes @ direction, direction) for direction in directions]
    parts.append(changes - sum(parts))
    return sum(p.sum(axis=0) * min(1, (p**2).sum() / ((p.sum(axis=0) ** 2).sum() + 1e-30)) for p in parts)


def test_all_copies_end_equal_and_as_the_reference_says():
    rng = np.random.default_rng(0)
    start = rng.normal(size=(50, 32)).astype(np.float32)
    changes = (rng.normal(size=(3, 50, 32)) + rng.normal(size=(50, 32))) * (rng.random((3, 50, 1)) < 0.6)
    changes[:, :, 29:] = 0
    matrices, directions = after_a_round(start, changes.astype(np.float32))
    assert all((matrix == matrices[0]).all() for matrix in matrices)
    assert (matrices[0][:, 29:] == start[:, 29:]).all()
    expected = [compute_reference(changes[:, row], directions[row % 3]) for row in range(50)]
    np.testing.assert_allclose(matrices[0] - start, expected, atol=0.04)


def test_equal_changes_count_once_and_opposite_ones_cancel():
    change = np.random.default_rng(0).normal(size=(20, 16)).astype(np.float32)
    np.testing.assert_allclose(after_a_round(0 * change, [change] * 4)[0][0], change, atol=0.03)
    assert not after_a_round(0 * change, [change, -change])[0][0].any()
    assert not after_a_round(0 * change, [0 * change] * 2)[0][0].any()


def test_a_row_that_is_pulled_hard_gets_the_mean():
    np.testing.assert_allclose(ceilings_for(np.array([0, 1e-3, 1e3]), 4), [1, 1, 0.25], atol=1e-3)
    changes = np.random.default_rng(0).normal(size=(4, 20, 16)).astype(np.float32)
    np.testing.assert_allclose(after_a_round(0 * changes[0], changes, 0.25)[0][0], changes.mean(0), atol=0.02)
