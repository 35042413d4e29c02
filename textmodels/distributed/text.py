"""A corpus whose shards lie on the workers, as the client sees it."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .._utils.arrays import offsets_of
from .._utils.errors import warn
from .._utils.progress import progress_bar
from .._utils.types import Doubles, Longs
from ..base.checkpoint import Checkpoint
from ..corpus import tokenizer as tokenizers
from ..corpus.layers import add_layers, taken_apart
from ..corpus.vocabulary import Vocabulary
from ..documents.base import Terms
from ..documents.vocabulary_pruning import Limits
from . import words
from .cluster import Cluster
from .input_splits import places_in, plan_pieces
from .reading import ShardReader, Summary, cut, holds_a_pair, join, summary_of, token_hash
from .tasks import Future


class SharedText:
    """Call `pruned_vocabulary` or `choose_terms` first. Parts then come in those words' ids."""

    vocabulary: Vocabulary

    def __init__(
        self,
        cluster: Cluster,
        source: Any,
        reader: ShardReader,
        progress: bool | None,
        storage_options: Mapping[str, Any] | None,
    ) -> None:
        self.cluster, self.shards = cluster, _start_reading(cluster, source, reader, storage_options)
        self.summaries: list[Summary] = []
        with progress_bar(progress, "Reading", "shards", len(self.shards)) as bar:
            for summary in cluster.each(iter([cluster.submit(summary_of, shard) for shard in self.shards])):
                self.summaries.append(summary)
                bar.advance(1)
        messages = [message for summary in self.summaries for message in summary.warnings]
        for message in {message[:30]: message for message in reversed(messages)}.values():  # one of each kind
            warn(message)
        if len(kinds := {summary.was_raw for summary in self.summaries if summary.n_tokens}) > 1:
            raise TypeError("Some documents are text and others are token lists. Give all in one form.")
        base, layers = taken_apart(tokenizers.resolve(reader.tokenizer))
        self.tokenizer = add_layers(None if False in kinds else base, layers)
        self.n_documents = sum(summary.n_documents for summary in self.summaries)
        self._starts = offsets_of(np.array([summary.n_tokens for summary in self.summaries]))
        self.n_tokens = int(self._starts[-1])

    def one_word_documents(self) -> int:
        return sum(summary.one_word_documents for summary in self.summaries)

    def pruned_vocabulary(self, min_count: int, max_vocab: int | None) -> Vocabulary:
        cluster, limits = self.cluster, {"min_count": min_count, "max_vocab": max_vocab}
        frequent = words.from_buckets(cluster, self._word_counts(False), words.frequent_words, **limits)
        self._words = cluster.submit(words.vocabulary_of, frequent, **limits)
        kept: Vocabulary = cluster.gather(self._words)
        self.vocabulary = kept
        return kept

    def holds_a_pair(self, n_words: int) -> bool:
        """Whether some document has two words of the vocabulary, which has `n_words`."""
        cluster = self.cluster
        return any(cluster.gather(cluster.submit(holds_a_pair, shard, self._words)) for shard in self.shards)

    def choose_terms(self, limits: Limits) -> tuple[Terms, Longs]:
        """The terms, and the number of documents that each is in."""
        cluster, buckets = self.cluster, self._word_counts(True, limits.max_df is None)
        facts = {"limits": limits, "n_documents": self.n_documents, "tokenizer": self.tokenizer}
        candidates = words.from_buckets(cluster, buckets, words.candidate_terms, **facts)
        chosen = cluster.submit(words.chosen_terms, candidates, n_tokens=self.n_tokens, **facts)
        self._words = cluster.split(chosen, 1)[0]
        self.vocabulary, frequencies, dropped = cluster.gather(chosen)
        return Terms(self.vocabulary.words, self.tokenizer, dropped=dropped), frequencies

    def begin(self, checkpoint: Checkpoint, *more: Any, probe: Doubles | None = None) -> np.random.Generator:
        """`Checkpoint.begin` for this text. How the source was cut up makes no difference to it."""
        hashes = []
        if checkpoint:
            for (_, part), start in zip(self.on_shards(), self._starts[:-1].tolist(), strict=True):
                hashes.append(self.cluster.submit(token_hash, part, start=start))
        kept, sizes = self.vocabulary, np.array([self.n_documents, self.n_tokens])
        total = sum(self.cluster.gather(hashes)) % 2**64
        return checkpoint.begin(kept.words, kept.counts, sizes, *more, token_hash=total, probe=probe)

    def on_shards(self) -> Iterator[tuple[Future, Future]]:
        """Each shard, and the whole of it as a `Part`."""
        return ((shard, self._cut(i, 0, None, True)) for i, shard in enumerate(self.shards))

    def parts(self, count: int, whole_documents: bool = True) -> list[Future]:
        """The text in so many runs of about equal length."""
        offsets = [self.n_tokens * i // count for i in range(count)] + [self.n_tokens + 1]
        return [
            self.cluster.submit(join, *self._cuts(start, stop, whole_documents))
            for start, stop in pairwise(offsets)
        ]

    def _cuts(self, start: int, stop: int, whole: bool) -> Iterator[Future]:
        """A document belongs to the run in which it starts, and so does an empty one at a shard's end."""
        for i, (first, last) in enumerate(pairwise(self._starts.tolist())):
            if first < stop and last >= start:
                yield self._cut(i, max(start - first, 0), None if last < stop else stop - first, whole)

    def _cut(self, shard: int, start: int, stop: int | None, whole: bool) -> Future:
        where = {"start": start, "stop": stop, "whole": whole, "checksum": self.summaries[shard].checksum}
        return self.cluster.submit(cut, self.shards[shard], self._words, **where)

    def _word_counts(self, by_documents: bool, with_repeats: bool = False) -> list[Future]:
        kinds = {"by_documents": by_documents, "with_repeats": with_repeats}
        of_shards = [
            self.cluster.submit(words.count_words, shard, start=start, **kinds)
            for shard, start in zip(self.shards, self._starts[:-1].tolist(), strict=True)
        ]
        return words.count_in_buckets(self.cluster, of_shards)


def _start_reading(
    cluster: Cluster, source: Any, reader: ShardReader, storage_options: Mapping[str, Any] | None
) -> list[Future]:
    import dask.bag
    from dask.delayed import delayed

    if isinstance(source, dask.bag.Bag):
        read = delayed(partial(cluster.imports, reader.read_items), pure=False)
        readings = [read(partition) for partition in source.to_delayed()]
        return list(map(cluster.futures_in_use.add, cluster.client.compute(readings)))
    places = places_in(source, storage_options)
    job = {"options": reader.options, "label": reader.label, "n_workers": cluster.size}
    pieces = cluster.gather(cluster.submit(plan_pieces, places=places, **job))
    return [cluster.submit(reader.read_files, piece=piece) for piece in pieces]
