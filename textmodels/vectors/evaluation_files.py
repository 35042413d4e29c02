"""Reads the usual evaluation sets as they are published: in tables, or split by spaces."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

from .._utils.errors import FormatError
from .._utils.types import PathLike
from ..io.files import TextReader
from ..io.urls import to_local_path
from ..tables import readers
from ..tables.cell_normalization import is_missing

_QUESTION_COLUMNS = (
    ["word1", "word2", "word3", "target"],
    ["word1", "word2", "word3", "word4"],
    list("abcd"),
)
_RATING_COLUMNS = ("simlex999", "similarity", "score", "humanmean", "mean", "rating", "sim")
_MISSING = ("na", "n/a", "nan", "null", "none", "-")
_OWNER_COLUMN = re.compile(r"(session|user|customer|visitor|order|invoice|basket)(id|idx|no)?")
_TIME_COLUMN = re.compile(r"(event|click|invoice)?(ts|time|timestamp|date|datetime)")
_MIN_TIMESTAMP = 1e7  # Unix times and dates such as 20240131 are larger, and no rating scale is.
_EVENTS_HINT = "This is a table of events, not of rated pairs. Score a recommender with Item2Vec.evaluate."
_NO_HEADER = readers.TableFormat(header=False)
_HASHTAG = re.compile(r"#\w+")
_PART_OF_SPEECH = re.compile(r"(.+)-[nvjar]")  # as in MEN's "sun-n"


def read_questions(path: PathLike) -> tuple[list[str], list[list[str]]]:
    """Each question's section and its four words. A line `: name` or a column `type` gives the section."""
    sections: list[str] = []
    questions: list[list[str]] = []
    section, width, columns, section_column = "", 4, [0, 1, 2, 3], None
    for where, cells in _rows(path, are_names_needed=_question_header):
        names, header = [_plain_name(cell) for cell in cells], _question_header(cells)
        if cells[0].startswith(":"):
            section = " ".join(cells)[1:].strip()
        elif header and not questions and not section:
            width, columns = len(cells), [names.index(name) for name in header]
            section_column = next((names.index(name) for name in ("type", "section") if name in names), None)
        elif len(cells) == width:
            sections.append(section if section_column is None else cells[section_column])
            questions.append([cells[column] for column in columns])
        else:
            raise FormatError(
                f"{where}: expected a question of {width} fields, found {len(cells)}: {cells!r:.80}."
            )
    if not questions:
        raise FormatError(f"{path!s:.200}, line 1: there are no questions in this file.")
    return sections, questions


def read_ratings(
    path: PathLike, delimiter: str | None = None, encoding: str | None = None
) -> tuple[list[list[str]], list[float]]:
    """Return pairs of words and their ratings: the third column, unless a header names another.

    In a text file, the delimiter is detected for each line that does not contain `delimiter`.
    """
    pairs: list[list[str]] = []
    ratings: list[float] = []
    (first, second, column), header_allowed = (0, 1, 2), True
    for where, cells in _rows(path, are_names_needed=bool, delimiter=delimiter, encoding=encoding):
        rating = _number(cells[column]) if max(first, second, column) < len(cells) else None
        if rating is not None and rating >= _MIN_TIMESTAMP:
            raise FormatError(f"{where}: {cells[column]} is a time or an id, not a rating. {_EVENTS_HINT}")
        if rating is not None:
            pairs.append([cells[first], cells[second]])
            ratings.append(rating)
        elif header_allowed and len(cells) >= 3 and _is_header(cells):
            first, second, column = _rating_columns(where, cells)
        else:
            raise FormatError(f"{where}: expected two words and a rating, found {cells!r:.80}.")
        header_allowed = False
    if not pairs:
        raise FormatError(f"{path!s:.200}, line 1: there are no rated pairs in this file.")
    if all(_PART_OF_SPEECH.fullmatch(word) for pair in pairs for word in pair):
        pairs = [[word[:-2] for word in pair] for pair in pairs]
    return pairs, ratings


def read_pairs(path: PathLike) -> Iterator[list[str]]:
    """A dictionary: two words on each line."""
    for where, cells in _rows(path, fields=2):
        if len(cells) != 2:
            raise FormatError(f"{where}: expected a word and its translation, found {cells!r:.80}.")
        yield cells


def _question_header(cells: list[str]) -> list[str] | None:
    names = set(map(_plain_name, cells))
    return next((wanted for wanted in _QUESTION_COLUMNS if set(wanted) <= names), None)


