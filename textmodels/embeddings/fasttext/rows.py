"""The input rows of a run of fastText, and which of them make up each word.

Buckets that lie in exactly the same words get the same updates, so they are trained as one row with a larger
share in those words. That is exact, and leaves far fewer rows. A word's own row is like a bucket of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..._utils.arrays import offsets_of, strip_padding
from ..._utils.types import Doubles, Floats, Ids, Key, Longs
from ...vectors.keyed_vectors import keyed
from ...vectors.subwords import NgramHash, Subwords, spelling, weighted_sums
from ..word2vec.layout import RowLayout
from ..word2vec.settings import Word2VecSettings
from ..word2vec.weights import Weights


class SubwordRows(NamedTuple):
    starts: Longs  # of each word in the next two
    rows: Ids  # in rising order for each word, so the most used first
    shares: Floats  # of each row in the word's mean
    uses: Longs  # how often each row is read in an epoch, in falling order
    buckets: Ids  # those that some word has, in rising order
    bucket_rows: Ids
    own_rows: Ids  # of each word

    @classmethod
    def of(
        cls, keys: Sequence[Key], uses: Doubles, hash: NgramHash, earlier: Subwords | None, is_fresh: bool
    ) -> Self:
        """Buckets stay apart if they were apart in `earlier`, and own rows unless the run `is_fresh`."""
        starts, parts = hash.buckets_of(map(spelling, keys))
        own = np.arange(hash.n_buckets, hash.n_buckets + len(keys), dtype=np.int32)
        parts, sizes = np.insert(parts, starts[:-1], own), np.diff(starts) + 1
        words = np.repeat(np.arange(len(keys), dtype=np.int32), sizes)

        # The sum of a random number for each of its words tells one set of words from another.
        rng, signatures = np.random.default_rng(0), np.zeros(own[-1] + 1, np.uint64)
        np.add.at(signatures, parts, rng.integers(1, 2**64, len(keys), np.uint64)[words])
        used = np.flatnonzero(signatures).astype(np.int32)
        buckets = used[: -len(keys)]
        if earlier is not None:
            marks = rng.integers(1, 2**64, len(earlier.vectors) + 1, np.uint64)
            signatures[buckets] += marks[earlier.rows_of(buckets)]
        if not is_fresh:  # An own row must then be free to make up the word's given vector.
            signatures[own] += np.uint64(1)
        _, firsts, groups, group_sizes = np.unique(
            signatures[used], return_index=True, return_inverse=True, return_counts=True
        )

        group_of = np.full(len(signatures), -1, np.int32)
        group_of[used[firsts]] = np.arange(len(firsts))
        stands_for_group = group_of[parts] >= 0
        words, listed = words[stands_for_group], group_of[parts[stands_for_group]]
        group_uses = np.bincount(listed, uses[words])
        ranked = np.argsort(-group_uses, kind="stable")
        row_of = np.empty(len(ranked), np.int32)
        row_of[ranked] = np.arange(len(ranked))
        # A row that a word has many times, as "aaaaaa" has, counts that often but is updated once.
        pairs, repeats = np.unique(words.astype(np.int64) << 32 | row_of[listed], return_counts=True)
        words, rows = pairs >> 32, pairs.astype(np.int32)
        return cls(
            starts=offsets_of(np.bincount(words)),
            rows=rows,
            shares=(repeats * group_sizes[ranked][rows] / sizes[words]).astype(np.float32),
            uses=np.ceil(group_uses[ranked]).astype(np.int64),
            buckets=buckets,
            bucket_rows=row_of[groups[: len(buckets)]],
            own_rows=row_of[groups[len(buckets) :]],
        )

    def weights(
        self,
        hash: NgramHash,
        settings: Word2VecSettings,
        layout: RowLayout,
        inputs: Floats,
        outputs: Floats,
        in_place: bool,
    ) -> Weights:
        """As `RowLayout.weights`, where `inputs` are these rows."""
        means, size = weighted_sums(self.starts, self.rows, self.shares, inputs), settings.vector_size
        weights = layout.weights(settings, means, outputs, in_place)
        vectors = strip_padding(inputs, size) if in_place else np.array(inputs[:, :size])
        words, subwords = weights.words, Subwords(hash, self.buckets, self.bucket_rows, vectors)
        return weights._replace(words=keyed(words.index_to_key, words.vectors, words.counts, subwords))
