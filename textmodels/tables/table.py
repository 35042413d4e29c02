"""The small table that results and metadata come in."""

import html
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._utils.types import State
from ..serialization.arrays import pack_keys, read_keys
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .columns import as_column, pack_column, stored_column

_ROWS_SHOWN, _CHARACTERS_SHOWN = 20, 60


@stored_as("Table")
class Table(dict[Any, NDArray[Any]]):
    """A dict of NumPy columns of one length that prints as a table. `pandas.DataFrame(table)` takes it."""

    _n_rows: int | None = stored_field("row_count")  # if the length is fixed

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        (table := super().__new__(cls))._n_rows = None  # Pickle sets the columns before the attributes.
        return table

    def __init__(self, columns: Any = (), n_rows: int | None = None) -> None:
        self._n_rows = n_rows
        self.update(columns)

    def __setitem__(self, name: Hashable, values: Any) -> None:
        column = as_column(name, values)
        n_rows = next((len(self[other]) for other in self if other != name), self._n_rows)
        if n_rows is not None and len(column) != n_rows:
            raise ValueError(f"The column {name!r} has {len(column):,} rows, and the table {n_rows:,}.")
        super().__setitem__(name, column)

    def __missing__(self, name: Hashable) -> NDArray[Any]:
        raise KeyError(f"The table has no column {name!r}. It has: {', '.join(map(repr, self)) or 'none'}.")

    def update(self, columns: Any = (), /, **named: Any) -> None:
        if hasattr(type(columns), "column_names"):  # Arrow
            columns = columns.to_pydict()
        elif hasattr(columns, "columns"):
            columns = {name: columns[name] for name in columns.columns}
        for name, values in dict(columns, **named).items():
            self[name] = values

    def setdefault(self, name: Hashable, values: Any = None, /) -> NDArray[Any]:
        if name not in self:
            self[name] = values
        return self[name]

    def __ior__(self, columns: Any) -> Self:  # type: ignore[override, misc]
        self.update(columns)
        return self

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mapping)
            and self.keys() == other.keys()
            and all(_are_equal(self[name], as_column(name, other[name])) for name in self)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        columns = self._shown()
        widths = [max(map(len, cells)) for cells in columns]
        aligns = ["<" if column.dtype == object else ">" for column in self.values()]
        lines = (
            "  ".join(map("{:{}{}}".format, row, aligns, widths)).rstrip()
            for row in zip(*columns, strict=True)
        )
        return "\n".join([*lines, self._size()])

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for number, row in enumerate(zip(*self._shown(), strict=True))
            for tag in ["td" if number else "th"]
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table><p>{self._size()}</p>"

    def _shown(self) -> list[list[str]]:
        """Each column's name and first cells."""
        return [[_cell(name), *map(_cell, column[:_ROWS_SHOWN])] for name, column in self.items()]

    def _size(self) -> str:
        n_rows = next(map(len, self.values()), self._n_rows or 0)
        return (
            f"[{_ROWS_SHOWN} of {n_rows:,} rows]" if n_rows > _ROWS_SHOWN and self else f"[{n_rows:,} rows]"
        )

    def take(self, rows: slice | Iterable[int] | NDArray[Any]) -> Self:
        """The table of these rows, given as a slice, positions or a mask."""
        return type(self)({name: column[rows].copy() for name, column in self.items()})  # type: ignore[index]


def pack_table(table: Table) -> State:
    checked = Table(table, table._n_rows)
    columns = {str(at): pack_column(column) for at, column in enumerate(checked.values())}
    return {"names": pack_keys(list(table)), "columns": columns}


def stored_table(state: State, n_rows: int | None = None) -> Table:
    names = enumerate(read_keys(state, "names"))
    return Table({name: stored_column(state["columns"][str(at)]) for at, name in names}, n_rows)


def _are_equal(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    return ours.shape == theirs.shape and bool(
        ((ours == theirs) | ((ours != ours) & (theirs != theirs))).all()
    )


def _cell(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float | np.floating) else " ".join(str(value).split())
    return text if len(text) <= _CHARACTERS_SHOWN else text[: _CHARACTERS_SHOWN - 3] + "..."
