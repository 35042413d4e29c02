"""Writes a CSV file that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable

from .._utils.types import PathLike
from ..io.atomic_write import atomic_write

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


def write_csv(path: PathLike, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
        text.detach()


def _cell(value: object) -> object:
    """An apostrophe goes before text that would be taken for a formula."""
    if isinstance(value, float):
        return f"{value:.6g}"
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value
