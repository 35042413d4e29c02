"""Estimates of documents' topic proportions that are not shrunk toward the prior.

A word's responsibilities are p(topic | word), from the counts of words by topics. Their mean over a
document's tokens has the expectation `theta @ confusion`, where `theta` is the document's proportions and
`confusion[j]` is the mean over the tokens of topic j. Solving for `theta` gives a method-of-moments estimate.
It is unbiased at any document length, and can therefore be negative.
"""

import numpy as np
from numpy.typing import NDArray

from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles

_MIN_EIGENVALUE = 1e-5  # of the confusion matrix. Its inverse amplifies float32 rounding errors.


def compute_word_responsibilities(word_counts: Csr) -> Doubles:
    """Return p(topic | word), as words by topics. A word without tokens has a row of zeros."""
    responsibilities: Doubles = word_counts.toarray(order="C")
    responsibilities /= np.maximum(responsibilities.sum(axis=1, keepdims=True), 1)
    return responsibilities


def average_responsibilities(term_counts: Csr, word_responsibilities: Doubles) -> NDArray[np.float32]:
    """Return the mean of `word_responsibilities` over the tokens of each row of `term_counts`."""
    sums = term_counts @ word_responsibilities
    sums /= np.maximum(sums.sum(axis=1, keepdims=True), 1)
    return np.asarray(sums, np.float32)


def estimate_proportions(responsibilities: NDArray[np.float32], word_counts: Csr) -> Doubles:
    """Return documents by topics, from the result of `average_responsibilities`.

    A topic without tokens gets 0. A topic whose word distribution is a linear combination of the others'
    is not identifiable, and gets NaN.
    """
    topic_sizes = sparse.column_totals(word_counts)
    scales = np.sqrt(np.maximum(topic_sizes, 1))
    overlaps = word_counts.T @ compute_word_responsibilities(word_counts)  # confusion * topic_sizes[:, None]
    eigenvalues, eigenvectors = np.linalg.eigh(overlaps / np.outer(scales, scales))
    is_null = eigenvalues < _MIN_EIGENVALUE
    basis = eigenvectors[:, ~is_null]
    inverse = (basis / eigenvalues[~is_null]) @ basis.T * scales / scales[:, None]
    proportions: Doubles = responsibilities @ inverse
    proportions[:, np.square(eigenvectors[:, is_null]).sum(axis=1) > 1e-6] = np.nan
    proportions[:, topic_sizes == 0] = 0
    return proportions
