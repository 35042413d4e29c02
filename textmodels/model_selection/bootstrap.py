"""Intervals for what word vectors say, by the bootstrap over documents (Antoniak and Mimno, 2018)."""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._utils import validation
from .._utils.arrays import offsets_of, select_top_k
from .._utils.errors import warn
from .._utils.key_errors import UnknownKey
from .._utils.progress import progress_bar
from .._utils.types import Key, Longs, State
from ..base.constraints import SEED, UNCONSTRAINED, require_integer
from ..base.estimator import Estimator, get_builtin_params
from ..corpus import tokenizer as tokenizers
from ..corpus.text_model import packed_params, stored_params
from ..serialization.pickling import stored_as
from ..serialization.registry import find_public_class, get_stored_name
from ..serialization.saveable import get_state, load_from_state
from ..tables.table import Table
from ..vectors.association import effect_size, leanings_of
from ..vectors.keyed_vectors import KeyedVectors, get_key_resolver
from ..vectors.lookup import report_nonfinite_key, to_key_list
from ..vectors.queries import warn_if_composed
from ..vectors.search import all_cosines, unit_rows
from .refitting import Refitter, enough_runs, get_cluster_ids, learns_word_vectors, mean_and_margin

_LEVEL = 0.95
_MIN_CLUSTERS = 10  # With fewer, the bootstrap underestimates the variance by over a tenth.


