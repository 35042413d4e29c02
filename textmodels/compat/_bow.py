"""gensim's corpora, in which a document is a list of pairs of an id and a weight, as arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import offsets_of
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr, SparseRows
from .._utils.spill_arrays import Budget
from .._utils.types import Doubles, Longs

Bag = list[tuple[int, float]]

DOCUMENTS_AT_ONCE = 1000
_MAX_TERMS = 2**31 - 1


class Bags(NamedTuple):
    """Some documents. Document i has the cells from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Longs
    ids: Longs
    weights: Doubles

    @classmethod
    def of(cls, documents: Sequence[Any]) -> Self:
        try:
            documents = [bag if type(bag) is list else list(bag) for bag in documents]
            offsets = offsets_of(np.fromiter(map(len, documents), np.int64, len(documents)))
            cells = np.fromiter(chain.from_iterable(chain.from_iterable(documents)), np.float64)
            ids, weights = cells.reshape(offsets[-1], 2).T
            if len(ids) and not isinstance(next(filter(None, documents))[0][0], Real):
                raise TypeError
        except (TypeError, ValueError):
            raise TypeError(
                "A document must be a list of pairs of an id and a weight, as Dictionary.doc2bow gives, "
                f"not {next(filter(_is_no_bag, documents), None)!r:.60}."
            ) from None
        if len(ids) and not (0 <= ids.min() <= ids.max() < _MAX_TERMS and np.isfinite(weights).all()):
            raise ValueError(f"Ids must be from 0 to {_MAX_TERMS - 1:,}, and weights must be finite.")
        return cls(offsets, ids.astype(np.int64), np.array(weights))

    @classmethod
    def of_dense(cls, rows: NDArray[Any], is_kept: NDArray[np.bool_]) -> Self:
        return cls(offsets_of(is_kept.sum(axis=1)), np.nonzero(is_kept)[1], rows[is_kept])

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    def lists(self) -> list[Bag]:
        cells = list(zip(self.ids.tolist(), self.weights.tolist(), strict=True))
        return [cells[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def owners(self) -> Longs:
        """The document of each cell."""
        return np.repeat(np.arange(self.n_documents), np.diff(self.offsets))

    def totals(self, values: NDArray[Any]) -> Doubles:
        """For each cell, the sum of `values` over its document."""
        return np.asarray(np.bincount(owners := self.owners(), values)[owners], np.float64)

    def sizes(self) -> Doubles:
        """For each cell, the number of cells in its document."""
        return self.totals(np.ones(len(self.ids)))

    def kept(self, is_kept: NDArray[np.bool_]) -> Self:
        return type(self)(offsets_of(is_kept)[self.offsets], self.ids[is_kept], self.weights[is_kept])

    def within(self, n_terms: int) -> Self:
        if len(self.ids) and self.ids.max() >= n_terms:
            raise IndexError(
                f"A document has the id {self.ids.max():,}, and there are {n_terms:,} terms. "
                "Bags and model must come from one dictionary, which has not changed in between."
            )
        return self

    def matrix(self, n_terms: int) -> Csr:
        """A row for each document."""
        from scipy.sparse import csr_matrix

        return csr_matrix((self.weights, self.within(n_terms).ids, self.offsets), (self.n_documents, n_terms))


def blocks_of(corpus: Iterable[Any]) -> Iterator[Bags]:
    """Our own corpora hand over their arrays, so no pair is made between two models."""
    if hasattr(corpus, "_blocks") and type(corpus).__iter__.__module__.startswith(__package__):
        yield from corpus._blocks()
    elif hasattr(corpus, "tocsr"):  # It has a column for each document.
        yield from blocks_of_matrix(corpus.T.tocsr())  # type: ignore[attr-defined]
    else:
        documents = iter(corpus)
        while some := list(islice(documents, DOCUMENTS_AT_ONCE)):
            yield Bags.of(some)


def blocks_of_matrix(matrix: Csr) -> Iterator[Bags]:
    for _, (sizes, columns, values) in sparse.row_blocks(matrix, 1 << 16):
        yield Bags(offsets_of(sizes), columns.astype(np.int64), values)


def matrix_of(blocks: Iterable[Bags], n_terms: int | None) -> Csr:
    """A row for each document, with rising columns. What does not fit in memory goes to mapped files."""

    def rows_of(block: Bags) -> SparseRows:
        (part := block.matrix(_MAX_TERMS if n_terms is None else n_terms).copy()).sum_duplicates()
        part.eliminate_zeros()
        return SparseRows(np.diff(part.indptr), part.indices.astype(np.int32), part.data.astype(np.float64))

    matrix = sparse.collect(map(rows_of, blocks), _MAX_TERMS, np.float64, Budget())
    width = int(matrix.indices.max(initial=-1)) + 1 if n_terms is None else n_terms
    return sparse.wrap(matrix.indptr, matrix.indices, matrix.data, width)


def _is_no_bag(document: Any) -> bool:
    return not isinstance(document, Iterable) or not all(map(is_pair, document))


def is_pair(cell: Any) -> bool:
    is_sequence = isinstance(cell, tuple | list) or (isinstance(cell, np.ndarray) and cell.ndim == 1)
    return is_sequence and len(cell) == 2 and all(isinstance(part, (int, float, Real)) for part in cell)
