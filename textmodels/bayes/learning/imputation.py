"""Draws the missing cells from a network, as in stochastic EM (Celeux and Diebolt, 1985)."""

from collections.abc import Sequence

import numpy as np

from ..._utils.types import Doubles, Ids
from ..graph import UNOBSERVED, Graph
from ..inference.factors import Axes, axes_of
from ..variable import Variable
from .interventions import Mask, with_switches
from .variables import States


class Imputer:
    """`states` is always complete. At first, a missing cell is a draw from the rest of its column."""

    def __init__(self, observed: States, was_set: Mask | None, rng: np.random.Generator) -> None:
        self._was_set, self._rng = was_set, rng
        self.gaps = {
            int(variable): np.flatnonzero(observed[variable] == UNOBSERVED)
            for variable in np.flatnonzero(observed.min(axis=1) == UNOBSERVED)
        }
        self.states = observed.copy() if self.gaps else observed
        for variable, rows in self.gaps.items():
            self.states[variable, rows] = rng.choice(np.delete(observed[variable], rows), len(rows))

    def redraw(self, variables: Sequence[Variable], sweeps: int) -> None:
        """Each sweep estimates the tables, and then draws each missing cell given its Markov blanket."""
        switched, states = with_switches(variables, self.states, self._was_set)
        graph = Graph(switched)
        needed = {table for variable in self.gaps for table in (variable, *graph.children[variable])}
        axes = {table: axes_of([*graph.parents[table], table], graph.sizes) for table in sorted(needed)}
        cells = {table: _cells(states, axes[table]) for table in axes}
        for _ in range(sweeps):
            logs = {table: _log_table(graph, table, cells[table]) for table in axes}
            for variable, rows in self.gaps.items():
                strides = {t: dict(axes[t])[variable] for t in (variable, *graph.children[variable])}
                shifts = np.arange(graph.sizes[variable])[:, None] - states[variable, rows]
                weights = np.sum([logs[t][cells[t][rows] + shifts * strides[t]] for t in strides], axis=0)
                totals = np.exp(weights - weights.max(axis=0)).cumsum(axis=0)
                drawn = (totals[:-1] < totals[-1] * self._rng.random(len(rows))).sum(axis=0)
                for table, stride in strides.items():
                    cells[table][rows] += (drawn - states[variable, rows]) * stride
                states[variable, rows] = drawn
        self.states = states[: len(variables)]


def _cells(states: States, axes: Axes) -> Ids:
    """The cell of a table that each observation selects."""
    cells = np.zeros(states.shape[1], np.int32)
    for variable, stride in axes:
        cells += states[variable].astype(np.int32) * stride
    return cells


def _log_table(graph: Graph, variable: int, cells: Ids) -> Doubles:
    """Flat. Each row of the table has a prior worth one observation, so that no cell is 0."""
    size, rows = graph.sizes[variable], np.prod([graph.sizes[v] for v in graph.parents[variable]], dtype=int)
    counts = np.bincount(cells, minlength=rows * size).reshape(rows, size) + 1 / size
    logs: Doubles = np.log(counts / counts.sum(axis=1, keepdims=True)).ravel()
    return logs
