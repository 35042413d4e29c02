import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.special import log_expit, logsumexp

import textmodels as tm
from tests.support import reference
from tests.support.samples import planted_rows, purity
from textmodels._ext import variant
from textmodels.corpus.corpus import encoded
from textmodels.embeddings.word2vec import trainer as word2vec_trainer
from textmodels.embeddings.word2vec.data import GivenPairs, TextWindows
from textmodels.embeddings.word2vec.huffman import HuffmanTree
from textmodels.embeddings.word2vec.layout import RowLayout
from textmodels.embeddings.word2vec.softmax import SoftmaxTrainer
from textmodels.vectors.lookup import find_rows

OBJECTIVES = ["negative", "nce", "softmax", "hierarchical"]
COUNTS = np.array([9, 7, 4, 3, 2, 1])


def assert_is_gradient(loss, matrices, slopes, columns):
    rng = np.random.default_rng(1)
    for _ in range(3):
        moves = [
            rng.normal(size=m.shape) * (np.arange(m.shape[1]) < n)
            for m, n in zip(matrices, columns, strict=True)
        ]
        ahead, behind = (
            loss(*(m + step * d for m, d in zip(matrices, moves, strict=True))) for step in (1e-6, -1e-6)
        )
        expected = sum(np.sum(slope * move) for slope, move in zip(slopes, moves, strict=True))
        assert expected == pytest.approx((ahead - behind) / 2e-6, rel=0.02, abs=0.01)


def layout(settings):
    words = tm.Vocabulary(range(6), COUNTS)
    return RowLayout.fresh(settings, words, words)


