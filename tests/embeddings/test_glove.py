import numpy as np
import pytest
import scipy.sparse

import textmodels as tm
from tests.support.samples import planted_rows, purity

each_optimizer = pytest.mark.parametrize("optimizer", ["adagrad", "sgd", "gd"])


def counted(matrix):
    return tm.Cooccurrence.from_matrix(
        matrix, range(matrix.shape[0]), [f"c{i}" for i in range(matrix.shape[1])]
    )


def predictions(model):
    products = model.word_vectors_.vectors @ model.context_vectors_.vectors.T
    return products + model.word_bias_[:, None] + model.context_bias_


def low_rank(shape, rank, noise=0.0):
    rng = np.random.default_rng(0)
    return rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1])) + rng.normal(0, noise, shape)


@each_optimizer
def test_planted_groups_are_found(optimizer):
    model = tm.GloVe(8, optimizer=optimizer, epochs=200).fit(planted_rows())
    assert purity(model.wv) == 1
    assert model.loss_[-1] < model.loss_[0] / 20
    assert np.array_equal(model.wv.vectors, model.word_vectors_.vectors + model.context_vectors_.vectors)


@pytest.mark.parametrize(("optimizer", "rate"), [("adagrad", 0.02), ("sgd", 0.001), ("gd", None)])
def test_the_loss_comes_down_to_that_of_the_svd(optimizer, rate):
    logs = low_rank((30, 45), 5, noise=0.3)
    best = np.sum(np.linalg.svd(logs, compute_uv=False)[3:] ** 2) / logs.size
    model = tm.GloVe(
        3, cell_weight="indicator", bias=False, optimizer=optimizer, learning_rate=rate, epochs=1500
    )
    model.fit(counted(np.exp(logs)))
    assert np.mean((predictions(model) - logs) ** 2) == pytest.approx(best, rel=0.01)
    assert not model.word_bias_.any()


@each_optimizer
def test_hidden_cells_of_a_low_rank_matrix_are_recovered(optimizer):
    logs = low_rank((60, 80), 3) + np.linspace(0, 2, 80) + np.linspace(1, 0, 60)[:, None]
    hidden = np.random.default_rng(1).random(logs.shape) < 0.5
    model = tm.GloVe(3, cell_weight="indicator", optimizer=optimizer, epochs=800).fit(
        counted(np.exp(logs) * ~hidden)
    )
    assert np.abs(predictions(model) - logs)[hidden].max() < 0.02


@each_optimizer
@pytest.mark.parametrize("bias", [True, False])
def test_extreme_counts_stay_finite_at_the_defaults(optimizer, bias):
    counts = 10 ** np.random.default_rng(0).uniform(-3, 10, (150, 150))
    model = tm.GloVe(512, optimizer=optimizer, bias=bias).fit(counted(counts))
    assert np.isfinite(predictions(model)).all()
    assert model.loss_[-1] < model.loss_[0]


@each_optimizer
def test_divergence_names_the_epoch(optimizer):
    with pytest.raises(tm.Diverged, match=r"epoch \d"):
        tm.GloVe(8, optimizer=optimizer, learning_rate=1000).fit(planted_rows())


def test_the_same_seed_and_workers_give_the_same_bytes_from_any_source(articles, tmp_path):
    corpus = articles[:60]
    tm.Cooccurrence(window=4).fit(corpus).save(tmp_path / "counts")
    runs = [
        (corpus, {}),
        (corpus, {"memory": "1MB"}),
        (tm.load(tmp_path / "counts", mmap=True), {}),
        (corpus, {"seed": 1}),
    ]
    first, *others = (
        tm.GloVe(16, window=4, epochs=2, workers=3, **more).fit(X).wv.vectors for X, more in runs
    )
    assert [np.array_equal(first, other) for other in others] == [True, True, False]


@pytest.mark.parametrize("workers", [1, 32])
def test_quality_on_real_text(articles, data, workers):
    model = tm.GloVe(48, workers=workers).fit(articles)
    assert model.wv.evaluate_similarity(data("eval/MEN/MEN_dataset_natural_form_full")).spearman > 0.25


def test_wv_adds_contexts_only_where_they_are_the_words():
    counts = np.arange(1, 10).reshape(3, 3)
    model = tm.GloVe(2).fit(tm.Cooccurrence.from_matrix(counts, ["a", "b", "c"], ["c", "a", "b"]))
    assert np.array_equal(model.wv["a"], model.word_vectors_["a"] + model.context_vectors_["a"])
    model.fit(counted(counts))
    assert np.array_equal(model.wv.vectors, model.word_vectors_.vectors)
    assert list(model.context_vectors_) == ["c0", "c1", "c2"]


def test_a_model_with_its_own_weights_saves_and_asks_for_them_to_refit(tmp_path):
    model = tm.GloVe(4, cell_weight=lambda counts: np.log1p(counts) / 5).fit(planted_rows(100))
    model.save(tmp_path / "model")
    loaded = tm.load(tmp_path / "model")
    assert np.array_equal(predictions(loaded), predictions(model))
    with pytest.raises(ValueError, match="cell_weight"):
        loaded.fit(planted_rows(100))


@pytest.mark.parametrize(
    "options",
    [
        {"x_max": 0}, {"x_max": -1}, {"epochs": 0}, {"optimizer": "adam"}, {"weight_exponent": -1},
        {"window": 0}, {"cell_weight": "flat"},
        {"cell_weight": np.negative}, {"cell_weight": np.zeros_like},
        {"cell_weight": np.diff}, {"learning_rate": 0}, {"memory": "2 bananas"},
    ],
    ids=lambda options: next(iter(options)),
)  # fmt: skip
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tm.GloVe(**options).fit(planted_rows(100))


@pytest.mark.parametrize("model", [tm.GloVe(), tm.PMIEmbedding()], ids=repr)
def test_what_cannot_be_trained_on_is_refused(model):
    with pytest.raises(ValueError, match="nothing to train on"):
        model.fit(counted(np.zeros((2, 2))))
    with pytest.raises(TypeError, match="from_matrix"):
        model.fit(scipy.sparse.eye(3))


@each_optimizer
def test_the_unit_of_the_weights_changes_nothing(optimizer):
    first, second = (
        tm.GloVe(4, optimizer=optimizer, cell_weight=lambda n, unit=unit: unit * np.log1p(n)).fit(
            planted_rows(100)
        )
        for unit in (1, 2**-14)
    )
    np.testing.assert_allclose(first.wv.vectors, second.wv.vectors, atol=1e-4)


def test_proportions_in_place_of_counts_are_rejected():
    with pytest.raises(ValueError, match="x_max"):
        tm.GloVe(2).fit(counted(np.full((5, 5), 0.04)))


def test_a_word_with_no_context_gets_no_random_vector():
    assert not tm.GloVe(4).fit([*planted_rows(100).tolist(), *[[99]] * 5]).wv[99].any()


@pytest.mark.parametrize("model_class", [tm.GloVe, tm.PMIEmbedding])
def test_vectors_have_the_tokenizer_of_the_corpus(model_class):
    corpus = tm.Corpus(["Red fox ran far", "red Fox sat"] * 9, tokenizer=tm.Tokenizer(lowercase=False))
    assert model_class(2).fit(corpus).wv.tokenizer == tm.Tokenizer(lowercase=False)


@pytest.mark.parametrize("model_class", [tm.GloVe, tm.PMIEmbedding, tm.Cooccurrence])
def test_one_word_lines_are_rejected(model_class):
    with pytest.raises(ValueError, match="one word"):
        model_class().fit([f"w{index % 20}" for index in range(2000)] + ["w1 w2"] * 20)
