import numpy as np
import pytest
from deepwalk import DeepWalk, random_walks
from scipy.special import expit

import textmodels as tm


def test_walks_follow_the_weights_and_stop_at_dead_ends():
    walks = random_walks([[0, 1, 3], [0, 0, 0], [0, 0, 0]], walks=20_000, length=3)
    assert (walks[::3, 1] == 2).mean() == pytest.approx(0.75, abs=0.01)
    assert walks[1].tolist() == [1, -1, -1]


def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError, match="Node 1"):
        random_walks([[0, 1], [-1, 2]], walks=1, length=2)


def test_two_communities_are_told_apart(tmp_path):
    side = np.arange(40) < 20
    model = DeepWalk(21, sample=0).fit(np.where(side[:, None] == side, 1, 0.02))
    own, other = list(range(1, 20)), list(range(20, 40))
    assert model.affinity(0, own) > 2 * model.affinity(0, other)
    expected = expit(model.wv[0] @ model.context_vectors_[own].mean(axis=0))
    assert model.affinity(0, own) == pytest.approx(expected, rel=1e-4)
    model.save(tmp_path / "nodes.safetensors")
    assert all(node < 20 for node, _ in tm.load(tmp_path / "nodes.safetensors").most_similar(0))
