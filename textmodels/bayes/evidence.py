"""Evidence as the codes of states, and soft evidence as likelihoods.

A likelihood is virtual evidence (Pearl, 1988): an observed child of its variable, called a finding here,
whose table is the likelihood. So every method of inference takes it as it takes any other evidence.
"""

from typing import Any, NamedTuple

import numpy as np

from .._utils import validation
from .._utils.types import Doubles, Ids
from ..tables.cell_normalization import is_missing
from .graph import UNOBSERVED, Graph
from .labeled_tables import label_order
from .variable import Variable, listed


class Observations(NamedTuple):
    codes: Ids  # one row or several: the state of each variable or UNOBSERVED, and then of each finding
    likelihoods: dict[int, Doubles]  # the table of each finding, by its parent: a column for each state


def is_likelihood(cell: object) -> bool:
    return hasattr(cell, "items")


def encode_evidence(graph: Graph, evidence: Any) -> Observations:
    if evidence is not None and not hasattr(evidence, "items"):
        raise TypeError(f"Evidence must be a dict of variables and their states, not {evidence!r:.60}.")
    row, likelihoods = [UNOBSERVED] * len(graph), {}
    for name, state in () if evidence is None else evidence.items():
        variable = graph.number(name)
        if is_likelihood(state):
            likelihoods[variable] = checked_likelihood(graph, variable, state)[:, None]
        elif isinstance(state, list | tuple | np.ndarray) and np.ndim(state):
            raise ValueError(
                f"{name!r} has no state {state!r:.60}. Soft evidence is a dict with a likelihood for "
                f"each of {listed(graph.states[variable])}."
            )
        elif not is_missing(state):
            row[variable] = graph.code(variable, state)
    return Observations(np.array(row + [0] * len(likelihoods), np.int32), dict(sorted(likelihoods.items())))


def checked_likelihood(graph: Graph, variable: int, given: Any) -> Doubles:
    """In the order of the states. Numbers above 1 can only be ratios, and are scaled to a largest of 1."""
    name, states, pairs = graph.names[variable], graph.states[variable], list(given.items())
    labels = [label for label, _ in pairs]
    if not (order := label_order(labels, [Variable(name, states, (), None)])):
        raise ValueError(
            f"Soft evidence on {name!r} needs a likelihood for each of {listed(states)}. "
            f"It has {listed(labels) or 'none'}."
        )
    weights: Doubles = np.array(
        [validation.real(f"A likelihood of {name!r}", pairs[i][1], minimum=0) for i in order]
    )
    weights /= max(1.0, weights.max())
    return weights


def with_findings(graph: Graph, sizes: dict[int, int]) -> Graph:
    """With a finding of so many states under each of these variables."""
    variables = [
        Variable(name, states, tuple(graph.names[parent] for parent in parents), None)
        for name, states, parents in zip(graph.names, graph.states, graph.parents, strict=True)
    ]
    for variable, size in sizes.items():
        name = f"likelihood of {graph.names[variable]}"
        while name in graph.index:
            name = f"the {name}"
        variables.append(Variable(name, ("given",) * size, (graph.names[variable],), None))
    return Graph(variables)
