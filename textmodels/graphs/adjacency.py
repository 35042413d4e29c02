"""Each node's neighbours in order, with the running totals of their weights."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._ext.graphs import edges as kernels
from .._utils.arrays import BLOCK, offsets_of, spans, weighted_spans
from .._utils.linalg import sparse
from .._utils.memory import require_memory
from .._utils.types import Doubles, Ids, Longs
from ..serialization.pickling import stored_as
from .edges import Edges


@stored_as("Adjacency", keys=["offsets", "neighbours", "totals", "n_loops"])
class Adjacency(NamedTuple):
    offsets: Longs
    neighbours: Ids
    totals: Doubles | None  # They end at 1 for each node. None if all edges weigh the same.
    n_loops: int

    @classmethod
    def of(cls, edges: Edges, directed: bool) -> Self:
        """Repeated edges become one, whose weight is the sum. One that weighs 0 is left out."""
        offsets, neighbours, weights = _placed(edges, directed)
        sizes, kept, n_loops = np.diff(offsets), 0, 0
        for nodes in weighted_spans(sizes + 1, BLOCK):
            own = slice(offsets[nodes.start], offsets[nodes.stop])
            values = np.ones(own.stop - own.start, bool) if weights is None else weights[own]
            starts = (offsets[nodes.start : nodes.stop + 1] - own.start).astype(np.int32)
            lists = sparse.wrap(starts, neighbours[own], values, len(sizes))
            lists.has_canonical_format = lists.has_sorted_indices = False
            lists.sum_duplicates()
            lists.eliminate_zeros()
            n_loops += int(np.count_nonzero(lists.diagonal(nodes.start)))
            sizes[nodes], neighbours[kept : kept + lists.nnz] = np.diff(lists.indptr), lists.indices
            if weights is not None:
                weights[kept : kept + lists.nnz] = lists.data
            kept += lists.nnz
        offsets, neighbours = offsets_of(sizes), _cut(neighbours, kept)
        if weights is None or not kept or weights[:kept].min() == weights[:kept].max():
            return cls(offsets, neighbours, None, n_loops)
        kernels.accumulate(offsets, weights := _cut(weights, kept))
        return cls(offsets, neighbours, weights, n_loops)


def _placed(edges: Edges, directed: bool) -> tuple[Longs, Ids, Doubles | None]:
    """By node, but in no order yet."""
    sizes = np.zeros(len(edges.nodes), np.int64)
    for part in spans(len(edges.pairs), BLOCK):
        sources, targets = edges.pairs[part].T
        np.add.at(sizes, sources if directed else np.append(sources, targets[sources != targets]), 1)
    offsets, cell_bytes = offsets_of(sizes), 4 if edges.weights is None else 12
    require_memory(cell_bytes * int(offsets[-1]), f"A graph of {len(edges.pairs):,} edges", "Give fewer.")
    ends, neighbours = offsets[:-1].copy(), np.empty(offsets[-1], np.int32)
    weights = None if edges.weights is None else np.empty(offsets[-1])
    for part in spans(len(edges.pairs), BLOCK):
        own = None if edges.weights is None else edges.weights[part]
        kernels.place_edges(edges.pairs[part], own, directed, ends, neighbours, weights)
    return offsets, neighbours, weights


def _cut(array: NDArray[Any], size: int) -> NDArray[Any]:
    """A copy, if that frees much."""
    return array[:size] if 10 * size > 9 * len(array) else array[:size].copy()
