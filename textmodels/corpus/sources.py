"""Works out what kind of text a source is, and reads it once into an encoder."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ..io.archives import Member, held_open
from ..io.files import File, StandardInput
from ..io.urls import redact_url
from ..tables import readers
from ..tables.cell_normalization import is_missing
from .encoder import Encoder
from .file_discovery import archived_files, files_of, may_be_file_name, reject_file_names, without_notices
from .records import Layout, Metadata, Record
from .validation import COUNT_MATRIX_HINT

_FILE_NAME_SAMPLE_SIZE = 100


class SourceReader:
    def __init__(self, encoder: Encoder, layout: Layout, is_query: bool = False) -> None:
        """`is_query` is as for `reject_file_names`."""
        self.encoder, self.layout, self.written = encoder, layout, layout.written
        self.metadata, self._is_query = Metadata(layout), is_query

    def read(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike | StandardInput):
            self._read_path(source, is_alone=True)
        elif readers.is_frame(source) or (isinstance(source, Mapping) and self.layout.fields):
            self._read_table(readers.Frame(source, self.written))
        elif isinstance(source, np.ndarray) and source.dtype.kind not in "OUT":
            self._read_array(source)
        elif (
            isinstance(source, bytes | Mapping | Set) or hasattr(source, "tocsr") or not _is_iterable(source)
        ):
            raise TypeError(
                f"Cannot read text from a {type(source).__name__}. Give a path, a list of strings, "
                "a list of token lists or a 2-D integer array."
                + f" {COUNT_MATRIX_HINT}"
                * hasattr(source, "tocsr")
            )
        elif isinstance(source, io.TextIOBase):
            self._read_stream(source)
        elif hasattr(type(source), "to_pylist"):  # a column of Arrow's
            self._read_items(readers.python_values(source))
        else:
            self._read_items(source)

    def _read_stream(self, stream: io.TextIOBase) -> None:
        name = Path(str(getattr(stream, "name", "") or "the stream"))
        lines = (line if number else line.removeprefix("\ufeff") for number, line in enumerate(stream))
        if self._is_table(name):
            lines = (line.rstrip("\r\n") for line in lines)
            self._read_table(readers.table_in_lines(name, lines, self.written, self.layout.labels))
        elif self.layout.split:
            self._add([(str(name), "".join(lines), ())])
        else:
            self._read_items(lines)

    def _read_path(self, given: str | os.PathLike[str] | StandardInput, is_alone: bool) -> None:
        """In a folder or archive that is the whole source, a file is known by its name within that."""
        if isinstance(given, StandardInput):
            return self._read_file(given)
        paths, in_folder = files_of(given)
        if in_folder:
            top = Path(given).expanduser()
            return self._read_folder(
                paths, [p.relative_to(top).as_posix() if is_alone else str(p) for p in paths]
            )
        for path in paths:
            if members := archived_files(path):
                self._read_archive(members, "" if is_alone and len(paths) == 1 else f"{path}/")
            else:
                self._read_file(path)
        return None

    def _read_archive(self, members: list[Member], prefix: str) -> None:
        """As a folder, unless it only wraps one file."""
        with held_open(members) as files:
            if len(files) == 1:
                self._read_file(files[0], prefix + files[0].name)
            else:
                self._read_folder(files, [prefix + file.name for file in files])

    def _read_folder(self, files: Sequence[File], names: list[str]) -> None:
        if any(map(self._is_table, files)):
            # Without a field, the first table raises and lists its columns.
            for file in sorted(without_notices(files), key=lambda file: not self._is_table(file)):
                if not self._is_table(file):
                    raise ValueError(f"{file} is plain text among tables. Choose one kind with a glob.")
                self._read_file(file)
        else:
            named = self._unskipped(zip(names, files, strict=True))
            self._add((name, "".join(self.written.text.blocks(file)), ()) for _, (name, file) in named)

    def _read_file(self, file: File, name: str | None = None) -> None:
        text = self.written.text
        if self._is_table(file) or (self.layout.split != "files" and readers.is_binary_table(file)):
            with readers.open_table(file, self.written, self.layout.labels) as table:
                self._read_table(table)
        elif self.written.delimiter is not None:
            raise ValueError(
                f"A delimiter makes {file} a table: name its text column with Corpus(..., field=...)."
            )
        elif self.layout.split:
            lines = (line for _, line in self._unskipped(text.lines(file)))
            self._add([(name or str(file), "\n".join(lines), ())])
        elif self.encoder.scans_lines and self._is_plain:
            self.encoder.add_lines(text.utf8_blocks(file))
        else:
            self._add((number, line, ()) for number, line in self._unskipped(text.lines(file)))

    def _read_table(self, table: readers.TableReader) -> None:
        if self.layout.split == "files":
            raise ValueError('split="files" makes each whole file a document, so it needs paths.')
        self.metadata.note_table(table)
        self._add(self.layout.records(table))

    def _read_array(self, array: np.ndarray[Any, Any]) -> None:
        if array.ndim != 2 or array.dtype.kind not in "iu":
            raise TypeError(
                "An array of sequences must be 2-D and of integers, one sequence a row; "
                f"this one is {array.ndim}-D and of {array.dtype}."
                + f" {COUNT_MATRIX_HINT}"
                * (array.ndim == 2)
            )
        if not self._is_plain:
            raise ValueError("keep, split and skip_rows do not apply to an array of sequences.")
        self.encoder.add_rows(np.ma.filled(array.astype(np.int64), -1) if np.ma.is_masked(array) else array)

    def _read_items(self, source: Iterable[Any]) -> None:
        items = iter(source)
        opening, labels = list(islice(items, 1)), self.layout.labels
        first = opening[0] if opening else None
        if may_be_file_name(first):
            opening += islice(items, _FILE_NAME_SAMPLE_SIZE - 1)
            reject_file_names(opening, self._is_query)
        items = chain(opening, items)
        if isinstance(first, os.PathLike | StandardInput):
            for position, path in enumerate(items):
                if not isinstance(path, os.PathLike | StandardInput):
                    raise TypeError(f"Item {position} is {_format_item(path)}, in a list of paths.")
                self._read_path(path, is_alone=False)
        elif labels and isinstance(first, str | list | tuple):
            argument = "field" if self.layout.fields else "keep"
            raise ValueError(
                f"{argument}={labels[0]!r} needs a table, a file or dicts, "
                f"and item 0 is {_format_item(first)}."
            )
        elif labels or isinstance(first, Mapping):
            blanks = (self._if_missing(item, at, readers.BLANK) for at, item in enumerate(items))
            self._read_table(readers.Records.in_memory("The documents", self.written, blanks))
        elif self.layout.split == "files":
            raise ValueError(
                f'split="files" needs paths, and item 0 is {_format_item(first)}. Give Path objects.'
            )
        elif self._is_plain:
            self.encoder.add_documents(self._checked(items))
        else:
            self._add((at, self._if_missing(item, at, ""), ()) for at, item in self._unskipped(items))

    def _checked(self, items: Iterable[Any]) -> Iterator[Any]:
        """Yield the items. A missing value becomes a blank document or raises ValueError."""
        for position, item in enumerate(items):
            yield item if type(item) is str or type(item) is list else self._if_missing(item, position, "")

    def _if_missing(self, item: Any, position: int, blank: object) -> Any:
        if not is_missing(item):
            return item
        if not self.layout.missing_is_empty:
            raise ValueError(
                f'Item {position} is {item}. Use Corpus(..., missing="empty") to read it as blank.'
            )
        return blank

    @property
    def _is_plain(self) -> bool:
        """Whether each line or item is a document, and nothing else is noted."""
        return not (self.layout.has_metadata or self.written.skip_rows)

    def _is_table(self, file: File) -> bool:
        return bool(self.layout.labels) or (self.layout.split != "files" and readers.holds_table(file))

    def _unskipped(self, items: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        return (item for item in enumerate(items) if item[0] not in self.written.skip_rows)

    def _add(self, records: Iterable[Record]) -> None:
        if self.layout.has_metadata:
            self.encoder.add_documents(self.metadata.documents(records))
        else:
            self.encoder.add_documents(document for _, document, _ in records)


def _is_iterable(source: object) -> bool:
    return isinstance(source, Iterable) or hasattr(source, "__getitem__")


def _format_item(item: object) -> str:
    return f"{redact_url(item) if isinstance(item, str) else item!r:.40}"
