"""Exact inference on junction trees, which are sized first, compiled once and used for any evidence."""

import copy
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from ..._ext.bayes import inference as kernels
from ..._utils.arrays import spans
from ..._utils.caching import cached_property
from ..._utils.errors import ImpossibleEvidence, TooLarge
from ..._utils.memory import memory_limit, require_memory
from ..._utils.threads import run_cancellably
from ..._utils.types import Doubles, Ids, Longs
from ..evidence import with_findings
from ..graph import UNOBSERVED, Graph
from .factors import Factors, with_logs
from .ordering import MoralGraph, best_order
from .plans import PlanBuilder

_CELLS_AT_ONCE = 30_000_000  # about 0.1 s of a thread, after which Python sees Ctrl-C
_SMALL = 1_000_000  # A tree of this many cells answers sooner than a smaller one could be compiled.
_CELLS_TO_COMPILE = 5000  # Ordering and laying out one variable takes as long as this many cells.
_PASSED_THROUGH, _SKIPPED = -1, -2  # what the kernel does with a bucket whose marginal is not wanted


class _Compiled(NamedTuple):
    plan: "kernels.BucketPlan"
    constant: list[int]  # the tables whose variables are all held
    parents: list[int]  # of each bucket
    buckets: dict[int, int]  # of each variable


def _compile(factors: Factors, order: list[int], tables: list[int]) -> _Compiled:
    builder = PlanBuilder(factors)
    constant = builder.add_tree(order, tables)
    buckets = {variable: bucket for bucket, variable in enumerate(order)}
    return _Compiled(builder.finish(), constant, builder.parents, buckets)


