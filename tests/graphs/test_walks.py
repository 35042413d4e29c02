from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import binom

import textmodels as tm
from tests.support.samples import several_threads
from textmodels.corpus.corpus import encoded

N_NODES = 9


def random_weights(directed, weighted, seed):
    rng = np.random.default_rng(seed)
    weights = (rng.random((N_NODES, N_NODES)) < np.linspace(0.9, 0.2, N_NODES)[:, None]).astype(float)
    weights *= rng.choice([0.2, 1, 7], weights.shape) if weighted else 1
    weights[-1] = 0  # a dead end, or an isolated node
    if not directed:
        weights[:, -1] = 0
    return weights if directed else np.triu(weights) + np.triu(weights, 1).T


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"),
    [(1, 1), (0.25, 4), (4, 0.25), (0.3, 1), (0.01, 0.1), (50, 50), (1, 1e-9), (1e9, 1e12), (1e-100, 1e100)],
)
def test_steps_have_their_exact_probabilities(directed, weighted, p, q):
    weights = random_weights(directed, weighted, seed=int(p))
    walks = tm.Graph(csr_matrix(weights), directed=directed).walks(1500, 6, p=p, q=q, workers=1)
    walks = list(walks)
    steps = Counter(step for walk in walks for step in zip([None, *walk], walk, walk[1:], strict=False))
    assert all(len(walk) == 6 or not weights[walk[-1]].any() for walk in walks)
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(range(N_NODES), 1500)
    for previous, node in {step[:2] for step in steps}:
        biases = np.ones(N_NODES)
        if previous is not None:
            biases = np.where(weights[previous] > 0, 1, 1 / q)
            biases[previous] = 1 / p
        chances = weights[node] * biases / (weights[node] @ biases)
        counts = np.array([steps[previous, node, other] for other in range(N_NODES)])
        tails = np.minimum(
            binom.cdf(counts, counts.sum(), chances), binom.sf(counts - 1, counts.sum(), chances)
        )
        assert tails.min() > 1e-6, (previous, node, counts, chances)


def test_walks_are_the_same_on_any_number_of_threads():
    graph = tm.Graph(np.random.default_rng(0).integers(3000, size=(20_000, 2)))
    with several_threads():
        many = [encoded(graph.walks(3, 20, p=0.5, q=2, workers=workers)).ids for workers in (2, 5)]
    one, other = (encoded(graph.walks(3, 20, p=0.5, q=2, workers=1, seed=seed)).ids for seed in (0, 1))
    np.testing.assert_array_equal(many, [one, one])
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(("p", "q"), [(1e-30, 1), (1e30, 1e30), (1, 1e30), (1e30, 1e-30)])
def test_a_hub_is_left_at_any_bias(p, q):
    """A step that read the hub's list, or waited for an acceptance, would make this last for hours."""
    leaves = np.arange(1, 200_001)
    walks = tm.Graph(np.column_stack([0 * leaves, leaves, 1 + leaves % 3])).walks(1, 5, p=p, q=q)
    assert walks.n_tokens == 5 * 200_001


@pytest.mark.parametrize("options", [{"p": 0}, {"q": np.inf}, {"walks": 0}, {"length": 10**7}, {"seed": -1}])
def test_wrong_arguments_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        tm.Graph([(0, 1)]).walks(**options)
