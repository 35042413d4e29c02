"""The weighted average of a model's weights before and after `partial_fit` trains on a batch.

Training at the full learning rate learns new words, but fits the known ones to the batch alone. So a known
row retains only part of its change, which grows with the fraction of its occurrences that are in the batch.
"""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import BLOCK, spans
from ..._utils.types import Floats, Ids, Longs
from .weights import Weights

# 1 would weigh every occurrence equally, and 0.5 is AdaGrad's decay. Earlier training has not converged, so
# the batch weighs more than its fraction.
_FRACTION_EXPONENT = 0.75


class Update(NamedTuple):
    start: Weights  # with the rows and the counts of the batch added
    batch_counts: Longs  # for each word; for a new word, equal to its count in `start`

    def compute_factors(self, offsets: Longs, rows: Ids, row_count: int, words: Longs | slice) -> Floats:
        """Return the retained fraction of the change to each of `row_count` rows that several words share.

        The i-th of `words` uses `rows[offsets[i]:offsets[i + 1]]`.
        """
        batch_counts, total_counts = (
            np.bincount(rows, np.repeat(counts[words], np.diff(offsets)), row_count)
            for counts in (self.batch_counts, self.start.word_counts())
        )
        return _compute_factors(batch_counts, total_counts)

    def average_weights(self, trained: Weights) -> None:
        """Overwrite the word vectors, output vectors and biases of `trained` with the average."""
        start = self.start
        factors = output_factors = _compute_factors(self.batch_counts, start.word_counts())
        if start.tree:
            offsets, nodes = start.tree.paths(np.arange(len(factors)))
            output_factors = self.compute_factors(offsets[::2], nodes, len(factors), slice(None))
            output_factors[~start.outputs.vectors.any(axis=1)] = 1  # a new node
        _average_matrix(start.words.vectors, trained.words.vectors, factors)
        if trained.outputs is not trained.words:
            _average_matrix(start.outputs.vectors, trained.outputs.vectors, output_factors)
        _average_matrix(start.bias[:, None], trained.bias[:, None], output_factors)


def average_rows(start: Floats, trained: Floats, factors: Floats) -> Floats:
    averages: Floats = start + factors[:, None] * (trained - start)
    return averages


def _average_matrix(start: Floats, trained: Floats, factors: Floats) -> None:
    for rows in spans(len(start), max(1, BLOCK // start.shape[1])):
        trained[rows] = average_rows(start[rows], trained[rows], factors[rows])


def _compute_factors(batch_counts: Longs, total_counts: Longs) -> Floats:
    return np.asarray((batch_counts / np.maximum(total_counts, 1)) ** _FRACTION_EXPONENT, np.float32)
