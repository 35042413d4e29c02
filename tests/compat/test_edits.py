"""As in gensim, a program may edit the keys, their dict and the matrix of `KeyedVectors`, in any order."""

import pickle

import numpy as np
import pytest

import textmodels as tm
from textmodels.compat import KeyedVectors, Word2Vec


@pytest.fixture
def vectors():
    result = KeyedVectors(4)
    result.add_vectors(list("abcd"), np.eye(4), {"count": [9, 7, 5, 3]})
    return result


def get_variants(vectors, path):
    vectors.save(path)
    return vectors, KeyedVectors.load(path), pickle.loads(pickle.dumps(vectors))


def test_padding_row_is_inserted_through_the_list(vectors, tmp_path):
    indices = vectors.key_to_index
    vectors.index_to_key.insert(0, "<pad>")
    with pytest.raises(ValueError, match="They must be equal"):
        vectors.most_similar("a")
    vectors = pickle.loads(pickle.dumps(original := vectors))
    for each in vectors, original:
        each.vectors = np.vstack([np.zeros(4), each.vectors])
    assert original.key_to_index is indices
    for each in *get_variants(vectors, tmp_path / "vectors"), original:
        assert each.key_to_index == {"<pad>": 0, "a": 1, "b": 2, "c": 3, "d": 4}
        assert (each["b"].tolist(), each.get_vecattr("b", "count")) == ([0, 1, 0, 0], 7)


def test_vocabulary_is_restricted_by_assignment(vectors, tmp_path):
    vectors.vectors = vectors.vectors[[3, 1]]
    vectors.key_to_index = {"d": 0, "b": 1}
    vectors.index_to_key = ["d", "b"]
    for each in get_variants(vectors, tmp_path / "vectors"):
        assert (each["d"].tolist(), "a" in each, each.most_similar("d")) == ([0, 0, 0, 1], False, [("b", 0)])


def test_alias_is_looked_up_and_pickled_but_not_saved(vectors, tmp_path):
    vectors.key_to_index["alias"] = 2
    assert pickle.loads(pickle.dumps(vectors))["alias"].tolist() == vectors["c"].tolist()
    with pytest.raises(ValueError, match="key_to_index was edited"):
        vectors.save(tmp_path / "vectors")


def test_model_with_a_renamed_key_trains_and_saves(tmp_path):
    model = Word2Vec([["red", "fox", "runs"]] * 9, vector_size=4, sample=0, workers=1)
    index = model.wv.key_to_index["vixen"] = model.wv.key_to_index.pop("fox")
    model.wv.index_to_key[index] = "vixen"
    assert model.train([["red", "vixen"]], epochs=1) == (2, 2)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(Word2Vec.load(tmp_path / "model").wv["vixen"], model.wv["vixen"])


def test_edits_keep_the_tokenizer_and_the_trained_ngrams(tmp_path):
    model = tm.FastText(4, epochs=1, min_count=1, sample=0, buckets=500, workers=1)
    model.fit(["red red red fox fox jumping"] * 5).wv.save(tmp_path / "vectors")
    vectors = KeyedVectors.load(tmp_path / "vectors")
    vectors.index_to_key, vectors.vectors = vectors.index_to_key[:2], vectors.vectors[:2]
    vectors.add_vectors(["<pad>"], np.ones((1, 4)))
    vectors.sort_by_descending_frequency()
    assert len(vectors.most_similar("jumping")) == 3
    assert vectors.to_native().tokenizer == model.tokenizer_
