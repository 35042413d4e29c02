"""Tables that are lines of text cells, among which the header must be found: CSV files and sheets."""

import re
from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._utils.errors import warn
from .base import Row, TableReader, folded, needs_field

MAX_TITLES = 10  # lines above a header
_TAGGED_EXPORT = re.compile(r"FN |TY  - |PMID- |@\w+\{")  # Web of Science, RIS, PubMed, BibTeX


class Candidate(NamedTuple):
    """A row that may be the header."""

    place: int
    cells: list[str]
    known: int  # how many of the wanted names it has

    @classmethod
    def of(cls, place: int, cells: list[str], wanted: Collection[str]) -> "Candidate":
        return cls(place, cells, sum(folded(cell) in wanted for cell in cells))

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def wanted_names(labels: Iterable[Hashable]) -> set[str]:
    return {folded(label) for label in labels if isinstance(label, str)}


class Grid(TableReader):
    is_spelt = True
    header_place = 1
    may_be_plain_text = False

    @abstractmethod
    def _data_rows(self) -> Iterator[tuple[int, int, list[str]]]:
        """Those that are not skipped, each with a cell for every column."""

    def rows(self, labels: Sequence[Hashable], sparse: Collection[Hashable] = ()) -> Iterator[Row]:
        columns, may_warn = list(map(self._column, labels)), self.written.header and len(self.header) > 1
        takes_all = columns == list(range(len(self.header)))
        for number, place, cells in self._data_rows():
            if may_warn and (cells == self.header or (number < 2 and _is_from_qualtrics(cells))):
                may_warn = self._warn_of_header_row(number, place, cells)
            yield number, place, cells if takes_all else [cells[column] for column in columns]

    def lacks(self, label: Hashable) -> ValueError:
        if _TAGGED_EXPORT.match(str(self.header[0]) if self.header else ""):
            advice = "this is a tagged export of references. Export them as a table: tab-delimited or CSV."
        elif not self.written.header:
            advice = f"with header=False, give a column's position from 0 to {len(self.header) - 1}."
        else:
            advice = (
                f"{needs_field(label, self.header)} "
                "If its first row is no header, pass header=False and the column's position."
            )
            if self.may_be_plain_text and len(self.header) < 2:
                advice += " Plain text needs no field."
        return self.error(self.header_place, advice)

    def _choose_header(self, candidates: Iterable[Candidate], by_name: bool) -> Candidate:
        """The first with a wanted name. Those above it are titles, provided that each has fewer cells."""
        seen: list[Candidate] = []
        for candidate in candidates:
            seen.append(candidate)
            if candidate.known or not by_name or len(seen) > MAX_TITLES:
                break
        *above, last = seen
        if not last.known:
            return seen[0]
        if any(title.filled >= last.filled for title in above):
            raise self.error(
                above[0].place,
                f"the header is {above[0].cells!r:.200}, without the wanted names. If {self.unit} "
                f"{last.place} is the header, delete the {self.unit}s above it; if there is none, add one.",
            )
        return last

    def _warn_of_header_row(self, number: int, place: int, cells: list[str]) -> bool:
        """Returns False, since one warning is enough."""
        what, rows = "repeats the header", f"[{number}]"
        if cells != self.header:
            what = "belongs to the header of a Qualtrics export"
            rows = "[0, 1]" if number or self.unit == "line" else "[0]"
        warn(
            f"{self.name}, {self.unit} {place} {what}, and is read as data. "
            f"To leave it out, pass skip_rows={rows}."
        )
        return False


def _is_from_qualtrics(cells: list[str]) -> bool:
    """Under its header come the questions' texts and then, in a CSV file, their ids."""
    return any(cell == "Response ID" or cell.startswith('{"ImportId"') for cell in cells)
