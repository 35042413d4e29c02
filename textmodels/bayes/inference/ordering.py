"""Elimination orders, by the greedy weighted min-fill heuristic, which keeps intermediate tables small."""

import copy
import heapq
import itertools
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

_HOPELESS = 2**42  # cells of a table at which the search gives up
_CELLS_WORTH_A_TRY = 300  # for each variable; ordering one costs as much as some 10,000 cells of a query
_MAX_TRIES = 24


class Order(NamedTuple):
    variables: list[int]
    cells: int  # of all products, which sets the time
    messages: int  # cells of all messages, which sets the memory
    complete: bool  # Otherwise the search gave up, and the sizes are lower bounds.


class MoralGraph:
    """Joins the variables that share a table, and keeps two scores for summing each out next.

    `cells` is the size of its product. `fill` counts the pairs of its neighbours that would have to be
    joined, each weighted by the two numbers of states.
    """

    def __init__(
        self, variables: Collection[int], scopes: Iterable[Sequence[int]], sizes: Sequence[int]
    ) -> None:
        self.sizes = sizes
        self.neighbours: dict[int, set[int]] = {variable: set() for variable in variables}
        self.cells = {variable: sizes[variable] for variable in variables}
        self.fill = dict.fromkeys(variables, 0)
        self._around = dict.fromkeys(variables, 0)  # the sum of the neighbours' sizes
        for scope in scopes:
            self._join([variable for variable in scope if variable in self.neighbours])

    def copy(self) -> Self:
        other = copy.copy(self)
        other.neighbours = {variable: set(near) for variable, near in self.neighbours.items()}
        other.cells, other.fill, other._around = dict(self.cells), dict(self.fill), dict(self._around)
        return other

    def eliminate(self, variable: int) -> set[int]:
        """Sum a variable out. Returns the variables whose scores have changed."""
        changed = self._join(sorted(self.neighbours[variable])) if self.fill[variable] else set()
        return (changed | self.remove(variable)) - {variable}

    def remove(self, variable: int) -> set[int]:
        """Hold a variable at one state, which joins nothing. Returns its neighbours."""
        near, size = self.neighbours.pop(variable), self.sizes[variable]
        for other in near:
            self.neighbours[other].remove(variable)
            self.cells[other] //= size
            self._around[other] -= size
            self.fill[other] -= size * (self._around[other] - self._weight(self.neighbours[other] & near))
        return near

    def _join(self, variables: list[int]) -> set[int]:
        changed: set[int] = set()
        for a, b in itertools.combinations(variables, 2):
            if b not in self.neighbours[a]:
                common = self.neighbours[a] & self.neighbours[b]
                shared, pair = self._weight(common), self.sizes[a] * self.sizes[b]
                for variable in common:
                    self.fill[variable] -= pair
                for one, other in (a, b), (b, a):
                    self.fill[one] += self.sizes[other] * (self._around[one] - shared)
                    self._around[one] += self.sizes[other]
                    self.cells[one] *= self.sizes[other]
                    self.neighbours[one].add(other)
                changed |= common
        return changed

    def _weight(self, variables: set[int]) -> int:
        return sum(map(self.sizes.__getitem__, variables))


def best_order(graph: MoralGraph) -> Order:
    """Tries more often, with seeded noise in the scores, the more there is to gain."""
    rng = random.Random(0)
    best = _greedy_order(graph.copy(), rng, noise=0)
    for attempt in range(1, _MAX_TRIES):
        if not attempt * len(best.variables) * _CELLS_WORTH_A_TRY < best.cells < _HOPELESS // 64:
            break
        best = min(best, _greedy_order(graph.copy(), rng, noise=0.5), key=lambda order: order.cells)
    return best


def bounded_order(graph: MoralGraph, bound: int, wanted: set[int], rng: random.Random) -> list[int]:
    """An order for most variables, in which no product has over `bound` cells if the others are held.

    Variables of `wanted` are held only as a last resort, and at least one of them is in the order.
    """
    graph, order = graph.copy(), []
    queue = _Queue(graph, lambda v: (graph.cells[v] > bound, graph.fill[v] * (1 + rng.random() / 2)))
    for variable in queue:
        if graph.cells[variable] <= bound or not graph.neighbours[variable]:
            order.append(variable)
            queue.renew(graph.eliminate(variable))
        else:
            clique = sorted([variable, *graph.neighbours[variable]])
            held = max(clique, key=lambda v: (v not in wanted, len(graph.neighbours[v]) * (1 + rng.random())))
            queue.renew(graph.remove(held))
    return order


def _greedy_order(graph: MoralGraph, rng: random.Random, noise: float) -> Order:
    order, cells, messages = [], 0, 0
    queue = _Queue(graph, lambda v: (graph.fill[v] * (1 + noise * rng.random()), graph.cells[v]))
    for variable in queue:
        order.append(variable)
        cells += graph.cells[variable]
        messages += graph.cells[variable] // graph.sizes[variable]
        if cells >= _HOPELESS:
            return Order(order, cells, messages, complete=False)
        queue.renew(graph.eliminate(variable))
    return Order(order, cells, messages, complete=True)


class _Queue:
    """Yields the variable with the lowest score, for as long as the graph has any."""

    def __init__(self, graph: MoralGraph, score: Callable[[int], tuple[float, float]]) -> None:
        self._left, self._score = graph.neighbours, score
        self._heap: list[tuple[float, float, int]] = []
        self._newest: dict[int, tuple[float, float, int]] = {}
        self.renew(self._left)

    def renew(self, variables: Iterable[int]) -> None:
        for variable in sorted(variables):
            self._newest[variable] = entry = (*self._score(variable), variable)
            heapq.heappush(self._heap, entry)

    def __iter__(self) -> Iterator[int]:
        while self._left:
            entry = heapq.heappop(self._heap)
            if entry[-1] in self._left and self._newest[entry[-1]] is entry:
                yield entry[-1]
