"""Finds collocations such as new york, by NPMI (Bouma, 2009) or the score of Mikolov et al. (2013)."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.progress import progress_bar
from .._utils.spill_arrays import Budget, spill_threshold
from .._utils.threads import thread_count
from .._utils.types import Doubles, Key, Longs, State
from ..base.constraints import (
    RUNTIME_CONSTRAINTS,
    UNCONSTRAINED,
    Constraint,
    require_choice,
    require_integer,
    validate_params,
)
from ..base.estimator import Estimator
from ..corpus import tokenizer as tokenizers
from ..corpus.corpus import Corpus, encoded, read_for_model
from ..corpus.encoded import Encoded
from ..corpus.layers import AnyTokenizer, Phrase, add_layers, pack_phrases, stored_phrases
from ..serialization import FORMAT_VERSION
from ..serialization.arrays import read_array
from ..serialization.migrations.text import joins_repeated_words
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .connector_phrases import connected_runs
from .counting import PairCounter, Window
from .validation import select_training_vocabulary

_THRESHOLDS = {"npmi": 0.5, "mikolov": 10.0}


@stored_as("Phrases")
class Phrases(Estimator):
    """Joins neighbours that occur together far more often than by chance. Fit on its output for longer ones.

    A word is never joined to itself.

    Parameters
    ----------
    min_count : how often a pair must occur.
    threshold : the score that it must pass. None is 0.5 for "npmi", and 10 for "mikolov".
    scoring : "npmi" is log(p(a b) / (p(a) p(b))) / -log p(a b), from -1 to 1. "mikolov" is
        (count(a b) - min_count) * the number of distinct words / (count(a) count(b)).
    connectors : a language, or words. Up to three may stand inside a phrase, as in secretary_of_state, and
        none at its ends. The phrase is scored by its two ends.
    workers, progress : as for `Word2Vec`.

    Attributes
    ----------
    phrases_ : the score of each phrase, a tuple of words, the best first.
    tokenizer_ : splits text and joins these phrases. After a fit on tokens it splits no text.

    Examples
    --------
    >>> tm.Phrases(min_count=2).fit_transform(["new york is big", "we like new york"])[0]
    ['new_york', 'is', 'big']
    """

    phrases_: dict[Phrase, float]
    tokenizer_: "AnyTokenizer | None"
    _before: "AnyTokenizer | None" = stored_field("tokenizer")

    _parameter_constraints: ClassVar = {
        "min_count": require_integer(),
        "threshold": UNCONSTRAINED,  # Its range depends on `scoring`.
        "scoring": require_choice(*_THRESHOLDS),
        "connectors": Constraint(lambda name, value: tokenizers.spellings(None, name, value)),
        **RUNTIME_CONSTRAINTS,
    }

    def __init__(
        self,
        *,
        min_count: int = 5,
        threshold: float | None = None,
        scoring: Literal["npmi", "mikolov"] = "npmi",
        connectors: str | Collection[Key] | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.min_count = min_count
        self.threshold = threshold
        self.scoring = scoring
        self.connectors = connectors
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Count the neighbours in anything that `Corpus` reads. `y` is ignored."""
        return self._fit(X, FORMAT_VERSION)

    def _fit(self, X: Any, start_version: int) -> Self:
        least, threshold = self._checked()
        corpus = Corpus(X, workers=(threads := thread_count(self.workers)), progress=self.progress)
        vocabulary = select_training_vocabulary(encoded(corpus), 1, None)
        connectors = tokenizers.spellings(corpus.tokenizer, "connectors", self.connectors)
        words, counts, found = vocabulary.words, vocabulary.counts.astype(np.float64), []
        is_connector = np.fromiter(map(connectors.__contains__, words), bool, len(words))
        candidates = self._neighbours(encoded(corpus), is_connector, least, threads)
        if is_connector.any():
            candidates = chain(candidates, connected_runs(encoded(corpus), is_connector, least))
        for runs, together in candidates:
            scores = self._scores(together, counts[runs[:, 0]] * counts[runs[:, -1]], corpus)
            is_phrase = scores > threshold
            if not joins_repeated_words(start_version):
                is_phrase &= runs[:, 0] != runs[:, -1]
            found += [
                (tuple(words[i] for i in runs[at]), float(scores[at])) for at in np.flatnonzero(is_phrase)
            ]
        return self._set(dict(sorted(found, key=lambda scored: -scored[1])), corpus.tokenizer)

    def transform(self, X: Any) -> Corpus:
        """The documents with their phrases joined by "_", from left to right. No word is in two."""
        self._require_fitted()
        tokenizer = add_layers(self._before, [frozenset(self.phrases_)])
        return read_for_model(X, tokenizer, thread_count(self.workers), self.progress, is_query=True)

    def fit_transform(self, X: Any, y: object = None) -> Corpus:
        """`fit` and then `transform`, reading the text once."""
        self._checked()
        corpus = Corpus(X, workers=self.workers, progress=self.progress)
        return self.fit(corpus).transform(corpus)

    def set_output(self, *, transform: str | None = None) -> Self:
        """For scikit-learn's pipelines. The output stays a `Corpus`."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """For scikit-learn's pipelines. The output is one column, of text."""
        self._require_fitted()
        return np.array(["text"] if input_features is None else input_features, object)

    def _checked(self) -> tuple[int, float]:
        params = validate_params(self)
        threshold = _THRESHOLDS[params.scoring] if params.threshold is None else params.threshold
        limits = (-1, 1) if params.scoring == "npmi" else ()
        return params.min_count, validation.real(f"threshold for {params.scoring}", threshold, *limits)

    def _neighbours(
        self, text: Encoded, is_connector: NDArray[np.bool_], least: int, threads: int
    ) -> Iterator[tuple[Longs, NDArray[Any]]]:
        """In batches: the pairs that occur often enough, a row of ids each, and their counts."""
        before, done = Window(1, harmonic=False, symmetric=False), 0
        counter = PairCounter(text, text.vocabulary.counts, before, Budget(2 * spill_threshold()), threads)
        with progress_bar(self.progress, "Phrases", "tokens", len(text.ids)) as bar:
            for sizes, firsts, together in counter.rows(bar):
                often = np.flatnonzero(together >= least)
                pairs = np.column_stack(
                    [firsts[often], done + np.searchsorted(sizes.cumsum(), often, side="right")]
                )
                usable = ~is_connector[pairs].any(axis=1)
                yield pairs[usable], together[often[usable]]
                done += len(sizes)

    def _scores(self, together: NDArray[Any], products: Doubles, corpus: Corpus) -> Doubles:
        if self.scoring == "mikolov":
            return np.asarray((together - self.min_count) * len(corpus.vocabulary) / products)
        npmi: Doubles = np.log(together * corpus.n_tokens / products) / np.log(corpus.n_tokens / together)
        return npmi.clip(-1, 1)

    def _set(self, phrases: dict[Phrase, float], before: "AnyTokenizer | None") -> Self:
        self.phrases_, self._before = phrases, before
        self.tokenizer_ = add_layers(before, [frozenset(phrases)])
        return self

    def _learned_state(self) -> State:
        scores = np.array(list(self.phrases_.values()), np.float64)
        return {
            **pack_phrases(self.phrases_),
            "scores": scores,
            "tokenizer": tokenizers.to_state(self._before),
        }

    def _restore_learned(self, state: State) -> None:
        pairs = stored_phrases(state)
        scores = read_array(state, "scores", np.float64, len(pairs)).tolist()
        self._set(dict(zip(pairs, scores, strict=True)), tokenizers.from_state(state["tokenizer"]))


def join_phrases(model: Phrases, corpus: Corpus, start_version: int) -> Corpus:
    """Return `model.fit_transform(corpus)` as the run that wrote a checkpoint of `start_version` had it."""
    return model._fit(corpus, start_version).transform(corpus)
