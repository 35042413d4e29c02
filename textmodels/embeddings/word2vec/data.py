"""What word2vec trains on: text with its windows, or pairs that are given."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ..._ext.text import ids as kernels
from ..._utils.arrays import BLOCK
from ..._utils.caching import cached_property
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr
from ..._utils.progress import Progress
from ..._utils.spill_arrays import Budget, GrowingArray, spill_threshold, writable_copy
from ..._utils.types import Doubles, Ids, Longs
from ...corpus.encoded import Encoded, rank
from ...corpus.id_assignment import IntegerNumbering, TokenNumbering
from ...corpus.vocabulary import Vocabulary
from ..counting import PairCounter, Window
from .sampling import keep_chances
from .settings import Word2VecSettings

_SAMPLED_RUN = 512  # tokens


class TextWindows:
    """Ids below `n_present` are words of the model. `counts` has those and then its other words."""

    def __init__(self, text: Encoded, n_present: int, counts: Longs, settings: Word2VecSettings) -> None:
        self.word_counts = self.context_counts = counts
        self.input_counts = counts  # how often each input row is used; they differ if words have subwords
        self.longest = text.longest_document()
        self._n_present, self._settings, self._original = n_present, settings, text.ids
        if settings.sentence and self.longest > settings.window + 1:
            text = text._replace(ids=writable_copy(text.ids))
        self._text, self.ids, self.offsets = text, text.ids, text.offsets

    def shuffle(self, seed: int) -> None:
        """In a shuffled document, a window holds a fair sample of all the other words."""
        if self.ids is not self._original:
            self.ids[:] = self._original
            kernels.shuffle_documents(self.ids, self.offsets, self._settings.window + 2, seed)

    def repeats(self) -> float:
        """How many places of a window hold the same word as a given one, on average, in a sample.

        It is near 1 in prose, and 2 or more in walks that go back and forth.
        """
        length = min(len(self.ids), _SAMPLED_RUN)
        reach = min(self._settings.window, self.longest - 1, length // 2)
        n_runs = len(self.ids) // _SAMPLED_RUN
        if reach < 1:
            return 1.0
        starts = np.linspace(0, len(self.ids) - length, min(n_runs + 1, 64)).astype(np.int64)
        runs = np.array([self.ids[start : start + length] for start in starts])
        chances = keep_chances(self.word_counts, self._settings.sample)
        kept = chances.take(runs, mode="clip") * (runs < self._n_present)
        distances = np.unique(np.linspace(1, reach, 16).astype(int))
        same = [np.mean((runs[:, d:] == runs[:, :-d]) * kept[:, d:] ** 2) for d in distances]
        return 1 + self._settings.mean_context(self.longest) * float(np.mean(same) / max(kept.mean(), 1e-9))

    def pair_counts(self, threads: int, shrink: bool = False, whole: bool = False) -> Csr:
        """Words by contexts. With `whole`, the pairs that any shuffle could bring about."""
        size = self.longest if whole and self._settings.sentence else self._settings.window
        window = Window(size, harmonic=False, symmetric=True, linear=shrink)
        budget = Budget(2 * spill_threshold())
        counter = PairCounter(
            self._text, self._text.vocabulary.counts[: self._n_present], window, budget, threads
        )
        counts = sparse.collect(counter.rows(Progress()), len(self.word_counts), np.float64, budget)
        counts.resize(len(self.word_counts), len(self.word_counts))
        return counts

    @cached_property
    def kept(self) -> tuple[Ids, Longs]:
        """The tokens that are not pruned, and the document of each."""
        positions = np.flatnonzero(self.ids < self._n_present)
        return self.ids[positions], np.searchsorted(self.offsets, positions, side="right")

    def context_means(
        self, positions: Longs, shrink: bool = False, weights: Doubles | None = None
    ) -> tuple[Csr, Csr]:
        """For positions in `kept`: each word's share in the context's mean, and the word to be predicted."""
        from scipy.sparse import csr_matrix

        (ids, documents), reach = self.kept, min(self._settings.window, self.longest)
        by_distance = Window(self._settings.window, False, True, shrink).weights(reach)
        near = positions[:, None] + np.r_[-reach:0, 1 : reach + 1]
        inside = near.clip(0, len(ids) - 1)
        shares = np.append(by_distance[::-1], by_distance) * (
            (near == inside) & (documents[inside] == documents[positions, None])
        )
        shares *= 1 if weights is None else weights[ids[inside]]
        totals, shape = shares.sum(axis=1), (len(positions), len(self.word_counts))
        shares /= (totals + (totals == 0))[:, None]
        rows = np.arange(len(positions) + 1)
        means = csr_matrix((shares.ravel(), ids[inside].ravel(), rows * 2 * reach), shape, np.float32)
        return means, csr_matrix((totals > 0, ids[positions], rows), shape, np.float64)


class GivenPairs:
    """`ids` alternates between words and contexts, each numbered in its own vocabulary."""

    longest = 2

    def __init__(self, pairs: Ids, word_counts: Longs, context_counts: Longs) -> None:
        self.word_counts = self.input_counts = word_counts
        self.context_counts = context_counts
        self.ids, self.offsets = pairs.ravel(), np.array([0, pairs.size])

    def shuffle(self, seed: int) -> None:
        """They were shuffled once, which is enough."""

    def repeats(self) -> float:
        return 1.0

    def pair_counts(self, threads: int, shrink: bool = False, whole: bool = False) -> Csr:
        from scipy.sparse import csr_matrix

        shape = len(self.word_counts), len(self.context_counts)
        return csr_matrix((np.ones(len(self.ids) // 2), (self.ids[::2], self.ids[1::2])), shape)


Examples: TypeAlias = TextWindows | GivenPairs


def read_pairs(pairs: Any) -> tuple[Ids, Vocabulary, Vocabulary]:
    """As rows of two ids, with the vocabularies of the words and of the contexts."""
    if hasattr(pairs, "columns"):
        pairs = pairs.to_numpy()
    is_numbers = isinstance(pairs, np.ndarray) and pairs.dtype.kind in "iu"
    if (
        isinstance(pairs, str)
        or not isinstance(pairs, Iterable)
        or (is_numbers and np.asarray(pairs).shape[1:] != (2,))
    ):
        raise TypeError(f"pairs must be (word, context) pairs, or a table of two columns, not {pairs!r:.60}.")
    if isinstance(pairs, np.ndarray) and is_numbers and pairs.min(initial=0) >= 0:
        integers = IntegerNumbering()
        ids = np.concatenate([np.empty(0, np.int32), *(block for block, _ in integers.number(pairs))])
        keys: list[Any] = integers.words()
    else:
        tokens = TokenNumbering()
        with GrowingArray(np.int32) as growing:
            for block in _flattened(iter(pairs)):
                growing.extend(tokens.number(block))
            ids, keys = growing.finish(), tokens.words()
    words, contexts = (rank(ids[side::2].copy(), np.zeros(1, np.int64), keys, None, 1) for side in (0, 1))
    return np.column_stack([words.ids, contexts.ids]), words.vocabulary, contexts.vocabulary


def _flattened(pairs: Iterator[Any]) -> Iterator[list[Any]]:
    def checked(number: int, pair: Any) -> Any:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise TypeError(f"Item {number:,} must be a word and a context, not {pair!r:.60}.")
        return pair

    keys = (key for number, pair in enumerate(pairs) for key in checked(number, pair))
    return iter(lambda: list(islice(keys, BLOCK)), [])
