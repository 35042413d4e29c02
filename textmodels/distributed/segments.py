"""The stretches of a file that a worker can read on its own: all of it, some lines, or some row groups."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias

from .._utils.optional_dependencies import require
from ..io.files import BLOCK_BYTES
from .remote import Remote


@dataclass(frozen=True, repr=False)
class SourceFile:
    path: str  # on the worker, or in the file system of `remote`
    size: int  # 0 if a server does not tell
    remote: Remote | None = None
    is_document: bool = False  # whether the file is one document, as in a folder

    def __repr__(self) -> str:
        return self.remote.url_of(self.path) if self.remote else self.path

    @property
    def name(self) -> Path:
        return Path(self.remote.name_of(self.path) if self.remote else Path(self.path).name)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return self.remote.open(self.path) if self.remote else open(self.path, "rb")


@dataclass(frozen=True)
class WholeFile:
    file: SourceFile
    start = 0

    @property
    def size(self) -> int:
        return self.file.size

    def copy_to(self, path: Path, numbered: bool) -> None:
        with self.file.open() as source, open(path, "wb") as copy:
            copy.writelines(_between(source, 0, None))
            _require_reached(source, self.file, self.file.size)


@dataclass(frozen=True)
class Lines:
    """Those that start in `size` bytes from `start`."""

    file: SourceFile
    start: int
    size: int

    def copy_to(self, path: Path, numbered: bool) -> None:
        """With `numbered`, blank lines stand in for the earlier ones, so that errors name the true line."""
        with self.file.open() as source, open(path, "wb") as copy:
            limit = self.start + self.size
            start = self.start and _line_start(source, self.start, limit)
            if start < limit:
                stop = _line_start(source, limit, None)
                if numbered:
                    copy.writelines(b"\n" * block.count(b"\n") for block in _between(source, 0, start))
                copy.writelines(_between(source, start, stop))
            _require_reached(source, self.file, limit)


@dataclass(frozen=True)
class RowGroups:
    """Of a Parquet file."""

    file: SourceFile
    start: int
    stop: int
    size: int
    columns: Sequence[str] | None  # None for all

    def copy_to(self, path: Path, numbered: bool) -> None:
        """With `numbered`, the earlier groups come too, so that errors name the true record."""
        with self.file.open() as source:
            table = parquet().ParquetFile(source)
            schema = table.read_row_groups([], self.columns).schema
            with parquet().ParquetWriter(path, schema, compression="none", write_statistics=False) as copy:
                for group in range(0 if numbered else self.start, self.stop):
                    copy.write_table(table.read_row_group(group, self.columns, use_threads=False))


Segment: TypeAlias = WholeFile | Lines | RowGroups


def parquet() -> Any:
    return require("pyarrow.parquet", "Reading Parquet", "tables")


def as_local_file(segment: Segment, folder: Path, numbered: bool) -> Path:
    """What is not a whole local file is copied to one, so that it is read just as on one machine."""
    if isinstance(segment, WholeFile) and not segment.file.remote:
        return Path(segment.file.path)
    folder.mkdir()
    segment.copy_to(path := folder / segment.file.name, numbered)
    return path


def _require_reached(source: IO[bytes], file: SourceFile, offset: int) -> None:
    if source.tell() < min(offset, file.size):
        raise OSError(f"{file} had {file.size:,} bytes, and now ends at {source.tell():,}.")


def _line_start(file: IO[bytes], at: int, limit: int | None) -> int:
    """The first from `at` on; the limit or the end of the file if there is none."""
    at -= 1
    for block in _between(file, at, limit):
        if (found := block.find(b"\n")) >= 0:
            return at + found + 1
        at += len(block)
    return at


def _between(file: IO[bytes], start: int, stop: int | None) -> Iterator[bytes]:
    if start != file.tell():  # Not every remote file can seek.
        file.seek(start)
    while block := file.read(BLOCK_BYTES if stop is None else min(BLOCK_BYTES, stop - start)):
        start += len(block)
        yield block
