"""A sheet of a workbook, with each cell spelt as it would be in a CSV file."""

import re
import zipfile
from collections.abc import Collection, Iterator
from itertools import dropwhile, islice
from typing import Any, BinaryIO

from ..._utils.errors import warn
from ..._utils.memory import require_memory
from ..._utils.optional_dependencies import require
from ...io.archives import check_expansion, explained
from .base import TableFormat
from .grid import MAX_TITLES, Candidate, Grid

_BYTES_PER_CELL = 32  # calamine holds the whole rectangle, empty cells too.
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d+)"')


class Sheet(Grid):
    """The first visible sheet with the most wanted columns."""

    def __init__(self, name: object, file: BinaryIO, written: TableFormat, wanted: Collection[str]) -> None:
        super().__init__(name, written)
        calamine = require("python_calamine", "Reading a workbook", "tables")
        _check_size(name, file)
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            titles = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet
                and sheet.visible == calamine.SheetVisibleEnum.Visible
            ]
            loaded = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
            sheets = [sheet for sheet in loaded if sheet.height]
        except calamine.CalamineError as error:
            problem = f"the workbook is damaged, has a password, or is of an unknown kind ({error})."
            raise self.error(None, problem) from error
        self.header = []
        self._rows: Iterator[tuple[int, list[str]]] = iter(())
        if sheets:
            self._open(self._best(sheets, wanted), wanted)

    def _best(self, sheets: list[Any], wanted: Collection[str]) -> Any:
        known = [max((row.known for row in _opening(_rows(sheet), wanted)), default=0) for sheet in sheets]
        most = max(known)
        best, *rivals = (sheet for sheet, count in zip(sheets, known, strict=True) if count == most)
        if wanted and not most:  # The error will list the columns of the sheet that most likely has the data.
            best = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        elif rivals:
            warn(
                f"{self.name}: only sheet {best.name!r} is read, not {rivals[0].name!r}. To read several, "
                "save each as a file, or join them with pandas."
            )
        if len(sheets) > 1:
            self.name = f"{self.name}, sheet {best.name!r}"
        return best

    def _open(self, sheet: Any, wanted: Collection[str]) -> None:
        self._rows, opening = _rows(sheet), _opening(_rows(sheet), wanted)
        if opening and self.written.header:
            self.header_place, self.header, _ = self._choose_header(opening, bool(wanted))
            self._rows = dropwhile(lambda row: row[0] <= self.header_place, self._rows)
        elif opening:
            self.header = list(range(len(opening[0].cells)))

    def _data_rows(self) -> Iterator[tuple[int, int, list[str]]]:
        skipped = self.written.skip_rows
        return ((number, *row) for number, row in enumerate(self._rows) if number not in skipped)


def _opening(rows: Iterator[tuple[int, list[str]]], wanted: Collection[str]) -> list[Candidate]:
    return list(islice((Candidate.of(*row, wanted) for row in rows if any(row[1])), MAX_TITLES + 1))


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Numbered as the spreadsheet shows them. calamine leaves out empty columns at the left, but no rows."""
    margin = [""] * sheet.start[1]
    return enumerate(([*margin, *map(_spelt, cells)] for cells in sheet.iter_rows()), 1)


def _spelt(cell: object) -> str:
    """A workbook holds every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell)


def _check_size(name: object, file: BinaryIO) -> None:
    """Before calamine unpacks anything, since it ends the process when memory runs out."""
    if zipfile.is_zipfile(file):
        with explained(name), zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            check_expansion(name, sum(e.compress_size for e in entries), sum(e.file_size for e in entries))
            for entry in entries:
                if entry.filename.startswith("xl/worksheets/"):
                    with archive.open(entry) as sheet:
                        _check_extent(name, sheet.read(4096))
    file.seek(0)


def _check_extent(name: object, opening: bytes) -> None:
    if last := _LAST_CELL.search(opening):
        width = sum((letter - 64) * 26**power for power, letter in enumerate(last[1][::-1]))
        require_memory(
            _BYTES_PER_CELL * width * int(last[2]),
            f"A sheet of {name}, which reaches to cell {(last[1] + last[2]).decode()},",
            "Delete the rows and columns outside the table, or save it as CSV.",
        )
