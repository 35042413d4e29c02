"""What `Word2Vec` and `FastText` share: how they are fitted, what they predict and what they store."""

from typing import Any, ClassVar, Self

import numpy as np

from ..._utils import validation
from ..._utils.arrays import select_top_k
from ..._utils.threads import thread_count
from ..._utils.types import Floats, Ids, Key, PathLike, State
from ...base.constraints import get_recorded_params, validate_params
from ...base.epochs import Callback
from ...corpus.corpus import Corpus, encoded, read_for_model
from ...corpus.encoded import Encoded
from ...serialization.arrays import pack_keys, read_array, read_keys
from ...serialization.registry import get_builtin_class, stored_field
from ...vectors.keyed_vectors import KeyedVectors, keyed
from ...vectors.lookup import Neighbours, pair_keys_with_scores
from ..base import EpochEmbedding
from .fitting import Word2VecFit
from .huffman import HuffmanTree
from .layout import RowLayout
from .pending_counts import read_counts
from .prediction import log_likelihood_of_pairs, log_likelihood_of_text, predictor
from .settings import CORPUS_CONSTRAINTS, Word2VecSettings, make_settings
from .weights import Weights


class ContextModel(EpochEmbedding):
    """A word and its context predict each other."""

    context_vectors_: KeyedVectors
    context_bias_: Floats
    workers: int | None
    progress: bool | None
    _outputs: KeyedVectors = stored_field("outputs")
    _bias: Floats = stored_field("bias")
    _tree: HuffmanTree | None = stored_field("tree")
    _form: State = stored_field("form")
    _paired: bool = stored_field("is_paired")
    _pending_counts: Ids | None = stored_field("pending_counts")

    _parameter_constraints: ClassVar = {
        **CORPUS_CONSTRAINTS,
        "window": CORPUS_CONSTRAINTS["window"].allow_literals("sentence"),
    }

    def _start_fit(self, callback: Callback | None, checkpoint: PathLike | None = None) -> Word2VecFit:
        return Word2VecFit(self, callback, checkpoint)

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        initial: KeyedVectors | None = None,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh on anything that `Corpus` reads. `y` is ignored.

        Words that `initial` has start from its vectors. `callback(model, epoch)` runs after each epoch,
        counted from 1, and stops training by returning True. With `checkpoint`, the same call after a crash
        goes on from the last finished epoch.
        """
        fit = self._start_fit(callback, checkpoint)
        given = fit.start_from(initial)
        text = encoded(corpus := fit.read(X))
        words = fit.select_vocabulary(text)
        fit.record_pending_counts(text.vocabulary)
        start = () if given is None else (given.index_to_key, given.vectors)
        rng = fit.checkpoint.begin(words.words, text.ids, text.offsets, *start)
        layout = RowLayout.fresh(fit.settings, words, words)
        trainer = fit.make_trainer(fit.windows(text, len(words), layout, rng), layout, rng)
        if given is not None:
            trainer.start_from_vectors(given)
        fit.train(corpus.tokenizer, trainer)
        return self

    def partial_fit(self, X: Any, y: object = None, *, callback: Callback | None = None) -> Self:
        """Update the model with more text. On an unfitted model it is `fit`.

        A new word gets the next row once its occurrences in all calls reach `min_count`. With the default
        `learning_rate`, a known word changes according to the fraction of its occurrences that are in `X`.

        Parameters
        ----------
        X : anything that `Corpus` reads. It is preprocessed as the first text was.
        y : ignored.
        callback : as for `fit`.

        Examples
        --------
        >>> model = tm.Word2Vec(8).fit(["red fox runs"] * 10)
        >>> "jay" in model.partial_fit(["red jay sings"] * 5).wv
        True
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, callback=callback)
        fit = self._start_fit(callback)
        if self._paired:
            raise ValueError("This model was fitted on pairs, and partial_fit takes text. Call fit_pairs.")
        weights, rng = fit.go_on(), fit.generator()
        fit.validate_batch(text := self._later_text(X))
        update = fit.add_batch(weights, text.vocabulary, rng)
        fit.train_batch(self.tokenizer_, text.only(update.start.words.key_to_index, fit.threads), update, rng)
        return self

    def predict_context(self, word: Key, topn: int = 10) -> Neighbours:
        """The likeliest contexts, with p(context | word). For CBOW: the likeliest centres beside it."""
        topn, hidden = validation.integer("topn", topn, 0), self.wv[[word]]
        chances = np.exp(predictor(self._weights(), self._fitted_settings())(hidden)[0])
        best = select_top_k(chances, topn)
        return pair_keys_with_scores(self._outputs.index_to_key, best, chances[best])

    def log_likelihood(self, X: Any) -> float:
        """The mean of log p(context | word) over all pairs in a window; for CBOW, of log p(word | window).

        Unknown words are left out first. After `fit_pairs`, `X` is pairs.
        """
        weights, settings, threads = self._weights(), self._fitted_settings(), thread_count(self.workers)
        if self._paired:
            return log_likelihood_of_pairs(weights, X, settings, threads)
        return log_likelihood_of_text(weights, self._later_text(X), settings, threads)

    def _later_text(self, X: Any) -> Encoded:
        threads = thread_count(self.workers)
        return encoded(read_for_model(X, self.tokenizer_, threads, self.progress, self.wv.index_to_key))

    def _checked(self) -> Word2VecSettings:
        return make_settings(vars(validate_params(self)))

    def _fitted_settings(self) -> Word2VecSettings:
        return self._unfitted(self._form)._checked()

    def _unfitted(self, arguments: State) -> "ContextModel":
        """Of our own class, since a user's subclass may take other arguments."""
        model: ContextModel = get_builtin_class(type(self))(**arguments)
        return model

    def _weights(self) -> Weights:
        """With any change that the user has made to the public attributes."""
        self._require_fitted()
        outputs = self._outputs if self._tree else self.context_vectors_
        if not self._paired and outputs.counts is not self.wv.counts and len(outputs) == len(self.wv):
            outputs = keyed(outputs.index_to_key, outputs.vectors, self.wv.counts)  # Only those are saved.
        return Weights(self.wv, outputs, self._bias if self._tree else self.context_bias_, self._tree)

    def _adopt(self, weights: Weights, form: State, paired: bool) -> None:
        self.wv, self._outputs, self._bias, self._tree = weights
        self._form, self._paired = form, paired
        self._outputs.tokenizer = self.wv.tokenizer
        self.context_vectors_, self.context_bias_ = weights.outputs, weights.bias
        if weights.tree:
            del self.context_vectors_, self.context_bias_

    def _learned_state(self) -> State:
        words, outputs, bias, tree = weights = self._weights()
        if not self._paired or words.counts is None:
            weights.word_counts("Save wv itself.")
        own_keys = (
            {"keys": pack_keys(outputs.index_to_key), "counts": outputs.counts} if self._paired else None
        )
        return {
            **super()._learned_state(),
            "context": None if self._form.get("tied") else outputs.vectors,
            "contexts": own_keys,
            "bias": bias,
            "tree": tree and tree._asdict(),
            "form": self._form,
            "pending_counts": self._pending_counts,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        form, own = get_recorded_params(self._unfitted(state["form"])), state["contexts"]
        settings = self._unfitted(form)._checked()
        keys = read_keys(own, "keys") if own else self.wv.index_to_key
        counts = read_array(own or state["wv"], "counts", np.int64, len(keys))
        if self.wv.vector_size != settings.vector_size or not len(keys) or counts.min() < 1:
            raise ValueError("its vectors or counts do not fit its arguments.")
        rows = self.wv.vectors
        if not settings.tied:
            rows = read_array(state, "context", np.float32, len(keys), self.wv.vector_size)
        bias = read_array(state, "bias", np.float32, len(keys))
        tree = (
            HuffmanTree.from_state(state["tree"], len(keys)) if settings.objective == "hierarchical" else None
        )
        self._adopt(Weights(self.wv, keyed(keys, rows, counts), bias, tree), form, bool(own))
        self._pending_counts = read_counts(state, "pending_counts")


def read_training_text(model: ContextModel, X: Any) -> Corpus:
    """Read `X` as `model.fit` does."""
    return model._start_fit(None).read(X)
