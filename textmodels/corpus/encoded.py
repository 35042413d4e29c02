"""Text as the kernels take it: word ids and document offsets."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._ext.text import ids as kernels
from .._utils.arrays import BLOCK, spans, weighted_spans
from .._utils.spill_arrays import GrowingArray, writable_copy
from .._utils.types import Ids, Key, Longs
from .vocabulary import Vocabulary, pruned

_IDS_PER_CALL = 1 << 24  # about 0.05 s of a pass over the ids


class Encoded(NamedTuple):
    """Document i is `ids[offsets[i]:offsets[i + 1]]`, and id j is `vocabulary.words[j]`."""

    ids: Ids
    offsets: Longs
    vocabulary: Vocabulary

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_tokens(self) -> int:
        return len(self.ids)

    def longest_document(self) -> int:
        return max((int(lengths.max()) for lengths in self._lengths()), default=0)

    def one_word_documents(self) -> int:
        return sum(int(np.count_nonzero(lengths == 1)) for lengths in self._lengths())

    def pruned_vocabulary(self, min_count: int, max_vocab: int | None) -> Vocabulary:
        return pruned(self.vocabulary, min_count, max_vocab)

    def holds_a_pair(self, n_words: int) -> bool:
        """Whether some document has two tokens whose ids are below `n_words`."""
        previous = np.empty(0, np.intp)
        for part in spans(len(self.ids), 1 << 16):
            positions = part.start + np.flatnonzero(self.ids[part] < n_words)
            documents = np.append(previous, np.searchsorted(self.offsets, positions, side="right"))
            if (documents[1:] == documents[:-1]).any():
                return True
            previous = documents[-1:]
        return False

    def known_lengths(self, n_words: int) -> Longs:
        """For each document, its tokens whose ids are below `n_words`."""
        lengths = np.diff(self.offsets)
        for part in spans(len(self.ids), BLOCK):
            positions = part.start + np.flatnonzero(self.ids[part] >= n_words)
            np.subtract.at(lengths, np.searchsorted(self.offsets, positions, side="right") - 1, 1)
        return lengths

    def only(self, words: Container[Key], threads: int) -> "Encoded":
        """A copy without the tokens that are not among `words`."""
        own = self.vocabulary.words
        kept = np.array([i if word in words else -1 for i, word in enumerate(own)], np.int32)
        return rank(writable_copy(self.ids), self.offsets.copy(), own, kept, threads)

    def batches(self, n_tokens: int = BLOCK) -> Iterator[slice]:
        """Runs of whole documents, each with about that many tokens."""
        return weighted_spans(np.diff(self.offsets), n_tokens)

    def document_frequencies(self) -> Longs:
        frequencies = np.zeros(len(self.vocabulary), np.int64)
        last_seen = np.full_like(frequencies, -1)
        for batch in self.batches(4 * BLOCK):
            kernels.count_documents(self.ids, self.offsets, batch.start, batch.stop, last_seen, frequencies)
        return frequencies

    def _lengths(self) -> Iterator[Longs]:
        return (np.diff(self.offsets[part.start : part.stop + 1]) for part in spans(self.n_documents, BLOCK))


def concatenated(first: Encoded, second: Encoded, threads: int) -> Encoded:
    """The documents of one and then of the other."""
    index = dict(first.vocabulary.index)
    new_ids = np.array([index.setdefault(word, len(index)) for word in second.vocabulary], np.int32)
    with GrowingArray(np.int32) as ids:
        for part in spans(first.n_tokens, BLOCK):
            ids.extend(first.ids[part])
        for part in spans(second.n_tokens, BLOCK):
            ids.extend(new_ids[second.ids[part]])
        offsets = np.append(first.offsets, first.n_tokens + second.offsets[1:])
        return rank(ids.finish(), offsets, list(index), None, threads)


def rank(ids: Ids, offsets: Longs, words: Sequence[Key], merged_ids: Ids | None, threads: int) -> Encoded:
    """Count the words and renumber `ids` in place, the most frequent word first.

    Id i stands for `words[merged_ids[i]]`, and is dropped where that is -1. Unused words are left out.
    """
    if merged_ids is None:
        merged_ids = np.arange(len(words), dtype=np.int32)
    counts = np.zeros(len(words) + 1, np.int64)  # The last place, which -1 reaches, is for what is dropped.
    np.add.at(counts, merged_ids, count_occurrences(ids, len(merged_ids), threads))
    order = np.argsort(-counts[:-1], kind="stable")[: np.count_nonzero(counts[:-1])]
    ranks = np.full(len(counts), -1, np.int32)
    ranks[order] = np.arange(len(order))
    new_ids = ranks[merged_ids]
    for part in spans(len(ids), _IDS_PER_CALL):
        kernels.renumber(ids[part], new_ids, threads if len(ids) > BLOCK else 1)
    if counts[-1]:
        ids = _drop_negative(ids, offsets)
    return Encoded(ids, offsets, Vocabulary(map(words.__getitem__, order.tolist()), counts[order]))


def count_occurrences(ids: Ids, n_words: int, threads: int) -> Longs:
    """How often each id occurs. A thread takes part only if it has many more ids to count than counters."""
    counts = np.zeros((max(1, min(threads, len(ids) // (BLOCK // 8 + 4 * n_words))), n_words), np.int64)
    for part in spans(len(ids), _IDS_PER_CALL):
        kernels.count(ids[part], counts)
    total: Longs = counts.sum(axis=0)
    return total


def _drop_negative(ids: Ids, offsets: Longs) -> Ids:
    parts = list(spans(len(ids), _IDS_PER_CALL))
    boundaries = np.searchsorted(offsets, [0, *(part.stop for part in parts)], side="right")
    kept = 0
    for part, first, last in zip(parts, boundaries, boundaries[1:], strict=False):
        kept = kernels.drop_negative(ids, part.start, part.stop, kept, offsets[first:last])
    return ids[:kept]
