"""Which of a model's keys each row of a trainer's matrices belongs to."""

from typing import NamedTuple, Self

import numpy as np

from ..._utils.arrays import strip_padding
from ..._utils.types import Floats, Ids, Key, Longs
from ...corpus.vocabulary import Vocabulary
from ...serialization.pickling import stored_as
from ...vectors.keyed_vectors import KeyedVectors, keyed
from .huffman import HuffmanTree
from .settings import Word2VecSettings
from .weights import Weights, tree_for


class CountedKeys(NamedTuple):
    keys: list[Key]
    counts: Longs


@stored_as("SecondLoss", keys=["tree", "nodes"])
class SecondLoss(NamedTuple):
    """Hierarchical softmax beside negative sampling, as gensim trains with `hs=1` and `negative` above 0."""

    tree: HuffmanTree
    nodes: Floats  # the vectors that its nodes start from


class RowLayout(NamedTuple):
    """A trainer's rows are padded, and are in the order of the text's ids."""

    words: CountedKeys
    contexts: CountedKeys
    tree: HuffmanTree | None
    order: Longs | None = None  # the model's row for each id, if the two differ
    second_loss: SecondLoss | None = None

    @classmethod
    def fresh(cls, settings: Word2VecSettings, words: Vocabulary, contexts: Vocabulary) -> Self:
        tree = tree_for(contexts.counts, settings)
        return cls(CountedKeys(words.words, words.counts), CountedKeys(contexts.words, contexts.counts), tree)

    def word_rows(self) -> Longs | slice:
        """The trainer's input row for each of the model's words."""
        return slice(None) if self.order is None else np.argsort(self.order)

    def output_rows(self) -> Longs | slice:
        """The same for its outputs. The nodes of a tree keep their order."""
        return slice(None) if self.tree else self.word_rows()

    def paths(self) -> tuple[Longs, Ids] | None:
        if (tree := self.second_loss.tree if self.second_loss else self.tree) is None:
            return None
        return tree.paths(np.arange(len(tree.leaves)) if self.order is None else self.order)

    def weights(self, settings: Word2VecSettings, inputs: Floats, outputs: Floats, in_place: bool) -> Weights:
        """From a trainer's matrices, which are of no further use if this is done `in_place`."""
        size, inputs, outputs = settings.vector_size, inputs[self.word_rows()], outputs[self.output_rows()]

        def unpadded(side: CountedKeys, rows: Floats) -> KeyedVectors:
            vectors = strip_padding(rows, size) if in_place else np.array(rows[:, :size])
            return keyed(side.keys, vectors, side.counts)

        bias = outputs[:, size].copy() if settings.bias else np.zeros(len(outputs), np.float32)
        words = unpadded(self.words, inputs)
        return Weights(words, words if settings.tied else unpadded(self.contexts, outputs), bias, self.tree)
