import math
import warnings
from collections import Counter

import gensim
import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, planted_text, purity, run_python, several_threads
from textmodels.corpus.corpus import encoded
from textmodels.embeddings.word2vec import trainer as word2vec_trainer
from textmodels.embeddings.word2vec.data import TextWindows
from textmodels.embeddings.word2vec.fitting import Word2VecFit
from textmodels.embeddings.word2vec.layout import RowLayout

both_modes = pytest.mark.parametrize("sg", [True, False])


@both_modes
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vector_size": 5},
        {"negative": 1},
        {"negative": 70},
        {"ns_exponent": -0.5},
        {"window": 50, "shrink_windows": False},
    ],
    ids=str,
)
def test_planted_groups_are_found(sg, options):
    model = tm.Word2Vec(**{"vector_size": 16, "sg": sg, "sample": 0, "epochs": 5, **options}).fit(
        planted_rows()
    )
    assert purity(model.wv) > 0.95
    assert model.wv.vectors.shape == model.context_vectors_.vectors.shape == (40, model.vector_size)
    assert len(model.loss_) == 5
    true = 1 / (1 + model.negative)  # A model that knows only this share has its entropy as loss.
    assert model.loss_[-1] < -true * math.log(true) - (1 - true) * math.log(1 - true)


@pytest.mark.parametrize("negative", [1, 5])
def test_scores_converge_to_shifted_pmi(negative):
    """The optimum of the objective, whatever the way in which noise words are shared."""
    rows = planted_rows(100_000, length=2, groups=2, size=3)
    model = tm.Word2Vec(
        16, negative=negative, ns_exponent=1, sample=0, epochs=5, workers=1, learning_rate=0.01
    ).fit(rows)
    joint = np.zeros((6, 6))
    np.add.at(joint, (rows, rows[:, ::-1]), 1 / rows.size)
    pmi = np.log(joint / np.outer(joint.sum(0), joint.sum(1)))
    scores = model.wv[range(6)] @ model.context_vectors_[range(6)].T
    np.testing.assert_allclose(scores, pmi - math.log(negative), atol=0.1)


@both_modes
def test_quality_on_real_text_matches_gensim(articles, data, sg):
    path = data("eval/MEN/MEN_dataset_natural_form_full")
    lines = [tokens[start : start + 1000] for tokens in articles for start in range(0, len(tokens), 1000)]
    peer = gensim.models.Word2Vec(lines, vector_size=48, sg=sg, epochs=3, workers=2).wv
    expected = tm.KeyedVectors(peer.index_to_key, peer.vectors).evaluate_similarity(path).spearman
    for workers in 2, 32:
        model = tm.Word2Vec(48, sg=sg, epochs=3, workers=workers).fit(articles)
        assert set(model.wv) == set(peer.index_to_key)
        assert model.wv.evaluate_similarity(path).spearman > expected - 0.04


@both_modes
def test_the_end_of_a_long_document_is_trained(sg):
    document = [f"w{word}" for word in planted_rows(1, 29_950)[0]] + ["otter", "river"] * 25
    model = tm.Word2Vec(8, sg=sg).fit([document])
    assert np.abs(model.wv["otter"]).max() > 1 / 8  # the bound of the first values
    assert model.context_vectors_["otter"].any()


def trainer_for(source, threads, **options):
    corpus, model = tm.Corpus(source), tm.Word2Vec(8, **options)
    rng = np.random.default_rng(0)
    fit, words = Word2VecFit(model.set_params(workers=threads)), corpus.vocabulary
    text = TextWindows(encoded(corpus), len(words), words.counts, fit.settings)
    return fit.make_trainer(text, RowLayout.fresh(fit.settings, words, words), rng)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(1, 600_000), (120_000, 5)])
def test_each_pair_is_trained_once_an_epoch_across_all_borders(threads, shape):
    trainer = trainer_for(planted_rows(*shape), threads, window=3, sample=0, shrink_windows=False)
    slices = list(trainer.run_epoch(1))
    pairs = 2 * sum(shape[0] * (shape[1] - distance) for distance in (1, 2, 3))
    assert sum(done.loss_terms for done in slices) == 6 * pairs
    assert sum(done.work for done in slices) == 600_000


def test_one_long_line_is_shared_among_threads():
    with several_threads():
        tm.Word2Vec(8, epochs=1, workers=2).fit(planted_rows(1, 600_000))


def test_chunks_are_shuffled_without_loss():
    order = np.concatenate(list(word2vec_trainer.shuffled_chunks(150_001, np.random.default_rng(0))))
    assert np.array_equal(np.sort(order), np.arange(150_001))
    assert np.mean(np.diff(order) == 1) < 0.01


def test_one_shot_input_gives_the_same_model(tmp_path):
    texts = planted_text()
    (tmp_path / "text").write_text("\n".join(texts))
    expected = tm.Word2Vec(8, workers=1).fit(texts).wv.vectors
    with open(tmp_path / "text") as file:
        for source in (text for text in texts), map(str.split, texts), file, tmp_path / "text":
            assert np.array_equal(tm.Word2Vec(8, workers=1).fit(source).wv.vectors, expected)


def test_the_seed_alone_fixes_the_model():
    code = """
        import hashlib, sys
        import textmodels as tm
        from tests.support.samples import planted_text
        for seed in 0, 1, None:
            wv = tm.Word2Vec(8, epochs=5, seed=seed, workers=1).fit(planted_text()).wv
            print(hashlib.sha1(wv.vectors.tobytes() + str(list(wv)).encode()).hexdigest())
    """
    first, second = (run_python(code, PYTHONHASHSEED=salt).split() for salt in "12")
    assert first[:2] == second[:2]
    assert len({*first, *second}) == 4


