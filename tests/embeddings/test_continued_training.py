"""Training that goes on, repeats, or is on pairs."""

import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, planted_text, purity, several_threads
from textmodels._ext import variant
from textmodels.embeddings.word2vec import trainer as word2vec_trainer

OBJECTIVES = ["negative", "nce", "softmax", "hierarchical"]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_new_words_come_after_the_old_rows(objective, tmp_path):
    rows = planted_rows(1500, 20)
    first = tm.Word2Vec(16, objective=objective, bias=True, sample=0, epochs=2, workers=1).fit(
        np.where(rows % 5, rows, -1)
    )
    first.save(tmp_path / "model")
    model = tm.load(tmp_path / "model", mmap=True).partial_fit(rows)
    old = len(first.wv)
    assert model.wv.index_to_key[:old] == first.wv.index_to_key and old < len(model.wv)
    assert model.wv.counts.tolist() == [np.sum(rows == key) * (2 if key % 5 else 1) for key in model.wv]
    assert len(model.loss_) == 4 and purity(model.wv) > 0.95
    assert sum(p for _, p in model.predict_context(0, 999)) == pytest.approx(1, abs=1e-4)
    assert (first.partial_fit(rows).wv.vectors == model.wv.vectors).all()


def test_noise_comes_from_the_combined_counts():
    model = tm.Word2Vec(4, sample=0, ns_exponent=1, epochs=5).fit([["a", "b"]] * 9000)
    before = model.wv["a"], model.context_vectors_["a"]
    model.set_params(epochs=30, learning_rate=0.03).partial_fit([["x", "y"]] * 1000)
    assert model.wv["x"] @ model.context_vectors_["y"] == pytest.approx(np.log(20 / 5), abs=0.2)
    assert (model.wv["a"] == before[0]).all() and (model.context_vectors_["a"] != before[1]).any()


def test_a_failed_partial_fit_changes_nothing():
    model = tm.Word2Vec(4, sample=0, max_vocab=3).fit(["a b"] * 9)
    with pytest.raises(ValueError, match="nothing to train on"):
        model.partial_fit(["a", "rare"])
    with pytest.raises(ValueError, match="vector_size was 4"):
        model.set_params(vector_size=5).partial_fit(["a b"])
    assert model.wv.counts.tolist() == [9, 9]
    assert list(model.set_params(vector_size=4).partial_fit(["C c D"] * 9).wv) == ["a", "b", "c"]


def test_initial_vectors_are_the_start():
    initial = tm.KeyedVectors(["b", "elsewhere"], [[3, 4], [5, 6]])
    model = tm.Word2Vec(2, learning_rate=1e-9, sample=0).fit(["a b"] * 9, initial=initial)
    assert list(model.wv) == ["a", "b"] and model.wv["b"] == pytest.approx([3, 4])
    for size, text, message in (3, "a b", "2 dimensions"), (2, "a c", "none of the text's words"):
        with pytest.raises(ValueError, match=message):
            tm.Word2Vec(size).fit([text] * 9, initial=initial)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_pairs_have_two_vocabularies(objective, tmp_path):
    pairs = [(0, 7)] * 3000 + [(0, 0)] * 1000 + [(1, 8)] * 2000 + [(2, 7), (1, 9)]
    models = [
        tm.Word2Vec(8, objective=objective, epochs=5, workers=1).fit_pairs(form)
        for form in (pairs, iter(pairs), np.array(pairs), pd.DataFrame(pairs))
    ]
    models[0].save(tmp_path / "model")
    for model in *models, tm.load(tmp_path / "model"):
        assert list(model.wv) == [0, 1] and (model.wv.vectors == models[0].wv.vectors).all()
        assert dict(model.predict_context(0)) == pytest.approx({7: 0.75, 0: 0.25, 8: 0}, abs=0.04)
        assert model.log_likelihood([(0, 7), (5, 7), (0, 5)]) == pytest.approx(np.log(0.75), abs=0.06)
        assert hasattr(model, "context_vectors_") == (objective != "hierarchical")


