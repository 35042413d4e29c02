"""An edge list, and how the rows of a table become one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._ext.text import ids as kernels
from .._utils.errors import warn
from .._utils.progress import Progress
from .._utils.spill_arrays import GrowingArray
from .._utils.types import Doubles, Ids, Key
from ..corpus.identifiers import NO_VALUE, IdNumbering, identifier
from ..tables.readers import Row, TableReader, find_column, folded

MAX_WEIGHT = 1e100
_SOURCES = {"source", "from", "src", "fromnodeid", "start", "origin", "node1", "node_1"}
_TARGETS = {"target", "to", "dst", "dest", "tonodeid", "end", "destination", "node2", "node_2"}
_WEIGHTS = {"weight", "weights", "w", "value", "count", "n", "score", "strength"}
_ENDS_OF_AN_EDGE = {"source", "target", "fromnodeid", "tonodeid"}  # not "from", which is a word too
_UNIX_TIMES = 6e8  # Weights that all lie above it are probably times.


class Edges(NamedTuple):
    nodes: list[Key]
    pairs: Ids  # a row an edge
    weights: Doubles | None


class EdgeCollector:
    """Gathers edges in blocks. Large lists go to temporary files."""

    def __init__(self, pairs: GrowingArray, weights: GrowingArray, bar: Progress) -> None:
        self.nodes, self._pairs, self._weights, self._bar = IdNumbering(), pairs, weights, bar
        self._renumbered = 0, np.empty(0, np.int32)  # how many ids, and their new ones

    def add(self, ids: Ids, weights: Doubles | None) -> None:
        self._pairs.extend(ids)
        if weights is not None:
            self._weights.extend(weights)
        self._bar.advance(len(ids) // 2)

    def name_nodes(self, keys: list[str]) -> None:
        """Those that `add` was given by number. Two that have the same key become one."""
        self._renumbered = len(self._pairs), self.nodes.number(keys)

    def add_rows(self, table: TableReader, rows: Iterator[Row]) -> None:
        """Each has a source, a target and perhaps a weight. Blank rows are skipped."""
        while some := list(islice(rows, 1 << 15)):
            keys: list[Key | None] = []
            weights = []
            for _, place, cells in some:
                try:
                    ends = identifier(cells[0], table.is_file), identifier(cells[1], table.is_file)
                except TypeError as error:
                    raise table.error(place, error) from None
                if None in ends:
                    if all(isinstance(cell, str) and not cell.strip() for cell in cells):
                        continue
                    raise table.error(
                        place, f"an edge needs two nodes, and this row has {list(cells)!r:.80}."
                    )
                keys += ends
                if len(cells) > 2:
                    weights.append(_weight(table, place, cells[2]))
            self.add(self.nodes.number(keys), np.array(weights) if weights else None)

    def finish(self) -> Edges:
        weights = self._weights.finish() if len(self._weights) else None
        ids, (n_ids, new_ids) = self._pairs.finish(), self._renumbered
        if (new_ids != np.arange(len(new_ids))).any():
            kernels.renumber(ids[:n_ids], new_ids, 1)
        return Edges(self.nodes.keys(), ids.reshape(-1, 2), weights)


def first_bad_weight(values: NDArray[Any]) -> int | None:
    is_weight = (values >= 0) & (values <= np.float64(MAX_WEIGHT))
    return None if is_weight.all() else int(is_weight.argmin())


def _weight(table: TableReader, place: int, cell: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (weight := float(cell)) <= MAX_WEIGHT:
            return weight
    raise table.error(place, bad_weight(cell))


def bad_weight(value: object) -> str:
    shown = value.item() if isinstance(value, np.generic) else value
    advice = "If that column is no weight, name only the source and the target with columns=..."
    if isinstance(shown, str) and is_number(shown.replace(",", ".")) and "," in shown:
        advice = "Its decimal mark must be a point."
    return f"a weight must be a number from 0 to {MAX_WEIGHT:g}, not {shown!r:.40}. {advice}"


def checked_columns(columns: object) -> list[Hashable] | None:
    if columns is None:
        return None
    if not isinstance(columns, list | tuple) or len(columns) not in (2, 3):
        raise TypeError(f"columns must be (source, target) or (source, target, weight), not {columns!r}.")
    return list(columns)


def chosen_columns(name: object, header: Sequence[Any], columns: list[Hashable] | None) -> list[int]:
    """The positions of the source, the target and perhaps the weight. Without a header, it has positions."""
    listed = f"{list(header)!r:.200}"
    if columns is not None:
        found = [find_column(header, label) for label in columns]
        if None in found:
            raise ValueError(f"{name} has no column {columns[found.index(None)]!r}. It has: {listed}.")
        if len(set(found)) < len(found):
            raise ValueError(f"columns={columns!r} names one column twice.")
        return [column for column in found if column is not None]
    names = list(map(folded, header))
    known = [[at for at, own in enumerate(names) if own in kind] for kind in (_SOURCES, _TARGETS, _WEIGHTS)]
    if len(known[0]) == len(known[1]) == 1 and (len(known[2]) == 1 or len(header) == 2):
        return [found[0] for found in known if found]
    usable = [
        at for at, own in enumerate(names) if own not in ("", "unnamed: 0")
    ]  # not R's or pandas's index
    if len(usable) not in (2, 3) or max(map(len, known)) > 1 or (len(usable) == 2 and known[2]):
        raise ValueError(
            f"{name} has the columns {listed}. Say which make an edge with columns=(source, target) or "
            "columns=(source, target, weight)." + " Is its delimiter right?" * (len(usable) < 2)
        )
    unnamed = (at for at in usable if [at] not in known)
    chosen = [found[0] if found else next(unnamed) for found in known[: len(usable)]]
    if len(chosen) == 3 and not known[2] and isinstance(third := header[chosen[2]], str):
        warn(
            f"{name}: the column {third!r} is read as the weight. To confirm or change that, pass columns=..."
        )
    return chosen


def names_an_edge(cells: Iterable[str]) -> bool:
    names = set(map(folded, cells))
    return bool(names & _SOURCES and names & _TARGETS)


def is_header(rows: Iterable[Sequence[str]]) -> bool:
    """Whether the first of these rows has names: above a column of numbers, or the usual ones."""
    first, *others = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()] or [[]]
    later = {cell for row in others for cell in row}
    if any(map(is_number, first[2:])) or not later.isdisjoint(first[:2]):
        return False
    if names_an_edge(first):
        return True
    is_above_numbers = [
        not is_number(cell) and all(is_number(row[at]) for row in others if at < len(row))
        for at, cell in enumerate(first)
    ]
    return bool(others) and not any(map(is_number, first)) and any(is_above_numbers)


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def warn_of_guesses(name: object, edges: Edges, guessed_no_header: bool, guessed_columns: bool) -> None:
    """For a file: what was read as an edge or a weight, and may be none."""
    first = edges.nodes[:2]
    has_names = len(edges.pairs) > 2 and not any(is_number(str(node)) for node in first)
    if guessed_no_header and has_names and edges.pairs[1:].min() > 1:
        warn(
            f"{name}: its first row is read as an edge, but {first[0]!r} and {first[1]!r} are in no other. "
            "Pass header=True if it is a header, and header=False if not."
        )
    if guessed_columns and edges.weights is not None and edges.weights.min() > _UNIX_TIMES:
        warn(f"{name}: its third column is read as the weight, and looks like times. See columns=...")
    _warn_of_odd_nodes(
        name, [node for node in map(str, edges.nodes) if not node.isdecimal()], len(edges.nodes)
    )


def _warn_of_odd_nodes(name: object, nodes: list[str], n_nodes: int) -> None:
    marked = [node for node in nodes if node[0] in "#%"]
    if marked and len(marked) < min(10, n_nodes / 2):
        warn(f"{name}: {marked[0]!r} is read as a node. A comment needs a blank after its mark.")
    if missing := NO_VALUE.intersection(nodes):
        warn(f"{name}: {min(missing)!r} is read as a node. If it stands for a missing one, remove its rows.")
    if names_an_edge(names := [node for node in nodes if node.lower() in _ENDS_OF_AN_EDGE]):
        warn(f"{name}: {names[0]!r} and {names[1]!r} are read as nodes. If they are a header, remove it.")
