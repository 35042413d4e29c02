"""The steps of fitting word2vec: afresh or further, for the model itself, for `compat` and for a cluster."""

from typing import Any, Protocol, TypeAlias

import numpy as np

from ..._utils import validation
from ..._utils.types import Ids, Longs, PathLike
from ...base.constraints import get_recorded_params, reject_changed_params
from ...base.epochs import Callback, Trainer
from ...base.fitting import EpochFit
from ...corpus.corpus import Corpus, read_for_fit
from ...corpus.encoded import Encoded
from ...corpus.layers import AnyTokenizer
from ...corpus.vocabulary import Vocabulary
from ...vectors.keyed_vectors import KeyedVectors, vectors_of
from ...vectors.lookup import find_rows
from ..validation import reject_one_word_documents, reject_other_key_type, select_training_vocabulary
from .averaging import Update
from .data import Examples, TextWindows
from .layout import CountedKeys, RowLayout, SecondLoss
from .pending_counts import accumulate_counts, tabulate_counts
from .settings import Word2VecSettings
from .softmax import SoftmaxTrainer
from .trainer import Word2VecTrainer
from .weights import Weights

LocalTrainer: TypeAlias = Word2VecTrainer | SoftmaxTrainer
MaybeTokenizer: TypeAlias = "AnyTokenizer | None"


class WeightsTrainer(Trainer[Weights], Protocol):
    has_learned: bool  # whether any pair was left to train on


