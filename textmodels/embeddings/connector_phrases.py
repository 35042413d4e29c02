"""Counts pairs of words that have connectors between them, such as secretary of state."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .._utils.types import Longs
from ..corpus.encoded import Encoded
from ..corpus.ngrams import Extensions

MOST_CONNECTORS = 3


def connected_runs(
    text: Encoded, is_connector: NDArray[np.bool_], min_count: int
) -> Iterator[tuple[Longs, Longs]]:
    """For each number of connectors: the frequent runs, a row of ids each, and their counts."""
    may_end = ~is_connector & (text.vocabulary.counts >= min_count)
    for between in range(1, MOST_CONNECTORS + 1):
        levels, counts = [Extensions() for _ in range(between + 1)], np.zeros(0, np.int64)
        for batch in text.batches():
            offsets = text.offsets[batch.start : batch.stop + 1]
            ids = text.ids[offsets[0] : offsets[-1]]
            starts = _starts(may_end[ids], is_connector[ids], offsets - offsets[0], between)
            numbers = ids[starts]
            for step, level in enumerate(levels, 1):
                numbers = level.number(numbers, ids[starts + step])
            if (needed := numbers.max(initial=-1) + 1) > len(counts):
                counts = np.pad(counts, (0, 2 * needed - len(counts)))
            np.add.at(counts, numbers, 1)
        often = runs = np.flatnonzero(counts >= min_count)
        columns = []
        for level in reversed(levels):
            runs, words = (part[runs] for part in level.parts())
            columns.append(words)
        yield np.column_stack([runs, *reversed(columns)]), counts[often]


def _starts(
    may_end: NDArray[np.bool_], is_connector: NDArray[np.bool_], offsets: Longs, between: int
) -> Longs:
    """Where a word is followed by that many connectors and a word, all in one document."""
    follows = np.ones(len(may_end) + 1, bool)
    follows[offsets] = False
    starts = np.flatnonzero(may_end)
    for step, wanted in enumerate([is_connector] * between + [may_end], 1):
        starts = starts[follows[starts + step]]
        starts = starts[wanted[starts + step]]
    return starts
