"""Tables from rows: by counting, or by EM (Dempster et al., 1977) where cells are missing."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._utils.arrays import distinct_rows
from ..._utils.errors import ConvergenceWarning, NotFittedError, warn
from ..._utils.progress import progress_bar
from ..._utils.types import Doubles, Ids
from ..graph import UNOBSERVED, Graph
from ..inference.exact import JunctionTree, check_possible, rows_that_share_a_tree
from ..inference.factors import Factors, with_logs
from ..variable import Variable, listed
from .backoff import Backoff
from .interventions import Mask, with_switches

Prior: TypeAlias = Doubles | float | None  # pseudocounts, or None to back off to fewer parents

_log = logging.getLogger("textmodels")


class _Group(NamedTuple):
    """Distinct rows, with a tree over the tables in which any of them has a gap."""

    rows: Ids
    weights: Doubles
    tables: list[int]
    tree: JunctionTree


class EmSettings(NamedTuple):
    iterations: int = 500
    tolerance: float = 1e-4
    memory: int = 2_000_000_000
    threads: int = 1
    progress: object = None


def fitted_tables(
    variables: Sequence[Variable],
    rows: NDArray[Any],
    was_set: Mask | None,
    priors: Mapping[str, Prior],
    settings: EmSettings,
    rng: np.random.Generator,
) -> list[Doubles | None]:
    """New tables for the variables that have a prior. The others keep theirs."""
    if not (is_filled := (rows != UNOBSERVED).any(axis=1)).any():
        raise ValueError("There is nothing to learn from: the rows hold no value.")
    switched, states = with_switches(variables, rows.T, was_set)
    rows = states.T if is_filled.all() else states.T[is_filled]  # A blank row would call for EM.
    kept = {i: own.table for i, own in enumerate(variables) if own.name not in priors}
    has_switch = {i for i, own in enumerate(variables) if switched[i].parents != own.parents}
    table_priors = [priors.get(own.name, 1.0) for own in switched]
    learner = _Learner(Graph(switched), rows, table_priors, kept, has_switch)
    tables = learner.counted() if learner.is_complete else learner.estimated(settings, rng)
    return [kept.get(i, tables[i][0] if i in has_switch else tables[i]) for i in range(len(variables))]


class _Learner:
    def __init__(
        self,
        graph: Graph,
        rows: NDArray[Any],
        priors: list[Prior],
        kept: dict[int, Doubles | None],
        has_switch: set[int],
    ) -> None:
        shapes = [[graph.sizes[v] for v in (*parents, own)] for own, parents in enumerate(graph.parents)]
        self._graph, self._rows, self._kept = graph, rows, kept
        self._factors = Factors(graph, [np.ones(shape) for shape in shapes])
        self._prior = np.concatenate(
            [
                np.broadcast_to(0.0 if prior is None else prior, shape).ravel()
                for prior, shape in zip(priors, shapes, strict=True)
            ]
        )
        self._observed_counts = self._factors.count(rows)
        # By variable, for each index into its table. Intervened rows are not pooled with the others.
        self._backoffs = {
            variable: [
                (index, Backoff.from_counts(counts[index]))
                for index in ([(0,), (1,)] if variable in has_switch else [()])
            ]
            for variable, counts in enumerate(self._factors.split(self._observed_counts))
            if priors[variable] is None
        }
        learned = sorted(
            {v for own in range(len(graph)) if own not in kept for v in self._factors.scopes[own]}
        )
        self.is_complete = bool((rows.min(axis=0)[learned] != UNOBSERVED).all())

    def counted(self) -> list[Doubles]:
        return self._factors.split(self._normalised(self._observed_counts))

    def estimated(self, settings: EmSettings, rng: np.random.Generator) -> list[Doubles]:
        """Run EM until no probability moves by more than the tolerance.

        Rare configurations converge slowly under a weak prior, so each iteration starts from an extrapolation
        by Nesterov's momentum, which restarts when it opposes the update (O'Donoghue and Candès, 2015).
        """
        iterations, tolerance, memory, threads, progress = settings
        if lacking := [variable for variable, table in self._kept.items() if table is None]:
            raise NotFittedError(
                f"The rows have missing cells, and inferring those needs the table of "
                f"{listed(self._graph.named(lacking))}. Add that to only=, or call set_table."
            )
        if unseen := [
            variable
            for variable in range(len(self._graph))
            if variable not in self._kept and self._rows[:, variable].max() == UNOBSERVED
        ]:
            warn(
                f"No row has a value for {listed(self._graph.named(unseen))}. A variable that is never "
                "observed is learned from a random start, and its states have no fixed meaning."
            )
        groups, certain = self._grouped(memory)
        noise = rng.exponential(1 + self._prior)  # It breaks ties between hidden states.
        tables, change = self._normalised(self._observed_counts + noise), np.inf
        start, momentum_steps = tables, 0
        with progress_bar(progress, "EM", "iterations") as bar:
            for iteration in range(1, iterations + 1):
                values, counts = with_logs(start), certain.copy()
                for rows, weights, _, tree in groups:
                    more, logs = tree.counts(
                        values, rows, weights, tree.threads(min(threads, len(rows)), memory)
                    )
                    if self._kept and iteration == 1:
                        check_possible(logs.min(), self._graph, rows[logs.argmin()], "A row")
                    counts += more
                tables, previous = self._normalised(counts), tables
                change = float(np.abs(tables - start).max())
                bar.advance(1, f"change {change:.2g}")
                _log.info("EM: iteration %d, largest change %.3g", iteration, change)
                if change <= tolerance:
                    return self._factors.split(tables)
                step = tables - previous
                is_aligned = iteration > 2 and (step * (tables - start)).sum() > 0
                momentum_steps = momentum_steps + 1 if is_aligned else 0
                start = self._extrapolate(tables, step * (momentum_steps / (momentum_steps + 3)))
        warn(
            f"EM has not converged: iteration {iterations:,} still moved a probability by {change:.2g}. "
            "Call fit with more iterations=.",
            ConvergenceWarning,
        )
        return self._factors.split(tables)

    def _extrapolate(self, tables: Doubles, step: Doubles) -> Doubles:
        """Return `tables + step` as distributions in which a probability falls by at most about half."""
        cells: Doubles = np.maximum(tables + step, tables / 2)
        for table in self._factors.split(cells):
            table /= table.sum(axis=-1, keepdims=True)
        return cells

    def _grouped(self, memory: int) -> tuple[list[_Group], Doubles]:
        """The rows with gaps, and the counts that need no inference."""
        has_gap = (self._rows == UNOBSERVED).any(axis=1)
        rows, certain = self._rows[has_gap].astype(np.int32), self._factors.count(self._rows[~has_gap])
        shared, groups = self._group(rows), []
        for part in rows_that_share_a_tree(rows, shared.tree, memory):
            groups.append(group := shared if len(part) == len(rows) else self._group(rows[part]))
            group.tree.require(memory, "Rows with missing cells need it: raise memory=, or leave them out.")
            inferred = np.isin(np.arange(len(self._graph)), group.tables)
            certain += self._factors.count(rows[part]) * np.repeat(~inferred, np.diff(self._factors.offsets))
        return groups, certain

    def _group(self, rows: Ids) -> _Group:
        distinct, counts = distinct_rows(rows)
        whole = (distinct != UNOBSERVED).all(axis=0)
        gaps = np.flatnonzero(~whole).tolist()
        tables = [*{*gaps, *(child for variable in gaps for child in self._graph.children[variable])}]
        tree = JunctionTree(self._factors, tables, np.flatnonzero(whole).tolist())
        return _Group(distinct, counts.astype(np.float64), tables, tree)

    def _normalised(self, counts: Doubles) -> Doubles:
        """Return the posterior means. With `prior=0`, a row without any count is uniform."""
        cells: Doubles = counts + self._prior
        for variable, table in enumerate(self._factors.split(cells)):
            for index, backoff in self._backoffs.get(variable, ()):
                table[index] += backoff.compute_pseudocounts(table[index])
            if (kept := self._kept.get(variable)) is not None:
                table[(0,) * (table.ndim - kept.ndim)] = kept  # Where a switch is on, it does not apply.
            table += table.sum(axis=-1, keepdims=True) == 0
            table /= table.sum(axis=-1, keepdims=True)
        return cells
