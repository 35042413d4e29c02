"""Conversions between gensim's documents and arrays, and distances between documents."""

import math
from collections.abc import Iterable, Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import select_top_k
from .._utils.linalg.sparse import Csr
from ._bow import Bag, Bags, blocks_of, blocks_of_matrix, is_pair, matrix_of


def argsort(x: Any, topn: int | None = None, reverse: bool = False) -> NDArray[np.intp]:
    scores = np.asarray(x, np.float64)
    return select_top_k(scores if reverse else -scores, len(scores) if topn is None else max(topn, 0))


def ismatrix(m: Any) -> bool:
    return (isinstance(m, np.ndarray) and m.ndim == 2) or hasattr(m, "tocsr")


def isbow(vec: Any) -> bool:
    return not hasattr(vec, "tocsr") and isinstance(vec, Iterable) and (not len(vec) or is_pair(vec[0]))  # type: ignore[arg-type,index]


def corpus2csc(
    corpus: Iterable[Any],
    num_terms: int | None = None,
    dtype: Any = np.float64,
    num_docs: int | None = None,
    num_nnz: int | None = None,
    printprogress: int = 0,
) -> Csr:
    """A column for each document."""
    n_terms = getattr(corpus, "num_terms", None) if num_terms is None else num_terms
    return matrix_of(blocks_of(corpus), n_terms).T.astype(dtype)


def corpus2dense(
    corpus: Iterable[Any], num_terms: int, num_docs: int | None = None, dtype: Any = np.float32
) -> NDArray[Any]:
    """A column for each document."""
    parts = [block.matrix(num_terms).astype(dtype).toarray() for block in blocks_of(corpus)]
    return np.concatenate([np.empty((0, num_terms), dtype), *parts]).T


def sparse2full(doc: Any, length: int) -> NDArray[np.float32]:
    bag, vector = Bags.of([doc]).within(length), np.zeros(length, np.float32)
    vector[bag.ids] = bag.weights
    return vector


def full2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    row = np.asarray(vec, np.float64).reshape(1, -1)
    return Bags.of_dense(row, np.abs(row) > eps).lists()[0]


dense2vec = full2sparse


def full2sparse_clipped(vec: Any, topn: int, eps: float = 1e-9) -> Bag:
    """The `topn` largest by their size, largest first."""
    values = np.asarray(vec, np.float64)
    best = argsort(np.abs(values), topn, reverse=True)
    best = best[np.abs(values[best]) > eps]
    return list(zip(best.tolist(), values[best].tolist(), strict=True))


def scipy2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    if (row := vec.tocsr()).shape[0] != 1:
        raise ValueError(f"One row is needed, not shape {row.shape}.")
    return [cell for cell in zip(row.indices.tolist(), row.data.tolist(), strict=True) if abs(cell[1]) > eps]


def any2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    if isinstance(vec, np.ndarray):
        return full2sparse(vec, eps)
    if hasattr(vec, "tocsr"):
        return scipy2sparse(vec, eps)
    return [(int(term), float(weight)) for term, weight in vec if abs(weight) > eps]


class Dense2Corpus:
    def __init__(self, dense: Any, documents_columns: bool = True) -> None:
        self.dense = dense.T if documents_columns else dense

    def __iter__(self) -> Iterator[Bag]:
        return map(full2sparse, self.dense)

    def __len__(self) -> int:
        return len(self.dense)


class Sparse2Corpus:
    def __init__(self, sparse: Any, documents_columns: bool = True) -> None:
        self.sparse = sparse.tocsc() if documents_columns else sparse.tocsr().T

    def __iter__(self) -> Iterator[Bag]:
        return (bag for block in self._blocks() for bag in block.lists())

    def __len__(self) -> int:
        return int(self.sparse.shape[1])

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, int | np.integer):
            return Sparse2Corpus(self.sparse[:, key])
        cells = slice(*self.sparse.indptr[range(len(self))[key] :][:2])
        return list(zip(self.sparse.indices[cells].tolist(), self.sparse.data[cells].tolist(), strict=True))

    def _blocks(self) -> Iterator[Bags]:
        return blocks_of_matrix(self.sparse.T)


