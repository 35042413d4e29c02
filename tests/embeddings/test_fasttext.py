import pickle

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.samples import several_threads
from textmodels.embeddings.fasttext.rows import SubwordRows
from textmodels.vectors.subwords import NgramHash

STEMS = [["walk", "stroll", "march", "wander"], ["bake", "roast", "simmer", "grill"]]


def inflected(n_documents=400, endings=("", "s", "ed", "ing")):
    rng = np.random.default_rng(0)
    return [
        [rng.choice(STEMS[number % 2]) + rng.choice(endings) for _ in range(20)]
        for number in range(n_documents)
    ]


def fasttext(**options):
    return tm.FastText(16, **{"epochs": 5, "sample": 0, "workers": 1} | options)


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=9)), st.integers(1, 4), st.integers(0, 4))
def test_the_buckets_are_gensims(words, min_n, more):
    starts, buckets = NgramHash(min_n, min_n + more, 1009).buckets_of(word.encode() for word in words)
    ours = [own.tolist() for own in np.split(buckets, starts[1:-1])][: len(words)]
    assert ours == [ft_ngram_hashes(word, min_n, min_n + more, 1009) for word in words]


@given(st.lists(st.text("abn", max_size=7), min_size=1, unique=True), st.sampled_from([3, 50, 10**4]))
def test_merged_rows_give_the_means_and_updates_of_separate_ones(words, n_buckets):
    rows = SubwordRows.of(words, np.ones(len(words)), NgramHash(2, 4, n_buckets), None, is_fresh=True)
    row_of = dict(zip(rows.buckets.tolist(), rows.bucket_rows.tolist(), strict=True))
    members = np.bincount(np.append(rows.bucket_rows, rows.own_rows))
    for word, own, first, stop in zip(words, rows.own_rows, rows.starts, rows.starts[1:], strict=False):
        separate = [own, *(row_of[bucket] for bucket in ft_ngram_hashes(word, 2, 4, n_buckets))]
        uses = np.bincount(separate, minlength=len(members))
        shares = np.bincount(rows.rows[first:stop], rows.shares[first:stop], len(members))
        np.testing.assert_allclose(shares, uses / len(separate), rtol=1e-6)
        np.testing.assert_array_equal(np.bincount(rows.rows[first:stop], None, len(members)), uses > 0)
        assert not (uses % members).any()  # A word has all of a row's buckets, or none.


@pytest.mark.parametrize(
    "options", [{}, {"sg": False}, {"objective": "hierarchical"}, {"objective": "nce"}], ids=str
)
def test_an_unseen_word_is_near_those_with_its_stem(options):
    model = fasttext(**options).fit(inflected())
    for stems in STEMS:
        unseen = stems[1] + "er"
        assert unseen not in model.wv
        assert all(word.startswith(tuple(stems)) for word, _ in model.most_similar(unseen, topn=5))
    assert len(model.wv) == len(list(model.wv)) == 32


def test_every_query_takes_an_unseen_word():
    wv = fasttext().fit(inflected()).wv
    plain = tm.KeyedVectors([*wv, "walker"], wv[[*wv, "walker"]])
    np.testing.assert_array_equal(wv["walker"], plain["walker"])
    assert wv.most_similar("walker") == plain.most_similar("walker")
    assert wv.similarity("walker", "walks") == plain.similarity("walker", "walks")
    assert wv.doesnt_match(["bakes", "walker", "grills"]) == "walker"
    np.testing.assert_array_equal(wv.nearest(["walker", "bake"])[0][0], plain.nearest(["walker"])[0][0])
    for method in "add", "mul":
        question = "walk", "walker", "bake"
        assert wv.analogy(*question, method=method) == plain.analogy(*question, method=method)


def test_a_word_without_a_known_ngram_has_zeros_and_cannot_be_queried():
    wv = fasttext().fit(inflected()).wv
    assert not wv["xyzzy"].any()
    with pytest.raises(KeyError, match="'xyzzy' is not in the vocabulary, and nor is any of its character"):
        wv.most_similar("xyzzy")


def test_a_position_is_no_word_and_a_study_is_told_of_composed_ones():
    wv = fasttext().fit(inflected()).wv
    with pytest.raises(KeyError, match="0 is not in"):
        wv[0]
    with pytest.warns(tm.DataWarning, match="composed from character n-grams: 'walkz'"):
        wv.weat(["walkz"], ["bake"], ["march"], ["grill"])
    with pytest.warns(tm.DataWarning, match="of every run, and so composed"):
        tm.Bootstrap(fasttext(), runs=2).fit(inflected()).similarity("walkz", "bake")
    wv.vectors -= 1
    with pytest.raises(KeyError):
        wv["walkz"]


