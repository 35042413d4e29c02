"""Detects the layout of a word2vec or GloVe file from its prefix: header, width, and text or binary."""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._ext.vectors import rows as vector_rows
from .._utils.errors import FormatError
from ..io.files import File, TextReader, byte_blocks
from ..io.signatures import named_kind

LONGEST_LINE = 1 << 24  # bytes
MAX_DIMENSIONS = 1 << 19
_MIN_VOCABULARY_LINES = 5
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
NUMBER = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_STARTS_AS_NUMBER = re.compile(rb"[-+.]*\d|nan|inf", re.IGNORECASE)
FIELD = re.compile(rb"[^ \t\r\n]+")
CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


class Layout(NamedTuple):
    rows: int | None  # as the header says; GloVe's files have none
    width: int
    binary: bool
    header: bytes


def read_blocks(path: File) -> tuple[Iterator[bytes], bytes]:
    """An opening with the first rows, and the rest. Only UTF-16 and old Mac line ends need converting."""
    blocks = byte_blocks(path)
    opening = next(blocks, b"")
    if opening[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or (
        b"\r" in opening and b"\n" not in opening
    ):
        blocks, opening = TextReader().utf8_blocks(path), b""
    while (
        opening.count(b"\n", 0, LONGEST_LINE) < 2
        and len(opening) < LONGEST_LINE
        and (more := next(blocks, b""))
    ):
        opening += more
    return blocks, opening.removeprefix(codecs.BOM_UTF8)


def detect_layout(path: File, opening: bytes) -> Layout:
    header = _HEADER.match(opening)
    lines = opening[header.end() if header else 0 :].lstrip(b"\r\n").split(b"\n", 20)[:20]
    numbers = count_trailing_numbers(lines[0])
    if header:
        if not 0 < (width := int(header[2])) <= MAX_DIMENSIONS:
            raise FormatError(f"{path}, line 1: a vector has 1 to {MAX_DIMENSIONS:,} numbers, not {width:,}.")
        rows, body = int(header[1]), opening[header.end() :]
        is_bad_text = not CONTROL.search(body[:4096]) and re.search(rb"[ \t][-+]?\d", lines[0])
        binary = numbers < width and (not is_bad_text or _is_all_binary(body, rows, width))
        return Layout(rows, width, binary, header[0])
    if len(lines) > 1 and _names_columns(lines[0], lines[1]):
        names = opening[: opening.index(lines[0]) + len(lines[0]) + 1]
        return detect_layout(path, opening[len(names) :])._replace(header=names)
    if not 0 < numbers <= MAX_DIMENSIONS or CONTROL.search(lines[0][:8]):
        kind = named_kind(opening) or f"It starts with {opening[:24]!r}, not with a key and its numbers."
        raise FormatError(f"{path}, line 1: this is not a file of vectors. {kind}")
    rows_are_counts = [
        count_trailing_numbers(line) == 1 and _has_integer_values(line, 1)
        for line in _get_first_lines(opening)
    ]
    if len(rows_are_counts) >= _MIN_VOCABULARY_LINES and all(rows_are_counts):
        raise FormatError(
            f"{path}, line 1: each line has a word and one integer, so this is a vocabulary with counts, "
            "not a file of vectors. Stanford's GloVe writes its vectors to vectors.txt. For vectors of one "
            'dimension, add the header line "ROW_COUNT 1".'
        )
    widths = [numbers, *(count_trailing_numbers(line) for line in lines[1:-1])]
    return Layout(None, min(max(sorted(filter(None, widths)), key=widths.count), MAX_DIMENSIONS), False, b"")


def _names_columns(first: bytes, second: bytes) -> bool:
    """Whether the first line has a name or a running number for each number of the second."""
    names, width = FIELD.findall(first), count_trailing_numbers(second)
    if width < 2 or len(names) - width not in (0, 1) or b"." not in b"".join(FIELD.findall(second)[-width:]):
        return False
    heading, names = b"".join(names[:-width]).strip(b'"').lower(), names[-width:]
    if any(names == [b"%d" % (start + i) for i in range(width)] for start in (0, 1)):
        return heading in (b"", b"word", b"key", b"token", b"id")
    return len(set(names)) == width and not any(map(_STARTS_AS_NUMBER.match, names))


def lacks_keys(opening: bytes) -> bool:
    """Whether the first column has fractions, of the size of those in the other columns."""
    rows = [fields for line in opening.split(b"\n", 20)[:20] if len(fields := FIELD.findall(line)[:20]) > 1]
    if not all(NUMBER.fullmatch(field) for fields in rows for field in fields):
        return False
    firsts, others = [fields[0] for fields in rows], [field for fields in rows for field in fields[1:]]
    largest = [max((abs(float(field)) for field in side), default=0) for side in (firsts, others)]
    return 2 * sum(b"." in field for field in firsts) > len(firsts) and largest[0] < 5 * largest[1]


def _is_all_binary(body: bytes, rows: int, width: int) -> bool:
    """A few floats can look like damaged text. Their length and their non-ASCII bytes tell them apart."""
    if 4 * rows * width > len(body):
        return False
    keys, used = vector_rows.read_binary(body, values := np.empty((rows, width), np.float32))
    return len(keys) == rows and not body[used:].strip() and not values.tobytes().isascii()


def count_trailing_numbers(line: bytes) -> int:
    """How many numbers end the line. Its first field is a key, even if it is a number."""
    fields = FIELD.findall(line)[not line.startswith(b" ") :]
    return sum(1 for _ in itertools.takewhile(NUMBER.fullmatch, reversed(fields)))


def is_vector_file(path: File) -> bool:
    """Return whether the first rows are certainly vectors, so that an export may replace the file.

    This is stricter than the reader, which also accepts rows of integers, such as those of an edge list,
    and keys with spaces, which cannot be distinguished from rated word pairs.
    """
    layout = detect_layout(path, prefix := read_blocks(path)[1])
    body = prefix[len(layout.header) :]
    if layout.binary:
        return layout.rows == 0 or not body.isascii() or bool(CONTROL.search(body))
    lines = _get_first_lines(body)
    if any(count_trailing_numbers(line) < layout.width for line in lines):
        return False
    return layout.rows is not None or (
        all(len(FIELD.findall(line)) <= layout.width + 1 for line in lines)
        and not all(_has_integer_values(line, layout.width) for line in lines)
    )


def _get_first_lines(prefix: bytes) -> list[bytes]:
    """Return up to 20 non-blank lines. An unterminated last line is omitted unless it is the only one."""
    lines = prefix.split(b"\n", 20)
    return [line for line in lines[:-1] or lines if line.strip()]


def _has_integer_values(line: bytes, width: int) -> bool:
    return all(value.isdigit() for value in FIELD.findall(line)[-width:])
