"""Word2vec (Mikolov et al., 2013). docs/internals/word2vec.md says how it is trained."""

from .model import Word2Vec

__all__ = ["Word2Vec"]  # Pickles of release 459fdeb look for it here.
