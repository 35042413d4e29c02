"""Numbers runs of neighbouring words."""

import numpy as np
from numpy.typing import NDArray

from .._ext.text.scan import IntegerTable
from .._utils.spill_arrays import GrowingArray
from .._utils.types import Ids, Key, Longs
from .encoded import Encoded, rank
from .id_assignment import TokenNumbering


class Extensions:
    """Numbers each distinct pair of a run and the word after it, from 0, in order of appearance."""

    def __init__(self) -> None:
        self._table = IntegerTable()

    def number(self, runs: Ids, words: Ids) -> Ids:
        numbers = np.empty(len(runs), np.int32)
        self._table.number(runs.astype(np.uint64) << np.uint64(32) | words.astype(np.uint64), numbers)
        return numbers

    def parts(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The run and the word of each number."""
        values = self._table.values().view(np.int64)
        return values >> 32, values & 0xFFFFFFFF


def ngrams_of(text: Encoded, shortest: int, longest: int, threads: int) -> Encoded:
    """Each document's n-grams as its tokens, spelt with spaces, in order of their first words."""
    if longest == 1:
        return text
    words, extensions = text.vocabulary.words, Extensions()
    with GrowingArray(np.int32) as ids:
        offsets = np.zeros_like(text.offsets)
        for batch in text.batches():
            own = text.offsets[batch.start : batch.stop + 1]
            starting = _starting(text.ids[own[0] : own[-1]], own - own[0], longest, extensions, len(words))
            starting = starting[:, shortest - 1 :]
            sizes = sum(np.maximum(np.diff(own) - n + 1, 0) for n in range(shortest, longest + 1))
            offsets[batch.start + 1 : batch.stop + 1] = len(ids) + np.cumsum(sizes)
            ids.extend(starting[starting >= 0], threads)
        names = _names(words, *extensions.parts())
        if all(isinstance(word, str) and " " not in word for word in words):
            return rank(ids.finish(), offsets, names, None, threads)
        merged = TokenNumbering()  # Two n-grams may be spelt alike.
        merged_ids = merged.number(names)
        return rank(ids.finish(), offsets, merged.words(), merged_ids, threads)


def _starting(ids: Ids, offsets: Longs, longest: int, extensions: Extensions, n_words: int) -> Ids:
    """For each token and each n, the id of the n-gram that starts there, or -1. The words come first."""
    starting = np.full((len(ids), longest), -1, np.int32)
    starting[:, 0] = ids
    follows = np.ones(len(ids) + 1, bool)
    follows[offsets] = False
    starts = np.arange(len(ids))
    for step in range(1, longest):
        starts = starts[follows[starts + step]]
        starting[starts, step] = n_words + extensions.number(starting[starts, step - 1], ids[starts + step])
    return starting


def _names(words: list[Key], runs: Longs, last_words: Longs) -> list[Key]:
    """The words, and then each n-gram, whose run is a word or another n-gram."""
    names = np.empty(len(words) + len(runs), object)
    names[: len(words)] = list(map(str, words))
    spaced, is_named = " " + names[: len(words)], np.arange(len(names)) < len(words)
    while len(ready := np.flatnonzero(is_named[runs] & ~is_named[len(words) :])):
        names[len(words) + ready] = names[runs[ready]] + spaced[last_words[ready]]
        is_named[len(words) + ready] = True
    return [*words, *names[len(words) :].tolist()]
