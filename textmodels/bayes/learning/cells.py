"""Reads rows, from dicts, a table or its file, as the distinct cells of each column."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...io.files import TextReader
from ...tables import readers
from ...tables.cell_normalization import plain_spelling

_ROWS_AT_ONCE = 256  # few enough that their cells stay in the CPU's cache


class RowFormat(NamedTuple):
    """How the rows are written."""

    missing: frozenset[str] = frozenset()  # the spellings of a missing cell, beside an empty one
    table: readers.TableFormat = readers.TableFormat(single_values=True)

    @classmethod
    def checked(
        cls, missing: str | Iterable[object], delimiter: str | None, encoding: str | None
    ) -> "RowFormat":
        if not isinstance(missing, Iterable):
            raise TypeError(f'missing must list spellings, such as ["NA", "?"], not {missing!r:.40}.')
        spellings = frozenset(map(plain_spelling, [missing] if isinstance(missing, str) else missing))
        return cls(spellings, readers.TableFormat(TextReader(encoding), delimiter, single_values=True))


class Column(NamedTuple):
    values: list[Any]  # each in some row
    indices: NDArray[Any]  # of each row's value
    is_ordered: bool = False  # whether the values are in the user's own order

    def first_row(self, index: int) -> int:
        return int((self.indices == index).argmax())


class Cells(NamedTuple):
    columns: dict[Any, Column]
    n_rows: int
    error_at: Callable[[int, object], ValueError]  # with the place of a row
    is_spelt: bool = False  # whether numbers and booleans came as text


def read_cells(
    rows: Any, written: RowFormat, names: Collection[str], choose: Callable[[list[Any]], list[Any]]
) -> Cells:
    """`choose` picks the wanted labels from the header. `names` help to find that in a file."""
    if isinstance(rows, Mapping) and not any(map(_is_column, rows.values())):
        raise TypeError("rows must be a list of dicts, a DataFrame or a table's file, not a dict of one row.")
    if readers.file_of(rows) is None and not (readers.is_frame(rows) or isinstance(rows, Mapping)):
        if not isinstance(rows, Iterable):
            raise TypeError(
                f"rows must be a list of dicts, a DataFrame or a table's file, not a {type(rows).__name__}."
            )
        return _from_dicts(iter(rows), choose)
    with readers.table_of(rows, written.table, names) as table:
        if isinstance(table, readers.Records):
            return _from_dicts((record for *_, record in table.whole()), choose)
        labels = choose(table.header)
        if isinstance(table, readers.Frame) and labels:
            columns = {label: _from_array(table.column(table.header.index(label))) for label in labels}
            return Cells(columns, len(columns[labels[0]].indices), table.error)
        return _from_table(table, labels)


class _Numbering(dict[Any, int]):
    """Collects one column."""

    def __init__(self) -> None:
        self._values: list[Any] = []
        self._parts: list[NDArray[Any]] = [np.empty(0, np.uint8)]

    def __missing__(self, cell: Hashable) -> int:
        return self.setdefault(cell, self._append(cell))

    def extend(self, cells: Sequence[Any]) -> None:
        try:
            part = np.fromiter(map(self.__getitem__, cells), np.int64, len(cells))
        except TypeError:  # A likelihood cannot be a key.
            part = np.array(
                [self[cell] if isinstance(cell, Hashable) else self._append(cell) for cell in cells]
            )
        self._parts.append(part.astype(np.min_scalar_type(len(self._values))))

    def column(self) -> Column:
        return Column(self._values, np.concatenate(self._parts))

    def _append(self, cell: object) -> int:
        self._values.append(_plain(cell))
        return len(self._values) - 1


def _is_column(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)


def _parts(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])


def _from_dicts(rows: Iterator[Any], choose: Callable[[list[Any]], list[Any]]) -> Cells:
    numberings: dict[Any, _Numbering] = {}
    done = 0
    for part in _parts(rows):
        for number, row in enumerate(part, done):
            if not isinstance(row, Mapping):
                raise TypeError(f"Row {number:,} must be a dict of variables and states, not {row!r:.60}.")
            if not row.keys() <= numberings.keys():
                for name in (name for name in row if name not in numberings):
                    numberings[name] = _Numbering()
                    numberings[name].extend([None] * done)
        for name, numbering in numberings.items():
            numbering.extend([row.get(name) for row in part])
        done += len(part)
    columns = {label: numberings[label].column() for label in choose(list(numberings))}
    return Cells(columns, done, lambda row, problem: ValueError(f"Row {row:,}: {problem}"))


def _from_array(cells: Any) -> Column:
    kind, is_ordered = getattr(cells, "dtype", getattr(cells, "type", None)), False
    if str(kind).lower() in ("float32", "float"):  # The second is Arrow's. Python would add false digits.
        cells = np.asarray(cells, np.float32)
    if hasattr(cells, "factorize") and cells.dtype != object:  # pandas; objects may be likelihoods
        is_ordered = bool(getattr(kind, "ordered", False))
        indices, values = cells.factorize(sort=is_ordered, use_na_sentinel=False)
        if hasattr(values, "categories"):  # With a gap among them, they would come as floats.
            values = [values.categories[code] if code >= 0 else None for code in values.codes]
    elif type(cells) is np.ndarray and cells.ndim == 1 and cells.dtype != object:
        values, indices = np.unique(cells, return_inverse=True)
    else:
        numbering = _Numbering()
        for part in _parts(readers.python_values(cells)):
            numbering.extend(part)
        return numbering.column()
    return Column(list(map(_plain, values)), indices.astype(np.min_scalar_type(len(values))), is_ordered)


def _plain(cell: Any) -> Any:
    """NumPy's scalars as Python's."""
    if not isinstance(cell, np.generic):
        return cell
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell.astype(f"{cell.dtype.kind}8[us]").item()
    return float(str(cell)) if isinstance(cell, np.floating) else cell.item()


def _from_table(table: readers.TableReader, labels: list[Any]) -> Cells:
    numberings, places = [_Numbering() for _ in labels], [np.empty(0, np.int64)]
    for part in _parts(table.rows(labels or [0][: len(table.header)])):
        _, part_places, rows = zip(*part, strict=True)
        places.append(np.array(part_places))
        for numbering, cells in zip(numberings, zip(*rows, strict=True), strict=False):
            numbering.extend(cells)
    columns = {label: numbering.column() for label, numbering in zip(labels, numberings, strict=True)}
    place_of = np.concatenate(places)
    return Cells(
        columns, len(place_of), lambda row, problem: table.error(int(place_of[row]), problem), table.is_spelt
    )
