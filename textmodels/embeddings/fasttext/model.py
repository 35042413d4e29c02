"""The FastText model."""

from typing import ClassVar, Literal

import numpy as np

from ..._utils.types import PathLike, State
from ...base.constraints import BOOLEAN, require_choice, require_integer, validate_params
from ...base.epochs import Callback
from ...corpus.vocabulary import Vocabulary
from ...serialization.pickling import stored_as
from ...vectors.keyed_vectors import KeyedVectors, keyed, subwords_of
from ...vectors.subwords import MAX_N, NgramHash
from ..word2vec.averaging import Update
from ..word2vec.context_model import ContextModel
from ..word2vec.data import Examples, TextWindows
from ..word2vec.fitting import Word2VecFit
from ..word2vec.layout import RowLayout
from ..word2vec.settings import Word2VecSettings, make_settings
from ..word2vec.weights import Weights
from .trainer import FastTextTrainer

_RATES = 0.035, 0.075  # for skip-gram and CBOW


@stored_as("FastText")
class FastText(ContextModel):
    """Learns word vectors from character n-grams, so that unseen and misspelt words have one too.

    Parameters
    ----------
    min_n, max_n : the lengths of the n-grams, in characters. "<" and ">" mark a word's ends.
    buckets : n-grams are hashed to so many buckets. Only those in use take memory; fastText's .bin holds all.
    learning_rate : the first rate, which falls linearly to zero. None is 0.035 for skip-gram. For
        CBOW it is 0.075, and is lowered as `Word2Vec`'s is.
    objective : "negative" sampling, "nce" or "hierarchical" softmax.

    The other parameters and the attributes are those of `Word2Vec`. `wv` composes unseen words.
    """

    _parameter_constraints: ClassVar = {
        **ContextModel._parameter_constraints,
        "sg": BOOLEAN.mark_immutable(),
        "negative": require_integer(0, 10**6),
        "objective": require_choice("negative", "nce", "hierarchical").mark_immutable(),
        "bias": BOOLEAN.mark_immutable(),
        "min_n": require_integer(1, MAX_N).mark_immutable(),
        "max_n": require_integer(1, MAX_N).mark_immutable(),
        "buckets": require_integer(1, 100_000_000).mark_immutable(),
    }

    def __init__(
        self,
        vector_size: int = 100,
        *,
        min_n: int = 3,
        max_n: int = 6,
        buckets: int = 2_000_000,
        sg: bool = True,
        window: int | Literal["sentence"] = 5,
        min_count: int = 5,
        max_vocab: int | None = None,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float | Literal["auto"] = "auto",
        epochs: int | None = None,
        learning_rate: float | None = None,
        shrink_windows: bool = True,
        objective: Literal["negative", "nce", "hierarchical"] = "negative",
        bias: bool = False,
        deterministic: bool = False,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.min_n = min_n
        self.max_n = max_n
        self.buckets = buckets
        self.sg = sg
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.sample = sample
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.shrink_windows = shrink_windows
        self.objective = objective
        self.bias = bias
        self.deterministic = deterministic
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def _start_fit(self, callback: Callback | None, checkpoint: PathLike | None = None) -> Word2VecFit:
        return FastTextFit(self, callback, checkpoint)

    def _checked(self) -> Word2VecSettings:
        if self.max_n == 0:
            raise ValueError("max_n=0 leaves no n-grams. For vectors without subwords, use Word2Vec.")
        params = validate_params(self)
        if params.max_n < params.min_n:
            raise ValueError(f"max_n={params.max_n} is below min_n={params.min_n}. Lower min_n too.")
        return make_settings(vars(params), _RATES)

    def _weights(self) -> Weights:
        if subwords_of((weights := super()._weights()).words) is None:
            raise ValueError("wv was given other vectors, and has lost its subwords. Save or use wv itself.")
        return weights

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self._weights()


class FastTextFit(Word2VecFit):
    @property
    def hash(self) -> NgramHash:
        return NgramHash(*(int(self._form[name]) for name in ("min_n", "max_n", "buckets")))

    def start_from(self, initial: object) -> KeyedVectors | None:
        start = super().start_from(initial)
        if start is not None and (subwords := subwords_of(start)) and subwords.hash != self.hash:
            raise ValueError(
                "The n-grams of initial have min_n={}, max_n={}, buckets={}, ".format(*subwords.hash)
                + "and the model has min_n={}, max_n={}, buckets={}. ".format(*self.hash)
                + "Give the model the values of initial. To use only its word vectors, pass "
                "initial=KeyedVectors(initial.index_to_key, initial.vectors)."
            )
        return start

    def add_batch(self, weights: Weights, batch: Vocabulary, rng: np.random.Generator) -> Update:
        """A new word starts from its n-grams."""
        update = super().add_batch(weights, batch, rng)
        words, subwords, first_new = update.start.words, subwords_of(weights.words), len(weights.words)
        assert subwords is not None
        words.vectors[first_new:] += subwords.compose(words.index_to_key[first_new:])
        words = keyed(words.index_to_key, words.vectors, words.counts, subwords)
        return update._replace(start=update.start._replace(words=words))

    def make_trainer(self, data: Examples, layout: RowLayout, rng: np.random.Generator) -> FastTextTrainer:
        assert isinstance(data, TextWindows)
        settings = self.resolve_settings(len(data.ids), data.word_counts)
        return FastTextTrainer(settings, data, layout, rng, self.threads, self.hash, self.start)
