"""Vectors for character n-grams (Bojanowski et al., 2017), from which any word's vector can be composed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from .._ext.text import subwords as kernels
from .._utils import validation
from .._utils.arrays import BLOCK, offsets_of, spans, weighted_spans
from .._utils.linalg import sparse
from .._utils.types import Floats, Ids, Key, Longs, State
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as

MAX_N = 1000
END_OF_LINE = b"</s>"  # fastText's own token, which has no n-grams
_WORDS_AT_ONCE = 1 << 14


def spelling(key: Key) -> bytes:
    return str(key).encode("utf-8", "surrogatepass")


@stored_as("NgramHash", keys=["min_n", "max_n", "n_buckets"])
class NgramHash(NamedTuple):
    """Puts each n-gram of "<word>" that has `min_n` to `max_n` characters in a bucket, as fastText does."""

    min_n: int
    max_n: int
    n_buckets: int

    def buckets_of(self, words: Iterable[bytes], whole: bytes | None = END_OF_LINE) -> tuple[Longs, Ids]:
        """Where each word's buckets start, and those buckets. The word `whole` has none."""
        bracketed = [b"" if word == whole else b"<%b>" % word for word in words]
        text, offsets = b"".join(bracketed), offsets_of(np.fromiter(map(len, bracketed), np.int64))
        starts = np.empty(len(offsets), np.int64)
        kernels.hash_ngrams(text, offsets, *self, starts)
        kernels.hash_ngrams(text, offsets, *self, starts, buckets := np.empty(starts[-1], np.int32))
        return starts, buckets

    def compute_fingerprints(self, keys: Iterable[Key]) -> tuple[Longs, Ids]:
        """As `buckets_of`, with 31-bit hashes of only the shortest n-grams.

        Two words share an n-gram only if they share a shortest one, and these hashes rarely collide.
        """
        return NgramHash(self.min_n, self.min_n, 2**31 - 1).buckets_of(map(spelling, keys))


@stored_as("Subwords", keys=["hash", "buckets", "rows", "vectors"])
class Subwords(NamedTuple):
    """Only the buckets that were trained are held, and several may share a row. The others are zeros."""

    hash: NgramHash
    buckets: Ids  # in rising order
    rows: Ids  # of each in `vectors`
    vectors: Floats

    def rows_of(self, buckets: Ids) -> Ids:
        """-1 for one that is not held."""
        if len(self.buckets) in (0, self.hash.n_buckets):
            return self.rows[buckets] if len(self.buckets) else np.full(len(buckets), -1, np.int32)
        places = np.searchsorted(self.buckets, buckets).clip(max=len(self.buckets) - 1)
        return np.where(self.buckets[places] == buckets, self.rows[places], -1)

    def sums(self, words: Sequence[bytes], whole: bytes | None = END_OF_LINE) -> tuple[Floats, Longs]:
        """For each word the sum of its n-grams' vectors, and their number."""
        sums = np.empty((len(words), self.vectors.shape[1]), np.float32)
        counts = np.empty(len(words), np.int64)
        for part in spans(len(words), _WORDS_AT_ONCE):
            starts, buckets = self.hash.buckets_of(words[part], whole)
            is_held = (rows := self.rows_of(buckets)) >= 0
            held = offsets_of(is_held)[starts], rows[is_held], np.ones(is_held.sum(), np.float32)
            sums[part], counts[part] = weighted_sums(*held, self.vectors), np.diff(starts)
        return sums, counts

    def compose(self, keys: Sequence[Key]) -> Floats:
        """The vectors of words outside the vocabulary: each is the mean of its n-grams."""
        sums, counts = self.sums(list(map(spelling, keys)))
        sums /= np.maximum(counts, 1)[:, None]
        return sums

    def own_rows(self, keys: Sequence[Key], vectors: Floats) -> Floats:
        """A known word's vector is the mean of its n-grams and a row of its own, which follows from that."""
        sums, counts = self.sums(list(map(spelling, keys)))
        own: Floats = vectors * (counts + 1).astype(np.float32)[:, None] - sums
        return own

    def to_state(self) -> State:
        return self._asdict() | {"hash": self.hash._asdict()}

    @classmethod
    def from_state(cls, state: State, width: int) -> Self:
        names = NgramHash._fields
        hash = NgramHash(*(validation.integer(name, state["hash"][name], 1, 2**31 - 1) for name in names))
        buckets = read_array(state, "buckets", np.int32, None)
        rows = read_array(state, "rows", np.int32, len(buckets))
        vectors = read_array(state, "vectors", np.float32, None, width)
        if (np.diff(buckets, prepend=-1, append=hash.n_buckets) <= 0).any():
            raise ValueError("the buckets of its subwords are out of order or out of range.")
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(vectors):
            raise ValueError("a row of its subwords is out of range.")
        return cls(hash, buckets, rows, vectors)


def weighted_sums(starts: Longs, rows: Ids, weights: Floats, vectors: Floats) -> Floats:
    """One for each list of rows."""
    sums = np.empty((len(starts) - 1, vectors.shape[1]), np.float32)
    for part in weighted_spans(np.diff(starts) + 1, 64 * BLOCK // vectors.shape[1]):
        own = starts[part.start : part.stop + 1]
        cells = slice(own[0], own[-1])
        lists = sparse.wrap((own - own[0]).astype(np.int32), rows[cells], weights[cells], len(vectors))
        sums[part] = lists @ vectors
    return sums
