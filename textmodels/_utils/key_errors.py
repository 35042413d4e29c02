"""The error for an unknown key, which suggests what may have been meant."""

import difflib
import unicodedata
from collections.abc import Mapping
from itertools import islice
from typing import Any

from . import validation
from .types import Key

_SEARCHED = 200_000  # keys compared with a misspelt one; the first are the most frequent


class UnknownKey(KeyError):
    """Suggestions are looked for only when the message is read, so catching this is cheap."""

    def __init__(self, key: Key, known: Mapping[Any, int], where: str = "the vocabulary") -> None:
        super().__init__(key)
        self._known, self._where = known, where

    def __str__(self) -> str:
        message = f"{self.args[0]!r} is not in {self._where}."
        close = close_keys(self.args[0], self._known)
        return f"{message} Did you mean {' or '.join(map(repr, close))}?" if close else message

    def __reduce__(self) -> tuple[type[KeyError], tuple[str]]:
        return KeyError, (str(self),)


def position_of(key: object, known: Mapping[Key, int]) -> int:
    key = validation.key(key)
    if key not in known:
        raise UnknownKey(key, known)
    return known[key]


def in_other_type(key: Key) -> Key | None:
    """7 for "7", and "7" for 7. A file's ids are strings, where a table's may be integers."""
    if not isinstance(key, str):
        return str(key)
    return int(key) if key.isdecimal() and len(key) < 20 else None


def close_keys(key: Key, known: Mapping[Key, int]) -> list[Key]:
    """The same key in another case, form or type; failing that, keys that are spelt alike."""
    text = unicodedata.normalize("NFC", str(key).strip())
    forms: list[Key] = [text, text.lower(), text.title(), text.upper(), text.lower().replace(" ", "_")]
    if (number := in_other_type(text)) is not None:
        forms.append(number)
    if same := [form for form in dict.fromkeys(forms) if form in known]:
        return same
    if not isinstance(key, str) or len(text) > 100:
        return []
    alike = {
        other.lower(): other
        for other in reversed(list(islice(known, _SEARCHED)))
        if isinstance(other, str) and abs(len(other) - len(text)) <= 2
    }
    return [alike[match] for match in difflib.get_close_matches(text.lower(), alike, 3, cutoff=0.75)]