def randomised(trainer, bias):
    rng = np.random.default_rng(0)
    trainer.inputs[:, :5] = rng.normal(0, 0.5, (6, 5))
    trainer.outputs[:, : 5 + bias] = rng.normal(0, 0.5, (6, 5 + bias))
    return trainer.inputs.astype(float), trainer.outputs.astype(float)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("objective", "tied"),
    [("negative", False), ("negative", True), ("nce", False), ("nce", True), ("hierarchical", False)],
)
def test_the_kernels_step_is_the_gradient(isa, monkeypatch, objective, tied, bias):
    monkeypatch.setattr(word2vec_trainer, "kernels", variant("word2vec.sgd", isa))
    settings, tree = (
        tm.Word2Vec(5, objective=objective, bias=bias, tied=tied, negative=3)._checked(),
        HuffmanTree.of(COUNTS),
    )
    paths = objective == "hierarchical"
    data = GivenPairs(np.array([[1, 4]], np.int32), COUNTS, COUNTS)
    trainer = word2vec_trainer.Word2VecTrainer(settings, data, layout(settings), np.random.default_rng(0), 1)
    before = randomised(trainer, bias)
    q = COUNTS**0.75 / np.sum(COUNTS**0.75)
    table, seed = word2vec_trainer.alias.build_table(q), reference.random_at(2**64 - 1, 1)
    in_pool = range(11, 14)  # the last three of 12 draws and the step's 2
    noise = [reference.draw_alias(table, reference.random_at(seed, i)) for i in in_pool]

    def loss(inputs, outputs):
        scores = outputs[:, :5] @ (outputs if tied else inputs)[1, :5] + bias * outputs[:, 5]
        if paths:
            links = [tree.leaves[4]]
            while tree.nodes[links[-1] // 2] >= 0:
                links.append(tree.nodes[links[-1] // 2])
            return -sum(log_expit(scores[link // 2] * (1 - 2 * (link % 2))) for link in links)
        scores = scores - (objective == "nce") * np.log(3 * q)
        return -log_expit(scores[4]) - 3 * log_expit(-scores[noise]).mean()

    found, *_ = trainer._kernels[0].train(np.zeros(1, np.int64), np.full(1, 1e-3, np.float32), 0)
    assert found == pytest.approx(loss(*before), rel=1e-4)
    slopes = [(old - new) / 1e-3 for old, new in zip(before, (trainer.inputs, trainer.outputs), strict=True)]
    assert not slopes[1][:, 5 + bias :].any()
    assert_is_gradient(loss, before, slopes, [0 if tied else 5, 5 + bias])


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_the_softmaxs_step_is_the_gradient(bias, tied):
    settings, rng = (
        tm.Word2Vec(5, objective="softmax", bias=bias, tied=tied)._checked(),
        np.random.default_rng(2),
    )
    trainer = SoftmaxTrainer(
        settings, GivenPairs(np.array([[1, 4]], np.int32), COUNTS, COUNTS), layout(settings), rng, 1
    )
    before, mixtures, targets = randomised(trainer, bias), rng.random((4, 6)), rng.integers(3, size=(4, 6))

    def loss(inputs, outputs):
        scores = mixtures @ (outputs if tied else inputs)[:, :5] @ outputs[:, :5].T + bias * outputs[:, 5]
        return -np.sum(targets * (scores - logsumexp(scores, axis=1, keepdims=True))) / targets.sum()

    found, slopes = trainer.gradients(
        csr_matrix(mixtures, dtype=np.float32), csr_matrix(targets, dtype=float)
    )
    assert found == pytest.approx(loss(*before), rel=1e-5)
    assert_is_gradient(loss, before, [slopes[0], slopes[-1]], [0 if tied else 5, 5 + bias])


@pytest.mark.parametrize("objective", ["negative", "nce", "hierarchical"])
@pytest.mark.parametrize("chance", [0.1, 0.01])
def test_a_rare_outcome_gets_its_true_probability(objective, chance):
    rng = np.random.default_rng(0)
    pairs = np.column_stack([rng.integers(3, size=200_000), rng.random(200_000) < chance])
    model = tm.Word2Vec(16, objective=objective, workers=1).fit_pairs(pairs)
    assert dict(model.predict_context(0))[1] == pytest.approx(chance, rel=0.2)


@pytest.fixture(scope="module")
def chain():
    """Walks of a Markov chain over ten words, and the counts of their neighbours."""
    rng = np.random.default_rng(0)
    steps, walks = rng.dirichlet(np.linspace(0.6, 2, 10), 10).cumsum(axis=1), np.zeros((4000, 40), int)
    for i in range(1, 40):
        walks[:, i] = (rng.random((4000, 1)) > steps[walks[:, i - 1]]).sum(axis=1)
    counts = np.zeros((10, 10))
    np.add.at(counts, (walks[:, :-1], walks[:, 1:]), 1)
    return walks, counts + counts.T


def fitted(walks, **options):
    return tm.Word2Vec(16, **{"window": 1, "sample": 0, "workers": 1} | options).fit(walks)


def scores_of(model):
    rows = find_rows(model.context_vectors_.key_to_index, range(10))
    return model.wv[range(10)] @ model.context_vectors_[range(10)].T + model.context_bias_[rows]


def predicted(model):
    return np.array([[dict(model.predict_context(w))[c] for c in range(10)] for w in range(10)])


@pytest.mark.slow
@pytest.mark.parametrize("sg", [True, False])
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective_recovers_the_conditionals(chain, objective, bias, sg):
    walks, counts = chain
    pairs = np.column_stack(
        [walks[:, :-1].ravel(), walks[:, 1:].ravel()]
    )  # With one neighbour, CBOW is skip-gram.
    model, expected = (
        fitted(pairs, objective=objective, bias=bias, sg=sg),
        counts / counts.sum(axis=1, keepdims=True),
    )
    assert np.abs(predicted(model) - expected).max() < (1e-3 if objective == "softmax" and sg else 0.03)
    mean = np.sum(counts * np.log(predicted(model))) / counts.sum()
    assert model.log_likelihood(pairs) == pytest.approx(mean, abs=1e-5)


@pytest.mark.parametrize("bias", [False, True])
def test_nce_is_nearly_normalised(chain, bias):
    assert np.exp(scores_of(fitted(chain[0], objective="nce", bias=bias))).sum(axis=1) == pytest.approx(
        1, abs=0.05
    )


@pytest.mark.parametrize("negative", [1, 5])
def test_negative_sampling_learns_shifted_pmi(chain, negative):
    walks, counts = chain
    pmi = np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))
    errors = scores_of(fitted(walks, negative=negative, ns_exponent=1)) - (pmi - np.log(negative))
    assert np.average(np.abs(errors), weights=counts) < 0.08 < 0.2 < np.average(np.abs(pmi), weights=counts)


def test_the_likelihood_of_cbow_averages_the_window(chain):
    model = fitted(chain[0][:200], objective="softmax", sg=False, window=2, epochs=1)
    windows = {3: [1, 4], 1: [3, 4, 5], 4: [3, 1, 5], 5: [1, 4]}
    scores = {
        word: model.context_vectors_[range(10)] @ model.wv[near].mean(axis=0)
        for word, near in windows.items()
    }
    expected = np.mean([own[word] - logsumexp(own) for word, own in scores.items()])
    assert model.log_likelihood([[3, 1, 99, 4, 5], [7]]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        *({"objective": name, "sg": sg} for name in OBJECTIVES[1:] for sg in (True, False)),
        {"tied": True},
        {"bias": True},
        {"true_negatives": True},
        {"window": "sentence"},
        {"window": "sentence", "sg": False, "tied": True, "bias": True},
    ],
    ids=str,
)
def test_planted_groups_are_found(options):
    assert purity(tm.Word2Vec(16, epochs=3, sample=0, **options).fit(planted_rows(2000, 20)).wv) > 0.95


def test_true_negatives_spare_the_pairs_that_occur():
    pairs = [("a", "x"), ("b", "y"), ("all", "x"), ("all", "y")] * 2000

    def score(word, **options):
        model = tm.Word2Vec(4, **options).fit_pairs(pairs)
        return model.wv[word] @ model.context_vectors_["x"]

    assert score("a") == pytest.approx(np.log(2 / 5), abs=0.1)
    assert score("a", true_negatives=True) > 4
    assert score("all", true_negatives=True) == pytest.approx(np.log(1 / 5), abs=0.1)


def test_a_sentence_window_is_whole_or_a_fair_sample():
    model = tm.Word2Vec(window="sentence")
    corpus = tm.Corpus([list(range(51)), list(range(100, 300))])
    text, total = TextWindows(encoded(corpus), 251, corpus.vocabulary.counts, model._checked()), 0
    for seed in range(100):
        text.shuffle(seed)
        total = total + text.pair_counts(1).toarray()
    assert (total[:51, :51] == 100 * (1 - np.eye(51))).all() and not total[:51, 51:].any()
    assert total[51, 52:152].mean() == pytest.approx(total[51, 152:].mean(), rel=0.08)
    assert corpus[1] == list(range(100, 300))


@pytest.mark.parametrize("size", [2, 3, 40])
def test_a_tree_is_huffmans_and_grows_without_losing_its_paths(size):
    counts = np.sort(np.random.default_rng(0).zipf(1.5, size + 9))[::-1]
    tree, shares = HuffmanTree.of(counts[:size]), counts[:size] / counts[:size].sum()
    depths = np.diff(tree.paths(np.arange(size))[0][::2])
    assert np.sum(2.0**-depths) == 1 and shares @ depths < 1 - shares @ np.log2(shares)
    grown = HuffmanTree.from_state(tree.grown(counts)._asdict(), size + 9)
    assert np.sum(grown.leaves[:size] != tree.leaves) == 1 and (grown.nodes[: size - 1] == tree.nodes).all()


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "hierarchical", "tied": True},
        {"objective": "nce", "true_negatives": True},
        {"sg": False, "true_negatives": True},
        {"objective": "nce", "negative": 0},
        {"objective": "hs"},
        {"window": "all"},
    ],
    ids=str,
)
def test_senseless_combinations_are_refused(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        tm.Word2Vec(**options).fit(["a b c"] * 9)
