"""Dirichlet priors that differ from one document to the next: by its labels, or by its covariates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._utils.arrays import offsets_of
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Ids, Longs
from ..serialization.pickling import stored_as
from .priors import LARGEST, SMALLEST

_STEPS = 6  # of L-BFGS in each tuning, which starts from the last
_INTERCEPT_PRECISION = 0.01  # that of the other weights is 1


@stored_as("DocumentPriors", keys=["table", "rows", "features", "weights"])
class DocumentPriors(NamedTuple):
    """Documents with the same labels or covariates share a row. A zero bars a topic."""

    table: Doubles
    rows: Longs  # of each document
    features: Doubles | None = None  # for each row; the first is 1
    weights: Doubles | None = None  # features by topics

    def mean(self) -> Doubles:
        return np.maximum(
            np.bincount(self.rows, minlength=len(self.table)) @ self.table / len(self.rows), SMALLEST
        )

    def sampled_rows(self) -> Longs:
        """-1 for a document that may have only one topic."""
        return np.where(np.count_nonzero(self.table, axis=1)[self.rows] > 1, self.rows, -1)

    def random_topics(self, offsets: Longs, rng: np.random.Generator) -> Ids:
        """For each token, one that its document may have."""
        sizes, lengths = np.count_nonzero(self.table, axis=1), np.diff(offsets)
        choices = rng.integers(np.repeat(sizes[self.rows].astype(np.int32), lengths), dtype=np.int32)
        allowed = np.nonzero(self.table)[1].astype(np.int32)
        return np.asarray(allowed[np.repeat(offsets_of(sizes)[self.rows], lengths) + choices])

    def evidence(self, counts: Csr) -> float:
        """log p(topics), given the counts of documents by topics."""
        return _Tally(counts, self.rows).evidence(self.table)

    def with_weights(self, weights: Doubles) -> "DocumentPriors":
        assert self.features is not None
        return self._replace(table=regressed(self.features, weights), weights=weights)

    def tuned(self, counts: Csr) -> "DocumentPriors":
        """Towards the weights' posterior mode under normal priors (Mimno and McCallum, 2008)."""
        from scipy.optimize import minimize

        if (features := self.features) is None or self.weights is None:
            return self
        tally, precisions = _Tally(counts, self.rows), np.ones((features.shape[1], 1))
        precisions[0] = _INTERCEPT_PRECISION
        # A step of 1 in every scaled weight matters about as much.
        scales = np.sqrt(
            (np.bincount(self.rows, minlength=len(features)) @ features**2)[:, None] / 4 + precisions
        )

        def loss(scaled: Doubles) -> tuple[float, Doubles]:
            weights = scaled.reshape(len(scales), -1) / scales
            table = regressed(features, weights)
            gradient = precisions * weights - np.einsum("rf,rk->fk", features, tally.gradient(table) * table)
            return np.sum(precisions * weights**2) / 2 - tally.evidence(table), (gradient / scales).ravel()

        start = (self.weights * scales).ravel()
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
        return self.with_weights(
            (best.reshape(len(scales), -1) / scales).astype(np.float32).astype(np.float64)
        )


def regressed(features: Doubles, weights: Doubles) -> Doubles:
    """Without BLAS, whose threads would stay awake beside the sampler's."""
    logs: Doubles = np.einsum("rf,fk->rk", features, weights)
    return np.asarray(np.exp(logs.clip(np.log(SMALLEST), np.log(LARGEST))))


class _Tally:
    """How often each count occurs under each cell of a table of priors, and each length under each row."""

    def __init__(self, counts: Csr, rows: Longs) -> None:
        cells = np.repeat(rows, np.diff(counts.indptr)) * counts.shape[1] + counts.indices
        self._cells = _distinct(cells, counts.data)
        self._lengths = _distinct(rows, counts @ np.ones(counts.shape[1]))

    def evidence(self, table: Doubles) -> float:
        from scipy.special import gammaln

        of_cells, of_rows = (np.sum(terms) for _, terms, _ in self._compute_terms(gammaln, table))
        return float(of_cells - of_rows)

    def gradient(self, table: Doubles) -> Doubles:
        from scipy.special import digamma

        of_cells, of_rows = (np.bincount(*arguments) for arguments in self._compute_terms(digamma, table))
        return np.asarray(of_cells.reshape(table.shape) - of_rows[:, None])

    def _compute_terms(self, function: np.ufunc, table: Doubles) -> Iterator[tuple[Longs, Doubles, int]]:
        """For the cells and then the rows, yield each term's prior index, the terms, and the prior count."""
        for priors, (at, values, repeats) in (table.ravel(), self._cells), (table.sum(axis=1), self._lengths):
            yield at, repeats * (function(priors[at] + values) - function(priors[at])), len(priors)


def _distinct(places: Longs, values: Doubles) -> tuple[Longs, Longs, Longs]:
    """The distinct pairs of a place and a value, and how often each occurs."""
    pairs, repeats = np.unique(places << 31 | values.astype(np.int64), return_counts=True)
    return pairs >> 31, pairs & (2**31 - 1), repeats
