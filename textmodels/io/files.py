"""Reading text files as people save them: compressed or not, with or without a BOM, any line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, Protocol, cast

from .._utils.errors import FormatError

BLOCK_BYTES = 1 << 20
DAMAGE = EOFError, OSError, lzma.LZMAError, zlib.error  # what decompressors raise
_DECODED_AT_ONCE = 1 << 16  # characters. Python decodes a short piece faster, since it is often plain ASCII.
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_MARK = "\udfff"  # stands for bad bytes while their line is looked for
codecs.register_error("textmodels.mark", lambda error: (_MARK, cast(UnicodeDecodeError, error).end))
ZIP, OFFICE_97, PARQUET = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_NOT_TEXT = {
    ZIP: "a zip archive or an Office file",
    OFFICE_97: "an old Office file, or one with a password",
    PARQUET: "a Parquet file",
    b"ARROW1\0": "an Arrow or Feather file (load it with pyarrow, and pass the table)",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard (gz, bz2 and xz are read)",
    b"%PDF-": "a PDF file",
    b"version https://git-lfs": "a Git LFS pointer",
}


class File(Protocol):
    """A `Path`, or a member of an archive."""

    @property
    def name(self) -> str: ...
    def open(self, mode: Any, /) -> Any: ...
    def is_file(self) -> bool: ...


class StandardInput:
    name = "standard input"

    def __str__(self) -> str:
        return self.name

    def open(self, mode: str) -> Any:
        return open(sys.stdin.fileno(), mode, closefd=False)

    def is_file(self) -> bool:
        return False


def inner_suffix(file: File) -> str:
    """The suffix under any compression: ".csv" for "Posts.CSV.gz"."""
    path = PurePath(file.name)
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED_SUFFIXES else path).suffix.lower()


@contextmanager
def open_bytes(path: File) -> Iterator[Any]:
    """A file, decompressed if its first bytes say so. A pipe works too."""
    with path.open("rb") as raw, (_decompressor(raw.peek(10)) or nullcontext)(raw) as file:
        try:
            yield file
        except DAMAGE as error:
            if getattr(error, "errno", None):  # The decompressors' own OSErrors have no number.
                raise
            offset = file.tell()
            raise FormatError(f"{path} is damaged or cut short past offset {offset:,}: {error}.") from error


def byte_blocks(path: File, size: int | None = None) -> Iterator[bytes]:
    with open_bytes(path) as file:
        yield from iter(partial(file.read, size or BLOCK_BYTES), b"")


def is_compressed(opening: bytes) -> bool:
    return _decompressor(opening) is not None


def _decompressor(opening: bytes) -> Any:
    if opening.startswith(b"\x1f\x8b"):
        return gzip.open
    if opening.startswith(b"BZh") and opening[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.open
    return lzma.open if opening.startswith(b"\xfd7zXZ\0") else None


@dataclass(frozen=True)
class TextReader:
    """Decodes files. Without an `encoding`, a file is UTF-8 unless its BOM says otherwise."""

    encoding: str | None = None
    errors: str = "strict"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
            codecs.lookup_error(self.errors)
        except LookupError as error:
            raise ValueError(f"{error}.") from None

    def blocks(self, path: File) -> Iterator[str]:
        """The text in pieces, with every line end turned into "\\n"."""
        with self._open(path, self.errors) as file:
            try:
                if first := file.read(BLOCK_BYTES):
                    yield _checked_opening(path, first)
                yield from iter(partial(file.read, min(BLOCK_BYTES, _DECODED_AT_ONCE)), "")
            except UnicodeError as error:
                raise self._undecodable(path, file.encoding, error) from None

    def utf8_blocks(self, path: File) -> Iterator[bytes]:
        return (block.encode("utf-8", "surrogatepass") for block in self.blocks(path))

    def lines(self, path: File) -> Generator[str, None, None]:
        """The lines, without their ends."""
        unfinished: list[str] = []
        for block in self.blocks(path):
            *whole, rest = block.split("\n")
            if whole:
                whole[0] = "".join([*unfinished, whole[0]])
                unfinished.clear()
            yield from whole
            unfinished.append(rest)
        if last := "".join(unfinished):
            yield last

    @contextmanager
    def _open(self, path: File, errors: str) -> Iterator[io.TextIOWrapper]:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, self._encoding_of(path, file.peek(32)), errors)

    def _undecodable(self, path: File, encoding: str, error: UnicodeError) -> FormatError:
        """A failed read does not say how far it got, so a file, unlike a pipe, is read again for the line."""
        what, place = str(error), ", line 1" if path.is_file() else ""
        if isinstance(error, UnicodeDecodeError):
            what = f"{error.object[error.start : error.end]!r} is not {encoding}"
            if path.is_file():
                with self._open(path, "textmodels.mark") as file:
                    place = next((f", line {n}" for n, line in enumerate(file, 1) if _MARK in line), "")
        return FormatError(
            f"{path}{place}: {what}. Pass the file's encoding (such as "
            'encoding="cp1252" or "latin-1"), or errors="replace" to lose the bad bytes.'
        )

    def _encoding_of(self, path: File, opening: bytes) -> str:
        for magic, what in _NOT_TEXT.items():
            if opening.startswith(magic):
                raise FormatError(f"{path}, offset 0: this is {what}, not text.")
        if not self.encoding:
            return next((name for bom, name in _BOMS.items() if opening.startswith(bom)), "utf-8")
        if opening.startswith(codecs.BOM_UTF8) and not codecs.lookup(self.encoding).name.startswith("utf-8"):
            raise FormatError(
                f'{path}, offset 0: its BOM says UTF-8, so encoding="{self.encoding}" is wrong.'
            )
        return self.encoding


def _checked_opening(path: File, text: str) -> str:
    """Without its BOM. Many NULs betray a binary file, or UTF-16 without a BOM."""
    sample = text[:4096].encode("utf-8", "surrogatepass")[:4096]
    if sample.count(0) * 20 > len(sample):
        raise FormatError(
            f"{path}, line 1: this is full of NUL bytes, so it is a binary file, a tar archive or "
            'UTF-16 without a BOM. For the last, pass encoding="utf-16-le" or "utf-16-be".'
        )
    return text.removeprefix("\ufeff")
