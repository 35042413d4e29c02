"""The rows of a CSV or TSV file, whose delimiter and header line are found from its content."""

import csv
from collections.abc import Callable, Collection, Iterator
from itertools import count, islice

from ..._utils.errors import warn
from ...io.files import File, inner_suffix
from . import dialects
from .base import TableFormat
from .grid import MAX_TITLES, Candidate, Grid

_LINES_AHEAD = 50  # among which the header and the delimiter are looked for


class DelimitedFile(Grid):
    """Every row must have the first row's number of cells, and those past the header must be empty."""

    unit = "line"

    def __init__(
        self,
        file: File,
        lines: Iterator[str],
        written: TableFormat,
        wanted: Collection[str],
        first_line: int = 1,
    ) -> None:
        super().__init__(file, written)
        self.may_be_plain_text = inner_suffix(file) not in (".csv", ".tsv")
        self._lines = enumerate(lines, first_line)
        self._unread: list[tuple[int, str]] = []  # the next line last
        self._has_row_names = self._has_warned = False
        self._find_header(wanted, "\t" if inner_suffix(file) == ".tsv" else "")
        self._n_named = max((place for place, name in enumerate(self.header, 1) if name != ""), default=0)
        self._width: int | None = None  # of the first row

    def _find_header(self, wanted: Collection[str], preferred: str) -> None:
        """Also chooses the delimiter: that of Excel's "sep=" line, or the one that best splits the header."""
        self.header, self.delimiter, given = [], ",", self.written.delimiter
        for first in self._lines:
            if len(text := first[1]) == 5 and text.startswith("sep=") and text[4] != '"':
                given = given or text[4]
                self._unread.clear()
            elif text.strip(dialects.DELIMITERS + " "):
                break
            elif not self.written.header:
                self._unread.append(first)
        else:
            return
        self.header_place, opening = (
            first[0],
            [text, *(line for _, line in islice(self._lines, _LINES_AHEAD))],
        )
        if (
            self.written.single_values
            and not given
            and dialects.is_split_by_spaces(opening[:MAX_TITLES], wanted)
        ):
            given, opening = " ", list(map(dialects.single_spaced, opening))
            self._lines = ((number, dialects.single_spaced(line)) for number, line in self._lines)  # type: ignore[assignment]
        if self.written.header:
            start = self._read_header(opening, given or preferred + dialects.DELIMITERS, wanted)
        else:
            start, self.delimiter = 0, given or preferred or dialects.steadiest_delimiter(opening)
            self.header = list(range(len(dialects.first_record(opening, self.delimiter)[0])))
        self._unread = [*self._unread, *enumerate(opening[start:], first[0] + start)][::-1]

    def _read_header(self, opening: list[str], delimiters: str, wanted: Collection[str]) -> int:
        """Returns the number of opening lines that the titles and the header take."""
        top, splits = self.header_place, {}

        def candidate(at: int) -> Candidate:
            options = []
            for delimiter in delimiters:
                cells, n_lines = dialects.first_record(opening[at:], delimiter)
                options.append((Candidate.of(top + at, cells, wanted), delimiter, at + n_lines))
            best, delimiter, end = max(options, key=lambda option: (option[0].known, len(option[0].cells)))
            splits[at] = delimiter, end
            return best

        filled = (at for at, line in enumerate(opening) if line.strip(dialects.DELIMITERS + " "))
        self.header_place, self.header, _ = self._choose_header(map(candidate, filled), bool(wanted))
        self.delimiter, end = splits[self.header_place - top]
        self._has_row_names = self._is_from_r(opening[self.header_place - top], opening[end:])
        return end

    def _is_from_r(self, header: str, rows: list[str]) -> bool:
        """`write.table` quotes all text, and starts each row but the header with the row's name."""
        if not (header.startswith('"') and rows and rows[0].startswith('"')):
            return False
        cells, n_lines = dialects.first_record(rows, self.delimiter)
        is_one_more = len(cells) == len(self.header) + 1 and not rows[n_lines - 1].endswith(self.delimiter)
        return is_one_more and (len(self.header) > 1 or cells[0].isdecimal())

    def _data_rows(self) -> Iterator[tuple[int, int, list[str]]]:
        width, skipped = len(self.header), self.written.skip_rows
        for number in count():
            if (first := self._next_line()) is None:
                return
            line, text = first
            cells = self._quoted_cells(first) if '"' in text else text.split(self.delimiter)
            if number not in skipped:
                if self._has_row_names:
                    del cells[0]
                yield number, line, cells if len(cells) == width == self._width else self._fitted(line, cells)

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """With one cell for each column, unless that would shift or lose any."""
        width = len(self.header)
        if width == 1 and not self.written.single_values and not self._has_row_names:
            return [self.delimiter.join(cells)]  # With no other column, a delimiter is part of the text.
        if not "".join(cells).strip():
            return [""] * width
        if self._width is None:
            self._width = len(cells) if self._fits(cells) else width
        is_allowed_short = len(cells) < width and self.written.short_rows
        if not (is_allowed_short or self._fits(cells)):
            raise self.error(line, self._misfit(cells))
        return cells[:width] + [""] * (width - len(cells))

    def _fits(self, cells: list[str]) -> bool:
        is_as_wide = len(cells) >= self._n_named if self._width is None else len(cells) == self._width
        return is_as_wide and not any(cells[len(self.header) :])

    def _misfit(self, cells: list[str]) -> str:
        width = len(self.header)
        problem = f"{len(cells)} cells under a header of {width}."
        if self._width != width or not self.written.header:
            problem = f"{len(cells)} cells, where the first row has {self._width}."
        problem += f" Text that holds {self.delimiter!r} or a line break must be in double quotes"
        if len(cells) < width and not self.written.single_values:
            return f'{problem}, and short rows need missing="empty".'
        if len(cells) == width + 1 and self.written.header:
            return f"{problem}. If each row starts with its name, as in R, add a cell before the header."
        return f"{problem}."

    def _quoted_cells(self, first: tuple[int, str]) -> list[str]:
        """The record that starts on this line. Many TSV files do not quote, so there a quote may be text."""
        taken = [first]
        cells, problem = self._parsed(taken, str)
        if (problem or not self._fits(cells)) and any('\\"' in line for _, line in taken):
            self._put_back(taken)
            cells, problem = self._parsed(taken, dialects.with_doubled_quotes)
            if problem or not self._fits(cells):
                self._put_back(taken)
                cells, problem = self._parsed(taken, str)
        merges_rows = len(taken) > 1 and len(self.header) > 1 and all(self._is_row(line) for _, line in taken)
        if (problem or merges_rows) and self.delimiter == "\t" and self._is_row(first[1]):
            self._put_back(taken)
            return first[1].split("\t")
        if problem:
            raise self.error(first[0], f"a quote is out of place ({problem}).")
        if merges_rows and not self._has_warned:
            self._has_warned = True
            warn(
                f"{self.name}, line {first[0]}: a quoted cell runs on to line {taken[-1][0]}, though each of "
                "these lines looks like a row. If they are rows, double their quotes."
            )
        return cells

    def _parsed(
        self, taken: list[tuple[int, str]], respell: Callable[[str], str]
    ) -> tuple[list[str], csv.Error | None]:
        """The record that starts on the one line in `taken`, which gains the record's other lines."""

        def lines() -> Iterator[str]:
            yield respell(taken[0][1])
            for following in iter(self._next_line, None):
                taken.append(following)
                yield respell(following[1])

        try:
            return dialects.parse_record(lines(), self.delimiter)[0], None
        except csv.Error as error:
            return [], error

    def _put_back(self, taken: list[tuple[int, str]]) -> None:
        """All lines but the first."""
        self._unread += reversed(taken[1:])
        del taken[1:]

    def _is_row(self, line: str) -> bool:
        """Whether it fills the columns when quotes mean nothing."""
        return self._fits(line.split(self.delimiter))

    def _next_line(self) -> tuple[int, str] | None:
        return self._unread.pop() if self._unread else next(self._lines, None)
