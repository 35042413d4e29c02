"""Validation of output paths. An output replaces an existing file only if both are of the same kind."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .._utils.errors import FormatError
from .._utils.types import PathLike
from .files import byte_blocks
from .urls import to_local_path

_PREFIX_SIZE = 1 << 16


class OutputKind(NamedTuple):
    description: str
    matches: Callable[[Path], bool]
    """Return whether an existing, non-empty file is of this kind. May raise `FormatError` if it is not."""

    @classmethod
    def from_pattern(cls, description: str, pattern: bytes) -> "OutputKind":
        """Return the kind of the files whose decompressed prefix matches `pattern`, after any BOM."""

        def matches(path: Path) -> bool:
            prefix = next(byte_blocks(path, _PREFIX_SIZE), b"").removeprefix(b"\xef\xbb\xbf")
            return bool(re.match(pattern, prefix, re.DOTALL))

        return cls(description, matches)

    def __or__(self, other: "OutputKind") -> "OutputKind":
        description = f"{self.description} or {other.description}"
        return OutputKind(description, lambda path: self.matches(path) or other.matches(path))


MODEL = OutputKind.from_pattern("a textmodels file", rb'.{6}\0\0\{.*"format": ?"textmodels"')
HTML = OutputKind.from_pattern("an HTML page", rb"(?i)\s*<(!doctype html|html)")
NETWORK = OutputKind.from_pattern(
    "a Bayesian network",
    rb"(?i)\s*BAYES\s+\d"  # UAI
    rb"|\s*(?=<).*<(BIF|smile)\b"  # XMLBIF, XDSL
    rb"|(\s|(//|%)[^\n]*+|/\*.*?\*/)*+(network|net|variable|node)\b[^{}\n]*\s*\{",  # BIF, Hugin
)
IMAGES = {
    ".png": OutputKind.from_pattern("a PNG image", rb"\x89PNG"),
    ".svg": OutputKind.from_pattern("an SVG image", rb"\s*(<[?!][^>]*>\s*)*<svg\b"),
    ".pdf": OutputKind.from_pattern("a PDF file", rb"%PDF-"),
}


def check_output(path: PathLike, kind: OutputKind | None = None) -> Path:
    """Return the resolved `path`. Raise unless it is writable, and absent, empty or a file of `kind`.

    With `kind=None`, any regular file may be replaced.
    """
    target = to_local_path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the directory {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a directory or a device. Give the name of a file.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the directory {target.parent} is read-only.")
    if kind and not _is_replaceable(target, kind):
        raise FileExistsError(
            f"cannot write {path}: the file exists and is not {kind.description}. Choose another name, or "
            "delete the file first."
        )
    return target


def _is_replaceable(target: Path, kind: OutputKind) -> bool:
    try:
        return not target.stat().st_size or kind.matches(target)
    except FileNotFoundError:
        return True
    except FormatError:
        return False
