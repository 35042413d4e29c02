"""The matrices of a run of word2vec, whatever trains them."""

from typing import Any

import numpy as np

from ..._utils.arrays import aligned_rows, all_finite, padded_width
from ..._utils.memory import require_memory
from ..._utils.types import Floats, Longs, State
from ...serialization.arrays import read_arrays_into
from ...vectors.keyed_vectors import KeyedVectors
from .averaging import Update
from .data import Examples
from .layout import RowLayout
from .settings import Word2VecSettings
from .weights import Weights, fill_randomly, first_bias

_LAST_RATE = 1e-4  # as a share of the first


def require_model_memory(settings: Word2VecSettings, n_words: int, n_contexts: int, copies: float) -> None:
    require_memory(
        int(4 * copies * (n_words + n_contexts) * padded_width(settings.columns)),
        f"Training {n_words:,} words in {settings.vector_size:,} dimensions",
        "Lower vector_size, or keep fewer words with min_count or max_vocab.",
    )


class BaseTrainer:
    """What the trainers of all objectives share: the two matrices, and the learning rate."""

    measure = "loss"
    update: Update | None = None  # With it, `learned` returns an average with the start.

    def __init__(
        self,
        settings: Word2VecSettings,
        data: Examples,
        layout: RowLayout,
        rng: np.random.Generator,
        threads: int = 1,
        copies: float = 1,
    ) -> None:
        """`copies` says how many times the size of the matrices the run needs."""
        self.epochs, self.loss_sum, self.has_learned = settings.epochs, 0.0, False
        self._settings, self._data, self._layout, self._rng = settings, data, layout, rng
        n_words, n_contexts = len(data.input_counts), len(data.context_counts)
        require_model_memory(settings, n_words, n_contexts, copies)
        self.inputs = aligned_rows(n_words, settings.columns, threads)
        self.outputs = self.inputs if settings.tied else aligned_rows(n_contexts, settings.columns, threads)
        fill_randomly(self.inputs[:, : settings.vector_size], rng)
        self._set_bias(first_bias(layout.contexts.counts, settings))

    def start_from_weights(self, weights: Weights) -> None:
        self.outputs[self._layout.output_rows(), : self._settings.vector_size] = weights.outputs.vectors
        self._set_words(self._layout.word_rows(), _finite(weights.words.vectors))
        self._set_bias(weights.bias)

    def start_from_vectors(self, initial: KeyedVectors) -> None:
        """For the words that `initial` has."""
        keys, known = self._layout.words.keys, initial.key_to_index
        if not (rows := [row for row, key in enumerate(keys) if key in known]):
            raise ValueError(f"initial has none of the text's words, such as {keys[0]!r}.")
        self._set_words(np.array(rows), _finite(initial[[keys[row] for row in rows]]))

    def learned(self, is_last: bool) -> Weights:
        weights = self._extract_weights(in_place=is_last)
        if self.update is not None:
            self._average_weights(weights, self.update)
        return weights

    def has_diverged(self, losses: list[float]) -> bool:
        limit = self._settings.worst_loss(len(self.outputs), bool(self._layout.second_loss))
        return losses[-1] > limit or not all_finite(self.inputs, self.outputs)

    def snapshot(self) -> State:
        return {"inputs": self.inputs} | ({} if self._settings.tied else {"outputs": self.outputs})

    def resume(self, snapshot: State) -> None:
        read_arrays_into(snapshot, self.snapshot())
        self.has_learned = True

    def rate_at(self, share_done: Any) -> Any:
        first, last = self._settings.learning_rate, self._settings.last_rate
        return last + (first - last) * np.maximum(1 - share_done, _LAST_RATE)

    def _extract_weights(self, in_place: bool) -> Weights:
        return self._layout.weights(self._settings, self.inputs, self.outputs, in_place)

    def _average_weights(self, weights: Weights, update: Update) -> None:
        update.average_weights(weights)

    def _set_words(self, ids: Longs | slice, vectors: Floats) -> None:
        self.inputs[ids, : self._settings.vector_size] = vectors

    def _set_bias(self, bias: Floats) -> None:
        if self._settings.bias:
            self.outputs[self._layout.output_rows(), self._settings.bias_column] = bias


def _finite(vectors: Floats) -> Floats:
    if not all_finite(vectors):
        raise ValueError("The vectors to start from hold NaN or infinity.")
    return vectors
