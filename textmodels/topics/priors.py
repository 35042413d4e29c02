"""The Dirichlet-multinomial: the evidence for a table of counts, and the prior that maximises it."""

from typing import NamedTuple

import numpy as np

from .._utils.types import Doubles, Longs

SMALLEST, LARGEST = 1e-6, 1e6  # of a prior: within these, float32 holds every product that a sampler forms


class CountHistogram(NamedTuple):
    """How often each value occurs in a table of counts. The table's evidence depends on nothing else."""

    columns: Longs
    values: Longs
    repeats: Longs  # how many cells of that column have that value
    lengths: Longs  # the rows' sums
    rows: Longs  # how many rows have that sum


def added(histograms: list[CountHistogram]) -> CountHistogram:
    """The histogram of all their tables' rows together."""
    cells, repeats = _totals([(one.columns << 32 | one.values, one.repeats) for one in histograms])
    return CountHistogram(
        cells >> 32, cells & 0xFFFFFFFF, repeats, *_totals([(t.lengths, t.rows) for t in histograms])
    )


def _totals(parts: list[tuple[Longs, Longs]]) -> tuple[Longs, Longs]:
    """The distinct keys of some (keys, counts), and the sum of each one's counts."""
    keys, counts = (np.concatenate([np.empty(0, np.int64), *(part[i] for part in parts)]) for i in (0, 1))
    distinct, same = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(same, counts).astype(np.int64)


def evidence(documents: CountHistogram, words: CountHistogram, alpha: Doubles, eta: float) -> float:
    """log p(words, topics), less the terms in the topics' totals."""
    of_cells = cell_evidence(documents, alpha) + cell_evidence(words, np.array([eta]))
    return of_cells + row_evidence(documents.lengths, alpha.sum(), documents.rows)


def tuned(
    alpha: Doubles, eta: float, documents: CountHistogram, words: CountHistogram, n_words: int
) -> tuple[Doubles, float]:
    """Better priors, rounded as the kernel sees them."""
    alpha = improved(alpha, documents).astype(np.float32).astype(np.float64)
    return alpha, tuned_eta(eta, words, n_words)


def tuned_eta(eta: float, words: CountHistogram, n_words: int) -> float:
    return float(np.float32(improved(np.array([eta]), words, n_words)[0]))


def cell_evidence(table: CountHistogram, prior: Doubles) -> float:
    """The sum over cells of log Gamma(n + prior) - log Gamma(prior)."""
    from scipy.special import gammaln

    return float(
        np.sum(table.repeats * (gammaln(table.values + prior[table.columns]) - gammaln(prior)[table.columns]))
    )


def row_evidence(lengths: Longs, whole_prior: float, rows: Longs | int = 1) -> float:
    """The sum over rows of log Gamma(whole prior) - log Gamma(length + whole prior)."""
    from scipy.special import gammaln

    return float(np.sum(rows * (gammaln(whole_prior) - gammaln(lengths + whole_prior))))


def improved(prior: Doubles, table: CountHistogram, copies: int = 1) -> Doubles:
    """Steps of Minka's (2000) fixed-point iteration. An entry stands for `copies` equal ones."""
    from scipy.special import digamma

    for _ in range(10):
        whole = copies * prior.sum()
        gains = table.repeats * (digamma(table.values + prior[table.columns]) - digamma(prior)[table.columns])
        cost = copies * np.sum(table.rows * (digamma(table.lengths + whole) - digamma(whole)))
        prior = np.clip(prior * np.bincount(table.columns, gains, len(prior)) / cost, SMALLEST, LARGEST)
    return prior