class Word2VecFit(EpochFit[MaybeTokenizer, Weights]):
    def __init__(
        self,
        model: Any,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
        on_cluster: bool = False,
    ) -> None:
        self._model, self._form = model, get_recorded_params(model)
        self.settings: Word2VecSettings = model._checked()
        self.start: KeyedVectors | None = None  # the vectors that some words start from
        self.second_loss: SecondLoss | None = None
        self.limits = validation.vocabulary_limits(model.min_count, model.max_vocab)
        self.is_on_pairs, self.has_default_rate = False, model.learning_rate is None
        self._is_continued = False
        self.pending_counts: Ids | None = None  # see pending_counts.py
        super().__init__(model, callback, checkpoint, on_cluster)
        if self.checkpoint:
            self.settings = model._unfitted(self.checkpoint.params)._checked()

    def read(self, X: Any) -> Corpus:
        return read_for_fit(X, None, self.threads, self.progress, self.checkpoint.start_version)

    def select_vocabulary(self, text: Encoded) -> Vocabulary:
        """Return the words of a first fit. Raise ValueError if `text` cannot be trained on."""
        return select_training_vocabulary(text, *self.limits)

    def validate_batch(self, text: Encoded) -> None:
        """Raise ValueError if `partial_fit` cannot train on `text`, whatever words the model has."""
        reject_one_word_documents(text)
        if text.longest_document() < 2:
            raise ValueError("No document holds two words, so there is nothing to train on.")

    def record_pending_counts(self, vocabulary: Vocabulary) -> None:
        """Keep the counts of the words below `min_count`, for `partial_fit`."""
        first_rare = np.count_nonzero(vocabulary.counts >= self.limits[0])
        self.pending_counts = tabulate_counts(vocabulary.words[first_rare:], vocabulary.counts[first_rare:])

    def windows(
        self, text: Encoded, n_present: int, layout: RowLayout, rng: np.random.Generator
    ) -> TextWindows:
        counts = layout.words.counts
        return TextWindows(
            text, n_present, counts if layout.order is None else counts[layout.order], self.settings
        )

    def make_trainer(self, data: Examples, layout: RowLayout, rng: np.random.Generator) -> LocalTrainer:
        kind = SoftmaxTrainer if self.settings.objective == "softmax" else Word2VecTrainer
        return kind(self.resolve_settings(len(data.ids), data.word_counts), data, layout, rng, self.threads)

    def resolve_settings(self, token_count: int, word_counts: Longs) -> Word2VecSettings:
        """Return the settings for a text. In further training, `word_counts` include the earlier texts."""
        settings = self.settings.resolve_defaults(max(token_count, int(word_counts.sum())), word_counts)
        return settings.suited_to(word_counts) if self.has_default_rate else settings

    def start_from(self, initial: object) -> KeyedVectors | None:
        self.start = None if initial is None else vectors_of(initial)
        if self.start is not None and self.start.vector_size != (size := self.settings.vector_size):
            raise ValueError(f"initial has {self.start.vector_size} dimensions, and vector_size is {size}.")
        return self.start

    def go_on(self) -> Weights:
        """Make this a fit that trains the model further. Returns the weights that it starts from."""
        require_same_form(self._model)
        self.earlier_history, self.pending_counts = self._model.loss_, self._model._pending_counts
        weights: Weights = self._model._weights()
        self.start, self._is_continued = weights.words, True
        return weights

    def add_batch(self, weights: Weights, batch: Vocabulary, rng: np.random.Generator) -> Update:
        """Add the counts of `batch`, and a row for each new word whose counts now reach `min_count`."""
        indices, counts = weights.words.key_to_index, batch.counts.copy()
        new_ids = [word_id for word_id, word in enumerate(batch) if word not in indices]
        new_words = [batch.words[word_id] for word_id in new_ids]
        reject_other_key_type(new_words, weights.words)
        counts[new_ids], self.pending_counts = accumulate_counts(
            self.pending_counts, new_words, counts[new_ids], self.limits[0]
        )
        order = np.argsort(-counts, kind="stable")
        totals = Vocabulary(map(batch.words.__getitem__, order.tolist()), counts[order])
        start = weights.grown(totals, *self.limits, self.settings, rng)
        if len(start.words) > len(weights.words) and not (start.tree or self.settings.tied):
            # Most trained scores are far below 0, so a row of zeros would make a new word a likely context.
            start.outputs.vectors[len(weights.words) :] = weights.outputs.vectors.mean(axis=0)
        earlier_counts = np.pad(weights.word_counts(), (0, len(start.words) - len(weights.words)))
        return Update(start, start.word_counts() - earlier_counts)

    def train_batch(
        self, tokenizer: MaybeTokenizer, text: Encoded, update: Update, rng: np.random.Generator
    ) -> None:
        """`text` has only words that `update` has."""
        if text.longest_document() < 2:
            self.publish_without_pairs(tokenizer, update.start)
            return
        trainer = self.make_further_trainer(text, update.start, rng)
        trainer.update = update if self.has_default_rate else None
        self.train(tokenizer, trainer)

    def publish_without_pairs(self, tokenizer: MaybeTokenizer, weights: Weights) -> None:
        """Publish the counts and the new words of a batch that has nothing to train on."""
        self.publish(tokenizer, weights)

    def generator(self) -> np.random.Generator:
        """The seed's own for a first training, and another for each further one."""
        seed = self._model.seed
        return np.random.default_rng(None if seed is None else [seed, len(self.earlier_history)])

    def make_further_trainer(self, text: Encoded, weights: Weights, rng: np.random.Generator) -> LocalTrainer:
        """`text` has only words that `weights` has. Noise and subsampling go by the counts of `weights`.

        Its vectors are the start only after `go_on`.
        """
        present, counts = find_rows(weights.words.key_to_index, text.vocabulary), weights.word_counts()
        order = np.append(present, np.setdiff1d(np.arange(len(counts)), present))
        keys = CountedKeys(weights.words.index_to_key, counts)
        layout = RowLayout(keys, keys, weights.tree, order, self.second_loss)
        trainer = self.make_trainer(self.windows(text, len(present), layout, rng), layout, rng)
        if self.start is not None:
            trainer.start_from_weights(weights)
        return trainer

    def train(self, tokenizer: MaybeTokenizer, trainer: WeightsTrainer) -> None:
        self.run(tokenizer, trainer)
        if not self._is_continued:
            require_training(trainer, self._model.sample)

    def publish(self, source: MaybeTokenizer, learned: Weights) -> None:
        model = self._model
        model.tokenizer_ = learned.words.tokenizer = source
        model._adopt(learned, self._form, self.is_on_pairs)
        model.loss_, model._pending_counts = self.earlier_history, self.pending_counts


def require_same_form(model: Any) -> None:
    """Raise ValueError if an immutable parameter of the fitted `model` has changed."""
    reject_changed_params(model, model._form)


def require_training(trainer: WeightsTrainer, sample: object) -> None:
    if not trainer.has_learned:
        raise ValueError(
            f"sample={sample!r} removed nearly every token of this short text, so nothing was learned. "
            "Pass sample=0 to keep all tokens."
        )
