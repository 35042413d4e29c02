"""Counts a text's words with no process holding them all.

Each worker counts some shards and splits its words into buckets by a hash. Each bucket is added up on its
own, and loses its rare words there. Only what is left, about the model's vocabulary, comes together.
"""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._utils.arrays import BLOCK, spans
from .._utils.types import Doubles, Key, Longs
from ..corpus.id_assignment import TokenNumbering
from ..corpus.vocabulary import Vocabulary, pruned
from ..documents.terms import count_ids, document_frequencies
from ..documents.vocabulary_pruning import Limits, Spread, repeats_in
from .cluster import Cluster
from .reading import Shard
from .tasks import Future

_MAX_BUCKETS = 32  # Splitting takes a task for each worker and bucket.


class WordCounts(NamedTuple):
    words: list[Key]
    firsts: Longs  # each one's first position in the whole text, which breaks ties
    counts: Longs
    frequencies: Longs  # numbers of documents
    repeats: Doubles  # for LDA's default vocabulary

    def take(self, rows: Longs) -> "WordCounts":
        words = [self.words[row] for row in rows.tolist()]
        return WordCounts(
            words, self.firsts[rows], self.counts[rows], self.frequencies[rows], self.repeats[rows]
        )

    def ranked(self) -> "WordCounts":
        """In the order of a vocabulary."""
        return self.take(np.lexsort((self.firsts, -self.counts)))

    def spread(self) -> Spread:
        return Spread(self.counts, self.frequencies, self.repeats)


class ChosenTerms(NamedTuple):
    vocabulary: Vocabulary
    frequencies: Longs
    dropped: list[Key]  # though they are common


def count_in_buckets(cluster: Cluster, of_shards: Sequence[Future]) -> list[Future]:
    """`of_shards` hold `WordCounts`. Each word is in one of the results."""
    n_buckets = min(cluster.size, _MAX_BUCKETS)
    runs = spans(len(of_shards), -(-len(of_shards) // cluster.size))
    sums = (cluster.reduce(added, of_shards[run]) for run in runs)
    split = [cluster.split(cluster.submit(_buckets, one, count=n_buckets), n_buckets) for one in sums]
    return [cluster.reduce(added, bucket) for bucket in zip(*split, strict=True)]


def from_buckets(
    cluster: Cluster, buckets: Sequence[Future], prune: Callable[..., WordCounts], **limits: Any
) -> Future:
    """What `prune(bucket, **limits)` leaves of them, together."""
    return cluster.reduce(added, [cluster.submit(prune, bucket, **limits) for bucket in buckets])


def count_words(shard: Shard, start: int, by_documents: bool, with_repeats: bool) -> WordCounts:
    """`start` is the position of the shard's first token in the whole text."""
    n_words = len(shard.words)
    firsts = np.full(n_words, len(shard.ids))
    for some in spans(len(shard.ids), BLOCK):
        np.minimum.at(firsts, shard.ids[some], np.arange(some.start, some.stop))
    frequencies, repeats = np.zeros(n_words, np.int64), np.zeros(n_words)
    if by_documents and n_words:
        same = np.arange(n_words, dtype=np.int32)
        counts = count_ids(shard.ids, shard.offsets, same, n_words, 1)
        frequencies = document_frequencies(counts)
        if with_repeats:
            repeats = repeats_in(counts)
    return WordCounts(shard.words, start + firsts, shard.counts, frequencies, repeats)


def added(*all_counts: WordCounts) -> WordCounts:
    numbering = TokenNumbering()
    indices = [numbering.number(counted.words) for counted in all_counts]
    counts, frequencies = np.zeros((2, len(words := numbering.words())), np.int64)
    firsts, repeats = np.full(len(words), np.iinfo(np.int64).max), np.zeros(len(words))
    for own, counted in zip(indices, all_counts, strict=True):
        firsts[own] = np.minimum(firsts[own], counted.firsts)
        counts[own] += counted.counts
        frequencies[own] += counted.frequencies
        repeats[own] += counted.repeats
    return WordCounts(words, firsts, counts, frequencies, repeats)


def frequent_words(counted: WordCounts, min_count: int, max_vocab: int | None) -> WordCounts:
    """In order. One rare word stays too, and serves the message that none is frequent enough."""
    n_frequent = np.count_nonzero(counted.counts >= min_count)
    return counted.take(np.lexsort((counted.firsts, -counted.counts))[: 1 + n_frequent][:max_vocab])


def vocabulary_of(counted: WordCounts, min_count: int, max_vocab: int | None) -> Vocabulary:
    counted = counted.ranked()
    return pruned(Vocabulary(counted.words, counted.counts), min_count, max_vocab)


def candidate_terms(counted: WordCounts, limits: Limits, n_documents: int, tokenizer: Any) -> WordCounts:
    counted = counted.ranked()
    return counted.take(limits.candidates(counted.words, counted.spread(), n_documents, tokenizer))


def chosen_terms(
    counted: WordCounts, limits: Limits, n_documents: int, tokenizer: Any, n_tokens: int
) -> ChosenTerms:
    counted = counted.ranked()
    columns, dropped = limits.choose(counted.words, counted.spread(), n_documents, tokenizer, n_tokens)
    kept = counted.take(columns)
    return ChosenTerms(Vocabulary(kept.words, kept.counts), kept.frequencies, counted.take(dropped).words)


def _buckets(counted: WordCounts, count: int) -> list[WordCounts]:
    """Python's own hash differs from process to process."""
    hashes = (zlib.crc32(str(word).encode("utf-8", "surrogatepass")) for word in counted.words)
    buckets = np.fromiter(hashes, np.int64, len(counted.words)) % count
    return [counted.take(np.flatnonzero(buckets == bucket)) for bucket in range(count)]
