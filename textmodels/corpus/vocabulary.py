"""Words and their counts."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from .._utils.caching import cached_property, uncached
from .._utils.types import Key, Longs, State
from ..serialization.pickling import stored_as


@stored_as("Vocabulary")
class Vocabulary:
    """The words of a corpus, most frequent first; ties are in order of first appearance."""

    words: list[Key]
    counts: Longs

    def __init__(self, words: Iterable[Key], counts: ArrayLike) -> None:
        self.words = list(words)
        self.counts = np.asarray(counts, np.int64)
        if self.counts.shape != (len(self.words),):
            raise ValueError(f"{len(self.words)} words need as many counts, not shape {self.counts.shape}.")
        if (np.diff(self.counts, append=0) > 0).any():
            raise ValueError("counts must be non-negative and sorted, the largest first.")

    @cached_property
    def index(self) -> dict[Key, int]:
        """Each word's position in `words`."""
        return {word: position for position, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def __getstate__(self) -> State:
        return uncached(self)


def pruned(vocabulary: Vocabulary, min_count: int, max_vocab: int | None) -> Vocabulary:
    """The words that a model keeps. They are a prefix, so their ids do not change."""
    if not vocabulary.words:
        raise ValueError("The corpus has no words: there is nothing to train on.")
    size = int(np.count_nonzero(vocabulary.counts[:max_vocab] >= min_count))
    if not size:
        raise ValueError(
            f"No word reaches min_count={min_count}: the largest count is {vocabulary.counts[0]} "
            f"({vocabulary.words[0]!r}). Lower min_count or give more text."
        )
    return Vocabulary(vocabulary.words[:size], vocabulary.counts[:size].copy())
