"""A network's variables as the state that a safetensors file stores."""

import math
from collections.abc import Collection

import numpy as np

from .._utils.types import Doubles, State
from ..serialization.arrays import read_array
from .editing import Variables, attach_arrays
from .graph import Graph
from .variable import Variable, checked_variable, table_shape


def pack_variables(variables: Collection[Variable]) -> State:
    return {
        "variables": [[v.name, v.states, v.parents, v.table is not None] for v in variables],
        "tables": np.concatenate([[], *(v.table.ravel() for v in variables if v.table is not None)]),
    }


def unpack_variables(state: State) -> Variables:
    variables = [checked_variable(name, states, parents) for name, states, parents, _ in state["variables"]]
    graph, cells, end = Graph(variables), read_array(state, "tables", np.float64, None), 0
    tables: list[Doubles | None] = []
    for variable, parents, (*_, has_table) in zip(variables, graph.parents, state["variables"], strict=True):
        shape = table_shape(variable, [variables[parent] for parent in parents])
        tables.append(cells[end : (end := end + math.prod(shape))].reshape(shape) if has_table else None)
    if end != len(cells) or len(graph.index) != len(variables):
        raise ValueError("its tables do not match its variables.")
    return attach_arrays(variables, tables)
