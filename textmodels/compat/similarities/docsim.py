"""The cosine of a query with every document of a corpus."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.arrays import spans
from ..._utils.types import PathLike
from ...serialization.pickling import stored_as
from ...serialization.registry import stored_field
from .._bow import Bag, Bags, blocks_of, blocks_of_matrix, matrix_of
from .._saving import SaveLoad
from .._unsupported import require_default
from ..matutils import any2sparse, full2sparse_clipped, ismatrix, unitvec
from ..utils import is_corpus

_DENSE_SHARE = 0.3  # of its cells that a matrix must fill to be quicker as a dense one


class _Index(SaveLoad):
    """`index[query]` has a cosine for each document, or with `num_best` pairs of a document and its cosine.

    For a corpus of queries it has a row for each. Iterating asks with each of the index's own documents.
    """

    index: Any  # a dense or sparse matrix with a row for each document
    num_best: int | None
    chunksize: int
    normalize: bool | str  # whether queries are scaled to unit length, or by which norm

    def __len__(self) -> int:
        return int(self.index.shape[0])

    def __str__(self) -> str:
        return f"{type(self).__name__}<{len(self)} docs, {self.index.shape[1]} features>"

    def __getitem__(self, query: Any) -> Any:
        return self._best(self._scores(query, self.normalize))

    def __iter__(self) -> Iterator[Any]:
        for rows in spans(len(self), self.chunksize):
            yield from self._best(self._product(self.index[rows]))

    def get_similarities(self, query: Any) -> NDArray[Any]:
        """Dot products: the query is taken as it is."""
        return self._scores(query, False)

    @classmethod
    def _opens(cls, saved: type) -> bool:
        return issubclass(saved, _Index)

    def _scores(self, query: Any, norm: bool | str) -> NDArray[Any]:
        """As in gensim, the rows of a matrix are never scaled."""
        width = self.index.shape[1]
        if ismatrix(query) and query.shape[1] == width:
            return self._product(query)
        if isinstance(query, np.ndarray) and query.ndim == 1:
            vector = unitvec(query, "l1" if norm == "l1" else "l2") if norm else query
        else:
            is_many, query = is_corpus(query)
            if is_many:
                parts = (self._product(_scaled(bags, norm).matrix(width)) for bags in blocks_of(query))
                return np.concatenate([np.empty((0, len(self)), self.index.dtype), *parts])
            bag = _scaled(Bags.of([any2sparse(query.T) if hasattr(query, "tocsr") else query]), norm)
            vector = np.bincount(bag.within(width).ids, bag.weights, width)
        return np.asarray(self.index @ vector.astype(self.index.dtype))

    def _product(self, queries: Any) -> NDArray[Any]:
        queries = queries.astype(self.index.dtype, copy=False)
        if isinstance(self.index, np.ndarray):
            return np.asarray((queries.toarray() if hasattr(queries, "toarray") else queries) @ self.index.T)
        product = self.index @ queries.T
        return np.asarray(product.toarray() if hasattr(product, "toarray") else product).T

    def _best(self, scores: NDArray[Any]) -> Any:
        if self.num_best is None:
            return scores
        best = [full2sparse_clipped(row, self.num_best) for row in np.atleast_2d(scores)]
        return best if scores.ndim == 2 else best[0]


@stored_as("compat.MatrixSimilarity")
class MatrixSimilarity(_Index):
    def __init__(
        self,
        corpus: Iterable[Any],
        num_best: int | None = None,
        dtype: Any = np.float32,
        num_features: int | None = None,
        chunksize: int = 256,
        corpus_len: int | None = None,
    ) -> None:
        self.num_best, self.chunksize, self.normalize = num_best, chunksize, True
        self.index = _rows(corpus, num_features, True).astype(dtype).toarray()
        if not self.index.shape[1]:
            raise ValueError("The corpus has no term to index. Pass num_features, or other documents.")
        self.num_features = self.index.shape[1]


@stored_as("compat.SparseMatrixSimilarity")
class SparseMatrixSimilarity(_Index):
    def __init__(
        self,
        corpus: Iterable[Any],
        num_features: int | None = None,
        num_terms: int | None = None,
        num_docs: int | None = None,
        num_nnz: int | None = None,
        num_best: int | None = None,
        chunksize: int = 500,
        dtype: Any = np.float32,
        maintain_sparsity: bool = False,
        normalize_queries: bool = True,
        normalize_documents: bool = True,
    ) -> None:
        require_default(maintain_sparsity=(maintain_sparsity, False))
        self.num_best, self.chunksize, self.normalize = num_best, chunksize, normalize_queries
        width = num_features or num_terms or getattr(corpus, "num_terms", None)
        self.index = _rows(corpus, width, normalize_documents).astype(dtype)


@stored_as("compat.Similarity")
class Similarity(_Index):
    """An index that can grow. It is held in memory, and writes no shards."""

    _parts: list[Any] = stored_field("blocks")

    def __init__(
        self,
        output_prefix: PathLike | None,
        corpus: Iterable[Any] | None,
        num_features: int,
        num_best: int | None = None,
        chunksize: int = 256,
        shardsize: int = 32_768,
        norm: str = "l2",
    ) -> None:
        self.output_prefix = None if output_prefix is None else str(output_prefix)
        self.num_features, self.num_best = validation.integer("num_features", num_features), num_best
        self.chunksize, self.shardsize = chunksize, shardsize
        self.norm, self.normalize = validation.choice("norm", norm, ["l1", "l2"]), norm
        self._parts = [_rows([], num_features, norm).astype(np.float32)]
        self.add_documents([] if corpus is None else corpus)

    @property
    def index(self) -> Any:
        """Documents that were added are joined to it here, so that adding one at a time stays cheap."""
        if len(self._parts) > 1:
            from scipy.sparse import csr_matrix, vstack

            whole = vstack(list(map(csr_matrix, self._parts)), "csr")
            self._parts = [whole.toarray() if whole.nnz > _DENSE_SHARE * np.prod(whole.shape) else whole]
        return self._parts[0]

    def __len__(self) -> int:
        return sum(part.shape[0] for part in self._parts)

    def add_documents(self, corpus: Iterable[Any]) -> None:
        self._parts.append(_rows(corpus, self.num_features, self.norm).astype(np.float32))

    def get_similarities(self, doc: Any) -> NDArray[Any]:
        return self._scores(doc, self.normalize)

    def vector_by_id(self, docpos: int) -> Any:
        return self.index[docpos]

    def similarity_by_id(self, docpos: int) -> NDArray[Any] | Bag:
        result: NDArray[Any] | Bag = self._best(self._product(self.index[[docpos]])[0])
        return result

    def close_shard(self) -> None:
        """There are no shards, so this and `destroy` have nothing to do."""

    def destroy(self) -> None: ...

    def save(self, fname: PathLike | None = None, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        if (path := fname or self.output_prefix) is None:
            raise ValueError("save needs a file name, since output_prefix is None.")
        super().save(path, *args, **kwargs)


def _scaled(bags: Bags, norm: bool | str) -> Bags:
    if not norm:
        return bags
    lengths = bags.totals(np.abs(bags.weights)) if norm == "l1" else np.sqrt(bags.totals(bags.weights**2.0))
    return bags._replace(weights=bags.weights / np.where(lengths > 0, lengths, 1))


def _rows(corpus: Any, width: int | None, norm: bool | str) -> Any:
    """As in gensim, documents that are arrays or sparse rows are taken as they are."""
    if hasattr(corpus, "tocsr"):
        return matrix_of(blocks_of_matrix(corpus.tocsr()), width or corpus.shape[1])
    if not hasattr(corpus, "_blocks"):
        firsts = list(islice(documents := iter(corpus), 1))
        corpus = chain(firsts, documents)
        if firsts and (
            hasattr(firsts[0], "tocsr") or (isinstance(firsts[0], np.ndarray) and firsts[0].ndim == 1)
        ):
            return matrix_of(blocks_of(map(any2sparse, corpus)), width or firsts[0].shape[-1])
    return matrix_of((_scaled(bags, norm) for bags in blocks_of(corpus)), width)
