"""Edge files as people have them: with comments, any delimiter, and with or without a header.

Plain lines are split by a kernel. From the first line that is not plain, the reader of tables takes over, so
quotes and faults are treated as in any table.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from .._ext.graphs import edges as kernels
from .._ext.text import scan
from .._utils.errors import FormatError, warn
from .._utils.types import Doubles, Ids
from ..corpus.identifiers import plain_id
from ..io.files import File
from ..tables import readers
from .edge_layout import ROWS_AHEAD, after_comments, cells_of, delimiter_of, lines_of, whole_lines
from .edges import EdgeCollector, chosen_columns, first_bad_weight, is_header, is_number, names_an_edge

_PIECE_BYTES = 1 << 16
_CELL_KINDS = bytes(scan.Kind.GAP if point == ord("\n") else scan.Kind.LETTER for point in range(0x81))


class Request(NamedTuple):
    """What the user said of the file."""

    written: readers.TableFormat
    columns: list[Hashable] | None
    header: bool | None

    @property
    def names_columns(self) -> bool:
        return any(isinstance(label, str) for label in self.columns or ())

    def has_header(self, rows: list[list[str]]) -> bool:
        return (self.names_columns or is_header(rows)) if self.header is None else self.header


def read_edge_file(file: File, request: Request, edges: EdgeCollector, threads: int) -> bool:
    """Returns whether it had a header."""
    if readers.is_binary_table(file) or readers.holds_json(file):
        written = replace(request.written, header=request.names_columns)
        with readers.open_table(file, written, request.columns or ()) as table:
            return read_edge_table(table, request, edges)
    blocks = whole_lines(request.written.text.blocks(file))
    first_line, title, is_doubtful, opening = after_comments(file, blocks)
    if not (lines := list(islice(filter(str.strip, lines_of([opening])), ROWS_AHEAD))):
        return False
    delimiter = request.written.delimiter or delimiter_of(file, lines)
    rows = [cells_of(line, delimiter) for line in lines]
    if title and _is_header_in_comment(cells_of(title, delimiter), rows, request):
        first_line, opening, request = first_line - 1, f"{title}\n{opening}", request._replace(header=True)
        lines, rows = [title, *lines], [cells_of(title, delimiter), *rows]
    elif title and is_doubtful:
        warn(f"{file}: {title!r:.60} is read as a comment. If it is an edge, put its nodes in quotes.")
    if not _starts_plainly(lines[0], rows, delimiter):
        has_row_names = lines[0].startswith('"') and len(rows[0]) == len(rows[-1]) - 1  # as R writes them
        given = request.written.delimiter or (None if lines[0].startswith("sep=") else delimiter)
        written = replace(request.written, delimiter=given, header=request.names_columns or has_row_names)
        wanted = readers.wanted_names(request.columns or ())
        table = readers.DelimitedFile(
            file, lines_of(chain([opening], blocks), given), written, wanted, first_line
        )
        return read_edge_table(table, request, edges)

    has_header, width = request.has_header(rows), len(rows[0])
    ends_in_delimiter = not any(row[-1] for row in rows)
    columns = chosen_columns(
        file, rows[0] if has_header else range(width - ends_in_delimiter), request.columns
    )
    if has_header:
        first_line, opening = first_line + 1, opening.partition("\n")[2]
    blocks = chain([opening], blocks)
    n_lines, rest = _PlainLines(delimiter, width, columns, threads).read(file, blocks, edges)
    if rest:  # The first row comes again, to say how many cells a row has.
        written = replace(request.written, delimiter=delimiter, header=False)
        remaining = lines_of(chain([lines[0] + "\n", rest], blocks), delimiter)
        table = readers.DelimitedFile(file, remaining, written, (), first_line + n_lines - 1)
        edges.add_rows(table, islice(table.rows(columns), 1, None))
    return has_header


def _starts_plainly(first: str, rows: list[list[str]], delimiter: str) -> bool:
    """Not with quotes, a title, or Excel's line that names the delimiter."""
    fits_kernel = delimiter.isascii() and 2 <= len(rows[0]) <= kernels.MAX_COLUMNS
    return fits_kernel and len(rows[0]) == len(rows[-1]) and '"' not in first and not first.startswith("sep=")