def test_a_long_run_of_one_letter_does_not_diverge():
    wv = fasttext().fit([[*words, "a" * 5000] for words in inflected()]).wv
    assert np.linalg.norm(wv.vectors, axis=1).max() < 10


def test_a_small_corpus_holds_only_its_own_ngrams():
    assert len(pickle.dumps(tm.FastText(sample=0).fit(inflected()))) < 200_000


def test_further_training_starts_from_every_old_vector(tmp_path):
    fasttext().fit(inflected()).save(tmp_path / "model")
    old, model = tm.load(tmp_path / "model").wv, tm.load(tmp_path / "model", mmap=True)
    model.set_params(learning_rate=1e-9, epochs=1).partial_fit(inflected(endings=["ing", "athon"]))
    assert list(model.wv)[:32] == list(old)
    assert len(model.wv) == 40
    words = [*old, "walker", "grillz"]
    np.testing.assert_allclose(model.wv[words], old[words], atol=1e-5)
    with pytest.raises(ValueError, match="max_n was 6"):
        model.set_params(max_n=5).partial_fit(inflected())


@pytest.mark.parametrize("kind", [tm.Word2Vec, tm.FastText])
def test_words_start_from_initial_vectors(kind):
    initial = kind(16, epochs=5, sample=0).fit(inflected(endings=["", "s"])).wv
    model = fasttext(learning_rate=1e-9).fit(inflected(), initial=initial)
    words = [*initial, *["walkz"] * (kind is tm.FastText)]
    np.testing.assert_allclose(model.wv[words], initial[words], atol=1e-5)


@pytest.mark.parametrize("options", [{"min_n": 5, "max_n": 5}, {"buckets": 999}], ids=str)
def test_initial_subwords_of_another_hash_are_rejected(options):
    initial = tm.FastText(16, epochs=1, **options).fit(inflected()).wv
    name, value = next(iter(options.items()))
    with pytest.raises(ValueError, match=f"initial have .*{name}={value}"):
        fasttext().fit(inflected(), initial=initial)
    words_only = tm.KeyedVectors(initial.index_to_key, initial.vectors)
    model = fasttext(learning_rate=1e-9).fit(inflected(), initial=words_only)
    np.testing.assert_allclose(model.wv[list(initial)], initial.vectors, atol=1e-5)


def test_edits_of_the_vectors_never_leave_subwords_of_another_space(tmp_path):
    model = fasttext().fit(inflected())
    wv, unseen = model.wv, model.wv["walker"]
    np.testing.assert_array_equal(wv.add_vectors(["<pad>"], np.zeros((1, 16)))["walker"], unseen)
    wv.vectors = wv.vectors[:, ::-1]
    with pytest.raises(KeyError):
        wv["walker"]
    with pytest.raises(ValueError, match="lost its subwords"):
        model.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_n": 0}, "use Word2Vec"),
        ({"min_n": 4, "max_n": 3}, "below min_n=4"),
        ({"buckets": 0}, "buckets must be at least 1"),
        ({"objective": "softmax"}, "objective must be one of"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fasttext(**options).fit(inflected())


def test_a_huge_token_and_the_end_of_a_long_document_are_trained():
    giant = "".join(np.random.default_rng(0).choice(list("abcdefghij"), 5000))
    document = [word for text in inflected(1500) for word in text] + [giant, "otter"] * 25
    still, moved = (fasttext(epochs=1, learning_rate=rate).fit([document]).wv for rate in (1e-9, 0.05))
    for word in giant, "otter":
        assert np.linalg.norm(moved[word] - still[word]) > 0.1


@pytest.mark.parametrize("sg", [True, False])
def test_two_threads_can_be_repeatable(articles, sg):
    model = tm.FastText(16, sg=sg, epochs=1, max_vocab=3000, deterministic=True, workers=2)
    with several_threads():
        first, second = (model.fit(articles[:200]).wv[["war", "warlike"]] for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_it_knows_more_of_morphology_than_word2vec(articles, data):
    ours, plain = (kind(50, epochs=2).fit(articles).wv for kind in (tm.FastText, tm.Word2Vec))
    questions = data("eval/msr.txt")
    assert ours.evaluate_analogies(questions).accuracy > 0.3 + plain.evaluate_analogies(questions).accuracy


def test_the_commands_train_and_take_an_unseen_word(run):
    assert run("train text.txt -o subwords --model fasttext --min-n 2 --buckets 1000 --sample 0")[0] == 0
    assert run("convert subwords subwords.bin --format fasttext")[0] == 0
    status, output, _ = run("similar subwords.bin w3x")
    assert (status, output) == (0, run("similar subwords w3x")[1])
    assert output.count("\n") == 11
