"""A network's tables laid end to end, as the kernels read them."""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._utils.arrays import BLOCK, offsets_of, spans
from ..._utils.types import Doubles, Ids, Longs
from ..graph import Graph

Axes: TypeAlias = list[tuple[int, int]]  # the variables of a table, each with its stride


class Factors:
    """Factor i is the table of variable i. Further factors may follow, over the variables of `more`."""

    def __init__(self, graph: Graph, tables: Sequence[Doubles], more: Sequence[list[int]] = ()) -> None:
        self.graph = graph
        self.scopes = [*([*parents, own] for own, parents in enumerate(graph.parents)), *more]
        self.axes = [axes_of(scope, graph.sizes) for scope in self.scopes]
        self.offsets = offsets_of(np.array([table.size for table in tables], np.int64))
        self.starts: list[int] = self.offsets.tolist()
        self.values = with_logs(np.concatenate([table.ravel() for table in tables]))
        self._axes = np.array([axis for axes in self.axes for axis in axes], np.int64).T
        self._first_axes = offsets_of(np.array([len(scope) for scope in self.scopes]))[:-1]

    def with_values(self, values: Doubles) -> Self:
        """Other tables of the same shapes."""
        other = copy.copy(self)
        other.values = values
        return other

    def split(self, cells: Doubles) -> list[Doubles]:
        """An array like `values[0]` as one table for each factor."""
        parts = zip(np.split(cells, self.offsets[1:-1]), self.scopes, strict=True)
        return [part.reshape([self.graph.sizes[v] for v in scope]) for part, scope in parts]

    def cells(self, rows: NDArray[Any]) -> Longs:
        """The cell of each table that each row selects. It means nothing where the row has a gap."""
        variables, strides = self._axes
        return np.add.reduceat(rows[..., variables] * strides, self._first_axes, axis=-1) + self.offsets[:-1]

    def count(self, rows: NDArray[Any]) -> Doubles:
        """How many rows select each cell. A row with a gap in a table's variables selects none of it."""
        counts = np.zeros(self.offsets[-1])
        for part in spans(len(rows), BLOCK // len(self.graph)):
            cells, gaps = self.cells(rows[part]), rows[part] < 0
            whole = self.cells(gaps) == self.offsets[:-1] if gaps.any() else True
            counts += np.bincount(cells[whole].ravel(), minlength=len(counts))
        return counts

    def log_product(self, rows: Ids, factors: Iterable[int]) -> Doubles:
        """Of these factors, whose variables all have a state in each row."""
        logs: Doubles = self.values[1][self.cells(rows)[..., list(factors)]].sum(axis=-1)
        return logs


def axes_of(scope: Sequence[int], sizes: Sequence[int]) -> Axes:
    stride = math.prod(sizes[variable] for variable in scope)
    return [(variable, stride := stride // sizes[variable]) for variable in scope]


def with_logs(cells: Doubles) -> Doubles:
    with np.errstate(divide="ignore"):
        return np.stack([cells, np.log(cells)])