@both_modes
@pytest.mark.parametrize("workers", [1, 4])
def test_the_loss_is_ln_2_while_the_outputs_are_zero(sg, workers):
    model = tm.Word2Vec(8, sg=sg, epochs=2, learning_rate=1e-12, workers=workers).fit(planted_rows(50_000))
    assert model.loss_ == pytest.approx([math.log(2)] * 2, rel=1e-5)


def test_pruning():
    texts = planted_text()
    counts = Counter(" ".join(texts).split())
    assert set(tm.Word2Vec(4, min_count=150).fit(texts).wv) == {w for w, n in counts.items() if n >= 150}
    vectors = tm.Word2Vec(4, max_vocab=7).fit(texts).wv
    assert list(zip(vectors, vectors.counts, strict=True)) == counts.most_common(7)


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 0}, {"workers": 0}, {"workers": -2}, {"negative": 0}, {"window": 0}, {"vector_size": 0},
        {"vector_size": 2.5}, {"learning_rate": 0}, {"learning_rate": math.nan}, {"sample": -1},
        {"max_vocab": 0}, {"seed": -1}, {"sg": "yes"}, {"ns_exponent": math.inf}, {"progress": "no"},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_argument_is_named_before_any_text_is_read(options):
    texts = iter(planted_text())
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        tm.Word2Vec(**options).fit(texts)
    assert len(list(texts)) == 300


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([], "no words"),
        (["", "..."], "no words"),
        (["a b a a"], "largest count is 3"),
        (["a", "b"] * 9, "context"),
    ],
)
def test_training_nothing_is_an_error(source, cause):
    with pytest.raises(ValueError, match=cause):
        tm.Word2Vec().fit(source)


@pytest.mark.parametrize("model_class", [tm.Word2Vec, tm.Doc2Vec])
def test_a_text_that_subsampling_empties_is_rejected(model_class):
    with pytest.raises(ValueError, match="nothing was learned. Pass sample=0"):
        model_class(min_count=1, sample=1e-12).fit(["a b"])


@both_modes
def test_a_one_word_vocabulary_ends(sg):
    assert tm.Word2Vec(sg=sg).fit(["a " * 1000]).most_similar("a") == []


def walks_on_a_ring():
    """They go back and forth, so a window holds the same few nodes many times."""
    rng = np.random.default_rng(0)
    return (rng.integers(300, size=(5000, 1)) + rng.choice([-1, 1], (5000, 80)).cumsum(axis=1)) % 300


HARD_TEXTS = {
    "walks on a ring": walks_on_a_ring,
    "runs of one word": lambda: planted_rows(size=50).repeat(10, axis=1),
    "four words": lambda: planted_rows(20_000, groups=2, size=2),
    "forty words": lambda: planted_rows(20_000),
}


@pytest.mark.slow
@both_modes
@pytest.mark.parametrize("text", HARD_TEXTS)
@pytest.mark.parametrize("objective", ["negative", "nce", "hierarchical"])
def test_a_rate_of_a_tenth_does_not_diverge(sg, text, objective):
    options = {"sg": sg, "objective": objective, "window": 10, "sample": 0, "epochs": 2}
    corpus = tm.Corpus(HARD_TEXTS[text]())
    fast, slow = (tm.Word2Vec(32, learning_rate=rate, **options).fit(corpus) for rate in (0.1, 0.02))
    assert fast.loss_[-1] < slow.loss_[-1] + 0.3 * math.log(2)
    assert abs(fast.wv.vectors).max() < 30


def test_a_rate_of_a_tenth_learns_from_real_text(articles, data):
    vectors = tm.Word2Vec(learning_rate=0.1, epochs=5).fit(articles).wv
    assert vectors.evaluate_similarity(data("eval/wordsim353/combined.tab")).spearman > 0.45


@pytest.mark.parametrize(("n_rows", "rate"), [(40, 0.05), (4000, 0.015)])
def test_cbows_default_rate_is_lower_where_words_come_often(n_rows, rate):
    default, given = (
        tm.Word2Vec(8, sg=False, sample=0, epochs=5, workers=1, learning_rate=r).fit(planted_rows(n_rows))
        for r in (None, rate)
    )
    np.testing.assert_array_equal(default.wv.vectors, given.wv.vectors)


@both_modes
def test_divergence_names_the_epoch(sg):
    with warnings.catch_warnings(action="error"), pytest.raises(tm.Diverged, match="epoch 1.*learning_rate"):
        tm.Word2Vec(sg=sg, learning_rate=50).fit(planted_rows())


def test_shortened_steps_do_not_hide_a_rate_that_is_far_too_high():
    with pytest.raises(tm.Diverged):
        tm.Word2Vec(32, sg=False, window=10, sample=0, learning_rate=0.5).fit(walks_on_a_ring())


def test_a_model_too_large_for_memory_says_so():
    with pytest.raises(tm.TooLarge, match="GB.*vector_size"):
        tm.Word2Vec(10**12).fit(planted_text())


def test_queries_are_those_of_the_vectors():
    model = tm.Word2Vec(8).fit(planted_text())
    assert model.most_similar("w1", "w2", 3) == model.wv.most_similar(["w1"], ["w2"], topn=3)
    assert model.similarity("w1", "w2") == model.wv.similarity("w1", "w2")
    assert model.analogy("w1", "w2", "w3", method="mul") == model.wv.analogy("w1", "w2", "w3", method="mul")


def test_long_runs_of_one_word_do_not_blow_up_the_vectors(newsgroups):
    """Some posts are encoded pictures, with "ax" thousands of times in a row."""
    model = tm.Word2Vec(epochs=2).fit(newsgroups.train)
    assert np.linalg.norm(model.context_vectors_.vectors, axis=1).max() < 12
    assert model.loss_[1] < model.loss_[0]
