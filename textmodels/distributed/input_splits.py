"""Lists the files of a source, and cuts them into pieces that workers can read on their own."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.arrays import weighted_spans
from ..corpus.file_discovery import files_of
from ..io.files import OFFICE_97, PARQUET, ZIP, is_compressed
from ..io.urls import is_url
from ..tables.readers import holds_json, holds_table
from .remote import Remote
from .segments import Lines, RowGroups, Segment, SourceFile, WholeFile, parquet

_LARGEST, _SMALLEST = 1 << 27, 1 << 20  # bytes in a piece
_OPENING = 1 << 20  # bytes that are looked at before a file is cut
_NOT_LINES = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, ZIP, OFFICE_97)
_ONE_RECORD_A_LINE = re.compile(rb'\s*[^\n]*[]}"][ \r]*\n\s*[\[{"]')


def places_in(source: Any, storage_options: Mapping[str, Any] | None) -> list[str | Remote]:
    """On the client, whose working folder the workers need not share."""
    names = list(source) if isinstance(source, list | tuple) else [source]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        odd = next((name for name in names if not isinstance(name, str | os.PathLike)), source)
        raise TypeError(
            "source must be paths or URLs that the workers can read, or a Dask bag, not a "
            f"{type(odd).__name__}. For documents in memory, call the model's own fit."
        )
    return [
        Remote(name, storage_options or {}) if is_url(name) else os.path.abspath(os.path.expanduser(name))
        for name in map(os.fspath, names)
    ]


def plan_pieces(
    places: list[str | Remote], options: dict[str, Any], label: str | None, n_workers: int
) -> list[list[Segment]]:
    """On a worker, which may see files that the client cannot. Pieces are in the order of the text.

    `options` are those of `Corpus`. Small files share a piece, unless their labels are to be read too.
    """
    files = [file for place in places for file in _files(place, options.get("field"))]
    size = min(max(-(-sum(file.size for file in files) // n_workers), _SMALLEST), _LARGEST)
    pieces: list[list[Segment]] = []
    filled = 0
    for segment in (segment for file in files for segment in _segments(file, size, options, label)):
        is_alike = pieces and pieces[-1][-1].file.is_document == segment.file.is_document
        if label is not None or not is_alike or filled + segment.size > size:
            pieces.append([])
            filled = 0
        pieces[-1].append(segment)
        filled += segment.size + 1
    return pieces


def _files(place: str | Remote, field: object) -> list[SourceFile]:
    if isinstance(place, Remote):
        (sizes, in_folder), remote = place.files(), place
    else:
        paths, in_folder = files_of(Path(place))
        sizes, remote = [(str(path), path.stat().st_size) for path in paths], None
    as_documents = in_folder and field is None and not any(holds_table(Path(path)) for path, _ in sizes)
    return [SourceFile(path, size, remote, as_documents) for path, size in sizes]


def _segments(file: SourceFile, size: int, options: dict[str, Any], label: str | None) -> list[Segment]:
    if file.size <= size or file.is_document or (file.remote and not file.remote.reads_in_part(file.path)):
        return [WholeFile(file)]
    with file.open() as opened:
        opening = opened.read(_OPENING)
    if opening.startswith(PARQUET):
        return _row_groups(file, size, options.get("field"), label)
    if not _has_a_document_a_line(file.name, opening, options):
        return [WholeFile(file)]
    return [Lines(file, start, size) for start in range(0, file.size, size)]


def _has_a_document_a_line(name: Path, opening: bytes, options: dict[str, Any]) -> bool:
    """Whether every line feed ends a document, as in uncompressed text and JSON Lines."""
    if not re.match("utf-8|ascii|iso8859|cp125", codecs.lookup(options.get("encoding") or "utf-8").name):
        return False
    if is_compressed(opening) or opening.startswith(_NOT_LINES) or opening[257:262] == b"ustar":
        return False
    if not holds_json(name):
        return options.get("field") is None and not holds_table(name)
    if options.get("missing") == "empty":  # Only a whole file tells a misspelt field from one left out.
        return False
    return bool(_ONE_RECORD_A_LINE.match(opening.removeprefix(codecs.BOM_UTF8)))


def _row_groups(file: SourceFile, size: int, field: Any, label: str | None) -> list[Segment]:
    """A damaged file stays whole, and its reader says what is wrong. So does one that lacks a column."""
    with file.open() as opened:
        try:
            table = parquet().ParquetFile(opened)
        except (ValueError, OSError):
            return [WholeFile(file)]
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    unpacked = np.array([1 + group.total_byte_size for group in groups])
    sizes = unpacked * (file.size / unpacked.sum()) if len(unpacked) else unpacked
    wanted = [*(field if isinstance(field, list | tuple) else [field]), *([] if label is None else [label])]
    columns = list(dict.fromkeys(wanted)) if set(wanted) <= set(table.schema_arrow.names) else None
    runs = weighted_spans(sizes, size)
    segments: list[Segment] = [RowGroups(file, r.start, r.stop, int(sizes[r].sum()), columns) for r in runs]
    return segments or [WholeFile(file)]
