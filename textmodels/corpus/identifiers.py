"""Numbers the ids in a table's cells, such as nodes, sessions and items. They are never tokenised."""

import re
import unicodedata
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from .._ext.text import ids as kernels
from .._utils import validation
from .._utils.errors import warn
from .._utils.types import Ids, Key
from ..tables.cell_normalization import is_missing

NO_VALUE = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"}
)  # of R, SQL and pandas
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


def identifier(cell: Any, as_text: bool) -> Key | None:
    """None if the cell is empty. A whole float is an integer, as in a pandas column that has a gap."""
    if type(cell) is not str:
        if is_missing(cell):
            return None
        if isinstance(cell, float | np.floating) and cell.is_integer():
            if abs(cell) >= 2 ** (np.finfo(type(cell)).nmant + 1):
                raise TypeError(f"the id {cell!r} is a float that has lost digits. Read the ids as text.")
            cell = int(cell)
        elif isinstance(cell, UUID | Decimal):  # as SQL drivers give them
            cell = int(cell) if isinstance(cell, Decimal) and cell == cell.to_integral() else str(cell)
        if not validation.is_key(cell):
            raise TypeError(f"an id must be a str or an int, not {cell!r:.40}. Convert the column to text.")
        if isinstance(cell := validation.key(cell), int):
            return str(cell) if as_text else cell
    return plain_id(cell) or None


def plain_id(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFC", text)).strip()


class IdNumbering:
    """In order of first appearance."""

    def __init__(self) -> None:
        self.index: dict[Key, int] = {}

    def number(self, keys: list[Any]) -> Ids:
        kernels.number_tokens(keys, self.index, validation.key, ids := np.empty(len(keys), np.int32))
        return ids

    def keys(self) -> list[Key]:
        """It warns of those that a tool has probably changed."""
        texts = [key for key in self.index if isinstance(key, str)]
        dotted = [key for key in texts if "." in key or "," in key]
        twins: list[tuple[Key, str]] = [
            (key[:-2], key) for key in dotted if key.endswith(".0") and key[:-2] in self.index
        ]
        if 0 < len(texts) < len(self.index):
            twins += [
                (key, str(key)) for key in self.index if isinstance(key, int) and str(key) in self.index
            ]
        if twins:
            warn(
                "The ids {!r} and {!r} are taken as two. If they are one, write all ids alike.".format(
                    *twins[0]
                )
            )
        if rounded := next(filter(_ROUNDED.fullmatch, dotted), None):
            warn(f"The id {rounded!r} was rounded by a spreadsheet, and may be several. Export it as text.")
        return list(self.index)
