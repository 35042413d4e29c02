"""Latent semantic indexing (Deerwester et al., 1990): the truncated SVD of the TF-IDF matrix."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from .._utils import validation
from .._utils.arrays import padded_width
from .._utils.caching import cached_property
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.linalg.svd import times, truncated_svd
from .._utils.threads import thread_count
from .._utils.types import Doubles, Floats, Key, Longs, State
from ..base.constraints import BOOLEAN, SEED, require_integer
from ..base.transformer import Transformer
from ..corpus.layers import AnyTokenizer
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..vectors.keyed_vectors import KeyedVectors, keyed
from ..vectors.search import nearest_rows, unit_rows
from .base import DOCUMENT_CONSTRAINTS, PRUNING_CONSTRAINTS, Ranking, term_counts
from .search import Searcher
from .tfidf import inverse_frequencies, weigh
from .vocabulary_pruning import Limits


@stored_as("LSI")
class LSI(Searcher, Transformer):
    """With the TF-IDF matrix close to U S V', a document is its TF-IDF row times V.

    `search` scores by the cosine. A query with no known word finds nothing.

    Parameters
    ----------
    num_topics : the number of factors. Those past the matrix's rank are zero.
    min_df, max_df, max_vocab, sublinear_tf, tokenizer : as for `TfIdf`.
    seed, workers : together they fix the result.
    progress : as for `Word2Vec`.

    Attributes
    ----------
    singular_values_ : S, largest first.
    components_ : V', factors by terms. The largest entry of each factor is positive.
    wv : the terms' rows of V S, as `KeyedVectors`.
    words_, tokenizer_ : as for `TfIdf`.
    """

    singular_values_: Floats
    _idf: Doubles = stored_field("idf")
    _sublinear: bool = stored_field("sublinear")
    _factors: Floats = stored_field("factors")
    _documents: Floats

    _parameter_constraints: ClassVar = {
        "num_topics": require_integer(),
        "sublinear_tf": BOOLEAN,
        "seed": SEED,
        **PRUNING_CONSTRAINTS,
        **DOCUMENT_CONSTRAINTS,
    }

    def __init__(
        self,
        num_topics: int = 200,
        *,
        min_df: float = 2,
        max_df: float = 1.0,
        max_vocab: int | None = None,
        sublinear_tf: bool = False,
        seed: int | None = 0,
        tokenizer: "AnyTokenizer | None" = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.num_topics = num_topics
        self.min_df = min_df
        self.max_df = max_df
        self.max_vocab = max_vocab
        self.sublinear_tf = sublinear_tf
        self.seed = seed
        self.tokenizer = tokenizer
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Self:
        """Learn the factors, and keep the documents for `search`. `words` names a matrix's columns."""
        params = self._checked()
        rank, sublinear = params.num_topics, params.sublinear_tf
        limits = Limits(params.min_df, params.max_df, params.max_vocab)
        rng, threads = validation.generator(self.seed), thread_count(self.workers)
        counts, terms, frequencies = term_counts(X, words, limits, self)
        idf = inverse_frequencies(frequencies, counts.shape[0], "smooth")
        weights = weigh(counts, idf, sublinear, "l2")
        _, values, right = truncated_svd(weights, rank, rng, threads, self.progress)
        self._begin(terms)
        self.singular_values_, self._idf, self._sublinear = values, idf, sublinear
        self._factors = right
        self._documents = self._project(weights)
        return self

    def transform(self, X: Any) -> Floats:
        """One row of `num_topics` for each document."""
        return self._framed(self._fold_in(self._counts(X)), X)

    def fit_transform(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Floats:
        """`fit` and then `transform`, reading the text once."""
        return self._framed(self.fit(X, words=words)._documents.copy(), X)

    @property
    def components_(self) -> Floats:
        rank = len(self.singular_values_)
        return self._factors[:, :rank].T

    @cached_property
    def wv(self) -> KeyedVectors:
        return keyed(self.words_, self.components_.T * self.singular_values_, None)

    def top_words(self, topn: int = 10) -> list[Ranking]:
        """For each factor, the terms that weigh most in it, either way, with their signed weights."""
        return [self._ranking(factor, topn, by=np.abs(factor)) for factor in self.components_]

    def _best(self, counts: Csr, topn: int) -> tuple[Longs, Doubles]:
        units = unit_rows(self._fold_in(counts))
        known = units.any(axis=1)
        documents, cosines = np.full((len(units), topn), -1), np.zeros((len(units), topn))
        documents[known], cosines[known] = nearest_rows(
            self._documents, units[known], topn, workers=self.workers
        )
        return documents, cosines

    def _column_names(self) -> list[str]:
        return self._numbered("lsi", len(self.singular_values_))

    def _fold_in(self, counts: Csr) -> Floats:
        return self._project(weigh(counts, self._idf, self._sublinear, "l2"))

    def _project(self, weights: Csr) -> Floats:
        padded = times(sparse.narrowed(weights), self._factors, thread_count(self.workers))
        return np.ascontiguousarray(padded[:, : len(self.singular_values_)])

    @property
    def _n_words(self) -> int:
        return len(self._idf)

    def _learned_state(self) -> State:
        return {
            **super()._learned_state(),
            "singular_values": self.singular_values_,
            "idf": self._idf,
            "sublinear": self._sublinear,
            "factors": self._factors,
            "documents": self._documents,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.singular_values_ = read_array(state, "singular_values", np.float32, None)
        n_words, rank = len(self.words_), validation.integer("the rank", len(self.singular_values_))
        self._idf = read_array(state, "idf", np.float64, n_words)
        self._sublinear = validation.flag("sublinear", state["sublinear"])
        self._factors = read_array(state, "factors", np.float32, n_words, padded_width(rank))
        self._documents = read_array(state, "documents", np.float32, None, rank)


def fitted_documents(model: LSI) -> Floats:
    return model._documents
