"""gensim's word2vec, and its readers of sentences."""

from .._keyed_vectors import KeyedVectors
from .._sentences import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from .._word2vec import Word2Vec

FAST_VERSION = 1  # Programs check that this is not -1, which meant that gensim had no compiled code.

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]
