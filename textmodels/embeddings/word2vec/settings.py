"""The constraints on word2vec's parameters, and the settings that training derives from them."""

import math
from typing import NamedTuple

import numpy as np

from ..._utils import validation
from ..._utils.types import Longs, State
from ...base.constraints import (
    BOOLEAN,
    POSITIVE_FLOAT,
    RUNTIME_CONSTRAINTS,
    SEED,
    VOCABULARY_CONSTRAINTS,
    require_float,
    require_integer,
)
from . import defaults

_SKIP_GRAM_RATE, _CBOW_RATE, _ADAM_RATE = 0.03, 0.05, 0.02
_MANY_VISITS = 200  # of the median word, over all epochs
_MIN_SHARE = 0.3  # of CBOW's rate
SENTENCE_REACH = 50

# The parameters of every model that trains with word2vec's kernel.
KERNEL_CONSTRAINTS = {
    "vector_size": require_integer().mark_immutable(),
    "window": require_integer(1, 10**9).mark_recorded(),
    "negative": require_integer(1, 10**6),
    "ns_exponent": require_float().mark_recorded(),
    "sample": require_float(0, 1),
    "epochs": require_integer(),
    "learning_rate": POSITIVE_FLOAT.allow_literals(None),
    "shrink_windows": BOOLEAN,
    "deterministic": BOOLEAN,
    "seed": SEED,
    **RUNTIME_CONSTRAINTS,
}
# The same for a model that reads a corpus, on which its defaults depend.
CORPUS_CONSTRAINTS = {
    **KERNEL_CONSTRAINTS,
    **VOCABULARY_CONSTRAINTS,
    "sample": KERNEL_CONSTRAINTS["sample"].allow_literals("auto"),
    "epochs": KERNEL_CONSTRAINTS["epochs"].allow_literals(None),
}


class Word2VecSettings(NamedTuple):
    """What the trainers read. `make_settings` derives it from a model's parameters."""

    vector_size: int
    sg: bool
    window: int
    negative: int
    ns_exponent: float
    sample: float
    epochs: int
    learning_rate: float
    shrink_windows: bool
    objective: str = "negative"
    bias: bool = False
    tied: bool = False
    true_negatives: bool = False
    deterministic: bool = False
    sentence: bool = False  # Then `window` is SENTENCE_REACH, and longer documents are shuffled.
    last_rate: float = 0.0
    has_auto_epochs: bool = False  # Then `epochs` is that of a large corpus until `resolve_defaults`.
    has_auto_sample: bool = False  # Likewise for `sample`.

    @property
    def top_rate(self) -> float:
        return max(self.learning_rate, self.last_rate)

    @property
    def bias_column(self) -> int:
        """After its vector, an output row may have its bias and NCE's offset. 0 where it has neither."""
        return self.vector_size if self.bias or self.objective == "nce" else 0

    @property
    def columns(self) -> int:
        return self.vector_size + 2 * bool(self.bias_column)

    def resolve_defaults(self, token_count: int, word_counts: Longs) -> "Word2VecSettings":
        """Return the settings with the `epochs` and `sample` that the defaults mean for this corpus."""
        epochs, sample = self.epochs, self.sample
        if self.has_auto_epochs and self.objective != "softmax":  # Its epoch has a minimum number of steps.
            epochs = defaults.choose_word_epochs(token_count)
        if self.has_auto_sample:
            sample = defaults.choose_sample(token_count, word_counts)
        return self._replace(epochs=epochs, sample=sample, has_auto_epochs=False, has_auto_sample=False)

    def suited_to(self, counts: Longs) -> "Word2VecSettings":
        """CBOW's default rate is lower if most words come often: they learn enough, and settle better."""
        if self.sg or self.objective not in ("negative", "nce"):
            return self
        share = float(np.clip(_MANY_VISITS / (self.epochs * np.median(counts)), _MIN_SHARE, 1))
        return self._replace(learning_rate=share * self.learning_rate)

    def worst_loss(self, n_contexts: int, has_tree: bool = False) -> float:
        """Knowing nothing costs ln 2 a logistic term, or ln n a choice of n. Twice that is a failure."""
        return 2 * math.log(2 if self.objective == "negative" and not has_tree else 4 * n_contexts)

    def mean_context(self, longest_document: int) -> float:
        """About how many context words a token has."""
        return max(1, min(self.window + 1 if self.shrink_windows else 2 * self.window, longest_document - 1))


def make_settings(
    params: State,
    rates: tuple[float, float] = (_SKIP_GRAM_RATE, _CBOW_RATE),
    default_epochs: int = defaults.WORD_EPOCHS,
) -> Word2VecSettings:
    """Return the settings for validated `params`, which may lack some of Word2Vec's. Check combinations.

    `rates` are the default learning rates of skip-gram and CBOW. `default_epochs` is for a large corpus.
    """
    values: State = {"sg": True} | {name: params[name] for name in Word2VecSettings._fields if name in params}
    if params["window"] == "sentence":
        values |= {"window": SENTENCE_REACH, "shrink_windows": False, "sentence": True}
    if params["epochs"] is None:
        values |= {"epochs": default_epochs, "has_auto_epochs": True}
    if params["sample"] == "auto":
        values |= {"sample": defaults.SAMPLE, "has_auto_sample": True}
    if params["learning_rate"] is None:
        sampled_rate = rates[0] if values["sg"] else rates[1]
        values["learning_rate"] = _ADAM_RATE if params.get("objective") == "softmax" else sampled_rate
    settings = Word2VecSettings(**values)
    if settings.objective in ("negative", "nce"):
        validation.integer("negative", settings.negative)
    if settings.tied and settings.objective == "hierarchical":
        raise ValueError('objective="hierarchical" has no context vectors, so there is nothing to be tied.')
    if settings.true_negatives and (settings.objective != "negative" or not settings.sg):
        raise ValueError(
            'true_negatives needs objective="negative" and sg=True: NCE must know its noise, the other '
            "objectives have none, and CBOW has no pairs of words."
        )
    return settings
