"""Okapi BM25 (Robertson et al., 1994), in the form that Lucene uses."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from .._utils.arrays import BLOCK
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Key
from ..base.constraints import require_float
from ..corpus.layers import AnyTokenizer
from ..serialization.pickling import stored_as
from .base import DOCUMENT_CONSTRAINTS, NGRAM_RANGE, term_counts
from .search import SparseSearcher
from .tfidf import weigh
from .vocabulary_pruning import Limits


@stored_as("BM25")
class BM25(SparseSearcher):
    """Ranks documents for a query. Each of its tokens adds idf * tf / (tf + k1 * (1 - b + b * length)).

    tf is the term's count in the document, and length is the document's over the mean. A document that has
    no term of the query is no hit.

    Parameters
    ----------
    k1 : how slowly a repeated term stops adding to the score. At 0, only its presence counts.
    b : how much a long document is marked down, from 0 to 1.
    tokenizer, ngram_range, workers, progress : as for `TfIdf`.

    Attributes
    ----------
    words_, idf_ : each term, and log(1 + (N - df + 0.5) / (df + 0.5)).
    tokenizer_ : as for `TfIdf`.
    """

    _parameter_constraints: ClassVar = {
        "k1": require_float(0, 1e9),
        "b": require_float(0, 1),
        "ngram_range": NGRAM_RANGE,
        **DOCUMENT_CONSTRAINTS,
    }

    def __init__(
        self,
        *,
        k1: float = 1.5,
        b: float = 0.75,
        tokenizer: "AnyTokenizer | None" = None,
        ngram_range: tuple[int, int] = (1, 1),
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.k1 = k1
        self.b = b
        self.tokenizer = tokenizer
        self.ngram_range = ngram_range
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Self:
        """Index the documents. `words` names a matrix's columns."""
        params = self._checked()
        k1, b = params.k1, params.b
        counts, terms, frequencies = term_counts(X, words, Limits(), self)
        lengths = counts @ np.ones(counts.shape[1])
        damping = k1 * (1 - b + b * lengths / lengths.mean())
        for rows, (sizes, _, tf) in sparse.row_blocks(counts, BLOCK):
            tf /= tf + np.repeat(damping[rows], sizes)
        self._begin(terms)
        self.idf_ = np.log1p((len(lengths) - frequencies + 0.5) / (frequencies + 0.5))
        self._documents = counts
        return self

    def _query_weights(self, counts: Csr) -> Csr:
        return weigh(counts, self.idf_, sublinear=False, norm=None)
