"""An expert's network as the prior of the tables (Heckerman, Geiger and Chickering, 1995)."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..._utils.types import Doubles
from ..graph import UNOBSERVED, Graph
from ..inference.exact import Exact
from ..labeled_tables import label_order
from ..variable import Variable, listed

_TRACE = 1e-200  # of the expert's own table, which decides a row that has no other weight


def expert_counts(
    network: Mapping[str, Variable], names: Sequence[str], expert: Exact, weight: float, memory: int
) -> dict[str, Doubles]:
    """The counts that `weight` rows from the expert's network are expected to add to these tables."""
    graph, variables = expert.factors.graph, [network[name] for name in names]
    families = [[_number(graph, name) for name in (*own.parents, own.name)] for own in variables]
    nothing = np.full(len(graph), UNOBSERVED, np.int32)
    joints = expert.joints(families, nothing, memory, "The prior needs it: raise memory=.")
    tables, counts = expert.factors.split(expert.factors.values[0]), {}
    for own, family, joint in zip(variables, families, joints, strict=True):
        cells, scope = weight * joint, expert.factors.scopes[family[-1]]
        if sorted(scope) == sorted(family):
            cells += _TRACE * tables[family[-1]].transpose([scope.index(v) for v in family])
        counts[own.name] = cells[np.ix_(*(_state_order(network[graph.names[v]], graph) for v in family))]
    return counts


def _state_order(own: Variable, expert: Graph) -> list[int]:
    """The expert's code for each of the variable's states."""
    states = expert.states[_number(expert, own.name)]
    if not (order := label_order(states, [own])):
        raise ValueError(
            f"{own.name!r} has the states {listed(own.states)}, and in the prior it has {listed(states)}."
        )
    return order


def _number(expert: Graph, name: str) -> int:
    if name not in expert.index:
        raise ValueError(f"The prior has no variable {name!r}. It has {listed(expert.names)}.")
    return expert.index[name]