class JunctionTree:
    """Over the product of `tables`. Each row must observe the variables of `held`."""

    def __init__(self, factors: Factors, tables: Collection[int], held: Collection[int] = ()) -> None:
        self.factors, tables = factors, sorted(tables)
        scopes = [factors.scopes[table] for table in tables]
        free = sorted({variable for scope in scopes for variable in scope} - set(held))
        self.order = best_order(MoralGraph(free, scopes, factors.graph.sizes))
        self.size = 17 * self.order.messages  # bytes a thread: messages, beliefs and index maps
        self._spare: list[Doubles] = []
        self._compiled = cache(partial(_compile, factors, self.order.variables, tables))

    def over(self, factors: Factors) -> Self:
        """For other tables of the same shapes, without compiling again."""
        if factors is self.factors:
            return self
        other = copy.copy(self)
        other.factors = factors
        return other

    def fits(self, memory: int) -> bool:
        return self.order.complete and self.size <= memory and (self.size < 1e7 or self.size < memory_limit())

    def require(self, memory: int, way_out: str) -> None:
        if not self.fits(memory):
            raise TooLarge(
                f"Exact inference needs {'' if self.order.complete else 'over '}{_in_units(self.size)}, "
                f"and the limit is {_in_units(min(memory, memory_limit()))}. {way_out}"
            )

    def threads(self, wanted: int, memory: int) -> int:
        return max(1, min(wanted, int(min(memory, memory_limit()) // max(self.size, 1))))

    def marginals(self, rows: Ids, variables: Sequence[int] | None, threads: int = 1) -> Doubles:
        """For each row, the marginals of `variables` (None: all) side by side, then its log-probability."""
        graph = self.factors.graph
        columns, width = self._all_columns if variables is None else self._columns(variables)
        result, scratch = np.empty((len(rows), width + 1)), self._scratch(min(threads, len(rows)))
        for part in spans(len(rows), self._rows_at_once * threads):
            self._run(self._tree.plan.infer, self.factors.values, rows[part], columns, result[part], scratch)
        self._spare[:] = [scratch] if len(scratch) == 1 else []
        if len(self.order.variables) < len(graph):
            self._fill_in_held(result, rows, range(len(graph)) if variables is None else variables)
        return result

    def counts(self, values: Doubles, rows: Ids, weights: Doubles, threads: int) -> tuple[Doubles, Doubles]:
        """The expected count of each cell, and the log-probability of each row, under the tables `values`."""
        counts, logs = np.zeros((threads, values.shape[1] + 16)), np.empty(len(rows))
        scratch, unit = self._scratch(threads), weights.max()
        for part in spans(len(rows), self._rows_at_once * threads):
            self._run(
                self._tree.plan.count, values, rows[part], weights[part] / unit, counts, logs[part], scratch
            )
        total = counts[:, :-16].sum(axis=0) / kernels.COUNT_UNIT * unit
        return total, logs + self._log_constant(rows)

    def most_probable(self, row: Ids) -> Ids:
        best = row.copy()
        log = self._run(
            self._tree.plan.maximize, self.factors.values, best, np.empty(self._tree.plan.scratch_size(False))
        )
        check_possible(log + self._log_constant(row), self.factors.graph, row)
        return best

    @cached_property
    def _tree(self) -> _Compiled:
        return self._compiled()

    @cached_property
    def _rows_at_once(self) -> int:
        return 1 + _CELLS_AT_ONCE // (self.order.cells + 50 * len(self.factors.graph))

    @cached_property
    def _all_columns(self) -> tuple[Longs, int]:
        return self._columns(range(len(self.factors.graph)))

    def _run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """One row of a large tree cannot be cut into short calls, so Ctrl-C cancels the call instead."""
        if self.order.cells <= _CELLS_AT_ONCE:
            return kernel(*arguments)
        return run_cancellably(kernel, *arguments)

    def _columns(self, variables: Sequence[int]) -> tuple[Longs, int]:
        columns, width = [_SKIPPED] * (len(self._tree.parents) + 1), 0
        for variable in variables:
            if (bucket := self._tree.buckets.get(variable)) is not None:
                columns[bucket] = width
                while (bucket := self._tree.parents[bucket]) >= 0 and columns[bucket] == _SKIPPED:
                    columns[bucket] = _PASSED_THROUGH
            width += self.factors.graph.sizes[variable]
        return np.array(columns, np.int64), width

    def _scratch(self, threads: int) -> Doubles:
        """One thread reuses the last query's buffer, since fresh pages cost as much as the arithmetic."""
        if threads == 1:
            with suppress(IndexError):  # A query in another thread may have taken it.
                return self._spare.pop()
        return np.empty((max(threads, 1), self._tree.plan.scratch_size(True)))

    def _log_constant(self, rows: Ids) -> Doubles | float:
        return self.factors.log_product(rows, self._tree.constant) if self._tree.constant else 0.0

    def _fill_in_held(self, result: Doubles, rows: Ids, variables: Sequence[int]) -> None:
        column = 0
        for variable in variables:
            if variable not in self._tree.buckets:
                result[np.arange(len(rows)), column + rows[:, variable]] = 1
            column += self.factors.graph.sizes[variable]
        result[:, -1] += self._log_constant(rows)
        result[result[:, -1] == -np.inf, :-1] = np.nan


class Exact:
    """Chooses between the tree of the whole network and one of the part that a question needs."""

    def __init__(self, factors: Factors, findings: Collection[int] = ()) -> None:
        self.factors = factors
        self._whole = cache(lambda: JunctionTree(factors, range(len(factors.graph)), findings))
        self._part = lru_cache(maxsize=4)(lambda tables, held: JunctionTree(factors, tables, held))
        self._extended = lru_cache(maxsize=4)(partial(_extended, factors))

    @property
    def whole(self) -> JunctionTree:
        return self._whole().over(self.factors)

    def given(self, likelihoods: dict[int, Doubles]) -> "Exact":
        """With a finding for each likelihood. Soft evidence on the same variables reuses the trees."""
        if not likelihoods:
            return self
        sizes = tuple((variable, table.shape[1]) for variable, table in likelihoods.items())
        other = copy.copy(self._extended(sizes))
        cells = with_logs(np.concatenate([table.ravel() for table in likelihoods.values()]))
        other.factors = other.factors.with_values(np.hstack([self.factors.values, cells]))
        return other

    def tree_for(self, variables: Sequence[int] | None, rows: Ids, memory: int) -> JunctionTree:
        """Only ancestors of the asked and observed variables matter. One that all rows observe cuts loops."""
        if (whole := self.whole).fits(memory) and (variables is None or whole.order.cells <= _SMALL):
            return whole
        graph, observed = self.factors.graph, rows != UNOBSERVED
        asked = range(len(graph)) if variables is None else variables
        tables = graph.with_ancestors([*asked, *np.flatnonzero(observed.any(axis=0)).tolist()])
        held = np.flatnonzero(observed.all(axis=0)).tolist()
        part = self._part(frozenset(tables), frozenset(held)).over(self.factors)
        return min(part, whole, key=lambda tree: (not tree.fits(memory), tree.order.cells))

    def batch(self, variables: Sequence[int], rows: Ids, memory: int, threads: int) -> Doubles:
        """As `JunctionTree.marginals`."""
        width = 1 + sum(self.factors.graph.sizes[variable] for variable in variables)
        require_memory(16 * len(rows) * width, "The result", "Ask for fewer variables or rows at a time.")
        result, shared = np.empty((len(rows), width)), self.tree_for(variables, rows, memory)
        for part in rows_that_share_a_tree(rows, shared, memory):
            tree = shared if len(part) == len(rows) else self.tree_for(variables, rows[part], memory)
            tree.require(memory, 'Raise memory=, or use query(method="gibbs") on each row.')
            result[part] = tree.marginals(rows[part], variables, tree.threads(threads, memory))
        return result

    def log_evidence(self, row: Ids, memory: int) -> float:
        if (row != UNOBSERVED).all():
            return float(self.factors.log_product(row, range(len(row))))
        tree = self.tree_for([], row[None], memory)
        tree.require(memory, "Raise memory=.")
        return float(tree.marginals(row[None], [])[0, -1])

    def joints(self, groups: list[list[int]], row: Ids, memory: int, way_out: str) -> list[Doubles]:
        """The distribution of each group of variables: the expected counts of a table of ones over it."""
        graph, observed = self.factors.graph, np.flatnonzero(row != UNOBSERVED).tolist()
        ones = [np.ones([graph.sizes[variable] for variable in group]) for group in groups]
        factors = Factors(graph, [*self.factors.split(self.factors.values[0]), *ones], groups)
        asked = {variable for group in groups for variable in group}
        tables = {*graph.with_ancestors([*asked, *observed]), *range(len(graph), len(factors.scopes))}
        tree = JunctionTree(factors, tables, set(observed) - asked)
        tree.require(memory, way_out)
        counts, logs = tree.counts(factors.values, row[None], np.ones(1), 1)
        check_possible(logs[0], graph, row)
        return factors.split(counts)[len(graph) :]


def _extended(factors: Factors, sizes: tuple[tuple[int, int], ...]) -> Exact:
    graph = with_findings(factors.graph, dict(sizes))
    ones = [np.ones((graph.sizes[variable], size)) for variable, size in sizes]
    findings = range(len(factors.graph), len(graph))
    return Exact(Factors(graph, [*factors.split(factors.values[0]), *ones]), findings)


def rows_that_share_a_tree(rows: Ids, shared: JunctionTree, memory: int) -> list[Longs]:
    """One group, unless a small tree for each pattern of missing cells is faster, or is all that fits."""
    if not shared.fits(memory) or shared.order.cells > _SMALL / 10:
        patterns: dict[bytes, list[int]] = {}
        for number, gaps in enumerate(rows == UNOBSERVED):
            patterns.setdefault(gaps.tobytes(), []).append(number)
        compiling = len(patterns) * len(shared.factors.graph) * _CELLS_TO_COMPILE
        if not shared.fits(memory) or (compiling < len(rows) * shared.order.cells and len(patterns) < 5000):
            return list(map(np.array, patterns.values()))
    return [np.arange(len(rows))]


def check_possible(log_evidence: float | Doubles, graph: Graph, row: Ids, what: str = "The evidence") -> None:
    if log_evidence == -np.inf:
        pairs = [f"{name}={state}" for name, state in graph.decode(row).items()]
        shown = ", ".join(pairs[:8]) + ", ..." * (len(pairs) > 8)
        raise ImpossibleEvidence(f"{what} ({shown}) has probability 0 in this network.")


def _in_units(size: float) -> str:
    return f"{size / 1e9:,.2f} GB" if size >= 1e8 else f"{size / 1e6:.3g} MB"
