"""What programs written against a release rely on in `compat`, beyond its signatures."""

import numpy as np
import pytest

from textmodels.compat import KeyedVectors, Word2Vec


class CachingVectors(KeyedVectors):
    def __init__(self, vector_size):
        super().__init__(vector_size)
        self._cache = {}


class CachingModel(Word2Vec):
    def __init__(self, **settings):
        super().__init__(**settings)
        self._cache = {}


def test_a_subclass_of_vectors_is_constructed(tmp_path):
    vectors = CachingVectors(2)
    vectors.add_vectors(["a", "b"], np.eye(2))
    vectors.save(tmp_path / "vectors")
    for made in (CachingVectors.load(tmp_path / "vectors"), vectors.vectors_for_all(["b"])):
        assert type(made) is CachingVectors
        assert made._cache == {}


def test_a_subclass_of_word2vec_is_constructed_by_load(tmp_path):
    model = CachingModel(min_count=1, vector_size=4)
    model.build_vocab([["a", "b"]])
    model.save(tmp_path / "model")
    assert CachingModel.load(tmp_path / "model")._cache == {}


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_similarity_refuses_a_vector_that_is_not_finite(bad):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["a", "b"], np.eye(2))
    vectors.vectors[0, 0] = bad
    with pytest.raises(ValueError, match="'a'"):
        vectors.similarity("a", "b")
