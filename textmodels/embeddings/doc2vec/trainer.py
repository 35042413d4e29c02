"""One run of Doc2Vec: word2vec's, with a row for each tag."""

from typing import NamedTuple

import numpy as np

from ..._ext.word2vec import sgd as kernels
from ..._utils.arrays import aligned_rows, all_finite, padded_width, strip_padding
from ..._utils.memory import require_memory
from ..._utils.types import Longs, State
from ...corpus.encoded import Encoded
from ...corpus.vocabulary import Vocabulary
from ...vectors.keyed_vectors import keyed
from ..word2vec.data import TextWindows
from ..word2vec.layout import RowLayout
from ..word2vec.plan import Plan, Profile
from ..word2vec.settings import Word2VecSettings
from ..word2vec.trainer import Word2VecTrainer
from ..word2vec.weights import Weights, fill_randomly
from .tags import Tags


class Doc2VecSettings(NamedTuple):
    words: Word2VecSettings  # Its `sg` is true for DBOW.
    train_words: bool

    @property
    def has_word_inputs(self) -> bool:
        return self.train_words or not self.words.sg


class Doc2VecTrainer(Word2VecTrainer):
    """In plain DBOW no word is an input, so words have only their output rows."""

    def __init__(
        self,
        settings: Doc2VecSettings,
        text: Encoded,
        words: Vocabulary,
        tags: Tags,
        rng: np.random.Generator,
        threads: int,
    ) -> None:
        self._own, self._tags, size = settings, tags, settings.words.vector_size
        what = f"Training {len(tags.keys):,} documents in {size:,} dimensions"
        require_memory(4 * len(tags.keys) * padded_width(size), what, "Lower vector_size.")
        known = np.repeat(text.known_lengths(len(words)), tags.per_document())
        self._tag_counts: Longs = np.bincount(tags.rows, known, len(tags.keys)).astype(np.int64)
        self.documents = aligned_rows(len(tags.keys), size, threads)
        fill_randomly(self.documents[:, :size], rng)
        self.documents[self._tag_counts == 0] = 0
        data = TextWindows(text, len(words), words.counts, settings.words)
        super().__init__(settings.words, data, RowLayout.fresh(settings.words, words, words), rng, threads)

    def learned(self, is_last: bool) -> Weights:
        """It also sets `document_vectors`."""
        size = self._settings.vector_size
        rows = strip_padding(self.documents, size) if is_last else np.array(self.documents[:, :size])
        self.document_vectors = keyed(self._tags.keys, rows, self._tag_counts)
        return super().learned(is_last)

    def has_diverged(self, losses: list[float]) -> bool:
        return super().has_diverged(losses) or not all_finite(self.documents)

    def snapshot(self) -> State:
        return super().snapshot() | {"documents": self.documents}

    def _make_plan(self, settings: Word2VecSettings, profile: Profile) -> Plan:
        """With `train_words` there are two plans. Both cut the text up as the costlier one would."""
        most_tags = int(self._tags.per_document().max())
        plans = [super()._make_plan(settings, profile._replace(max_tags=most_tags))]
        if settings.sg and self._own.train_words:
            plans.append(super()._make_plan(settings, profile))
        costlier = max(plans, key=lambda plan: plan.token_cost)
        cuts = {name: getattr(costlier, name) for name in ("chunk", "chunks_per_job", "token_cost")}
        self._plans = [plan.replace(**cuts) for plan in plans]
        return costlier

    def _make_kernels(self) -> list[kernels.Kernel]:
        inputs = self.outputs if self._settings.sg else self.inputs
        tags = self.documents, (self._tags.starts, self._tags.rows)
        of_tags, *of_words = self._plans
        return [*map(self._kernel_for, of_words), self._kernel_for(of_tags, inputs=inputs, tags=tags)]
