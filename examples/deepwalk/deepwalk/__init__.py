"""DeepWalk: word2vec on random walks over a weighted graph."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

import textmodels as tm

from . import _kernels


def random_walks(weights: Any, walks: int, length: int, seed: int = 0) -> np.ndarray:
    """So many from each node of a square matrix of edge weights. One that meets a dead end is padded."""
    graph = csr_matrix(weights, dtype=np.float64, copy=True)
    graph.eliminate_zeros()
    starts = np.tile(np.arange(graph.shape[0], dtype=np.int32), walks)
    return _kernels.walk(graph.indptr, graph.indices, graph.data, starts, length, seed)


class DeepWalk(tm.Word2Vec):
    """Its `fit` takes a graph. Queries, `save` and the rest are inherited."""

    def fit(self, X: Any, y: object = None, *, walks: int = 20, length: int = 40, **options: Any) -> Self:
        return super().fit(random_walks(X, walks, length, self.seed or 0), **options)

    def affinity(self, node: int, group: list[int]) -> float:
        """From 0 to 1: the sigmoid of the node's product with the mean context vector of the group."""
        return _kernels.affinity(self.wv[node], self.context_vectors_[group])
