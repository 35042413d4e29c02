"""Blocked Gibbs sampling (Jensen et al., 1995): what a sweep draws together, and where a chain starts."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._utils.caching import cached_property
from ...._utils.threads import log_threads
from ...._utils.types import Doubles, Ids
from ...graph import UNOBSERVED
from ..factors import Factors, with_logs
from ..ordering import MoralGraph, bounded_order
from ..plans import PlanBuilder

MAX_TABLE = 512  # cells of any product inside a block
_COVERS = 4  # Sweeps rotate through so many sets of blocks, so that no pair of variables is always split.
_PENALTIES = 1e-2, 1e-3, 1e-4, 1e-6, 1e-9, 1e-14  # stand-ins for zero, in the search for a start


class Chains:
    """The state and the random stream of each chain."""

    def __init__(self, row: Ids, count: int, rng: np.random.Generator, threads: int = 1) -> None:
        self.states = np.tile(np.maximum(row, 0), (count, 1))
        self.streams = rng.integers(2**64, size=count, dtype=np.uint64)
        self.threads = min(threads, count)


class Sweep:
    """A compiled way to update chains. The builder's last block is drawn only before a state is kept."""

    def __init__(self, builder: PlanBuilder, covers: Sequence[int], values: Doubles) -> None:
        self._plan, self._covers, self._values = builder.finish(), np.array(covers, np.int64), values
        self.n_covers = len(covers) - 1

    def run(
        self,
        chains: Chains,
        kept: NDArray[Any],
        part: slice,
        thin: int = 1,
        at_random: bool = False,
        values: Doubles | None = None,
    ) -> None:
        """Fill `kept[:, part]`, with `thin` sweeps for each state."""
        values = self._values if values is None else values
        scratch = np.empty((chains.threads, self._plan.scratch_size(False)))
        threads = self._plan.sample(
            values,
            self._covers,
            at_random,
            thin,
            chains.states,
            chains.streams,
            kept,
            part.start,
            part.stop,
            scratch,
        )
        log_threads("Gibbs sampling", threads)

    def draw(self, chains: Chains, sweeps: int) -> Ids:
        kept = np.empty((len(chains.states), sweeps, chains.states.shape[1]), np.int32)
        self.run(chains, kept, slice(0, sweeps))
        return kept

    def skip(
        self, chains: Chains, sweeps: int, at_random: bool = False, values: Doubles | None = None
    ) -> None:
        unused = np.empty((len(chains.states), 1, chains.states.shape[1]), np.int32)
        self.run(chains, unused, slice(0, 1), sweeps, at_random, values)


class NetworkSampler:
    """The sweeps for one row of evidence.

    Only the evidence's ancestors are relevant to it. The other variables are barren: they sum out of the
    posterior, and can be drawn afterwards, each given its parents.
    """

    def __init__(self, factors: Factors, row: Ids, max_table: int = MAX_TABLE) -> None:
        self.factors, self.row, self._max_table = factors, row, max_table
        graph, observed = factors.graph, set(np.flatnonzero(row != UNOBSERVED).tolist())
        tables = graph.with_ancestors(observed)
        self.tables = sorted(tables)
        self.hidden = [variable for variable in graph.order if variable not in observed]
        self.relevant = [variable for variable in self.hidden if variable in tables]
        self._barren = [variable for variable in self.hidden if variable not in tables]

    @cached_property
    def forward(self) -> Sweep:
        """Draws each hidden variable given its parents, whatever the evidence below it."""
        return self._ending_with(PlanBuilder(self.factors), [0, 0], self.hidden)

    @cached_property
    def single_site(self) -> Sweep:
        builder = PlanBuilder(self.factors)
        for variable in self.hidden:
            builder.add_draws([(variable, [variable, *self.factors.graph.children[variable]])])
        return self._ending_with(builder, [0, len(self.hidden)], [])

    @cached_property
    def blocked(self) -> Sweep:
        builder, offsets = PlanBuilder(self.factors), [0]
        for cover in self.covers:
            for order in cover:
                builder.add_tree(order, self.tables)
            offsets.append(len(builder.blocks))
        return self._ending_with(builder, offsets, self._barren)

    @cached_property
    def covers(self) -> list[list[list[int]]]:
        """Sets of overlapping blocks. A set covers all relevant variables, in blocks as large as fit."""
        scopes = (self.factors.scopes[table] for table in self.tables)
        graph, rng = MoralGraph(self.relevant, scopes, self.factors.graph.sizes), random.Random(0)
        covers: list[list[list[int]]] = []
        for _ in range(_COVERS):
            cover, wanted = [], set(self.relevant)
            while wanted:
                cover.append(bounded_order(graph, self._max_table, wanted, rng))
                wanted -= set(cover[-1])
            if whole := [order for order in cover if len(order) == len(self.relevant)]:
                return [whole[:1]]
            covers.append(cover)
        return covers

    @property
    def is_whole(self) -> bool:
        """Whether one block holds all relevant variables, which makes each sweep an independent draw."""
        return len(self.covers[0]) <= 1

    def start(self, chains: Chains, rounds: int) -> bool:
        """Move each chain, on its own, to a state that is possible. Returns whether all found one.

        A forward draw that breaks the evidence is repaired by blocked sweeps in which zeros are only
        penalties. These rise until the chain is clear of them, and then start low again.
        """
        self.forward.skip(chains, 1)
        starts, found = chains.states.copy(), self._is_possible(chains.states)
        tables = self.factors.values[0]
        for penalty in _PENALTIES * rounds:
            if found.all():
                break
            relaxed = with_logs(np.where(tables > 0, np.maximum(tables, 0.02), penalty))
            self.blocked.skip(chains, self.blocked.n_covers, values=relaxed)
            fresh = self._is_possible(chains.states) & ~found
            starts[fresh] = chains.states[fresh]
            found |= fresh
        chains.states = starts
        if self._barren and not self._is_possible(starts, everywhere=True).all():
            self._ending_with(PlanBuilder(self.factors), [0, 0], self._barren).skip(chains, 1)
        return bool(found.all())

    def _is_possible(self, states: Ids, everywhere: bool = False) -> NDArray[np.bool_]:
        return self.factors.log_product(states, range(len(self.row)) if everywhere else self.tables) > -np.inf

    def _ending_with(self, builder: PlanBuilder, covers: list[int], forward: list[int]) -> Sweep:
        builder.add_draws([(variable, [variable]) for variable in forward])
        return Sweep(builder, covers, self.factors.values)
