"""A graph, as random walks need it."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._utils import validation
from .._utils.progress import progress_bar
from .._utils.spill_arrays import GrowingArray
from .._utils.threads import thread_count
from .._utils.types import Key
from ..corpus.corpus import Corpus, corpus_from
from ..corpus.encoded import rank
from ..io.files import TextReader
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..tables.readers import TableFormat
from .adjacency import Adjacency
from .edge_files import Request
from .edges import checked_columns
from .sources import is_networkx, read_edges
from .walks import WalkSettings, require_corpus_space, walk_blocks


@stored_as("Graph")
class Graph:
    """Nodes and weighted edges, from an edge file, a table, pairs or triples, SciPy or NetworkX.

    `columns` is (source, target) or (source, target, weight), by name or position. `header=None` works out
    whether a file has one. A file's nodes are `str`, and other sources keep their types. `directed=None`
    means undirected, but a matrix that is neither symmetric nor triangular needs True or False, and a
    directed NetworkX graph is always directed. `delimiter`, `encoding` and `errors` are as for `Corpus`.

    Repeated edges become one, and their weights add up. An edge that weighs 0 is none. Self-loops stay.
    """

    directed: bool
    _nodes: list[Key] = stored_field("nodes")
    _adjacency: Adjacency = stored_field("adjacency")

    def __init__(
        self,
        source: Any,
        *,
        directed: bool | None = None,
        columns: Sequence[Hashable] | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        errors: str = "strict",
    ) -> None:
        if directed is not None:
            directed = validation.flag("directed", directed)
        self.directed = directed or (is_networkx(source) and source.is_directed())
        written = TableFormat(TextReader(encoding, errors), delimiter, single_values=True)
        request = Request(
            written, checked_columns(columns), header if header is None else validation.flag("header", header)
        )
        edges = read_edges(source, request, self.directed or directed)
        self._nodes, self._adjacency = edges.nodes, Adjacency.of(edges, self.directed)
        if not self.n_edges:
            raise ValueError("The graph has no edges, so there is nothing to walk on.")

    @property
    def nodes(self) -> list[Key]:
        """A new list, in order of first appearance."""
        return list(self._nodes)

    @property
    def n_edges(self) -> int:
        """Distinct ones. An undirected edge counts once."""
        n_arcs = len(self._adjacency.neighbours)
        return n_arcs if self.directed else (n_arcs + self._adjacency.n_loops) // 2

    def walks(
        self,
        walks: int = 10,
        length: int = 80,
        *,
        p: float = 1,
        q: float = 1,
        seed: int | None = 0,
        workers: int | None = None,
    ) -> Corpus:
        """So many walks from each node, each of `length` nodes unless it meets a dead end.

        An edge back weighs 1/p times its weight, and one that leads away from the node before 1/q times.
        The walks are the same on any number of threads.
        """
        settings, threads = WalkSettings.checked(walks, length, p, q), thread_count(workers)
        require_corpus_space(self._adjacency, settings)
        blocks = walk_blocks(
            self._adjacency, settings, int(validation.generator(seed).integers(2**63)), threads
        )
        with (
            progress_bar(None, "Walking", "walks", settings.walks * len(self._nodes)) as bar,
            GrowingArray(np.int32) as ids,
            GrowingArray(np.int64) as offsets,
        ):
            offsets.extend(np.zeros(1, np.int64))
            for block in blocks:
                is_node = block >= 0
                offsets.extend(len(ids) + np.count_nonzero(is_node, axis=1).cumsum())
                ids.extend(block if is_node[:, -1].all() else block[is_node], threads)
                bar.advance(len(block))
            return corpus_from(rank(ids.finish(), offsets.finish(), self._nodes, None, threads), None)

    def __repr__(self) -> str:
        kind = "weighted " * (self._adjacency.totals is not None) + (
            "directed" if self.directed else "undirected"
        )
        return f"<Graph of {len(self._nodes):,} nodes and {self.n_edges:,} {kind} edges>"
