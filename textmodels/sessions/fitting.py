"""Fits item2vec: word2vec, the counts of what follows what, and the weights that blend them."""

import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.arrays import BLOCK, spans
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.progress import Progress
from .._utils.spill_arrays import Budget, spill_threshold, writable_copy
from .._utils.types import Ids, Longs
from ..corpus.corpus import Corpus, read_identifiers
from ..corpus.encoded import Encoded
from ..corpus.validation import trainable_words
from ..corpus.vocabulary import Vocabulary
from ..embeddings.counting import PairCounter, Window
from ..embeddings.word2vec.data import TextWindows
from ..embeddings.word2vec.fitting import MaybeTokenizer, Word2VecFit
from ..embeddings.word2vec.layout import RowLayout
from ..embeddings.word2vec.weights import Weights
from ..tables import readers
from .evaluation import last_items
from .overlap import count_sessions, merge_session_counts
from .recommender import FIRST_BLEND, Embedding, Recommender
from .repeats import REPEAT_KIND_COUNT, fit_repeat_weights, measure_repeat_rates

_MAX_HELD_OUT, _MAX_HELD_SHARE = 2000, 0.02  # of the events
_MIN_HELD_COUNT = 3  # A rarer item needs all its events for its vector.


def read_sessions(X: Any, threads: int, progress: bool | None) -> Corpus:
    if readers.is_frame(X) or (isinstance(X, str | os.PathLike) and readers.holds_table(Path(X))):
        raise TypeError(
            "This is a table. For a row an event, pass "
            "Corpus.from_events(table, session=..., item=..., time=...). "
            'For a row a session, pass Corpus(table, field=..., tokenizer="whitespace").'
        )
    return X if isinstance(X, Corpus) else read_identifiers(X, threads, progress)


def fingerprint(text: Encoded) -> int:
    checksum = 0
    for array in text.offsets, text.ids:
        for part in spans(len(array), BLOCK):
            checksum = zlib.crc32(array[part].data, checksum)
    return checksum


class Item2VecFit(Word2VecFit):
    """The last items of some sessions are kept from the embedding, and the blend is learned on them."""

    def read(self, X: Any) -> Corpus:
        return read_sessions(X, self.threads, self.progress)

    def select_vocabulary(self, text: Encoded) -> Vocabulary:
        """Unlike a text, a click stream may consist mostly of sessions of one item."""
        return trainable_words(text, *self.limits)

    def validate_batch(self, text: Encoded) -> None:
        """A batch of one-item sessions still adds to the items and their counts."""
        if not text.n_tokens:
            raise ValueError("The sessions are empty, so there is nothing to train on.")

    def windows(
        self, text: Encoded, n_present: int, layout: RowLayout, rng: np.random.Generator
    ) -> TextWindows:
        counts, model = layout.words.counts, self._model
        rows = np.full(len(text.vocabulary), -1, np.int32)  # the model's, for each id of the text
        rows[:n_present] = np.arange(n_present) if layout.order is None else layout.order[:n_present]
        self._fingerprint, self._repeat_rates = fingerprint(text), measure_repeat_rates(text)
        self._follows = _follows(text, rows[:n_present], len(counts), self.threads)
        session_counts = [count_sessions(text, rows)]
        self._prior_blend, self._prior_repeat_weights = FIRST_BLEND, np.ones(REPEAT_KIND_COUNT)
        if layout.order is not None:  # in partial_fit
            transition_counts = model._follows.sum(), self._follows.sum()
            self._repeat_rates = np.average([model._repeat_rates, self._repeat_rates], 0, transition_counts)
            self._follows += _resize_counts(model._follows, len(counts))
            session_counts.append(model._session_counts)
            self._prior_blend, self._prior_repeat_weights = model._blend, model._repeat_weights
        self._session_counts = merge_session_counts(*session_counts)

        held = _held_out(text, np.where(rows >= 0, counts[rows], 0), rng)
        self._events = list(last_items(text, rows, held))
        ids = writable_copy(text.ids)
        ids[text.offsets[held + 1] - 1] = len(counts)  # an id that is pruned
        return super().windows(text._replace(ids=ids), n_present, layout, rng)

    def publish(self, source: MaybeTokenizer, learned: Weights) -> None:
        from scipy.sparse import csr_matrix

        pairs = np.reshape([(history[0], item) for history, item in self._events], (-1, 2)).astype(np.int64)
        unseen = self._follows - csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), self._follows.shape)
        recommender = Recommender(unseen, learned.word_counts(), self.settings.ns_exponent)
        embedding = Embedding(learned.words.vectors, learned.outputs.vectors, self.threads)
        scores = recommender.score_events(self._events, embedding)
        predicted = scores.predict_repeats(blend := scores.fit_blend(self._prior_blend))
        weights = fit_repeat_weights(
            self._repeat_rates, predicted, scores.repeat_counts, self._prior_repeat_weights
        )
        super().publish(source, learned)
        model = self._model
        model._blend, model._repeat_rates, model._repeat_weights = blend, self._repeat_rates, weights
        model._fingerprint, model._session_counts = self._fingerprint, self._session_counts
        model._set_transition_counts(self._follows)

    def publish_without_pairs(self, tokenizer: MaybeTokenizer, weights: Weights) -> None:
        super().publish(tokenizer, weights)
        self._model._set_transition_counts(_resize_counts(self._model._follows, len(weights.words)))


def _resize_counts(counts: Csr, item_count: int) -> Csr:
    resized = counts.copy()
    resized.resize(item_count, item_count)
    return resized


def _follows(text: Encoded, rows: Ids, n_rows: int, threads: int) -> Csr:
    """Cell (a, b) counts b right after a, once the items that the model lacks are removed."""
    from scipy.sparse import csr_matrix

    budget, window = Budget(2 * spill_threshold()), Window(1, harmonic=False, symmetric=False)
    counter = PairCounter(text, text.vocabulary.counts[: len(rows)], window, budget, threads)
    cells = sparse.collect(counter.rows(Progress()), len(rows), np.float64, budget).tocoo()
    return csr_matrix((cells.data, (rows[cells.col], rows[cells.row])), (n_rows, n_rows))


def _held_out(text: Encoded, counts: Longs, rng: np.random.Generator) -> Longs:
    """Sessions whose last two items are known. `counts` has 0 for an id that is not."""
    sessions = np.flatnonzero(np.diff(text.offsets) > 1)
    previous, last = (counts[text.ids[text.offsets[sessions + 1] - back]] for back in (2, 1))
    sessions = sessions[(previous > 0) & (last >= _MIN_HELD_COUNT)]
    size = min(_MAX_HELD_OUT, int(_MAX_HELD_SHARE * text.n_tokens), len(sessions))
    return np.sort(rng.choice(sessions, size, replace=False))
