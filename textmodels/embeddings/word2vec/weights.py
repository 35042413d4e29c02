"""What a word2vec model has learned, and how new words join it."""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import fill_uniform
from ..._utils.types import Floats, Longs
from ...corpus.vocabulary import Vocabulary
from ...vectors.keyed_vectors import KeyedVectors, keyed, with_vectors
from .huffman import HuffmanTree
from .settings import Word2VecSettings


class Weights(NamedTuple):
    words: KeyedVectors
    outputs: KeyedVectors  # of the contexts. With a tree, the rows are its nodes', and the last is unused.
    bias: Floats  # for each of those rows
    tree: HuffmanTree | None

    def word_counts(self, way_out: str = "To train on, pass it to fit as initial=.") -> Longs:
        """For a model of text. It raises if the user has changed the keys of `wv`."""
        if self.words.counts is None or self.words.index_to_key != self.outputs.index_to_key:
            raise ValueError(f"The keys of wv were changed, so the model is no longer whole. {way_out}")
        return self.words.counts

    def grown(
        self,
        seen: Vocabulary,
        min_count: int,
        max_vocab: int | None,
        settings: Word2VecSettings,
        rng: np.random.Generator,
    ) -> "Weights":
        """With the counts of `seen` added, and random rows for its new words that are frequent enough."""
        counts = self.word_counts().copy()
        known = self.words.key_to_index
        rows = np.array([known.get(word, -1) for word in seen], np.int64)
        counts[rows[rows >= 0]] += seen.counts[rows >= 0]
        capacity = None if max_vocab is None else max(0, max_vocab - len(counts))
        new = np.flatnonzero((rows < 0) & (seen.counts >= min_count))[:capacity]
        counts, keys = np.append(counts, seen.counts[new]), [*self.words, *(seen.words[i] for i in new)]

        fresh = np.empty((len(new), settings.vector_size), np.float32)
        fill_randomly(fresh, rng)
        words = keyed(keys, np.concatenate([self.words.vectors, fresh]), counts)
        outputs = words.vectors if settings.tied else np.pad(self.outputs.vectors, ((0, len(new)), (0, 0)))
        bias = np.append(self.bias, first_bias(counts, settings)[len(self.bias) :])
        tree = self.tree.grown(counts) if self.tree else tree_for(counts, settings)
        return Weights(words, with_vectors(words, outputs), bias, tree)

    @classmethod
    def empty(cls, size: int) -> "Weights":
        nothing = keyed([], np.empty((0, size), np.float32), np.empty(0, np.int64))
        return cls(nothing, nothing, np.empty(0, np.float32), None)


def fill_randomly(vectors: Floats, rng: np.random.Generator) -> None:
    """The start of every new word."""
    fill_uniform(vectors, 1 / vectors.shape[1], rng)


def tree_for(counts: Longs, settings: Word2VecSettings) -> HuffmanTree | None:
    if settings.objective != "hierarchical":
        return None
    if len(counts) < 2:
        raise ValueError('objective="hierarchical" needs at least two words to choose between.')
    return HuffmanTree.of(counts)


def first_bias(counts: Longs, settings: Word2VecSettings) -> Floats:
    """Where scores are log-probabilities, the bias starts at the log of each context's frequency."""
    is_log = settings.bias and settings.objective in ("nce", "softmax")
    return (np.log(counts / counts.sum()) if is_log else np.zeros(len(counts))).astype(np.float32)
