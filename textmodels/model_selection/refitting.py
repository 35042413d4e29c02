"""Fits copies of a word-vector model, and says how much a figure varies between them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.threads import thread_count
from .._utils.types import Doubles, Longs
from ..base.estimator import Estimator, check_settings, get_builtin_params
from ..corpus.corpus import Corpus, read_for_fit
from ..corpus.records import SOURCE
from ..embeddings.base import Embedding
from ..embeddings.word2vec.context_model import ContextModel, read_training_text
from ..serialization.subclasses import construct_model
from ..vectors.keyed_vectors import KeyedVectors


def learns_word_vectors(kind: object) -> bool:
    return (
        isinstance(kind, type)
        and issubclass(kind, Estimator)
        and (issubclass(kind, Embedding) or hasattr(kind, "wv"))
    )


class Refitter:
    def __init__(self, model: Any, rng: np.random.Generator) -> None:
        if not learns_word_vectors(type(model)):
            raise TypeError(f"model must learn word vectors, as Word2Vec() does, and is {model!r:.60}.")
        if hasattr(model, "walks"):
            raise TypeError(
                "Documents are resampled, and a graph has none. Fit Node2Vec with several seeds instead."
            )
        check_settings(model)
        self.threads, self._model, self._rng = thread_count(model.workers), model, rng

    def read(self, X: Any) -> Corpus:
        if isinstance(self._model, ContextModel):
            return read_training_text(self._model, X)
        return read_for_fit(X, getattr(self._model, "tokenizer", None), self.threads, self._model.progress)

    def vectors(self, corpus: Corpus) -> KeyedVectors:
        """Of a copy of the model with a new seed."""
        copy = copy_model(self._model, seed=int(self._rng.integers(2**63)), progress=False, tokenizer=None)
        vectors: KeyedVectors = copy.fit(corpus).wv
        return vectors


def copy_model(model: Estimator, **changes: object) -> Any:
    """Return an unfitted copy of `model` with `changes` to those parameters that it has."""
    return construct_model(type(model), get_builtin_params(model) | model.get_params(deep=False) | changes)


def get_cluster_ids(corpus: Corpus, name: str, min_clusters: int) -> Longs:
    """Return the resampling unit of each document, numbered from 0. Segments of one source share theirs.

    If there is only one source, it is a container such as a file, and its segments are the units.
    """
    cluster_ids = np.arange(len(corpus), dtype=np.int64)
    unit, hint = "documents", 'Split the text into more, such as with Corpus(..., split="paragraphs").'
    if SOURCE in corpus.metadata:
        sources = corpus.metadata[SOURCE]
        _, source_ids = np.unique(
            sources.astype(str) if sources.dtype == object else sources, return_inverse=True
        )
        if 1 < source_ids.max(initial=0) + 1 < len(corpus):
            cluster_ids, unit = source_ids.astype(np.int64), "sources"
            hint = (
                "Segments of one source are resampled together. If they are independent texts, run "
                f"del corpus.metadata[{SOURCE!r}] first."
            )
    if (cluster_count := np.count_nonzero(np.bincount(cluster_ids, corpus.lengths))) < min_clusters:
        raise ValueError(
            f"{name} has {cluster_count} {unit} with words, and resampling needs at least {min_clusters}. "
            + hint
        )
    return cluster_ids


def mean_and_margin(runs: NDArray[Any], level: float) -> tuple[Doubles, Doubles]:
    """Over the first axis and without NaN: the mean, and Student's t times the standard deviation."""
    from scipy.special import stdtrit

    n_runs = np.count_nonzero(~np.isnan(runs), axis=0)
    margin = stdtrit(n_runs - 1, (1 + level) / 2) * np.nanstd(runs, axis=0, ddof=1, dtype=float)
    return np.nanmean(runs, axis=0, dtype=float), margin


def enough_runs(runs: int) -> int:
    """A word that most runs lack has no estimate."""
    return max(2, (runs + 1) // 2)