def _rating_columns(where: str, header: list[str]) -> tuple[int, int, int]:
    """The columns of the two words and of the rating."""
    names = [_plain_name(cell) for cell in header]
    known = [names.index(name) for name in _RATING_COLUMNS if name in names][:1]
    others = [column for column in range(not names[0], len(names)) if column not in known]
    words = (
        [names.index(name) for name in ("word1", "word2")] if {"word1", "word2"} <= {*names} else others[:2]
    )
    ratings = known or [column for column in others if column not in words]
    # Two columns of users, such as user1 and user2, are pairs. One column of users beside items is not.
    owner_columns = [column for column in words if _OWNER_COLUMN.fullmatch(names[column])]
    time_columns = [column for column in [*words, *ratings] if _TIME_COLUMN.fullmatch(names[column])]
    if event_columns := (owner_columns if len(owner_columns) == 1 else []) + time_columns:
        raise FormatError(
            f"{where}: the column {header[event_columns[0]]!r} is not a word or a rating. {_EVENTS_HINT}"
        )
    if len(words) < 2 or len(ratings) != 1:
        raise FormatError(
            f"{where}: which of {header} is the rating? Name the columns word1, word2 and score."
        )
    return words[0], words[1], ratings[0]


def _is_header(cells: list[str]) -> bool:
    """Not a pair with "n/a", a spreadsheet's "#DIV/0!" or a mistyped number for its rating."""
    is_name = cells[2].lower() not in _MISSING and re.match(r"[^\W\d]", cells[2])
    return bool(is_name or {"word1", *_RATING_COLUMNS}.intersection(map(_plain_name, cells)))


def _plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def holds_questions(path: PathLike) -> bool:
    """Whether these are analogies. A rated pair has a number after its words; four integers are keys."""
    for _, cells in islice(_rows(path), 3):
        are_keys = cells[0].startswith(":") or (len(cells) == 4 and all(map(str.isdecimal, cells)))
        if not are_keys and any(_number(cell) is not None for cell in cells[2:]):
            return False
    return True


def _rows(
    source: Any,
    fields: int = 3,
    are_names_needed: Callable[[list[str]], object] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[str, list[str]]]:
    """Where each row is, and its cells, of which it should have `fields` or more.

    The column names of JSON, Parquet or a data frame come as a first row if `are_names_needed` says so.
    """
    path = None if readers.is_frame(source) else readers.unwrapped(to_local_path(source))
    with ExitStack() as stack:
        if path is None:
            table: readers.TableReader = readers.Frame(source, _NO_HEADER)
        elif readers.is_binary_table(path) or readers.holds_json(path):
            table = stack.enter_context(readers.open_table(path, _NO_HEADER, ()))
        else:
            lines: Iterator[str] = TextReader(encoding).lines(path)
            if delimiter:
                lines = (line if "\t" in line else line.replace(delimiter, "\t") for line in lines)
            yield from _split(f"{source}, line", enumerate(lines, 1), fields)
            return
        names = [name for name in table.header if isinstance(name, str)]
        if names and are_names_needed and are_names_needed(names):
            yield f"{table.name}", names
        rows = ((place, list(map(_spelt, cells))) for _, place, cells in table.rows(table.header))
        if names:
            yield from ((f"{table.name}, {table.unit} {place}", cells) for place, cells in rows if any(cells))
        else:  # A sheet may have titles, comments and sections, as text does.
            yield from _split(
                f"{table.name}, row", ((place, "\t".join(cells)) for place, cells in rows), fields
            )


def _spelt(cell: object) -> str:
    return "" if is_missing(cell) else " ".join(unicodedata.normalize("NFC", str(cell)).split())


def _split(unit: str, lines: Iterator[tuple[int, str]], fields: int) -> Iterator[tuple[str, list[str]]]:
    """Blank lines and `#` comments are skipped, and so are titles above a table."""
    opening = list(islice(lines, 10))
    for number, line in chain(opening[_count_titles([line for _, line in opening], fields) :], lines):
        line = unicodedata.normalize("NFC", line)
        delimiter = next((d for d in "\t;," if line.count(d) >= fields - 1), None)
        cells = (
            [cell.strip() for cell in readers.first_record([line], delimiter)[0]]
            if delimiter
            else line.split()
        )
        while cells and not cells[-1]:
            cells.pop()
        if line.strip(" \t,;") and cells and not _is_comment(cells, fields, delimiter):
            yield f"{unit} {number}", cells


def _is_comment(cells: list[str], fields: int, delimiter: str | None) -> bool:
    """A hashtag starts a row of data if the rest of the line could not be a comment's."""
    if not _HASHTAG.fullmatch(cells[0]) or len(cells) < fields:
        return cells[0].lstrip('"').startswith(("#", "sep="))
    if _plain_name(cells[0]) == "word1":
        return True
    is_rated = len(cells) == 3 and _number(cells[2]) is not None
    return not (is_rated or _HASHTAG.fullmatch(cells[1]) or (delimiter == "\t" and " " not in "".join(cells)))


def _count_titles(lines: list[str], fields: int) -> int:
    """How many lines of one cell come before the first row of a table with delimiters."""
    for count, line in enumerate(lines):
        if (cells := len(re.findall(r"[^\t;,]+", line))) > 1 or line.lstrip('"').startswith(":"):
            is_table = all(
                len(re.findall("[\t;,]", row)) >= fields - 1 for row in lines[count:] if row.strip()
            )
            return count if cells >= fields and is_table else 0
    return 0


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
