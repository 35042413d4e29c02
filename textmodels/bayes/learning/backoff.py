"""The default prior of a table: a hierarchical Dirichlet prior (MacKay and Peto, 1995).

The prior mean of a row is the estimate for the same configuration without its least informative parent, and
so on down to the variable's marginal. Each level's concentration maximizes the leave-one-out likelihood.
A row counts toward the level below by its Dirichlet-multinomial effective sample size, so that one frequent
configuration does not determine the prior of all the rare ones.
"""

from typing import NamedTuple, Self

import numpy as np

from ..._utils.arrays import BLOCK
from ..._utils.types import Doubles

_MARGINAL_CONCENTRATION = 2.0  # of the uniform prior on the marginal, in rows
_CONCENTRATIONS = 2.0 ** np.arange(-4, 13)  # the candidates, in rows
# A log-normal hyperprior, which decides where there are too few rows, as for a hidden variable.
_LOG_HYPERPRIOR = -0.5 * (np.log(_CONCENTRATIONS / 8) / 1.5) ** 2
_MAX_SCORED_CELLS = BLOCK // len(_CONCENTRATIONS)


class Backoff(NamedTuple):
    """The hyperparameters for one table, whose last axis is the variable's own."""

    parent_axes: list[int]  # the most informative first
    concentrations: list[float]  # for the level that adds each of `parent_axes`

    @classmethod
    def from_counts(cls, counts: Doubles) -> Self:
        """Select the hyperparameters. `counts` are observed, not expected, so they are integers."""
        parent_axes = _rank_parents(counts)
        levels = [counts]  # From the whole table to the marginal. The axes summed over have length 1.
        for axis in reversed(parent_axes):
            levels.append(levels[-1].sum(axis=axis, keepdims=True))
        marginal = levels.pop()
        # For each cell, the probability of its state after one of its observations is removed.
        held_out = (np.maximum(marginal - 1, 0) + _MARGINAL_CONCENTRATION / marginal.size) / (
            max(marginal.sum() - 1, 0) + _MARGINAL_CONCENTRATION
        )
        concentrations = []
        for level in reversed(levels):
            other_counts = np.maximum(level - 1, 0)
            other_totals = np.maximum(level.sum(axis=-1, keepdims=True) - 1, 0)
            concentration = _select_concentration(level, other_totals, held_out)
            held_out = (other_counts + concentration * held_out) / (other_totals + concentration)
            concentrations.append(concentration)
        return cls(parent_axes, concentrations)

    def compute_pseudocounts(self, counts: Doubles) -> Doubles:
        """Return the prior's counts for the table, in a shape that broadcasts to that of `counts`."""
        pseudocounts = np.array(_MARGINAL_CONCENTRATION / counts.shape[-1])
        if not self.parent_axes:
            return pseudocounts
        levels = [counts]
        for axis, concentration in zip(self.parent_axes[::-1], self.concentrations[::-1], strict=True):
            totals = np.maximum(levels[-1].sum(axis=-1, keepdims=True), 1)
            effective_counts = levels[-1] * ((concentration + 1) / (concentration + totals))
            levels.append(effective_counts.sum(axis=axis, keepdims=True))
        # The uniform prior is weighed against all cases, or it would inflate the rate of a rare state.
        if total := counts.sum():
            levels[-1] *= total / levels[-1].sum()
        for level, concentration in zip(levels[:0:-1], self.concentrations, strict=True):
            pseudocounts = level + pseudocounts
            pseudocounts *= concentration / pseudocounts.sum(axis=-1, keepdims=True)
        return pseudocounts


def _rank_parents(counts: Doubles) -> list[int]:
    """Sort the parents' axes by the AIC of the variable given each parent alone, the best first."""
    axes = range(counts.ndim - 1)
    if len(axes) < 2:
        return list(axes)

    def compute_aic(axis: int) -> float:
        pair_counts = counts.sum(axis=tuple(other for other in axes if other != axis))
        rows, columns = np.nonzero(pair_counts)
        cells, totals = pair_counts[rows, columns], pair_counts.sum(axis=1)
        parameter_count = np.count_nonzero(totals) * (counts.shape[-1] - 1)
        # Rounded, so that a tie is broken alike on every CPU.
        return round(float(parameter_count - (cells * np.log(cells / totals[rows])).sum()), 6)

    return sorted(axes, key=compute_aic)


def _select_concentration(counts: Doubles, other_totals: Doubles, prior_means: Doubles) -> float:
    """Return the candidate that maximizes the leave-one-out log-likelihood plus the log hyperprior."""
    indices = np.flatnonzero(counts)
    cells = np.unravel_index(indices[:: 1 + len(indices) // _MAX_SCORED_CELLS], counts.shape)
    weights, totals, means = (
        np.broadcast_to(array, counts.shape)[cells] for array in (counts, other_totals, prior_means)
    )
    candidates = _CONCENTRATIONS[:, None]
    log_probabilities = np.log((weights - 1 + candidates * means) / (totals + candidates))
    return float(_CONCENTRATIONS[((log_probabilities * weights).sum(axis=1) + _LOG_HYPERPRIOR).argmax()])
