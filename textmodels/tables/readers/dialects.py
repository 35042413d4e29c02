"""Splitting lines into cells, and finding the delimiter that does it."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ..._utils.threads import fork_safe_lock

DELIMITERS = ",;\t|"
_RAREST_FIRST = "\t|;,"  # in running text
_csv_limit = fork_safe_lock()


def parse_record(lines: Iterable[str], delimiter: str) -> tuple[list[str], int]:
    """The first record, and how many lines it takes. The lines come without their ends.

    The csv module's limit on a cell's size is global, so it is lifted only meanwhile.
    """
    with _csv_limit:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True)
            return next(reader), reader.line_num
        finally:
            csv.field_size_limit(limit)


def first_record(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """As `parse_record`, except that a quote which is out of place is a character."""
    with suppress(csv.Error):
        return parse_record(lines, delimiter)
    return lines[0].split(delimiter), 1


def steadiest_delimiter(lines: list[str]) -> str:
    """For a table without a header: the one that gives most of these rows as many cells as the first."""

    def agreement(delimiter: str) -> int:
        widths = list(islice(_widths(lines, delimiter), 20))
        return widths.count(widths[0]) - len(widths) if widths[0] > 1 else -len(lines) - 1

    return max(_RAREST_FIRST, key=agreement)


def _widths(lines: list[str], delimiter: str) -> Iterator[int]:
    while lines:
        cells, n_lines = first_record(lines, delimiter)
        if lines[0].strip():
            yield len(cells)
        lines = lines[n_lines:]


def is_split_by_spaces(opening: list[str], wanted: Collection[str]) -> bool:
    """Whether spaces split the first line into wanted names, and no line is an ordinary header."""
    lines = [line.lower().replace('"', "") for line in opening]
    cells = {cell.strip() for line in lines for cell in re.split(f"[{DELIMITERS}]", line)}
    return len(set(lines[0].split()).intersection(wanted)) > 1 and cells.isdisjoint(wanted)


def single_spaced(line: str) -> str:
    return re.sub(r'("[^"]*")| +', lambda found: found[1] or " ", line.strip(" "))


def with_doubled_quotes(line: str) -> str:
    """Spark and MySQL put a backslash before a quote or a backslash, where the standard doubles the quote."""
    return re.sub(r'\\(["\\])', lambda found: '""' if found[1] == '"' else "\\", line)
