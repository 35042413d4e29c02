"""TF-IDF weights, and search by their cosine."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self

import numpy as np

from .._ext.text import weights as kernels
from .._utils.arrays import BLOCK, offsets_of
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.threads import thread_count
from .._utils.types import Doubles, Key, Longs, State
from ..base.constraints import BOOLEAN, require_choice, validate_params
from ..base.fitting import Fit
from ..base.transformer import Transformer
from ..corpus.layers import AnyTokenizer
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .base import DOCUMENT_CONSTRAINTS, NGRAM_RANGE, PRUNING_CONSTRAINTS, Terms, term_counts
from .search import SparseSearcher
from .vocabulary_pruning import Limits


@stored_as("TfIdf")
class TfIdf(SparseSearcher, Transformer):
    """Weighs each term's count in a document by how few documents have it.

    `search` scores by the cosine, and leaves out documents that share no weighted term with the query.

    Parameters
    ----------
    min_df, max_df : keep the terms that are in so many documents; an int is a count and a float a share.
    max_vocab : of those, keep only the most frequent.
    sublinear_tf : use 1 + log(count) for the count.
    idf : "smooth" is 1 + log((1 + N) / (1 + df)), as in scikit-learn; "textbook" is log(N / df).
    norm : scale each row to length 1 ("l2"), to sum 1 ("l1"), or not at all (None).
    tokenizer : splits raw text, as for `Corpus`.
    ngram_range : the shortest and longest runs of tokens that are terms; (1, 2) adds bigrams, as "new york".
    workers, progress : as for `Word2Vec`.

    Attributes
    ----------
    words_, idf_ : each column's term and weight.
    tokenizer_ : what split the text; None if it came as tokens or as a matrix.
    """

    _form: tuple[bool, str | None] = stored_field("form")

    _parameter_constraints: ClassVar = {
        "sublinear_tf": BOOLEAN,
        "idf": require_choice("smooth", "textbook"),
        "norm": require_choice("l2", "l1").allow_literals(None),
        "ngram_range": NGRAM_RANGE,
        **PRUNING_CONSTRAINTS,
        **DOCUMENT_CONSTRAINTS,
    }

    def __init__(
        self,
        *,
        min_df: float = 1,
        max_df: float = 1.0,
        max_vocab: int | None = None,
        sublinear_tf: bool = False,
        idf: Literal["smooth", "textbook"] = "smooth",
        norm: Literal["l2", "l1"] | None = "l2",
        tokenizer: "AnyTokenizer | None" = None,
        ngram_range: tuple[int, int] = (1, 1),
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.min_df = min_df
        self.max_df = max_df
        self.max_vocab = max_vocab
        self.sublinear_tf = sublinear_tf
        self.idf = idf
        self.norm = norm
        self.tokenizer = tokenizer
        self.ngram_range = ngram_range
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Self:
        """Learn the terms' weights, and keep the documents for `search`. `words` names a matrix's columns."""
        fit = TfIdfFit(self)
        counts, terms, frequencies = term_counts(X, words, fit.limits, self)
        idf = inverse_frequencies(frequencies, counts.shape[0], fit.formula)
        fit.publish(terms, (idf, weigh(counts, idf, *fit.weighting, fit.threads)))
        return self

    def transform(self, X: Any) -> Csr:
        """A SciPy CSR matrix of float64, one row a document."""
        return weigh(self._counts(X), self.idf_, *self._form, thread_count(self.workers))

    def fit_transform(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Csr:
        """`fit` and then `transform`, reading the text once."""
        return sparse.copied(self.fit(X, words=words)._documents, thread_count(self.workers))

    def _best(self, counts: Csr, topn: int) -> tuple[Longs, Doubles]:
        documents, cosines = super()._best(counts, topn)
        return documents, np.minimum(cosines, 1)

    def _query_weights(self, counts: Csr) -> Csr:
        return weigh(counts, self.idf_, self._form[0], "l2")

    def _divisors(self) -> Doubles | None:
        return None if self._form[1] == "l2" else _lengths(self._documents)

    def _column_names(self) -> list[str]:
        return list(map(str, self.words_))

    def _learned_state(self) -> State:
        return super()._learned_state() | {"form": self._form}

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        sublinear_tf, norm = state["form"]
        params = validate_params(TfIdf(sublinear_tf=sublinear_tf, norm=norm))
        self._form = params.sublinear_tf, params.norm


class TfIdfFit(Fit[Terms, tuple[Doubles, Csr]]):
    """What it learns is each term's idf, and the weighted documents."""

    def __init__(self, model: TfIdf) -> None:
        self._model, params = model, validate_params(model)
        self.limits = Limits(params.min_df, params.max_df, params.max_vocab)
        self.weighting, self.formula = (params.sublinear_tf, params.norm), params.idf
        super().__init__(model)

    def publish(self, source: Terms, learned: tuple[Doubles, Csr]) -> None:
        self._model._begin(source)
        self._model.idf_, self._model._documents = learned
        self._model._form = self.weighting


def inverse_frequencies(frequencies: Longs, n_documents: int, formula: str) -> Doubles:
    if formula == "smooth":
        return np.asarray(1 + np.log((1 + n_documents) / (1 + frequencies)))
    return np.asarray(np.log(n_documents / np.where(frequencies, frequencies, n_documents)))


def weigh(counts: Csr, idf: Doubles, sublinear: bool, norm: str | None, threads: int = 1) -> Csr:
    """Turns the counts into weights, in place."""
    if (idf := np.ascontiguousarray(idf, np.float64)).shape != counts.shape[1:]:
        raise ValueError(f"idf_ has shape {idf.shape}, and there are {counts.shape[1]:,} words.")
    threads, order, zeros = max(1, min(threads, counts.nnz >> 16)), [None, "l1", "l2"].index(norm), 0
    for _, (sizes, columns, values) in sparse.row_blocks(counts, 4 * threads * BLOCK):
        if len(values):
            zeros += kernels.weigh(offsets_of(sizes), columns, values, idf, sublinear, order, threads)
    if zeros:
        counts.eliminate_zeros()
    return counts


def _lengths(matrix: Csr) -> Doubles:
    """Of each row; 1 for a row of zeros."""
    squares, filled = np.zeros(matrix.shape[0]), np.diff(matrix.indptr) > 0
    squares[filled] = np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1][filled])
    return np.where(squares, np.sqrt(squares), 1)
