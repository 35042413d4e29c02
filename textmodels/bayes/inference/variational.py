"""Mean field (Jordan et al., 1999) and loopy belief propagation (Pearl, 1988)."""

from typing import NamedTuple

import numpy as np

from ..._ext.bayes import variational
from ..._utils.arrays import offsets_of
from ..._utils.types import Doubles, Ids
from ..graph import UNOBSERVED
from .exact import check_possible
from .factors import Factors

ITERATIONS = 1000
TOLERANCE = 1e-8
_UNDAMPED = 30  # sweeps, after which messages that still move are damped against oscillation


class Approximation(NamedTuple):
    marginals: Doubles  # of all variables, side by side
    change: float  # in the last sweep
    lower_bound: float | None = None


class FactorGraph:
    def __init__(self, factors: Factors, row: Ids) -> None:
        self._factors, self._graph, self._row = factors, factors.graph, row
        counts = np.array([len(axes) for axes in factors.axes])
        self._firsts = offsets_of(counts)
        self._variables, strides = np.array([axis for axes in factors.axes for axis in axes]).T
        self._sizes = np.array(self._graph.sizes)
        self._slots = slots = offsets_of(self._sizes[self._variables])
        by_table = np.repeat([factors.offsets[:-1], self._firsts[:-1], self._firsts[1:]], counts, axis=1)
        by_variable = self._sizes[self._variables], self._graph.columns[self._variables]
        self._edges = np.ascontiguousarray(
            np.stack([*by_table, strides, *by_variable, slots[:-1]], 1), np.int64
        )

    def propagate(self, iterations: int = ITERATIONS, tolerance: float = TOLERANCE) -> Approximation:
        """Sweeps go down the network and up again, which on a chain or a tree of causes is exact."""
        tables, down = self._factors.values[0], self._firsts[self._graph.order]
        firsts, change = np.concatenate([down[::-1], down]), np.inf
        self._messages = np.zeros(self._slots[-1])
        self._beliefs = np.where(self._spread(self._row) > 0, 0.0, -np.inf)
        for sweep in range(iterations):
            damping = 0.5 * (sweep >= _UNDAMPED)
            change = variational.propagate(
                tables, self._edges, firsts, damping, self._messages, self._beliefs
            )
            peaks = np.maximum.reduceat(self._beliefs, self._graph.columns[:-1])
            check_possible(peaks.min(), self._graph, self._row)
            if change <= tolerance:
                break
        weights = np.exp(self._beliefs - np.repeat(peaks, self._sizes))
        totals = np.add.reduceat(weights, self._graph.columns[:-1])
        return Approximation(weights / np.repeat(totals, self._sizes), change)

    def belief_in_cells(self, table: int) -> Doubles:
        """After `propagate`: the joint posterior of a table's variables, flat."""
        logs, columns, slots = np.zeros(()), self._graph.columns, self._slots
        for edge, variable in enumerate(self._factors.scopes[table], self._firsts[table]):
            belief = self._beliefs[columns[variable] : columns[variable + 1]]
            logs = np.add.outer(logs, belief - self._messages[slots[edge] : slots[edge + 1]])
        logs = logs.ravel() + self._factors.values[1, slice(*self._factors.offsets[table : table + 2])]
        weights: Doubles = np.exp(logs - logs.max())
        return weights / float(weights.sum())

    def mean_field(
        self, starts: Ids, iterations: int = ITERATIONS, tolerance: float = TOLERANCE
    ) -> Approximation:
        """The best bound from these possible assignments and, where zeros allow, from uniform marginals."""
        logs, hidden = self._factors.values[1], self._row == UNOBSERVED
        edges = np.argsort(self._variables, kind="stable")
        edges = edges[hidden[self._variables[edges]]]
        offsets = offsets_of(np.bincount(self._variables)[hidden])
        results = []
        for marginals in map(self._spread, [self._row, *starts]):
            if variational.expected_log(logs, self._edges, marginals) == -np.inf:
                continue
            change = np.inf
            for _ in range(iterations):
                if (
                    change := variational.mean_field(logs, self._edges, edges, offsets, marginals)
                ) <= tolerance:
                    break
            used = marginals[marginals > 0]
            bound = variational.expected_log(logs, self._edges, marginals) - float(used @ np.log(used))
            results.append((bound, Approximation(marginals, change, bound)))
        return max(results, key=lambda result: result[0])[1]

    def _spread(self, row: Ids) -> Doubles:
        """Marginals that are certain where `row` has a state, and uniform elsewhere."""
        known = row != UNOBSERVED
        marginals = np.repeat(np.where(known, 0, 1 / self._sizes), self._sizes)
        marginals[(self._graph.columns[:-1] + row)[known]] = 1
        return marginals
