"""One run of fastText: word2vec's, with other input rows."""

from collections.abc import Iterator

import numpy as np

from ..._ext.word2vec import sgd as kernels
from ..._utils.arrays import BLOCK, spans
from ..._utils.types import Doubles, Floats, Ids, Longs
from ...vectors.keyed_vectors import KeyedVectors, subwords_of
from ...vectors.subwords import NgramHash, Subwords
from ..word2vec.averaging import Update, average_rows
from ..word2vec.data import TextWindows
from ..word2vec.layout import RowLayout
from ..word2vec.plan import Plan, Profile
from ..word2vec.sampling import kept_counts
from ..word2vec.settings import Word2VecSettings
from ..word2vec.trainer import Word2VecTrainer
from ..word2vec.weights import Weights
from .rows import SubwordRows


class FastTextTrainer(Word2VecTrainer):
    def __init__(
        self,
        settings: Word2VecSettings,
        data: TextWindows,
        layout: RowLayout,
        rng: np.random.Generator,
        threads: int,
        hash: NgramHash,
        start: KeyedVectors | None,
    ) -> None:
        """If `start` has subwords, they must have `hash`, and the n-grams start from them."""
        earlier = None if start is None else subwords_of(start)
        keys = layout.words.keys
        self._keys = keys if layout.order is None else [keys[row] for row in layout.order.tolist()]
        self._uses = kept_counts(data.word_counts, settings.sample)
        self._hash, self._rows = hash, SubwordRows.of(self._keys, self._uses, hash, earlier, start is None)
        data.input_counts = self._rows.uses
        super().__init__(settings, data, layout, rng, threads)
        if earlier is not None:
            self._set_buckets(earlier)

    def input_uses(self) -> Doubles:
        return self._rows.uses.astype(np.float64)

    def _extract_weights(self, in_place: bool) -> Weights:
        return self._rows.weights(
            self._hash, self._settings, self._layout, self.inputs, self.outputs, in_place
        )

    def _average_weights(self, weights: Weights, update: Update) -> None:
        """An n-gram is averaged by the occurrences of all the words that have it."""
        super()._average_weights(weights, update)
        rows, start, trained = self._rows, subwords_of(update.start.words), subwords_of(weights.words)
        assert start is not None and trained is not None and self._layout.order is not None
        factors = update.compute_factors(rows.starts, rows.rows, len(rows.uses), self._layout.order)
        for sources, targets in self._match_rows(start):
            trained.vectors[targets] = average_rows(
                start.vectors[sources], trained.vectors[targets], factors[targets]
            )

    def _make_plan(self, settings: Word2VecSettings, profile: Profile) -> Plan:
        sizes = np.diff(self._rows.starts)
        mean = float(np.average(sizes, weights=self._uses))
        profile = profile._replace(max_subwords=int(sizes.max()), mean_subwords=mean)
        return super()._make_plan(settings, profile)

    def _make_kernels(self) -> list[kernels.Kernel]:
        return [self._kernel_for(self._plan, subwords=self._rows[:3])]

    def _set_buckets(self, earlier: Subwords) -> None:
        for sources, targets in self._match_rows(earlier):
            self.inputs[targets, : self._settings.vector_size] = earlier.vectors[sources]

    def _match_rows(self, earlier: Subwords) -> Iterator[tuple[Ids, Longs]]:
        """Yield, in blocks, rows of `earlier` and the distinct input rows that have the same buckets."""
        sources = np.full(len(self._rows.uses), -1, np.int32)
        sources[self._rows.bucket_rows] = earlier.rows_of(self._rows.buckets)
        targets = np.flatnonzero(sources >= 0)
        for block in spans(len(targets), BLOCK // self.inputs.shape[1]):
            yield sources[targets[block]], targets[block]

    def _set_words(self, ids: Longs | slice, vectors: Floats) -> None:
        """Each word's own row makes up for what its n-grams lack."""
        rows, size = self._rows, self._settings.vector_size
        keys = [self._keys[at] for at in np.arange(len(self._keys))[ids].tolist()]
        subwords = Subwords(self._hash, rows.buckets, rows.bucket_rows, self.inputs)
        padded = np.pad(vectors, ((0, 0), (0, self.inputs.shape[1] - size)))
        self.inputs[rows.own_rows[ids]] = subwords.own_rows(keys, padded)
