import io
import pickle

import gensim
import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, planted_text, purity
from textmodels import compat

SENTENCES = [text.split() for text in planted_text()]
VECTOR = np.arange(8, dtype=np.float32)
QUERIES = {
    "look-ups": lambda kv: [
        kv["w3"],
        kv[2],
        kv[["w1", 5]],
        kv.get_vector("w2", norm=True),
        kv.get_index("w4"),
    ],
    "membership": lambda kv: [
        3 in kv,
        99 in kv,
        -1 in kv,
        "w3" in kv,
        "x" in kv,
        kv.get_index("x", -7),
        len(kv),
    ],
    "most_similar": lambda kv: [
        kv.most_similar("w1"),
        kv.most_similar(["w1", ("w2", 0.5), VECTOR], ["w3", ("w4", 2)], topn=3),
        kv.most_similar(4, topn=None),
        kv.most_similar("w1", clip_start=5, clip_end=12),
        kv.most_similar("w1", restrict_vocab=4),
        kv.most_similar("w1", topn=0),
    ],
    "cosmul": lambda kv: [
        kv.most_similar_cosmul(["w1", "w2"], ["w3"]),
        kv.most_similar_cosmul("w1", topn=None),
    ],
    "similar_by": lambda kv: [
        kv.similar_by_vector(VECTOR, 3),
        kv.similar_by_word("w1"),
        kv.similar_by_key("w2", 2, 9),
    ],
    "pairs": lambda kv: [
        method("w1", "w2")
        for method in (kv.similarity, kv.distance, kv.rank, kv.closer_than, kv.relative_cosine_similarity)
    ],
    "sets": lambda kv: [
        kv.n_similarity(["w1", "w2", "x"], ["w3"]),
        kv.doesnt_match(["w1", "w2", "w3", "x"]),
        kv.rank_by_centrality(["w1", "w2", "w3"]),
        kv.most_similar_to_given("w1", ["w2", "w3"]),
        kv.distances("w1", ["w2", "w3"]),
        kv.distances(VECTOR),
        kv.get_mean_vector(["w1", "x", "w2"], [1, 5, -2]),
        kv.vectors_for_all(["w2", "x", "w1"]).vectors,
    ],
    "adding": lambda kv: [
        kv.add_vectors(["w1", "new"], [VECTOR, -VECTOR]),
        kv.add_vectors("w2", VECTOR, replace=True),
        kv.set_vecattr("w1", "count", 7),
        kv.get_vecattr("w1", "count"),
        kv.index_to_key,
        kv.vectors,
    ],
}


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple | dict):
        assert len(ours) == len(theirs)
        for a, b in zip(*((x.items() if isinstance(x, dict) else x) for x in (ours, theirs)), strict=True):
            assert_alike(a, b)
    else:
        assert ours == (
            theirs if isinstance(theirs, str | None) else pytest.approx(theirs, abs=1e-5, rel=1e-4)
        )


def both(keys, vectors):
    for module in compat, gensim.models:
        kv = module.KeyedVectors(vectors.shape[1])
        kv.add_vectors(keys, vectors)
        yield kv


@pytest.mark.parametrize("name", QUERIES)
def test_queries_answer_as_gensims(name):
    vectors = np.random.default_rng(0).normal(size=(30, 8)).astype(np.float32)
    assert_alike(*map(QUERIES[name], both([f"w{i}" for i in range(30)], vectors)))


def test_evaluations_answer_as_gensims(articles, data):
    wv = tm.Word2Vec(32, sg=False, epochs=2, max_vocab=4000).fit(articles).wv
    ours, theirs = both(wv.index_to_key, wv.vectors)
    questions, pairs = data("eval/questions-words.txt"), str(data("eval/gensim-wordsim353.tsv"))
    assert_alike(ours.evaluate_word_analogies(questions), theirs.evaluate_word_analogies(questions))
    assert_alike(ours.evaluate_word_pairs(pairs), theirs.evaluate_word_pairs(pairs))


@pytest.mark.parametrize("binary", [False, True])
def test_files_pass_both_ways(tmp_path, binary):
    ours = compat.Word2Vec(SENTENCES, vector_size=8).wv
    paths = str(tmp_path / "vectors"), str(tmp_path / "counts")
    ours.save_word2vec_format(*paths, binary=binary)
    gensim.models.KeyedVectors.load_word2vec_format(*paths, binary=binary).save_word2vec_format(
        *paths, binary=binary
    )
    back = compat.KeyedVectors.load_word2vec_format(*paths, binary=binary)
    back.set_vecattr("w1", "colour", "red")
    back.save(tmp_path / "kv")
    back = compat.KeyedVectors.load(tmp_path / "kv", mmap="r")
    assert (back[ours.index_to_key] == ours.vectors).all()
    assert (back.get_vecattr("w1", "count"), back.get_vecattr("w1", "colour")) == (
        ours.get_vecattr("w1", "count"),
        "red",
    )


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"hs": 1, "negative": 0}], ids=str)
def test_the_constructor_trains(options):
    model = compat.Word2Vec(planted_rows(2000, 20).tolist(), vector_size=16, **{"sample": 0} | options)
    assert purity(model.to_native().wv) > 0.95 and model.corpus_count == 2000


