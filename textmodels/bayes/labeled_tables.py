"""A table that comes with labels, as dicts or from pandas, put in the order of its variables' states."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..tables import readers
from ..tables.cell_normalization import plain_spelling
from .noisy_or import NoisyOr
from .variable import Variable, listed


def placed(family: Sequence[Variable], table: Any) -> Any:
    """Order `table` by its labels, at any depth. `family` is the parents and then the variable.

    A table without labels is returned as it is, and one whose labels are not the states is rejected.
    """
    if not family:
        return table
    if isinstance(table, NoisyOr):
        return table.table(family)
    if isinstance(table, Mapping):
        return _from_dicts(family, table)
    if hasattr(table, "axes"):
        return _from_pandas(family, table)
    if hasattr(table, "coords") and hasattr(table, "to_series"):  # xarray
        return _from_pandas(family, table.to_series()) if table.coords else table
    if readers.is_frame(table):
        return _from_columns(family, readers.Frame(table, readers.TableFormat()))
    if isinstance(table, list | tuple) and len(family) > 1:
        return [placed(family[1:], row) for row in table]
    return table


def _from_pandas(family: Sequence[Variable], table: Any) -> Any:
    *parents, variable = family
    if table.ndim == 2 and (
        variable.name in table.index.names or {*table.columns.names} & {*variable.parents}
    ):
        table = table.T
    if all(map(_is_unlabelled, table.axes)):
        for axis, each in zip(table.axes, family, strict=False):
            _reject_ambiguous_axis(axis, each, variable)
        return table
    for frame in table, table.T:
        groups = [family] if frame.ndim == 1 else [parents, [variable]]
        orders = [_axis_order(axis, group) for axis, group in zip(frame.axes, groups, strict=True)]
        if all(orders):
            for axis, group in zip(frame.axes, groups, strict=True):
                if len(group) == 1 and _is_unlabelled(axis):
                    _reject_ambiguous_axis(axis, group[0], variable)
            return frame.to_numpy()[np.ix_(*orders)].reshape([len(each.states) for each in family])
    raise _make_label_error(family, table.axes)


def _from_columns(family: Sequence[Variable], frame: readers.Frame) -> Any:
    """A frame without an index, as in Polars and Arrow, has labels for its columns only."""
    if not (order := label_order(frame.header, family[-1:])):
        raise _make_label_error(family, [frame.header])
    values = np.column_stack([frame.column(index) for index in order])
    shape = [len(each.states) for each in family]
    return values.reshape(shape) if values.size == math.prod(shape) else values


def _reject_ambiguous_axis(axis: Any, axis_variable: Variable, variable: Variable) -> None:
    """pandas gives `Series({0: p, 1: q})` the same index as `Series([p, q])`."""
    order = label_order(axis, [axis_variable])
    if order != sorted(order) and not any(isinstance(state, bool) for state in axis_variable.states):
        raise ValueError(
            f"The table of {variable.name!r} has the labels {listed(list(axis))}, which are either positions "
            f"or the states of {axis_variable.name!r} ({listed(axis_variable.states)}) in another order. "
            "Pass a dict to match by label, or table.to_numpy() to match by position."
        )


def _make_label_error(family: Sequence[Variable], axes: Iterable[Iterable[Any]]) -> ValueError:
    expected = "; ".join(f"{each.name!r} has {listed(each.states)}" for each in family)
    actual = " and ".join(f"({listed(list(axis))})" for axis in axes)
    return ValueError(
        f"The labels of the table of {family[-1].name!r} must be the states, each once: {expected}. Got "
        f"{actual}. Rename the labels, or pass a NumPy array to match by position."
    )


def _from_dicts(family: Sequence[Variable], table: Any) -> Any:
    """A key is a state of the first variable, or a tuple with one for each of the first few."""
    depth = len(first) if isinstance(first := next(iter(table), None), tuple) else 1
    if not (order := label_order(table, family[:depth])):
        raise ValueError(
            f"The table of {family[-1].name!r} needs a key for each state of "
            f"{listed([each.name for each in family[:depth]])}. It has {listed(list(table))}."
        )
    values = list(table.values())
    parts = [placed(family[depth:], values[position]) for position in order]
    for each in reversed(family[1:depth]):
        parts = [parts[i : i + len(each.states)] for i in range(0, len(parts), len(each.states))]
    return parts


def _axis_order(axis: Any, variables: Sequence[Variable]) -> list[int]:
    names, size = [each.name for each in variables], math.prod(len(each.states) for each in variables)
    if _is_unlabelled(axis) or not variables:
        return list(range(size)) * (len(axis) == size)
    if len(names) > 1 and sorted(map(str, axis.names)) == sorted(names):
        axis = axis.reorder_levels(names)
    elif len(axis.names) == len(names) > 1 and any(
        level in names and level != name for level, name in zip(axis.names, names, strict=True)
    ):
        return []  # A level is named after another variable than the one at its position.
    return label_order(axis, variables)


def label_order(labels: Iterable[Any], variables: Sequence[Variable]) -> list[int]:
    """The position of each combination of the variables' states; empty unless the labels are just those."""
    given = [label if isinstance(label, tuple) else (label,) for label in labels]
    for spelt in (lambda states: states), (lambda states: tuple(map(plain_spelling, states))):
        positions = {spelt(label): position for position, label in enumerate(given)}
        order = [
            positions.get(spelt(states), -1) for states in itertools.product(*(v.states for v in variables))
        ]
        if sorted(order) == list(range(len(given))):
            return order
    return []


def _is_unlabelled(axis: Any) -> bool:
    """Whether it has the numbers that pandas gives by default, which are no states."""
    return type(axis).__name__ == "RangeIndex" and axis.name is None and list(axis) == list(range(len(axis)))