@stored_as("Interval", keys=["estimate", "low", "high"])
class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@stored_as("Bootstrap")
class Bootstrap(Estimator):
    """Refits a word-vector model on resampled documents, to show how much of a result is chance.

    An interval is the mean over the runs, plus and minus Student's t times their standard deviation. Runs
    that lack a word of the question are left out, with a warning. If most lack it, that is an error.

    Parameters
    ----------
    model : such as `Word2Vec()`. It is copied, and its `workers` and `progress` apply.
    runs : how many times it is fitted, each time with a new seed.
    seed : of the resampling and of those seeds.

    Attributes
    ----------
    vectors_ : the `KeyedVectors` of each run. Their spaces are not aligned.
    tokenizer_ : what split the text.
    """

    vectors_: list[KeyedVectors]

    _parameter_constraints: ClassVar = {
        "model": UNCONSTRAINED,  # `Refitter` validates it.
        "runs": require_integer(2),
        "seed": SEED,
    }

    def __init__(self, model: Any, *, runs: int = 10, seed: int | None = 0) -> None:
        self.model = model
        self.runs = runs
        self.seed = seed

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the model to resampled documents, `runs` times. The text is read once.

        Parameters
        ----------
        X : anything that the model's `fit` reads, with at least 10 documents. Each run draws as many as
            there are, with replacement. Segments of one document (`metadata["_source"]`) are drawn together.
        y : ignored.

        Examples
        --------
        >>> speeches = tm.Corpus("sotu.jsonl.xz", field="text", split="paragraphs")
        >>> bootstrap = tm.Bootstrap(tm.Word2Vec(50, epochs=1), runs=4).fit(speeches)
        """
        runs, rng = self._checked().runs, validation.generator(self.seed)
        refitter, found = Refitter(self.model, rng), []
        cluster_ids = get_cluster_ids(corpus := refitter.read(X), "The text", _MIN_CLUSTERS)
        with progress_bar(self.model.progress, "Bootstrap", "runs", runs) as bar:
            for _ in range(runs):
                found.append(refitter.vectors(corpus[_resample_clusters(cluster_ids, rng)]))
                bar.advance(1)
        self.vectors_, self.tokenizer_ = found, corpus.tokenizer
        return self

    def similarity(self, a: Key, b: Key, *, level: float = _LEVEL) -> Interval:
        """The cosine of two words: (estimate, low, high)."""
        level = validation.level(level)
        return _interval([run.similarity(a, b) for run in self._runs_with([a, b])], level, 1)

    def most_similar(self, key: Key, topn: int = 10, *, level: float = _LEVEL) -> Table:
        """A table of key, similarity, low, high and share, by mean cosine.

        `share` is the fraction of runs in which the word is among the `topn` nearest. Words that most runs
        lack are left out.
        """
        topn = validation.integer("topn", topn, 0)
        level = validation.level(level)
        runs = self._runs_with([key])
        columns: dict[Key, int] = {key: 0}
        places = [[columns.setdefault(word, len(columns)) for word in run] for run in runs]
        cosines, n_in_top = np.full((len(runs), len(columns)), np.nan), np.zeros(len(columns))
        for run, own, row in zip(runs, places, cosines, strict=True):
            with report_nonfinite_key(run.index_to_key, run.vectors):
                row[own] = all_cosines(run.vectors, unit_rows(run[[key]]))[0]
            row[0] = np.nan
            held = np.flatnonzero(~np.isnan(row))
            n_in_top[held[select_top_k(row[held], topn)]] += 1
        common = np.flatnonzero(np.count_nonzero(~np.isnan(cosines), axis=0) >= enough_runs(len(runs)))
        best = common[select_top_k(np.nanmean(cosines[:, common], axis=0), topn)]
        (means, margins), words = mean_and_margin(cosines[:, best], level), list(columns)
        bounds = {"low": np.maximum(means - margins, -1), "high": np.minimum(means + margins, 1)}
        keys = [words[column] for column in best]
        return Table({"key": keys, "similarity": means, **bounds, "share": n_in_top[best] / len(runs)})

    def weat(
        self, x: Iterable[Key], y: Iterable[Key], a: Iterable[Key], b: Iterable[Key], *, level: float = _LEVEL
    ) -> Interval:
        """The effect size of `KeyedVectors.weat`, with its interval: (estimate, low, high)."""
        level = validation.level(level)
        sets = {"x": to_key_list(x), "y": to_key_list(y), "a": to_key_list(a), "b": to_key_list(b)}
        runs = self._runs_with([key for keys in sets.values() for key in keys])
        sizes = [
            effect_size(leanings_of(*get_key_resolver(run).resolve_word_sets(**sets)), len(sets["x"]))
            for run in runs
        ]
        return _interval(sizes, level, np.inf)

    def _runs_with(self, keys: list[Key]) -> list[KeyedVectors]:
        keys = list(dict.fromkeys(map(validation.key, keys)))
        lacks = np.array([[_lacks(run, key) for key in keys] for run in self.vectors_], bool)
        runs = [run for run, lacking in zip(self.vectors_, lacks, strict=True) if not lacking.any()]
        if len(runs) == len(self.vectors_):
            warn_if_composed(runs, keys)
            return runs
        if lacks.all(axis=0).any():
            raise UnknownKey(keys[lacks.all(axis=0).argmax()], self.vectors_[0].key_to_index, "any run")
        rare = ", ".join(repr(key) for key, lacking in zip(keys, lacks.T, strict=True) if lacking.any())
        problem = (
            f"{len(self.vectors_) - len(runs)} of the {len(self.vectors_)} runs lack a rare word: {rare}."
        )
        if len(runs) < enough_runs(len(self.vectors_)):
            raise ValueError(f"{problem} Too few are left for an interval. Lower the model's min_count.")
        warn(f"{problem} The result is from the other runs.")
        return runs

    def _state(self) -> State:
        state, params = super()._state(), packed_params(get_builtin_params(self.model))
        params = {name: "function" if callable(value) else value for name, value in params.items()}
        model = {"class": get_stored_name(type(self.model)), "params": params}
        return state | {"params": state["params"] | {"model": model}}

    def _learned_state(self) -> State:
        runs = {str(number): get_state(run) for number, run in enumerate(self.vectors_)}
        return {"vectors": runs, "tokenizer": tokenizers.to_state(self.tokenizer_)}

    def _restore_learned(self, state: State) -> None:
        name, runs = self.model["class"], state["vectors"]
        if not learns_word_vectors(kind := find_public_class(name)):
            raise ValueError(f"{name!r} is no model of word vectors.")
        if len(runs) < 2:
            raise ValueError("it has fewer than two runs.")
        self.model = kind(**stored_params(self.model["params"]))
        self.vectors_ = [load_from_state(KeyedVectors, runs[str(number)]) for number in range(len(runs))]
        self.tokenizer_ = tokenizers.from_state(state["tokenizer"])


def _resample_clusters(cluster_ids: Longs, rng: np.random.Generator) -> Longs:
    """Draw clusters with replacement, and return the indices of their documents."""
    sizes = np.bincount(cluster_ids)
    drawn = rng.integers(len(sizes), size=len(sizes))
    shifts = offsets_of(sizes)[drawn] - offsets_of(sizes[drawn])[:-1]
    positions = np.repeat(shifts, sizes[drawn]) + np.arange(sizes[drawn].sum())
    document_indices: Longs = np.argsort(cluster_ids, kind="stable")[positions]
    return document_indices


def _lacks(run: KeyedVectors, key: Key) -> bool:
    try:
        get_key_resolver(run).resolve_keys([key])
    except KeyError:
        return True
    return False


def _interval(values: list[float], level: float, bound: float) -> Interval:
    mean, margin = map(float, mean_and_margin(np.array(values), level))
    return Interval(mean, max(mean - margin, -bound), min(mean + margin, bound))