def test_bad_pairs():
    for pairs, message in (
        (["ab"], "Item 0 must be"),
        ([], "nothing to train"),
        (np.ones((3, 3), int), "two columns"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            tm.Word2Vec().fit_pairs(pairs)
    with pytest.raises(ValueError, match="fitted on pairs"):
        tm.Word2Vec().fit_pairs([("a", "b")] * 5).partial_fit(["a b"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sg": False},
        {"window": 12},
        {"objective": "hierarchical"},
        {"objective": "nce", "tied": True},
        "pairs",
    ],
    ids=str,
)
def test_deterministic_threads_give_the_same_bytes(isa, monkeypatch, articles, options):
    monkeypatch.setattr(word2vec_trainer, "kernels", variant("word2vec.sgd", isa))
    monkeypatch.setattr(word2vec_trainer, "_TOKENS_PER_THREAD", 1000)

    def vectors(workers):
        model = tm.Word2Vec(
            16, epochs=1, deterministic=True, workers=workers, **({} if options == "pairs" else options)
        )
        corpus = articles[:60]
        return (
            model.fit_pairs(corpus._ids[:200_000].reshape(-1, 2)) if options == "pairs" else model.fit(corpus)
        ).wv.vectors

    with several_threads():
        assert vectors(2).tobytes() == vectors(2).tobytes()
    assert vectors(5).tobytes() == vectors(5).tobytes() != vectors(1).tobytes()


def test_deterministic_threads_learn_nearly_as_well(articles):
    """Stale rows cost about 0.04 here, where seeds differ by 0.02 and two more epochs gain 0.1."""
    one, four = (tm.Word2Vec(32, epochs=1, deterministic=True, workers=n).fit(articles) for n in (1, 4))
    assert four.log_likelihood(articles[:2]) == pytest.approx(one.log_likelihood(articles[:2]), abs=0.06)


RESUMABLE = {
    "skip-gram": lambda: tm.Word2Vec(8, epochs=4, workers=1),
    "softmax": lambda: tm.Word2Vec(8, objective="softmax", epochs=4),
    "fasttext": lambda: tm.FastText(8, epochs=4, workers=1),
    "doc2vec": lambda: tm.Doc2Vec(8, train_words=True, epochs=4, workers=1),
    "shuffled": lambda: tm.Word2Vec(8, window="sentence", objective="hierarchical", epochs=4, workers=1),
    "glove": lambda: tm.GloVe(8, epochs=4, workers=2),
    "gradient": lambda: tm.GloVe(8, optimizer="gd", cell_weight=np.sqrt, epochs=4),
    "lda": lambda: tm.LDA(4, epochs=40, workers=2),
    "sparse lda": lambda: tm.LDA(200, epochs=40, workers=2),
}


@pytest.mark.parametrize("name", RESUMABLE)
def test_a_checkpoint_gives_the_bytes_of_an_unbroken_run(name, tmp_path):
    make, text, path, epochs = (
        RESUMABLE[name],
        [" ".join(planted_text()[:9]), *planted_text()],
        tmp_path / "run",
        [],
    )
    half = make().epochs * 5 // 8

    def saved(model):
        model.save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    def interrupt(model, epoch):
        if epoch == half:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        make().fit(text, checkpoint=path, callback=interrupt)
    resumed = make().fit(text, checkpoint=path, callback=lambda _, epoch: epochs.append(epoch))
    assert epochs == list(range(half + 1, resumed.epochs + 1))
    assert saved(resumed) == saved(make().fit(text)) == saved(make().fit(text, checkpoint=path))
    with pytest.raises(ValueError, match="checkpoint of other data"):
        make().fit(text[1:], checkpoint=path)
    with pytest.raises(ValueError, match="whose seed was 0, not 1"):
        make().set_params(seed=1).fit(text, checkpoint=path)
    with pytest.raises(tm.FormatError, match="not a checkpoint"):
        make().fit(text, checkpoint=tmp_path / "model")
    with pytest.raises(tm.FormatError, match="is a checkpoint, not a model"):
        tm.load(path)


@pytest.mark.parametrize(
    "model",
    [
        tm.Word2Vec(8, epochs=3, deterministic=True, workers=2),
        tm.GloVe(8, epochs=3, workers=2),
        tm.LDA(4, epochs=3, max_df=1.0, workers=2),
        tm.LDA(200, epochs=3, max_df=1.0, workers=2),
    ],
    ids=repr,
)
def test_a_threaded_run_resumes_to_the_same_bytes(model, tmp_path):
    corpus = tm.Corpus(planted_rows(20_000, size=100))
    model.fit(corpus).save(tmp_path / "unbroken")
    model.fit(corpus, checkpoint=tmp_path / "run", callback=lambda _, epoch: epoch == 1)
    with several_threads():
        model.fit(corpus, checkpoint=tmp_path / "run").save(tmp_path / "resumed")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_a_run_without_a_seed_goes_on_with_its_own(tmp_path):
    first, again = (
        tm.GloVe(4, epochs=2, seed=None).fit(planted_text(), checkpoint=tmp_path / "run") for _ in "ab"
    )
    assert (first.wv.vectors == again.wv.vectors).all()


@pytest.mark.parametrize(
    "command", ["train text.txt --objective nce --window sentence -o out", "topics text.txt -o out"]
)
def test_the_commands_take_a_checkpoint(run, command):
    assert (
        run(f"{command} --epochs 3 --checkpoint run")[0]
        == run(f"{command} --epochs 3 --checkpoint run")[0]
        == 0
    )
    assert "epochs was 3, not 4" in run(f"{command} --epochs 4 --checkpoint run")[2]
    assert "would be lost" in run(f"{command} --checkpoint out")[2]
