"""One variable of a network, and the checks on its states and its table."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils.types import Doubles
from ..serialization.pickling import stored_as

Label: TypeAlias = str | int  # the name of a state; a bool is an int
Evidence: TypeAlias = Mapping[str, Label | float | Mapping[Any, float] | None]

ROUNDING = 0.0101  # how far a row may sum from 1: three times 0.33 passes
MAX_PARENTS = 31  # NumPy 1 has 32 axes
MAX_CELLS = 2**27  # of one table


@stored_as("NetworkVariable", keys=["name", "states", "parents", "table"])
class Variable(NamedTuple):
    name: str
    states: tuple[Label, ...]
    parents: tuple[str, ...]
    table: Doubles | None


def checked_variable(name: object, states: object, parents: object) -> Variable:
    """A variable without its table."""
    if not isinstance(name, str) or not name:
        raise TypeError(f"A variable's name must be a string that is not empty, not {name!r}.")
    labels = tuple(_label(name, state) for state in _in_order(f"The states of {name!r}", states))
    if not labels:
        raise ValueError(f"{name!r} needs at least one state.")
    if len(set(labels)) < len(labels) or len(set(map(str, labels))) < len(labels):
        raise ValueError(f"The states of {name!r} must differ, also as text. They are {listed(labels)}.")
    names = tuple(_in_order(f"The parents of {name!r}", parents))
    if not all(isinstance(parent, str) for parent in names):
        raise TypeError(f"The parents of {name!r} must be names of variables, not {listed(names)}.")
    if name in names:
        raise ValueError(f"{name!r} cannot be its own parent: that is a cycle.")
    if len(set(names)) < len(names):
        raise ValueError(f"{name!r} has the parent {Counter(names).most_common(1)[0][0]!r} twice.")
    return Variable(str(name), labels, tuple(map(str, names)), None)


def table_shape(variable: Variable, parents: Sequence[Variable]) -> tuple[int, ...]:
    shape = tuple(len(each.states) for each in [*parents, variable])
    if len(parents) > MAX_PARENTS or math.prod(shape) > MAX_CELLS:
        raise ValueError(
            f"{variable.name!r} has {len(parents)} parents and 10^{math.log10(math.prod(shape)):.1f} cells. "
            f"The limits are {MAX_PARENTS} and {MAX_CELLS:,}: put variables between it and its parents."
        )
    return shape


def with_table(variable: Variable, parents: Sequence[Variable], table: object) -> Variable:
    """With a read-only copy of `table`, in which rounded rows are normalised."""
    name, shape = variable.name, table_shape(variable, parents)
    try:
        values = np.array(table, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"The table of {name!r} must be numbers in shape {shape}: {error}") from None
    if values.shape != shape:
        axes = ", ".join([*variable.parents, name])
        raise ValueError(f"The table of {name!r} has shape {values.shape}. Its axes ({axes}) need {shape}.")
    with np.errstate(invalid="ignore", over="ignore"):
        sums = values.sum(axis=-1, keepdims=True)
    bad = ~(np.abs(sums - 1) <= ROUNDING) | (values < 0).any(axis=-1, keepdims=True)
    if bad.any():
        row = tuple(np.argwhere(bad)[0][:-1])
        given = ", ".join(f"{p.name}={p.states[i]}" for p, i in zip(parents, row, strict=True))
        raise ValueError(
            f"The row of {name!r}{given and ' for '}{given} is not a distribution: "
            f"({listed(values[row].tolist())}) "
            + ("has a negative entry." if (values[row] < 0).any() else f"sums to {sums[row][0]:.6g}, not 1.")
        )
    values /= np.where(np.abs(sums - 1) > 1e-12, sums, 1)  # A row that is normalised keeps its bytes.
    values.flags.writeable = False
    return variable._replace(table=values)


def parents_first(variables: Sequence[Variable]) -> list[Variable]:
    """Otherwise in the given order, so that `add` can rebuild the network."""
    waiting = {variable.name: variable for variable in variables}
    ordered, stack = [], [(variable, False) for variable in reversed(variables)]
    while stack:
        variable, has_parents_done = stack.pop()
        if has_parents_done:
            ordered.append(variable)
        elif waiting.pop(variable.name, None):
            parents = [waiting[name] for name in reversed(variable.parents) if name in waiting]
            stack += [(variable, True), *((parent, False) for parent in parents)]
    return ordered


def state_array(states: Sequence[Label]) -> NDArray[Any]:
    """Of objects if the states' types differ, so that a number does not become text."""
    return np.array(states, None if len(set(map(type, states))) == 1 else object)


def listed(values: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(repr, values[:most])) + (f" and {len(values) - most:,} more" * (len(values) > most))


def _in_order(what: str, values: object) -> Iterable[object]:
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"{what} must be a list, in the order of the table, not {values!r:.60}.")
    return values


def _label(name: str, state: object) -> Label:
    plain = state.item() if isinstance(state, np.generic) else state
    if not isinstance(plain, str | int):
        raise TypeError(f"The states of {name!r} must be str, int or bool, not {state!r:.40}.")
    if plain == "":
        raise ValueError(f"A state of {name!r} is an empty string, which stands for a missing value.")
    return str.__str__(plain) if isinstance(plain, str) else plain if isinstance(plain, bool) else int(plain)
