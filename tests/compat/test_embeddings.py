"""Doc2Vec, FastText, and Word2Vec with two losses."""

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

import textmodels as tm
from tests.support.gensim_programs import program
from tests.support.samples import labels_of, planted_rows, planted_text, purity, several_threads
from textmodels import compat
from textmodels.compat.models.doc2vec import Doc2Vec, TaggedDocument
from textmodels.compat.models.fasttext import FastText, load_facebook_model, load_facebook_vectors

TEXTS = planted_text(400)
SENTENCES = [text.split() for text in TEXTS]
TAGGED = [TaggedDocument(words, [number]) for number, words in enumerate(SENTENCES)]


@pytest.mark.parametrize("sg", [0, 1])
def test_both_losses_are_trained(sg, tmp_path):
    rows = planted_rows(21_000, 20).tolist()
    with several_threads():
        model = compat.Word2Vec(rows, vector_size=16, sg=sg, hs=1, sample=0, epochs=1, workers=2)
    assert purity(model.to_native().wv) > 0.95
    assert {context // 10 for context, _ in model.predict_output_word([3], 5)} == {0}
    by_tree, (tree, nodes) = model.to_native(), model._second_loss
    weights = by_tree._weights()
    weights = weights._replace(outputs=tm.KeyedVectors(by_tree.wv, nodes), tree=tree)
    by_tree._adopt(weights, by_tree._form | {"objective": "hierarchical"}, False)
    assert {context // 10 for context, _ in by_tree.predict_context(3, 5)} == {0}
    model.save(tmp_path / "model")
    again = compat.Word2Vec.load(tmp_path / "model")
    assert (again._second_loss.nodes == nodes).all()
    again.build_vocab([[77, 3]] * 200, update=True)
    again.train([[77, 3]] * 200, total_examples=200, epochs=2)
    assert len(again._second_loss.nodes) == 41


def test_both_losses_are_summed_as_in_gensim():
    options = {"sg": 1, "hs": 1, "window": 1, "sample": 0, "epochs": 1, "alpha": 1e-12, "min_alpha": 0}
    ours, theirs = (
        g.models.Word2Vec([list("abcd") * 100], compute_loss=True, **options).get_latest_training_loss()
        for g in (compat, gensim)
    )
    assert ours == pytest.approx(798 * (2 + 6) * np.log(2), rel=1e-3)
    assert theirs == pytest.approx(
        798 * (2 + 1 + 5 * 0.75) * np.log(2), rel=0.03
    )  # It skips noise that is the target.


@pytest.mark.parametrize("options", [{"dm": 0, "window": 0}, {"dm": 0, "dbow_words": 1}, {}], ids=str)
def test_the_documents_program(options):
    letters = [text.translate(str.maketrans("0123456789", "abcdefghij")) for text in TEXTS]
    labels, scores = np.array(labels_of(TEXTS)), []
    for is_swapped in True, False:
        found = program("documents", is_swapped)(
            letters[:300], letters[300:], vector_size=16, sample=0, epochs=30, **options
        )
        vectors = tm.KeyedVectors(range(300), found["vectors"])
        scores.append(
            np.mean(labels[vectors.nearest(np.array(found["later"]), topn=3)[0]] == labels[300:, None])
        )
    assert scores[0] >= max(
        0.6, scores[1] - 0.1
    )  # Chance is 0.25. In DM, the window tells most of the group.


def test_tags_are_gensims(alike, tmp_path):
    documents = [TaggedDocument(words, [2 * (i % 5), f"t{i % 3}"]) for i, words in enumerate(SENTENCES[:20])]

    def job(g):
        model = g.models.Doc2Vec(documents, vector_size=4, min_count=1, epochs=1)
        model.save_word2vec_format(str(tmp_path / "both"), doctag_vec=True)
        keys = set(g.models.KeyedVectors.load_word2vec_format(str(tmp_path / "both")).index_to_key)
        shapes = model["t1"].shape, model["w1"].shape, model[["t1", 3]].shape
        return [model.dv.index_to_key, keys, shapes, model.corpus_count, model.dm, "t0" in model.dv]

    alike(job)


def test_doc2vec_trains_on_and_is_saved_whole(tmp_path):
    (path := tmp_path / "text").write_text("\n".join(TEXTS))
    model = Doc2Vec(TAGGED, vector_size=8, workers=1, sample=0, epochs=3)
    assert (
        Doc2Vec(corpus_file=path, vector_size=8, workers=1, sample=0, epochs=3).dv.vectors == model.dv.vectors
    ).all()
    model.note = {"by": ["me"]}
    model.save(tmp_path / "model")
    assert compat.Word2Vec.load(tmp_path / "model").note == model.note
    again, before = Doc2Vec.load(tmp_path / "model", mmap="r"), model.dv.vectors.copy()
    assert (again.infer_vector(SENTENCES[0]) == model.infer_vector(SENTENCES[0])).all()
    for each in model, again:
        with pytest.warns(tm.DataWarning, match="did not see the tag 'new'"):
            each.train([*TAGGED[:5], TaggedDocument(["w1"], ["new"])], total_examples=6, epochs=2)
    assert (again.dv.vectors == model.dv.vectors).all()
    assert (model.dv.vectors != before).any(axis=1).tolist() == [True] * 5 + [False] * 395
    assert not model.infer_vector(["unknown"]).any()


def test_fasttext_composes_grows_and_is_saved_whole(tmp_path):
    model = program("subwords", True)(SENTENCES, "w21x", vector_size=16, sample=0, bucket=999, epochs=10)
    assert {int(word[1:]) // 10 for word in model["neighbours"][:5]} == {2}
    first = FastText(SENTENCES, vector_size=8, sg=1, hs=1, bucket=999, workers=1, epochs=1)
    first.save(tmp_path / "model")
    first.wv.save(tmp_path / "wv")
    again = FastText.load(tmp_path / "model")
    for vectors in again.wv, compat.KeyedVectors.load(tmp_path / "wv"), tm.load(tmp_path / "model").wv:
        assert (vectors["w21x"] == first.wv["w21x"]).all()
    for each in first, again:
        each.build_vocab([["w21x", "w3"]] * 99, update=True)
        each.train([["w21x", "w3"]] * 99, total_examples=99, epochs=5)
    assert (again.wv.vectors == first.wv.vectors).all() and first.wv.index_to_key[-1] == "w21x"


def test_facebooks_files(alike, tmp_path):
    def queries(wv):
        rows = (
            wv[["night", "nightss"]],
            wv.vectors_ngrams,
            wv.vectors_vocab,
            wv.get_sentence_vector(["the", "zz"]),
        )
        close = (
            wv.most_similar("nightss", topn=3),
            wv.similarity("nightss", "the"),
            wv.n_similarity(["zz"], ["the"]),
        )
        return [rows, close, "zzz" in wv, wv.has_index_for("zzz"), wv.min_n, wv.max_n, wv.bucket]

    def job(g, path=datapath("lee_fasttext_new.bin")):  # noqa: B008
        model = g.models.fasttext.load_facebook_model(path)
        settings = model.window, model.negative, bool(model.sg), model.sample, model.epochs, model.min_count
        return [
            settings,
            model.syn1neg,
            queries(model.wv),
            queries(g.models.fasttext.load_facebook_vectors(path)),
        ]

    alike(job, 1e-4)
    model = load_facebook_model(datapath("lee_fasttext_new.bin"))
    before = model.wv["night"].copy()
    model.train([["the", "night", "was", "long"]] * 50, total_examples=50, epochs=1)
    assert 0.9 < model.wv.cosine_similarities(before, model.wv[["night"]])[0] < 1
    compat.models.fasttext.save_facebook_model(model, tmp_path / "model.bin")
    alike(lambda g: job(g, str(tmp_path / "model.bin")), 1e-4)
    assert np.allclose(
        load_facebook_vectors(tmp_path / "model.bin")["nightss"], model.wv["nightss"], atol=1e-6
    )


def test_the_phrases_program(lee):
    ours, theirs = (
        program("phrases", is_swapped)(lee.texts, vector_size=8, epochs=1) for is_swapped in (True, False)
    )
    assert ours["joined"] == theirs["joined"] != lee.texts
    assert set(ours["wv"].index_to_key) == set(theirs["wv"].index_to_key)
