"""Works out what kind of table a file holds, and opens it."""

import io
import zipfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ..._utils.errors import FormatError
from ...io.archives import explained, members_of
from ...io.files import OFFICE_97, PARQUET, ZIP, File, byte_blocks, inner_suffix, is_compressed
from .base import TableFormat, TableReader
from .delimited import DelimitedFile
from .frames import ParquetFile
from .grid import wanted_names
from .records import json_records
from .sheets import Sheet

_JSON = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def holds_json(file: File) -> bool:
    return inner_suffix(file) in _JSON


def holds_table(file: File) -> bool:
    """By its name."""
    return inner_suffix(file) in _JSON + _DELIMITED + _WORKBOOKS + _PARQUET


def is_frame(source: object) -> bool:
    return any(hasattr(type(source), name) for name in ("columns", "column_names")) or hasattr(
        source, "columns"
    )


def is_binary_table(file: File) -> bool:
    return _binary_kind(file) is not None


def unwrapped(path: Path) -> File:
    """The file itself or, of an archive, its only file or its only table."""
    if is_binary_table(path) or not (members := members_of(path)):
        return path
    if len(chosen := list(filter(holds_table, members)) or members) > 1:
        names = [member.name for member in chosen]
        raise FormatError(f"{path}, offset 0: the archive should hold one table, and has {names!r:.200}.")
    return chosen[0]


@contextmanager
def open_table(file: File, written: TableFormat, labels: Iterable[Hashable]) -> Iterator[TableReader]:
    """`labels` are the columns that will be asked for. They help to find the header and the delimiter."""
    if (kind := _binary_kind(file)) is None:
        with closing(written.text.lines(file)) as lines:
            yield table_in_lines(file, lines, written, labels)
    else:
        with _seekable(file) as raw:
            yield (
                ParquetFile(file, raw, written)
                if kind == "Parquet"
                else Sheet(file, raw, written, wanted_names(labels))
            )


def table_in_lines(
    file: File, lines: Iterator[str], written: TableFormat, labels: Iterable[Hashable]
) -> TableReader:
    opening = list(islice(lines, 1))
    lines, first = chain(opening, lines), "".join(opening).replace(" ", "")
    looks_like_json = inner_suffix(file) not in _DELIMITED and (first.startswith(("{", "[{")) or first == "[")
    if not opening or (not written.delimiter and (holds_json(file) or looks_like_json)):
        return json_records(file, lines, written)
    return DelimitedFile(file, lines, written, wanted_names(labels))


def _binary_kind(file: File) -> str | None:
    """By its content, since an ".xls" is often text. A pipe cannot be looked into, and is text."""
    opening = next(byte_blocks(file, 8), b"") if file.is_file() else b""
    if opening.startswith(PARQUET) or (opening[:4] == PARQUET[:4] and inner_suffix(file) in _PARQUET):
        return "Parquet"
    if opening.startswith((ZIP, OFFICE_97)) and inner_suffix(file) in _WORKBOOKS:
        return "workbook"
    if opening.startswith(ZIP):
        with _seekable(file) as raw, explained(file), zipfile.ZipFile(raw) as archive:
            return "workbook" if "xl/workbook.xml" in archive.namelist() else None
    return None


@contextmanager
def _seekable(file: File) -> Iterator[BinaryIO]:
    """One that is compressed or in an archive is read into memory."""
    raw: Any
    with file.open("rb") as raw:
        is_plain = isinstance(file, Path) and not is_compressed(raw.peek(10))
        yield raw if is_plain else io.BytesIO(b"".join(byte_blocks(file)))
