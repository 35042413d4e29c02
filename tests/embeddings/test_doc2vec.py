import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import textmodels as tm
from tests.support.samples import labels_of, planted_text, run_python, several_threads
from textmodels.embeddings.doc2vec.model import Doc2VecFit

TEXTS = planted_text()
LABELS = np.array(labels_of(TEXTS))
MODES = {"dbow": {}, "dbow with words": {"train_words": True}, "dm": {"dm": True}}


@pytest.fixture(params=MODES)
def model(request):
    return tm.Doc2Vec(16, sample=0, epochs=20, workers=1, **MODES[request.param])


def test_documents_and_words_of_a_group_are_near(model):
    rows = model.fit_transform(TEXTS)
    for vectors in rows, model.dv.vectors:
        nearest = tm.KeyedVectors(range(len(TEXTS)), vectors).nearest(range(len(TEXTS)), 1)[0][:, 0]
        assert np.mean(LABELS[nearest] == LABELS) > (0.6 if model.dm else 0.95)  # gensim's DM: 0.73
    np.testing.assert_array_equal(rows, model.transform(TEXTS))
    assert model.search(TEXTS[0]) == model.dv.most_similar(rows[0])
    words = {
        word for text, label in zip(TEXTS, LABELS, strict=True) if label == LABELS[0] for word in text.split()
    }
    assert {word for word, _ in model.most_similar(TEXTS[0].split()[0], topn=3)} <= words


def test_a_row_depends_on_its_document_alone(model, tmp_path):
    model.fit(TEXTS).save(tmp_path / "model")
    long = " ".join(TEXTS * 3)  # It takes several calls of the kernel.
    alone = [model.transform([text])[0] for text in (TEXTS[7], long, "w1 w2")]
    together = model.set_params(workers=2).transform([long, *TEXTS, "unknown w1 w2"])
    np.testing.assert_array_equal(together[[8, 0, -1]], alone)
    script = "import sys, textmodels as tm; print(tm.load(sys.argv[1]).transform(sys.argv[2:]).tolist())"
    assert run_python(script, tmp_path / "model", TEXTS[7]) == str([alone[0].tolist()])


def test_a_document_without_a_known_word_gets_zeros(model):
    model.fit(["", "never seen", *TEXTS])
    assert model.dv.vectors.any(axis=1)[:3].tolist() == [False, False, True]
    assert model.transform(["w1", "", "other words"]).any(axis=1).tolist() == [True, False, False]
    assert model.transform([]).shape == (0, 16)
    assert model.search("other words") == []


def test_a_document_that_subsampling_would_empty_has_a_vector(model):
    model.set_params(sample=1e-5, epochs=3).fit(TEXTS)
    rows = model.transform([[word] for word in model.wv])
    assert rows.any(axis=1).all()
    np.testing.assert_array_equal(rows[5], model.transform([[model.wv.index_to_key[5]]])[0])


def test_no_document_is_cut_short(model):
    start, model = ["w1"] * 30_000, model.set_params(epochs=2).fit(TEXTS)
    first, second = model.transform([start + [word] * 50 for word in ("w1", TEXTS[1].split()[0])])
    assert not np.allclose(first, second)
    assert model.fit([start + ["otter"] * 50]).dv.counts.tolist() == [30_050]


def test_tags_name_the_vectors_and_may_be_shared(model):
    model.fit(TEXTS, tags=[[f"text {number}", f"group {label}"] for number, label in enumerate(LABELS)])
    assert list(model.dv)[:2] == ["text 0", f"group {LABELS[0]}"]
    assert len(model.dv) == len(TEXTS) + len(set(LABELS))
    model.fit(TEXTS, tags=pd.Series(LABELS))
    assert np.mean([model.search(text, topn=1)[0][0] for text in TEXTS] == LABELS) > 0.85


@pytest.mark.parametrize(
    ("tags", "error", "message"),
    [
        ("id", TypeError, r"corpus.metadata\[name\]"),
        ([1, 2], ValueError, "and tags for 2"),
        ([1, None], TypeError, "Document 1 must have"),
        ([[]], TypeError, "Document 0 must have"),
    ],
)
def test_wrong_tags_are_named(tags, error, message):
    with pytest.raises(error, match=message):
        tm.Doc2Vec().fit(TEXTS, tags=tags)


def test_search_rejects_a_list_of_texts_but_not_tokens_with_spaces():
    with pytest.raises(ValueError, match="'w1 w2' is a text"):
        tm.Doc2Vec(4, epochs=1).fit(TEXTS).search(["w3", "w1 w2"])
    model = tm.Doc2Vec(4).fit([["new york", "tea"]] * 5)
    assert len(model.search(["new york", "san jose"])) == 5


def test_edits_take_effect_or_are_refused(model, tmp_path):
    model.fit(TEXTS).wv.vectors *= 2
    model.dv = model.dv.rename_keys({number: f"text {number}" for number in model.dv})
    model.save(tmp_path / "model")
    assert tm.load(tmp_path / "model").search(TEXTS[0]) == model.search(TEXTS[0])
    model.wv = model.wv.select_keys(model.wv.index_to_key[::-1])
    for use in lambda: model.transform(TEXTS), lambda: model.save(tmp_path / "model"):
        with pytest.raises(ValueError, match="no longer whole"):
            use()


def test_two_threads_can_be_repeatable(model, articles):
    model.set_params(epochs=1, deterministic=True, workers=2)
    with several_threads():
        first, second = (model.fit(articles[:200]).dv.vectors for _ in range(2))
    with several_threads():
        model.transform(articles[:20])
    np.testing.assert_array_equal(first, second)


def test_it_is_as_good_as_gensims_on_the_newsgroups(newsgroups):
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    chosen = np.random.default_rng(0).permutation(len(newsgroups.train))[:2000]
    corpus, labels = newsgroups.train[chosen], newsgroups.train_labels[chosen]
    tagged = [TaggedDocument(words, [number]) for number, words in enumerate(corpus)]
    ours, theirs = (
        LogisticRegression(C=10, max_iter=500)
        .fit(rows[:1000], labels[:1000])
        .score(rows[1000:], labels[1000:])
        for model in (tm.Doc2Vec(50, epochs=10).fit(corpus), Doc2Vec(tagged, dm=0, vector_size=50, epochs=10))
        for rows in [normalize(model.dv.vectors)]
    )
    assert ours > theirs - 0.03 > 0.4


def test_the_command_trains_it(run):
    assert run("train text.txt -o documents --model doc2vec --dm --sample 0")[0] == 0
    assert tm.load("documents").dm
    assert run("similar documents w1")[0] == 0


def test_dm_stays_stable_on_posts_with_long_runs_of_one_word(newsgroups):
    """Some posts hold encoded pictures, in which "ax" follows itself thousands of times."""
    fit = Doc2VecFit(tm.Doc2Vec(dm=True, epochs=4, workers=1), None, None)
    fit.train(newsgroups.train, None)
    assert np.linalg.norm(fit._trainer.outputs, axis=1).max() < 15
