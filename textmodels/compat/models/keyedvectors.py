"""gensim's vectors."""

from .._keyed_vectors import KeyedVectors

Word2VecKeyedVectors = Doc2VecKeyedVectors = KeyedVectors  # the names of gensim 3, which 4 keeps

__all__ = ["Doc2VecKeyedVectors", "KeyedVectors", "Word2VecKeyedVectors"]
