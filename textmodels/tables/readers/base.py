"""What every kind of table offers: a header, and the rows of chosen columns."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..._utils import validation
from ..._utils.errors import FormatError
from ...io.files import TextReader

# Its number among the data rows, its place for messages, and its cells.
Row: TypeAlias = tuple[int, int, Sequence[Any]]


@dataclass(frozen=True)
class TableFormat:
    """How a table is written."""

    text: TextReader = field(default_factory=TextReader)
    delimiter: str | None = None
    header: bool = True
    skip_rows: Collection[int] = ()
    short_rows: bool = False  # whether a row may lack cells
    single_values: bool = False  # Cells hold no running text, so spaces may separate them too.

    def __post_init__(self) -> None:
        delimiter = self.delimiter
        is_character = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter not in '"\r\n'
        if delimiter is not None and not is_character:
            raise ValueError(f"delimiter must be one character, and no quote or line end, not {delimiter!r}.")


def checked_rows(rows: object) -> Collection[int]:
    """The argument `skip_rows`."""
    if isinstance(rows, range) and (not rows or min(rows[0], rows[-1]) >= 0):
        return rows
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise TypeError(f"skip_rows must list rows, such as [0, 1] for the first two, not {rows!r}.")
    return frozenset(validation.integer("A row in skip_rows", row, minimum=0) for row in rows)


class TableReader(ABC):
    """Its rows can be read once."""

    header: list[Any]
    unit = "row"  # what a row's place counts
    is_file = True
    is_spelt = False  # whether every cell comes as a string, numbers too

    def __init__(self, name: object, written: TableFormat) -> None:
        self.name, self.written = name, written

    @abstractmethod
    def rows(self, labels: Sequence[Hashable], sparse: Collection[Hashable] = ()) -> Iterator[Row]:
        """The cells under `labels`. Where records name their own fields, some may lack those in `sparse`."""

    def error(self, place: int | None, problem: object) -> ValueError:
        where = self.name if place is None else f"{self.name}, {self.unit} {place}"
        return (FormatError if self.is_file else ValueError)(f"{where}: {problem}")

    def lacks(self, label: Hashable) -> ValueError:
        """The error for a column that is not there, or with None for one that was not named."""
        return self.error(None, needs_field(label, self.header))

    def name_of(self, label: Hashable) -> Hashable:
        """A column's own label in place of its position."""
        column = find_column(self.header, label) if isinstance(label, int) else None
        return label if column is None else self.header[column]

    def _column(self, label: Hashable) -> int:
        if (column := find_column(self.header, label)) is None:
            raise self.lacks(label)
        if isinstance(label, str) and self.header.count(self.header[column]) > 1:
            raise self.error(None, f"two columns are named {self.header[column]!r}.")
        return column


def find_column(header: Sequence[Any], label: Hashable) -> int | None:
    """The column with that label, or the only one that differs by case or spacing, or that at a position."""
    if label is None:
        return None
    if label in header:
        return header.index(label)
    close = [column for column, name in enumerate(header) if folded(name) == folded(label)]
    if len(close) == 1:
        return close[0]
    if type(label) is int and -len(header) <= label < len(header):
        return label % len(header)
    return None


def folded(label: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(label)).lower().split())


def needs_field(label: Hashable, header: Iterable[object]) -> str:
    listed = ", ".join(f"{name!r:.40}" for name in list(header)[:30]) or "none"
    if label is None:
        return f"it has columns. Say which holds the text with Corpus(..., field=...). They are: {listed}."
    return f"it has no field {label!r}. It has: {listed}."
