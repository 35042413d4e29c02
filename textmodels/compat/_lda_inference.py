"""What `LdaModel` says of documents under fixed topics, in the terms of gensim's variational method."""

import numpy as np

from .._utils.arrays import BLOCK, spans
from .._utils.linalg import sparse
from .._utils.threads import thread_count
from .._utils.types import Doubles
from ..topics.inference import infer
from ._bow import Bag, Bags
from ._lda_training import as_counts
from .matutils import dirichlet_expectation

_LEAST_PROBABILITY = 1e-8
_CELLS_FOR_THREADS = 5000


def gamma_of(bags: Bags, topics: Doubles, alpha: Doubles) -> Doubles:
    """For each document, alpha plus its expected tokens in each topic."""
    bags = as_counts(bags.within(topics.shape[1]))
    words, columns = np.unique(bags.ids, return_inverse=True)
    counts = sparse.wrap(bags.offsets, columns.astype(np.int32), bags.weights, max(1, len(words)))
    shares = infer(
        counts, topics[:, words], alpha, thread_count() if len(columns) > _CELLS_FOR_THREADS else 1, False
    )
    sizes = alpha.sum() + np.bincount(bags.owners(), bags.weights, len(shares))
    return np.asarray(shares * sizes[:, None])


def at_least(rows: Doubles, least: float) -> Bags:
    return Bags.of_dense(rows, rows >= max(least, _LEAST_PROBABILITY))


def word_topics(
    bag: Bags, topics: Doubles, gamma: Doubles, least: float
) -> tuple[list[tuple[int, list[int]]], list[tuple[int, Bag]]]:
    """For each word of one document: its topics, likeliest first; and its expected tokens in each."""
    tokens = topics[:, bag.ids].T * gamma
    tokens *= (bag.weights / tokens.sum(axis=1))[:, None]
    spreads = list(zip(bag.ids.tolist(), at_least(tokens, least).lists(), strict=True))
    ranked = [
        (word, sorted(dict(spread), key=dict(spread).__getitem__, reverse=True)) for word, spread in spreads
    ]
    return ranked, spreads


def document_bound(bags: Bags, gamma: Doubles, alpha: Doubles, log_topics: Doubles) -> float:
    """These documents' part of the evidence lower bound. `log_topics` is E[log p(word | topic)]."""
    words, columns = np.unique(bags.ids, return_inverse=True)
    peaks = log_topics[:, words].max(axis=0)
    of_words = np.exp(log_topics[:, words] - peaks).T.copy()
    of_documents = np.exp(dirichlet_expectation(gamma))
    owners, total = bags.owners(), 0.0
    for part in spans(len(owners), BLOCK // len(alpha)):
        chances = np.einsum("ik,ik->i", of_documents[owners[part]], of_words[columns[part]])
        total += bags.weights[part] @ (np.log(chances + 1e-300) + peaks[columns[part]])
    return total - divergence(gamma, alpha)


def divergence(posteriors: Doubles, prior: Doubles) -> float:
    """The sum over the rows of the Kullback-Leibler divergence of a Dirichlet distribution from the prior."""
    from scipy.special import gammaln

    cells = (posteriors - prior) * dirichlet_expectation(posteriors) - gammaln(posteriors) + gammaln(prior)
    return float(cells.sum() + (gammaln(posteriors.sum(axis=1)) - gammaln(prior.sum())).sum())
