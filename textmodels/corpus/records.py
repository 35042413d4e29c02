"""Where a source's documents are, and what is kept beside them."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from .._utils import validation
from .._utils.errors import warn
from ..io.files import TextReader
from ..tables.cell_normalization import is_missing
from ..tables.columns import parsed_cells
from ..tables.readers import BLANK, Records, TableFormat, TableReader, checked_rows
from ..tables.table import Table

SOURCE = "_source"
_BLANK_LINES = re.compile(r"\n\s*\n")

# Its number in its file or the file's name, its text or tokens, and its kept cells.
Record: TypeAlias = tuple[int | str, Any, Sequence[Any]]


@dataclass(frozen=True)
class Layout:
    """The arguments of `Corpus` that say how to read a source."""

    written: TableFormat = TableFormat()  # noqa: RUF009
    fields: tuple[Hashable, ...] = ()
    keep: tuple[Hashable, ...] | None = None
    split: str | None = None

    @classmethod
    def checked(
        cls,
        *,
        field: object = None,
        keep: object = None,
        split: str | None = None,
        header: bool = True,
        skip_rows: object = (),
        delimiter: str | None = None,
        missing: str = "error",
        encoding: str | None = None,
        errors: str = "strict",
    ) -> Self:
        fields = () if field is None else _labels("field", [field] if isinstance(field, tuple) else field)
        if field is not None and not fields:
            raise ValueError("field must name at least one column.")
        if (
            split is not None
            and validation.choice("split", split, ["paragraphs", "files"]) == "files"
            and fields
        ):
            raise ValueError('split="files" makes each whole file a document, so it takes no field.')
        if not isinstance(header, bool):
            raise TypeError(f"header must be True or False, not {header!r:.40}.")
        short_rows = validation.choice("missing", missing, ["error", "empty"]) == "empty"
        written = TableFormat(
            TextReader(encoding, errors), delimiter, header, checked_rows(skip_rows), short_rows
        )
        return cls(written, fields, None if keep is None else _labels("keep", keep), split)

    @property
    def missing_is_empty(self) -> bool:
        return self.written.short_rows

    @property
    def has_metadata(self) -> bool:
        return self.keep is not None or self.split is not None

    @property
    def labels(self) -> list[Hashable]:
        return [*self._fields_of(()), *(self.keep or ())]

    def records(self, table: TableReader) -> Iterator[Record]:
        if isinstance(table, Records) and table.has_no_fields and not self.labels:
            for number, place, text in table.whole():
                yield number, "" if text is BLANK else self._text(table, place, ["the text"], [text]), ()
            return
        if not (fields := self._fields_of(table.header)):
            raise table.lacks(None)
        keep, n = self.keep or (), len(fields)
        sparse = [*keep, *fields] if self.missing_is_empty or n > 1 else [*keep]
        for number, place, cells in table.rows([*fields, *keep], sparse):
            is_plain = n == 1 and type(cells[0]) is str
            yield number, cells[0] if is_plain else self._text(table, place, fields, cells[:n]), cells[n:]

    def _fields_of(self, header: Sequence[Hashable]) -> list[Hashable]:
        """A tuple lists several, unless it is a column's label, as in pandas' MultiIndex."""
        groups = (
            field if isinstance(field, tuple) and field not in header else [field] for field in self.fields
        )
        return [field for group in groups for field in group]

    def _text(self, table: TableReader, place: int, fields: list[Hashable], cells: Sequence[Any]) -> Any:
        """Texts are joined by a line break, and lists of tokens end to end."""
        present = [cell for cell in cells if not is_missing(cell)]
        if not present and not self.missing_is_empty:
            raise table.error(
                place, f'{fields[0]!r} is {cells[0]}. Pass missing="empty" to read it as blank.'
            )
        if all(isinstance(cell, str) for cell in present):
            return "\n".join(present)
        for field, cell in zip(fields, cells, strict=True):
            if isinstance(cell, Mapping | bytes) or not (isinstance(cell, Iterable) or is_missing(cell)):
                hint = ' From pandas, save JSON with orient="records".' if isinstance(cell, Mapping) else ""
                raise table.error(
                    place, f"{field!r} is {cell!r:.40}, not a string or a list of tokens.{hint}"
                )
        if any(isinstance(cell, str) for cell in present):
            raise table.error(place, f"the fields {fields} mix text and lists of tokens.")
        return present[0] if len(present) == 1 else [token for cell in present for token in cell]


class Metadata:
    """Splits records into documents, and notes where each came from."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._names = layout, list(layout.keep or ())
        self.sources: list[int | str] = []
        self.columns: list[list[Any]] = [[] for _ in self._names]  # as the source has them
        self._next_number = self._n_records = 0
        self._is_spelt = False

    def note_table(self, table: TableReader) -> None:
        self._names = list(map(table.name_of, self._names))
        if SOURCE in self._names:
            raise table.error(None, f"{SOURCE!r} is the metadata's own column. To keep yours, rename it.")
        self._is_spelt |= table.is_spelt

    def documents(self, records: Iterable[Record]) -> Iterator[Any]:
        """Records are numbered on from those of earlier files."""
        first, splits = self._next_number, self._layout.split == "paragraphs"
        for source, text, cells in records:
            if isinstance(source, int):
                source += first
                self._next_number = source + 1
            self._n_records += 1
            for document in _paragraphs(text) if splits else [text]:
                self.sources.append(source)
                for column, cell in zip(self.columns, cells, strict=True):
                    column.append(cell)
                yield document

    def table(self) -> Table:
        if self._layout.split == "paragraphs" and len(self.sources) == self._n_records > 0:
            warn('split="paragraphs" split nothing: no document has a blank line within it.')
        columns = map(parsed_cells, self.columns) if self._is_spelt else self.columns
        return Table({**dict(zip(self._names, columns, strict=True)), SOURCE: self.sources})


def _labels(argument: str, given: Any) -> tuple[Hashable, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    labels = [
        label.item() if hasattr(label, "item") else label for label in (given if is_several else [given])
    ]
    if any(isinstance(label, bool) or not isinstance(label, Hashable) for label in labels):
        raise TypeError(
            f"{argument} must be a column's name or position, or a list of them, not {given!r:.60}."
        )
    return tuple(labels)


def _paragraphs(text: object) -> list[str]:
    """A text without any stays one blank document, so that no record is lost."""
    if not isinstance(text, str):
        raise TypeError(f'split="paragraphs" needs text, not tokens such as {text!r:.40}.')
    parts = _BLANK_LINES.split(text.replace("\r\n", "\n").replace("\r", "\n"))
    return [part for part in parts if part.strip()] or [""]