class Scipy2Corpus:
    """Of dense or sparse vectors."""

    def __init__(self, vecs: Any) -> None:
        self.vecs = vecs

    def __iter__(self) -> Iterator[Bag]:
        return map(any2sparse, self.vecs)

    def __len__(self) -> int:
        return int(self.vecs.shape[0]) if hasattr(self.vecs, "shape") else len(self.vecs)


def veclen(vec: Any) -> float:
    return math.hypot(*(weight for _, weight in vec))


def unitvec(vec: Any, norm: str = "l2", return_norm: bool = False) -> Any:
    """Of an array, a sparse matrix or a document. Zeros stay as they are, with a norm of 1."""
    if norm not in ("l1", "l2", "unique"):
        raise ValueError(f"norm must be 'l1', 'l2' or 'unique', not {norm!r}.")
    is_bag = not isinstance(vec, np.ndarray) and not hasattr(vec, "tocsr")
    if is_bag:
        values = Bags.of([vec := list(vec)]).weights
    else:
        values = vec.ravel() if isinstance(vec, np.ndarray) else (vec := vec.tocsr()).data
    order = {"l1": 1, "l2": 2, "unique": 0}[norm]
    length = float(np.linalg.norm(values.astype(np.float64, copy=False).reshape(-1), order)) or 1.0
    unit = [(term, weight / length) for term, weight in vec] if is_bag else vec / length
    return (unit, length) if return_norm else unit


def cossim(vec1: Any, vec2: Any) -> float:
    first, second = dict(vec1), dict(vec2)
    product = sum(weight * second.get(term, 0) for term, weight in first.items())
    return float(product / (math.hypot(*first.values()) * math.hypot(*second.values()) or 1))


def hellinger(vec1: Any, vec2: Any) -> float:
    first, second = _aligned(vec1, vec2, None)
    return float(np.sqrt(0.5 * np.sum((np.sqrt(first) - np.sqrt(second)) ** 2)))


def kullback_leibler(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    from scipy.special import rel_entr

    first, second = _aligned(vec1, vec2, num_features)
    return float(rel_entr(first / first.sum(), second / second.sum()).sum())


def jensen_shannon(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    first, second = _aligned(vec1, vec2, num_features)
    return (kullback_leibler(first, first + second) + kullback_leibler(second, first + second)) / 2


def jaccard_distance(set1: Set[Any], set2: Set[Any]) -> float:
    return 1 - len(set1 & set2) / max(1, len(set1 | set2))


def jaccard(vec1: Any, vec2: Any) -> float:
    """Of bags: 1 less the shared weight over the sum of both. Of other lists: that of their sets."""
    if not (isbow(vec1) and isbow(vec2)):
        return jaccard_distance(set(np.ravel(vec1).tolist()), set(np.ravel(vec2).tolist()))
    first, second = _aligned(vec1, vec2, None)
    return float(1 - np.minimum(first, second).sum() / (first.sum() + second.sum()))


def dirichlet_expectation(alpha: NDArray[Any]) -> NDArray[Any]:
    """E[log p] under the Dirichlet distribution of each row."""
    from scipy.special import digamma

    return np.asarray(digamma(alpha) - digamma(alpha.sum(axis=-1, keepdims=True)))


def _aligned(first: Any, second: Any, length: int | None) -> NDArray[np.float64]:
    """Two documents or vectors as the rows of a matrix."""
    if isinstance(first, list | tuple) and isbow(first) and isbow(second):
        bags = Bags.of([first, second])
        return np.asarray(bags.matrix(length or int(bags.ids.max(initial=0)) + 1).toarray())
    return np.array(
        [np.ravel(v.toarray() if hasattr(v, "toarray") else v) for v in (first, second)], np.float64
    )
