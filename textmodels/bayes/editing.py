"""Validated changes to a network's variables. No function modifies its arguments."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from .._utils.types import Doubles
from .graph import Graph
from .labeled_tables import placed
from .noisy_or import NoisyOr
from .variable import Variable, checked_variable, table_shape, with_table

AnyTable = ArrayLike | Mapping[Any, Any] | NoisyOr
Variables = dict[str, Variable]  # by name


def validate_new_variable(variables: Variables, variable: Variable) -> None:
    if (name := variable.name) in variables:
        raise ValueError(f"The network already has a variable {name!r}.")
    if unknown := [parent for parent in variable.parents if parent not in variables]:
        raise ValueError(
            f"{name!r} has the parent {unknown[0]!r}, which is not in the network. Add it first."
        )
    table_shape(variable, _get_parents(variables, variable))


def attach_table(variables: Variables, variable: Variable, table: AnyTable) -> Variable:
    parents = _get_parents(variables, variable)
    return with_table(variable, parents, placed([*parents, variable], table))


def attach_arrays(variables: Sequence[Variable], tables: Iterable[Doubles | None]) -> Variables:
    """Return `variables` with `tables`, which have no labels. None leaves a variable unchanged."""
    result = {variable.name: variable for variable in variables}
    for variable, table in zip(variables, tables, strict=True):
        table_shape(variable, parents := _get_parents(result, variable))
        result[variable.name] = variable if table is None else with_table(variable, parents, table)
    return result


def add_parent(variables: Variables, parent: Variable, child: Variable) -> Variable:
    if parent.name in child.parents:
        raise ValueError(f"The network already has the arc {parent.name} -> {child.name}.")
    child = checked_variable(child.name, child.states, [*child.parents, parent.name])
    table_shape(child, _get_parents(variables, child))
    Graph([*(variables | {child.name: child}).values()])  # Raises an error that names any cycle.
    return child


def remove_parent(parent: Variable, child: Variable) -> Variable:
    if parent.name not in child.parents:
        hint = f" It has {child.name} -> {parent.name}." if child.name in parent.parents else ""
        raise ValueError(f"The network has no arc {parent.name} -> {child.name}.{hint}")
    return child._replace(parents=tuple(name for name in child.parents if name != parent.name), table=None)


def _get_parents(variables: Variables, variable: Variable) -> list[Variable]:
    return [variables[parent] for parent in variable.parents]
