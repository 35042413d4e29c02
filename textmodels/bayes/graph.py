"""A network's graph, with its variables and their states numbered."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from .._utils.arrays import offsets_of
from .._utils.key_errors import UnknownKey
from .._utils.types import Ids, Longs
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .bins import bins_of, cuts_of, number_of
from .variable import Label, Variable, listed

UNOBSERVED = -1


@stored_as("NetworkGraph")
class Graph:
    names: list[str] = stored_field("names")
    index: dict[str, int] = stored_field("index")
    states: list[tuple[Label, ...]] = stored_field("states")
    codes: list[dict[Label, int]] = stored_field("codes")
    sizes: list[int] = stored_field("sizes")
    columns: Longs = stored_field("columns")
    parents: list[list[int]] = stored_field("parents")
    children: list[list[int]] = stored_field("children")
    order: list[int] = stored_field("order")

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.names = [variable.name for variable in variables]
        self.index = {name: i for i, name in enumerate(self.names)}
        self.states = [variable.states for variable in variables]
        self.codes = [{state: code for code, state in enumerate(states)} for states in self.states]
        self.sizes = [len(states) for states in self.states]
        self.columns = offsets_of(np.array(self.sizes, np.int64))  # of each variable in a row of marginals
        self.parents = [[self.index[parent] for parent in variable.parents] for variable in variables]
        self.children = [[] for _ in variables]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                self.children[parent].append(child)
        self.order = self._parents_first()

    def __len__(self) -> int:
        return len(self.names)

    def number(self, name: Any) -> int:
        if name not in self.index:
            raise UnknownKey(name, self.index, "the network")
        return self.index[name]

    def numbers(self, names: str | Iterable[str]) -> list[int]:
        """Of one variable or several, without repeats."""
        one = isinstance(names, str) or not isinstance(names, Iterable)
        return list(dict.fromkeys(map(self.number, [names] if one else names)))

    def named(self, numbers: Iterable[int]) -> list[str]:
        return [self.names[i] for i in sorted(numbers)]

    def name_at(self, column: int | np.intp) -> str:
        """Of the variable that has this column in a row of marginals."""
        return self.names[int(np.searchsorted(self.columns, column, side="right")) - 1]

    def code(self, variable: int, state: Any) -> int:
        """A variable in bins also takes a number. A decimal or a date stands for the state that spells it."""
        try:
            return self.codes[variable][state]
        except (KeyError, TypeError):
            if (cuts := cuts_of(self.states[variable])) and not np.isnan(number := number_of(state)):
                return int(bins_of(cuts, number))
            if not isinstance(state, str | int) and str(state) in self.codes[variable]:
                return self.codes[variable][str(state)]
            raise ValueError(
                f"{self.names[variable]!r} has no state {state!r:.60}. "
                f"It has {listed(self.states[variable])}."
            ) from None

    def decode(self, row: Ids) -> dict[str, Label]:
        triples = zip(self.names, self.states, row.tolist(), strict=True)
        return {name: states[code] for name, states, code in triples if code != UNOBSERVED}

    def with_ancestors(self, variables: Iterable[int]) -> set[int]:
        return _reached(variables, self.parents)

    def with_descendants(self, variables: Iterable[int]) -> set[int]:
        return _reached(variables, self.children)

    def blanket(self, variable: int) -> set[int]:
        spouses = (parent for child in self.children[variable] for parent in self.parents[child])
        return {*self.parents[variable], *self.children[variable], *spouses} - {variable}

    def connected(self, sources: Iterable[int], given: set[int]) -> set[int]:
        """The variables that an active trail joins to `sources`, by Bayes-Ball (Shachter, 1998)."""
        visits = {(source, True) for source in sources}  # a variable, and whether the ball came from a child
        waiting = list(visits)
        while waiting:
            variable, from_child = waiting.pop()
            onward = set() if variable in given else {(child, False) for child in self.children[variable]}
            if from_child != (variable in given):
                onward |= {(parent, True) for parent in self.parents[variable]}
            waiting += onward - visits
            visits |= onward
        return {variable for variable, _ in visits} - given

    def _parents_first(self) -> list[int]:
        """A topological order. All variables are added before any arc, so that ties go to the earlier one."""
        sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(self)), ()))
        for child, parents in enumerate(self.parents):
            sorter.add(child, *parents)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            cycle = " -> ".join(self.names[variable] for variable in error.args[1])
            raise ValueError(f"The network has a cycle: {cycle}.") from None


def _reached(sources: Iterable[int], links: list[list[int]]) -> set[int]:
    found = set(sources)
    waiting = list(found)
    while waiting:
        onward = set(links[waiting.pop()]) - found
        found |= onward
        waiting += onward
    return found