def _is_header_in_comment(cells: list[str], rows: list[list[str]], request: Request) -> bool:
    """SNAP and STRING name their columns in the last comment above the edges."""
    if request.header is False or len(cells) != len(rows[0]) or is_header(rows):
        return False
    has_wanted_name = any(
        readers.find_column(cells, name) is not None
        for name in request.columns or ()
        if isinstance(name, str)
    )
    return has_wanted_name or names_an_edge(cells) or (bool(request.header) and all(map(is_number, rows[0])))


def read_edge_table(table: readers.TableReader, request: Request, edges: EdgeCollector) -> bool:
    """Returns whether it had a header."""
    if not table.header:
        raise table.error(None, "it has no columns of nodes. Give records with fields, or pairs.")
    if not table.is_spelt or table.written.header:
        columns = chosen_columns(table.name, table.header, request.columns)
        edges.add_rows(table, table.rows([table.header[column] for column in columns]))
        return True
    rows: Iterator[readers.Row] = (row for row in table.rows(table.header) if "".join(row[2]).strip())
    opening = list(islice(rows, ROWS_AHEAD))
    has_header = bool(opening) and request.has_header([list(cells) for _, _, cells in opening])
    columns = chosen_columns(table.name, opening[0][2] if has_header else table.header, request.columns)
    rows = chain(opening[has_header:], rows)
    edges.add_rows(table, ((number, place, [cells[at] for at in columns]) for number, place, cells in rows))
    return has_header


class _PlainLines:
    def __init__(self, delimiter: str, width: int, columns: list[int], threads: int) -> None:
        self._layout = ord(delimiter), width, columns[0], columns[1], columns[2] if len(columns) > 2 else -1
        self._scanner, self._threads = scan.Scanner(), threads

    def read(self, file: object, blocks: Iterator[str], edges: EdgeCollector) -> tuple[int, str]:
        """Returns how many lines were plain, and what is left of the block in which that ended."""
        n_lines, rest = 0, b""
        for block in filter(None, blocks):
            text = block.encode("utf-8", "surrogatepass")
            nodes, numbers = np.empty((2, len(text)), np.uint8)
            n_bytes, n_taken, n_nodes, n_numbers = kernels.split_edges(text, *self._layout, nodes, numbers)
            if (weights := _weights(numbers[:n_numbers].tobytes())) is None:
                n_bytes = n_taken = 0  # The reader of tables will say which row it is.
            elif n_nodes:
                edges.add(self._numbered(bytearray(nodes[:n_nodes])), weights if n_numbers else None)
            n_lines += n_taken
            if rest := text[n_bytes:]:
                break
        nodes_seen = self._scanner.words().decode("utf-8", "surrogatepass").split("\n")[:-1]
        if "" in (names := list(map(plain_id, nodes_seen))):
            blank = nodes_seen[names.index("")]
            raise FormatError(f"{file}: an edge needs two nodes, and a row has only {blank!r} for one.")
        edges.name_nodes(names)
        return n_lines, rest.decode("utf-8", "surrogatepass")

    def _numbered(self, cells: bytearray) -> Ids:
        cuts = [0]
        while cuts[-1] < len(cells):
            cuts.append(cells.find(b"\n", cuts[-1] + _PIECE_BYTES) + 1 or len(cells))
        cells += bytes(scan.PADDING)
        threads = min(self._threads, len(cuts) - 1)
        return self._scanner.scan(cells, np.array(cuts, np.int64), _CELL_KINDS, 0xFF, False, threads)[0]


def _weights(cells: bytes) -> Doubles | None:
    """None if one is no weight."""
    with suppress(ValueError):
        weights = np.fromiter(map(float, cells.split(b"\n")[:-1]), float)
        if first_bad_weight(weights) is None:
            return weights
    return None
