"""What the models that search share: queries in, ranked documents out."""

import os
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._ext.text import postings as kernels
from .._utils import validation
from .._utils.arrays import BLOCK, select_top_k, weighted_spans
from .._utils.caching import cached_property
from .._utils.linalg.sparse import Csr
from .._utils.memory import require_memory
from .._utils.spill_arrays import spill_threshold
from .._utils.threads import thread_count
from .._utils.types import Doubles, Ids, Longs, State
from ..corpus.layers import can_split_text
from ..serialization.arrays import pack_csr, read_array, read_csr
from ..serialization.registry import stored_field
from .base import DocumentModel
from .count_frames import is_count_frame


class Searcher(DocumentModel):
    """It keeps the documents that it was fitted on."""

    _documents: Any = stored_field("documents")

    def search(self, query: Any, topn: int = 10) -> list[tuple[int, float]]:
        """Return the positions and scores of the fitted documents that best match one query.

        Parameters
        ----------
        query : a text, a list of tokens, or one row of counts. For several queries, use `search_many`.
        topn : the maximum number of hits.

        Examples
        --------
        >>> [position for position, score in tm.BM25().fit(["red fox", "blue jay"]).search("A jay")]
        [1]
        """
        if isinstance(query, str):
            counts = self._counts([query])
        elif hasattr(query, "tocsr") or is_count_frame(query):
            counts = self._counts(query)
        else:
            counts = self._counts([query])
            self._reject_texts(query)
        if counts.shape[0] != 1:
            raise ValueError(f"A query is one document, not {counts.shape[0]}. Use search_many.")
        (documents,), (scores,) = self._best(counts, self._at_most(topn))
        return list(zip(documents[documents >= 0].tolist(), scores[documents >= 0].tolist(), strict=True))

    def search_many(self, queries: Any, topn: int = 10) -> tuple[Longs, Doubles]:
        """The documents and scores of `search`, a row a query. A row with fewer hits ends in -1 and 0.

        `queries` are anything that `Corpus` reads, or a matrix. `topn` is cut to the number of documents.
        """
        if isinstance(queries, str) and not os.path.exists(queries) and " " in queries:
            raise TypeError(
                "search_many takes a list of queries, or a file of them. For one query, use search."
            )
        counts, topn = self._counts(queries), self._at_most(topn)
        require_memory(
            16 * counts.shape[0] * topn, f"{topn:,} hits of {counts.shape[0]:,} queries", "Lower topn."
        )
        return self._best(counts, topn)

    def _reject_texts(self, tokens: Iterable[object]) -> None:
        """Raise ValueError if an item of a query is a text of several words, and so cannot be a token."""
        texts = [token for token in tokens if isinstance(token, str) and len(token.split()) > 1]
        if not (texts := [text for text in texts if text not in self._column_of]):
            return
        # If the fitted tokens contain spaces, such as tags do, this is an unknown token.
        has_ngrams = self._ngram_range[1] > 1 and can_split_text(self.tokenizer_)
        if has_ngrams or not any(" " in str(word) for word in self.words_):
            raise ValueError(
                f"A list is the tokens of one query, but {texts[0]!r:.60} is a text. "
                "Use search_many for several queries, or pass one query as a str."
            )

    def _at_most(self, topn: int) -> int:
        return int(min(validation.integer("topn", topn, 0), self._documents.shape[0]))

    @abstractmethod
    def _best(self, counts: Csr, topn: int) -> tuple[Longs, Doubles]: ...


class SparseSearcher(Searcher):
    """A score is the product of a query's weights and a document's. Only positive ones are hits."""

    idf_: Doubles
    _documents: Csr

    @abstractmethod
    def _query_weights(self, counts: Csr) -> Csr: ...

    def _divisors(self) -> Doubles | None:
        """Of each document's scores."""
        return None

    def _best(self, counts: Csr, topn: int) -> tuple[Longs, Doubles]:
        queries = self._query_weights(counts)
        documents, scores = np.full((counts.shape[0], topn), -1), np.zeros((counts.shape[0], topn))
        if topn and queries.nnz:
            fits = 12 * self._documents.nnz < spill_threshold() and self._documents.shape[0] < 2**31
            (self._by_postings if fits else self._by_scanning)(queries, documents, scores)
        return documents, scores

    @property
    def _n_words(self) -> int:
        return int(self._documents.shape[1])

    def _learned_state(self) -> State:
        own = {"idf": np.asarray(self.idf_, np.float64), "documents": pack_csr(self._documents)}
        return {**super()._learned_state(), **own}

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.idf_ = read_array(state, "idf", np.float64, len(self.words_))
        self._documents = read_csr(state["documents"], None, len(self.words_), np.float64, counts=False)

    def _by_postings(self, queries: Csr, documents: Longs, scores: Doubles) -> None:
        starts, terms = queries.indptr.astype(np.int64), queries.indices.astype(np.int32, copy=False)
        offsets = self._postings[0]
        work = np.diff(np.append(0, np.cumsum(offsets[terms + 1] - offsets[terms]))[starts]) + 1
        threads = max(1, min(thread_count(self.workers), len(work), int(work.sum()) >> 16))
        sums = np.zeros((threads, self._documents.shape[0]))
        for part in weighted_spans(work, 64 * threads * BLOCK):
            own = starts[part.start : part.stop + 1]
            kernels.best_documents(
                own, terms, queries.data, *self._postings, sums, documents[part], scores[part]
            )

    def _by_scanning(self, queries: Csr, documents: Longs, scores: Doubles) -> None:
        """For a collection that is too large to hold twice."""
        divisors = self._divisors()
        for row in range(queries.shape[0]):
            products = self._documents @ queries[[row]].toarray()[0] / (1 if divisors is None else divisors)
            best = [at for at in select_top_k(products, documents.shape[1]) if products[at] > 0]
            documents[row, : len(best)], scores[row, : len(best)] = best, products[best]

    @cached_property
    def _postings(self) -> tuple[Longs, Ids, Doubles]:
        """The inverted index: where each term's documents start, those documents, and its weight in them."""
        by_term, divisors = self._documents.tocsc(), self._divisors()
        weights = by_term.data if divisors is None else by_term.data / divisors[by_term.indices]
        return by_term.indptr.astype(np.int64), by_term.indices.astype(np.int32, copy=False), weights
