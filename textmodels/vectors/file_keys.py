"""The keys of a vector file, as files have them: not always UTF-8, and not always distinct."""

import re

import numpy as np

from .._utils.arrays import BLOCK, all_finite, spans
from .._utils.errors import FormatError, warn
from .._utils.types import Floats, Key, Longs
from ..io.files import File

# R's write.table quotes each key, after a quoted row number if the keys are a column of a data frame.
_QUOTED_KEY = re.compile(r'(?:"\d+"[ \t])?"(.+)"')


def unquote_keys(keys: list[Key]) -> list[Key]:
    """Return the keys without their quotes if every key is quoted, and `keys` itself otherwise."""
    unquoted: list[Key] = []
    for key in keys:
        if not (match := _QUOTED_KEY.fullmatch(str(key))):
            return keys
        unquoted.append(re.sub(r'[\\"]"', '"', match[1]))  # qmethod="escape" or "double"
    return unquoted or keys


def decoded_keys(
    path: File, keys: list[bytes], first: int, errors: str, damaged: dict[int, bytes]
) -> list[str]:
    decoded = []
    for row, key in enumerate(keys, first):
        try:
            decoded.append(key.decode())
        except UnicodeDecodeError:
            if errors == "strict":
                raise FormatError(
                    f"{path}, row {row + 1:,}: the key {key[:40]!r} is not UTF-8, perhaps cut in "
                    'mid-character. Pass errors="replace" to load it all the same.'
                ) from None
            damaged[row] = key
            decoded.append(key.decode(errors=errors))
    return decoded


def kept_apart(keys: list[Key], damaged: dict[int, bytes]) -> list[Key]:
    """A damaged key that would become empty, or another key, shows its bad bytes instead."""
    taken: set[Key] = {"", *(key for row, key in enumerate(keys) if row not in damaged)} if damaged else set()
    results: dict[bytes, Key] = {}
    for row, raw in damaged.items():
        keys[row] = results.setdefault(
            raw, raw.decode(errors="backslashreplace") if keys[row] in taken else keys[row]
        )
        taken.add(keys[row])
    return keys


def accepted_rows(
    path: File, keys: list[Key], vectors: Floats, counts: Longs | None
) -> tuple[list[Key], Floats, Longs | None]:
    """Without repeated keys. It warns of those, and of vectors that are not finite."""
    if len(keys) and not all_finite(vectors):
        first = next(key for key, row in zip(keys, vectors, strict=True) if not all_finite(row))
        warn(f"{path}: the vector of {first!r} holds NaN or infinity, so searches will fail.")
    if len(set(keys)) == len(keys):
        return keys, vectors, counts
    firsts: dict[Key, int] = {}
    repeats = [key for row, key in enumerate(keys) if firsts.setdefault(key, row) != row]
    warn(f"{path}: {len(repeats):,} rows repeat a key, such as {repeats[0]!r}. The first of each is kept.")
    rows = np.fromiter(firsts.values(), np.int64)
    for part in spans(len(rows), BLOCK // vectors.shape[1]):
        vectors[part] = vectors[rows[part]]
    return list(firsts), vectors[: len(rows)], None if counts is None else counts[rows]