def test_a_sample_above_1_is_the_count_above_which_words_are_thinned():
    def pairs_trained(sample):  # Nothing is learned at this rate, so each pair and its noise cost 6 ln 2.
        options = {"sg": 1, "window": 1, "epochs": 1, "alpha": 1e-12, "min_alpha": 0, "compute_loss": True}
        model = compat.Word2Vec([["a", "b"] * 10_000], sample=sample, **options)
        return model.get_latest_training_loss() / (6 * np.log(2))

    peer = gensim.models.Word2Vec(sample=500)
    peer.build_vocab([["a", "b"] * 10_000])
    survival = peer.wv.get_vecattr("a", "sample_int") / 2**32
    assert survival < 0.6
    assert pairs_trained(500) / pairs_trained(0) == pytest.approx(survival, abs=0.015)


@pytest.mark.parametrize("sg", [0, 1])
def test_it_seeds_and_trains_as_fit_does(sg):
    options = {
        "vector_size": 8,
        "sg": sg,
        "min_count": 1,
        "seed": 3,
        "workers": 1,
        "epochs": 5,
        "sample": 1e-3,
    }
    model = compat.Word2Vec(SENTENCES, alpha=0.03, min_alpha=0, **options)
    native = tm.Word2Vec(learning_rate=0.03 * (1 if sg else 1.2), **options).fit(SENTENCES)
    np.testing.assert_array_equal(model.wv.vectors, native.wv.vectors)
    model.build_vocab([["new"]], update=True)
    model.build_vocab([["newer"]], update=True)
    native.set_params(learning_rate=1e-30).partial_fit([["new", "w1"]] * 50)
    np.testing.assert_array_equal(model.wv["new"], native.wv["new"])
    assert (model.wv["new"] != model.wv["newer"]).all()


def test_every_way_to_train_gives_one_model(tmp_path):
    (path := tmp_path / "text").write_text("\n".join(planted_text()))
    options = {"vector_size": 8, "workers": 1}
    stepwise = compat.Word2Vec(**options)
    stepwise.build_vocab(SENTENCES)
    assert stepwise.train(SENTENCES, total_examples=stepwise.corpus_count, epochs=5)[1] == 5 * sum(
        map(len, SENTENCES)
    )
    sources = (
        SENTENCES,
        iter(SENTENCES),
        compat.LineSentence(path),
        compat.LineSentence(io.BytesIO(path.read_bytes())),
    )
    for model in (
        compat.Word2Vec(corpus_file=path, **options),
        *(compat.Word2Vec(s, **options) for s in sources),
    ):
        assert (model.wv.vectors == stepwise.wv.vectors).all()
    assert list(compat.LineSentence(io.StringIO("a b c\n\nd\ne"), 2, limit=3)) == [["a", "b"], ["c"], ["d"]]


@pytest.mark.parametrize(
    "options",
    [{"max_final_vocab": 3}, {"min_count": 3, "trim_rule": lambda word, *_: {"a": 1, "e": 2}.get(word, 0)}],
)
def test_the_vocabulary_is_gensims(options):
    sentences = [list("aaaaabbbbcccddde")]
    models = [
        module.Word2Vec(sentences, **{"min_count": 1, "sample": 0} | options)
        for module in (compat, gensim.models)
    ]
    assert set(models[0].wv.index_to_key) == set(models[1].wv.index_to_key)


def test_saving_updating_and_callbacks(tmp_path):
    events = []

    class Watch(compat.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            events.append("begin")

        def on_epoch_end(self, model):
            events.append(model.get_latest_training_loss())
            model.save(tmp_path / "model")

    first = compat.Word2Vec(SENTENCES, vector_size=8, epochs=2, compute_loss=True, callbacks=[Watch()])
    assert events[::2] == ["begin"] * 2 and 0 < events[1] < events[3]
    assert (tm.load(tmp_path / "model").wv.vectors == first.wv.vectors).all()
    for model in compat.Word2Vec.load(tmp_path / "model"), pickle.loads(pickle.dumps(first)):
        wv, more = model.wv, [["new", "w1"]] * 300
        model.build_vocab(more, update=True)
        wv.vectors[wv.key_to_index["w2"]] = 3
        model.train(more, total_examples=300, epochs=30, start_alpha=0.1)
        assert wv.index_to_key == [*first.wv.index_to_key, "new"] and (wv["w2"] == 3).all()
        assert model.predict_output_word(["new"])[0][0] == "w1" and model.train_count > 0


@pytest.mark.parametrize("options", [{"cbow_mean": 0}, {"max_vocab_size": 10}, {"null_word": 1}], ids=str)
def test_what_cannot_be_honoured_raises(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compat.Word2Vec(**options)


def test_vectors_cannot_be_locked_in_silence():
    with pytest.raises(AttributeError):
        compat.KeyedVectors(3).vectors_lockf = np.zeros(1)


def test_training_on_unknown_words_warns_and_goes_on():
    model = compat.Word2Vec(SENTENCES, vector_size=4, epochs=1)
    with pytest.warns(tm.DataWarning, match="nothing was trained"):
        assert model.train([["hello", "world"]], total_examples=1, epochs=1) == (0, 2)


def test_attributes_and_rare_counts_are_kept_and_a_broken_model_is_not_saved(tmp_path):
    model = compat.Word2Vec(SENTENCES, vector_size=4, epochs=1)
    count = model.wv.get_vecattr("w1", "count")
    model.build_vocab([["w1", "rare"]], update=True)
    model.wv.set_vecattr("w1", "tag", 3)
    model.save(tmp_path / "model")
    model.wv["<pad>"] = np.zeros(4)
    with pytest.raises(ValueError, match="keys of wv were changed"):
        model.save(tmp_path / "model")
    wv = compat.Word2Vec.load(tmp_path / "model").wv
    assert (wv.get_vecattr("w1", "tag"), wv.get_vecattr("w1", "count"), "rare" in wv) == (3, count + 1, False)
