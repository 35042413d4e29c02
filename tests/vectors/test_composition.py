"""A string outside the vocabulary is tokenized as the training text was, and needs a trained n-gram."""

import numpy as np
import pytest

import textmodels as tm
from textmodels import compat

TEXTS = ["The kitten sat in New York", "a puppy ran to the garden"] * 20
UNRELATED_WORDS = ["щенок", "котёнок", "zqxjv"]


@pytest.fixture(scope="module")
def vectors():
    """With 50 buckets, every n-gram collides with a trained one."""
    return tm.FastText(8, min_count=1, buckets=50, epochs=2, workers=1).fit(TEXTS).wv


def test_query_is_normalized_by_the_tokenizer(vectors):
    np.testing.assert_array_equal(vectors[["KITTEN", "Kittens!"]], vectors[["kitten", "kittens"]])
    assert vectors.most_similar("Kitten") == vectors.most_similar("kitten")
    assert vectors.nearest(["Kitten"])[0].tolist() == vectors.nearest(["kitten"])[0].tolist()


def test_string_of_several_tokens_gets_their_mean(vectors):
    np.testing.assert_allclose(vectors["puppy-kittens"], vectors[["puppy", "kittens"]].mean(axis=0), 1e-6)


def test_phrases_apply_and_vocabulary_filters_do_not():
    phrases = tm.Phrases(min_count=1, threshold=0.1).fit(["new york"] * 9 + ["a", "b", "c"] * 9)
    corpus = phrases.transform(TEXTS).filter(min_df=2)
    vectors = tm.FastText(8, min_count=1, epochs=1, workers=1).fit(corpus).wv
    np.testing.assert_array_equal(vectors["New York"], vectors["new_york"])
    assert vectors.similarity("Kittens", "kittens") == pytest.approx(1)


@pytest.mark.parametrize("word", UNRELATED_WORDS)
def test_hash_collision_gives_no_neighbours(vectors, word, tmp_path):
    vectors.save(tmp_path / "vectors")
    for each in vectors, tm.load(tmp_path / "vectors"), compat.KeyedVectors.load(tmp_path / "vectors"):
        assert each[word].any()
        with pytest.raises(KeyError, match="character n-grams"):
            each.most_similar(word)


def test_selected_vectors_remember_the_trained_ngrams(vectors, tmp_path):
    vectors.select_keys(["the", "a"]).save(tmp_path / "vectors")
    assert len(tm.load(tmp_path / "vectors").most_similar("kittens")) == 2
