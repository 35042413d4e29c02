"""Lays out bucket trees for the kernel. `_ext/bayes/bucket_tree.pxd` says what the fields mean."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._ext.bayes import inference as kernels
from ..._utils.types import Longs
from .factors import Axes, Factors, axes_of


class _Input(NamedTuple):
    is_message: bool
    start: int
    axes: Axes


class PlanBuilder:
    def __init__(self, factors: Factors) -> None:
        self._factors = factors
        self._buckets: list[tuple[int, ...]] = []
        self._inputs: list[tuple[int, ...]] = []
        self._axes: Axes = []
        self._separators: list[int] = []
        self._messages = 0
        self.blocks: list[tuple[int, int, bool]] = []
        self.parents: list[int] = []  # of each bucket

    def add_tree(self, order: Sequence[int], tables: Iterable[int]) -> list[int]:
        """A block that sums `order` out of the product of `tables`, while all other variables are held.

        Returns the tables that depend on held variables alone.
        """
        first, sizes = len(self._buckets), self._factors.graph.sizes
        position = {variable: i for i, variable in enumerate(order)}
        inputs: list[list[_Input]] = [[] for _ in order]
        constant = []
        for table in tables:
            if positions := [
                position[variable] for variable in self._factors.scopes[table] if variable in position
            ]:
                inputs[min(positions)].append(self._table(table))
            else:
                constant.append(table)
        for variable, own in zip(order, inputs, strict=True):
            free = {other for source in own for other, _ in source.axes if other in position} - {variable}
            separator = sorted(free, key=position.__getitem__)
            message = _Input(True, self._messages, axes_of(separator, sizes))
            self._add_bucket(variable, own, separator, first + position[separator[0]] if separator else -1)
            if separator:
                inputs[position[separator[0]]].append(message)
            self._messages += message.axes[0][1] * sizes[separator[0]] if separator else 1
        self.blocks.append((first, len(self._buckets), bool(order)))
        return constant

    def add_draws(self, draws: Sequence[tuple[int, Iterable[int]]]) -> None:
        """A block that samples each variable in turn from the product of its tables."""
        first = len(self._buckets)
        for variable, tables in reversed(draws):
            self._add_bucket(variable, [self._table(table) for table in tables], [], -1)
        self.blocks.append((first, len(self._buckets), False))

    def finish(self) -> "kernels.BucketPlan":
        return kernels.BucketPlan(
            _matrix(self._buckets, 8),
            _matrix(self._inputs, 6),
            _matrix(self._axes, 2),
            _matrix(self.blocks, 3),
            np.array([*self._separators, 0], np.int64),
            np.array(self._factors.graph.sizes, np.int64),
            self._messages,
        )

    def _table(self, table: int) -> _Input:
        return _Input(False, self._factors.starts[table], self._factors.axes[table])

    def _add_bucket(self, variable: int, inputs: list[_Input], separator: list[int], parent: int) -> None:
        first_input, first_axis = len(self._inputs), len(self._separators)
        for is_message, start, axes in inputs:
            strides, first = dict(axes), len(self._axes)
            own = strides.pop(variable)
            free = [(other, strides.pop(other)) for other in separator if other in strides]
            self._axes += [*strides.items(), *free]
            self._inputs.append((is_message, start, own, first, first + len(strides), len(self._axes)))
        self._separators += separator
        ranges = first_input, len(self._inputs), first_axis, len(self._separators)
        self._buckets.append((variable, self._factors.graph.sizes[variable], *ranges, self._messages, parent))
        self.parents.append(parent)


def _matrix(rows: Sequence[tuple[int, ...]], width: int) -> Longs:
    return np.array(rows, np.int64).reshape(-1, width)
