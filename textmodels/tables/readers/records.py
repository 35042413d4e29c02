"""Tables whose records each name their own fields: dicts, JSON Lines and JSON arrays."""

import json
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

from ..._utils.errors import FormatError
from .base import Row, TableFormat, TableReader, find_column, needs_field

BLANK: Mapping[Any, Any] = {}  # the record of a blank line, told from an empty one by its identity


class Records(TableReader):
    """The header is the first record's fields."""

    def __init__(
        self, name: object, written: TableFormat, records: Iterable[tuple[int, Any]], unit: str
    ) -> None:
        super().__init__(name, written)
        self.unit, opening, rest = unit, [], iter(records)
        self._first: tuple[int | None, Any] = None, BLANK
        for self._first in rest:
            opening.append(self._first)
            if self._first[1] is not BLANK:
                break
        self.header = list(self._first[1]) if isinstance(self._first[1], Mapping) else []
        self._records = chain(opening, rest)

    @classmethod
    def in_memory(cls, name: str, written: TableFormat, items: Iterable[Any]) -> Self:
        records = cls(name, written, enumerate(items), "item")
        records.is_file = False
        return records

    @property
    def has_no_fields(self) -> bool:
        """As an array of strings has none."""
        return self._first[1] is BLANK or isinstance(self._first[1], str | list)

    def whole(self) -> Iterator[tuple[int, int, Any]]:
        """As `rows`, with each record as it is."""
        skipped = self.written.skip_rows
        return ((number, *record) for number, record in enumerate(self._records) if number not in skipped)

    def rows(self, labels: Sequence[Hashable], sparse: Collection[Hashable] = ()) -> Iterator[Row]:
        columns = [find_column(self.header, label) for label in labels]
        keys = [label if at is None else self.header[at] for label, at in zip(labels, columns, strict=True)]
        unseen = [key for key in keys if key not in self.header]
        for number, place, record in self.whole():
            try:
                cells = [record[key] for key in keys]
            except (KeyError, TypeError, IndexError):
                record = self._respelt(record, keys)
                self._check_gaps(place, record, dict(zip(keys, labels, strict=True)), sparse)
                cells = ["" if record is BLANK else record.get(key) for key in keys]
            if unseen:
                unseen = [key for key in unseen if key not in record]
            yield number, place, cells
        if unseen and self._first[1] is not BLANK:  # It is in no record, so it was misspelt.
            raise self.lacks(unseen[0])

    def lacks(self, label: Hashable) -> ValueError:
        return self.error(self._first[0], needs_field(label, self.header))

    def _respelt(self, record: Any, keys: list[Hashable]) -> Any:
        """With those of `keys` that it spells in another case, as a later record may."""
        if not isinstance(record, Mapping) or not (others := [n for n in record if n not in self.header]):
            return record
        columns = {
            key: find_column(others, key) for key in keys if isinstance(key, str) and key not in record
        }
        return {**record, **{key: record[others[at]] for key, at in columns.items() if at is not None}}

    def _check_gaps(
        self, place: int | None, record: object, labels: dict[Any, Hashable], sparse: Collection[Hashable]
    ) -> None:
        if not isinstance(record, Mapping):
            raise self.error(place, f"expected a record with fields, found {record!r:.40}.") from None
        for key, label in labels.items():
            if key not in record and label not in sparse and record is not BLANK:
                raise self.error(place, needs_field(label, record)) from None


def json_records(name: object, lines: Iterator[str], written: TableFormat) -> Records:
    """JSON Lines is read as it is needed. An array, or an object on several lines, is read whole."""
    opening = []
    for line in lines:
        opening.append(line)
        if line.strip():
            break
    first = opening[-1].strip() if opening else ""
    if not first.startswith("[") and first != "{":
        return Records(name, written, _objects_on_lines(name, chain(opening, lines)), "line")
    try:
        whole = json.loads("\n".join(chain(opening, lines)), strict=False)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"{name}, line {getattr(error, 'lineno', 1)}: not JSON, nor JSON Lines, which has one object on "
            f"each line ({error})."
        ) from None
    return Records(name, written, enumerate(whole if isinstance(whole, list) else [whole], 1), "record")


def _objects_on_lines(name: object, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    parse = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        try:
            record = parse(line) if line.strip() else BLANK
        except (ValueError, RecursionError) as error:
            raise FormatError(
                f"{name}, line {number}: not JSON Lines, which has one object on each line ({error})."
            ) from None
        if not isinstance(record, dict):
            raise FormatError(
                f"{name}, line {number}: JSON Lines has one object on each line, "
                f"not a {type(record).__name__}."
            )
        yield number, record
