"""The counts of words that are not in a model's vocabulary yet, which add up across calls of `partial_fit`.

The table has a row (CRC-32 of the word, count) for each, the most recently seen first. So it is bounded, and
a saved model does not disclose the rare words of its text. A collision only admits a word early.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from ..._utils.types import Ids, Key, Longs, State
from ...serialization.arrays import read_array

MAX_PENDING_WORDS = 1 << 18
_MAX_COUNT = np.iinfo(np.int32).max


def tabulate_counts(words: Sequence[Key], counts: Longs) -> Ids:
    """Return a table of the first MAX_PENDING_WORDS of `words`."""
    return _build_table(_hash_words(words[:MAX_PENDING_WORDS]), counts[:MAX_PENDING_WORDS])


def accumulate_counts(
    table: Ids | None, words: Sequence[Key], counts: Longs, min_count: int
) -> tuple[Longs, Ids]:
    """Return `counts` plus those of `words` in `table`, and a new table of those still below `min_count`."""
    table = np.empty((0, 2), np.int32) if table is None else table
    hashes, totals = _hash_words(words), counts.copy()
    _, word_indices, table_indices = np.intersect1d(hashes, table[:, 0], return_indices=True)
    totals[word_indices] += table[table_indices, 1]
    pending = np.flatnonzero(totals < min_count)
    rows = np.vstack([_build_table(hashes[pending], totals[pending]), np.delete(table, table_indices, 0)])
    return totals, rows[:MAX_PENDING_WORDS].copy()


def read_counts(state: State, name: str) -> Ids | None:
    if state[name] is None:
        return None
    table = read_array(state, name, np.int32, None, 2)
    if table[:, 1].min(initial=1) < 1:
        raise ValueError(f"the counts in {name!r} must be at least 1.")
    return table


def _hash_words(words: Sequence[Key]) -> Ids:
    """`ascii` tells 7 from "7", and does not depend on the Unicode version."""
    checksums = map(zlib.crc32, map(str.encode, map(ascii, words)))
    return np.fromiter(checksums, np.uint32, len(words)).view(np.int32)


def _build_table(hashes: Ids, counts: Longs) -> Ids:
    return np.column_stack([hashes, np.minimum(counts, _MAX_COUNT).astype(np.int32)])
