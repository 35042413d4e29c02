"""The edges of whatever a graph may be given as."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice
from numbers import Real
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._ext.text import scan
from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.progress import progress_bar
from .._utils.spill_arrays import GrowingArray
from .._utils.threads import thread_count
from ..tables import readers
from .edge_files import Request, read_edge_file, read_edge_table
from .edges import (
    MAX_WEIGHT,
    EdgeCollector,
    Edges,
    bad_weight,
    chosen_columns,
    first_bad_weight,
    warn_of_guesses,
)

_NO_WEIGHT = f"A weight must be a number from 0 to {MAX_WEIGHT:g}."


def is_networkx(source: object) -> bool:
    return hasattr(source, "is_directed") and hasattr(source, "adj")


def read_edges(source: Any, request: Request, directed: bool | None) -> Edges:
    if hasattr(source, "tocsr"):
        return _of_matrix(source, directed)
    if (file := readers.file_of(source)) is None and not is_networkx(source):
        if request.header and not readers.is_frame(source):
            raise ValueError("header applies to files. Leave the names out, or pass a table.")
        source = _as_table(source, request.columns)
    with (
        progress_bar(None, "Reading", "edges") as bar,
        GrowingArray(np.int32) as pairs,
        GrowingArray(np.float64) as weights,
    ):
        collector, has_header = EdgeCollector(pairs, weights, bar), True
        if file is not None:
            has_header = read_edge_file(file, request, collector, thread_count())
        elif is_networkx(source):
            _read_networkx(source, request, collector, bool(directed))
        elif isinstance(source, np.ndarray):
            columns = chosen_columns("The array", range(source.shape[1]), request.columns)
            _read_integers("The array", [source[:, column] for column in columns], collector)
        elif isinstance(source, readers.Frame):
            _read_frame(source, request, collector)
        else:
            read_edge_table(source, request, collector)
        edges = collector.finish()
    if file is not None:
        warn_of_guesses(file, edges, not has_header and request.header is None, request.columns is None)
    return edges


def _as_table(source: Any, columns: list[Hashable] | None) -> readers.TableReader | NDArray[Any]:
    """An array of integers stays as it is, since it needs no Python object for each edge."""
    written = readers.TableFormat()
    if isinstance(source, np.ndarray):
        if source.ndim != 2 or (columns is None and source.shape[1] not in (2, 3)):
            raise ValueError(
                f"An array of edges has two or three columns, and this has shape {source.shape}. "
                "For an adjacency matrix, pass scipy.sparse.csr_matrix(array)."
            )
        if columns is None and _may_be_adjacency_matrix(source):
            raise ValueError(
                "This 3 x 3 array may be an adjacency matrix or three weighted edges. Pass "
                "scipy.sparse.csr_matrix(array) for the former, or Graph(array, columns=(0, 1, 2))."
            )
        if source.dtype.kind in "iu" and not np.ma.is_masked(source):
            return np.asarray(source)
        source = map(methodcaller("tolist"), source)
    if isinstance(source, Mapping) and not isinstance(source, Set):  # NetworkX's views of edges are both.
        if any(
            validation.is_key(node) and node in source
            for own in source.values()
            if _is_row(own)
            for node in own[:99]
        ):
            raise ValueError("This dict has each node's neighbours, not columns. Pass networkx.Graph(it).")
        return readers.Frame(source, written)
    if readers.is_frame(source):
        return readers.Frame(source, written)
    if not isinstance(source, Iterable) or isinstance(source, bytes) or hasattr(source, "read"):
        raise TypeError(
            f"Cannot read a graph from {source!r:.60}. Give the path of an edge file, a table, pairs or "
            "triples, a SciPy matrix or a NetworkX graph."
        )
    items = iter(source)
    opening = list(islice(items, 1))
    if opening and isinstance(opening[0], Mapping):
        return readers.Records.in_memory("The list", written, chain(opening, items))
    return _Tuples(
        "The list", chain(opening, items), len(opening[0]) if opening and _is_row(opening[0]) else 2
    )


def _may_be_adjacency_matrix(array: NDArray[Any]) -> bool:
    """As edges, a zero diagonal would give the last one a weight of 0."""
    is_numeric_square = array.shape == (3, 3) and array.dtype.kind in "fiub"
    return is_numeric_square and bool((array == array.T).all() or not array.diagonal().any())


class _Tuples(readers.TableReader):
    is_file, unit = False, "item"

    def __init__(self, name: str, items: Iterable[Any], width: int) -> None:
        super().__init__(name, readers.TableFormat())
        self.header, self._items = list(range(width)), items

    def rows(self, labels: Sequence[Any], sparse: object = ()) -> Iterator[readers.Row]:
        for number, item in enumerate(self._items):
            if not _is_row(item) or len(item) != len(self.header):
                raise self.error(number, f"an edge is a tuple of {len(self.header)} here, not {item!r:.60}.")
            cells = [item[column] for column in labels]
            if isinstance(cells[-1], Mapping):  # NetworkX's attributes
                cells[-1] = cells[-1].get("weight", 1)
            yield number, number, cells


def _is_row(item: object) -> bool:
    return isinstance(item, tuple | list | np.ndarray)


def _read_frame(frame: readers.Frame, request: Request, collector: EdgeCollector) -> None:
    columns = chosen_columns(frame.name, frame.header, request.columns)
    given = list(map(frame.column, columns))
    arrays = [np.asarray(column) for column in given if not isinstance(column, list | tuple)]
    kinds = [array.dtype.kind for array in arrays]
    if len(arrays) == len(given) and kinds[:2] in (["i", "i"], ["u", "u"]) and kinds[-1] in "iuf":
        _read_integers(frame.name, arrays, collector)
    else:
        collector.add_rows(frame, frame.rows([frame.header[column] for column in columns]))


def _read_integers(name: object, columns: list[NDArray[Any]], collector: EdgeCollector) -> None:
    sources, targets, *weights = columns
    if weights and (row := first_bad_weight(weights[0])) is not None:
        raise ValueError(f"{name}, row {row}: {bad_weight(weights[0][row])}")
    table = scan.IntegerTable()
    for part in spans(len(sources), BLOCK):
        values = np.column_stack([sources[part], targets[part]]).astype(np.uint64).ravel()
        table.number(values, ids := np.empty(len(values), np.int32))
        collector.add(ids, weights[0][part] if weights else None)
    collector.nodes.number(
        table.values().astype(np.int64 if sources.dtype.kind == "i" else np.uint64).tolist()
    )


def _read_networkx(graph: Any, request: Request, collector: EdgeCollector, directed: bool) -> None:
    """Its edges weigh their attribute "weight", or 1."""
    if odd := [node for node in graph if not validation.is_key(node)]:
        raise TypeError(
            f"A node must be a str or an int, not {odd[0]!r:.40}. "
            "See networkx.convert_node_labels_to_integers."
        )
    if request.columns is not None:
        raise ValueError(
            'columns does not apply to a NetworkX graph. Its weights are the attribute "weight".'
        )
    collector.nodes.number(list(graph))
    edges = list(graph.edges(data="weight"))
    if directed and not graph.is_directed():
        edges += [(target, source, weight) for source, target, weight in edges if source != target]
    for source, target, weight in edges:
        if weight is not None and not (isinstance(weight, Real) and 0 <= float(weight) <= MAX_WEIGHT):
            raise ValueError(f"The edge from {source!r} to {target!r} weighs {weight!r:.40}. {_NO_WEIGHT}")
    is_weighted = any(weight is not None for _, _, weight in edges)
    weights = np.array([1 if weight is None else weight for _, _, weight in edges], float)
    collector.add(
        collector.nodes.number([node for edge in edges for node in edge[:2]]),
        weights if is_weighted else None,
    )


def _of_matrix(given: Any, directed: bool | None) -> Edges:
    """Row i and column i are node i."""
    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.dtype.kind not in "fiub":
        raise ValueError(
            f"An adjacency matrix is square and real, and this is {given.shape} of {given.dtype}."
        )
    matrix = given.astype(np.float64).tocsr()
    cells = matrix.tocoo()
    if (bad := first_bad_weight(cells.data)) is not None:
        row, column, weight = cells.row[bad], cells.col[bad], cells.data[bad]
        raise ValueError(f"The matrix, row {row}, column {column}: this edge weighs {weight}. {_NO_WEIGHT}")
    kept = np.ones(len(cells.data), bool)
    if not directed and not (matrix != matrix.T).nnz:
        kept = cells.row <= cells.col
    elif directed is None and (cells.row < cells.col).any() and (cells.row > cells.col).any():
        raise ValueError(
            "The adjacency matrix is not symmetric. Pass Graph(matrix, directed=True) for edges from row to "
            "column, or Graph(matrix, directed=False) to add the matrix to its transpose."
        )
    pairs = np.column_stack([cells.row[kept], cells.col[kept]]).astype(np.int32, copy=False)
    return Edges(list(range(matrix.shape[0])), pairs, cells.data[kept])
