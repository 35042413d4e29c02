"""The lines, comments and delimiter of an edge file."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._utils.errors import FormatError, warn
from ..io.files import File
from ..tables import readers
from .edges import is_number

ROWS_AHEAD = 50  # from which the layout is worked out
_BYTES_AT_ONCE = 1 << 21
_DELIMITERS = "\t;, |"
_OTHER_FORMATS = {
    "%%MatrixMarket": "a Matrix Market file. Pass scipy.io.mmread(path)",
    "<?xml": "XML, such as GraphML or GEXF. Read it with NetworkX, and pass the graph",
    "graph [": "GML. Read it with NetworkX, and pass the graph",
    "*Vertices": "a Pajek file. Read it with NetworkX, and pass the graph",
}


def whole_lines(pieces: Iterator[str]) -> Iterator[str]:
    """Blocks of about the same size, each ending with a line."""
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        whole, end, rest = piece.rpartition("\n")
        size += len(piece)
        if end and size >= _BYTES_AT_ONCE:
            yield "".join([*waiting, whole, end])
            waiting, size = [], 0
            piece = rest
        waiting.append(piece)
    if last := "".join(waiting):
        yield last if last.endswith("\n") else last + "\n"


def lines_of(blocks: Iterator[str] | list[str], delimiter: str | None = None) -> Iterator[str]:
    """With comments left blank, so that the lines keep their numbers."""
    for line in (found[1] for block in blocks for found in re.finditer(r"(.*)\n", block)):
        if is_comment(line):
            yield ""
        else:
            yield readers.single_spaced(line.replace("\t", " ")) if delimiter == " " else line


def is_comment(line: str) -> bool:
    """A node may be a hashtag, so a comment's mark stands alone or is doubled."""
    return line[:1] in ("#", "%") and line[1:2] in ("", " ", "\t", "#", "%")


class _Opening(NamedTuple):
    first_line: int  # that is no comment
    title: str  # the comment right above it, without its mark
    is_doubtful: bool  # whether that comment may be an edge
    text: str  # the rest of the block


def after_comments(file: File, blocks: Iterator[str]) -> _Opening:
    first_line = 1
    for block in blocks:
        for start, advice in _OTHER_FORMATS.items():
            if first_line == 1 and block.startswith(start):
                raise FormatError(f"{file}, line 1: this is {advice}.")
        lines = ((number, line) for number, line in enumerate(lines_of([block])) if line.strip())
        if opening := list(islice(lines, ROWS_AHEAD)):
            n_titles = _n_titles([line for _, line in opening])
            *above, text = block.split("\n", opening[n_titles][0])
            has_numbers = all(map(is_number, re.split(r"[\s,;|]+", opening[-1][1].strip())))
            title = above[-1].lstrip("#% \t") if above else ""
            return _Opening(first_line + len(above), title, n_titles > 0 and not has_numbers, text)
        first_line += block.count("\n")
    return _Opening(first_line, "", False, "")


def _n_titles(lines: list[str]) -> int:
    """At the top, "#FromNodeId" is a comment too, unless other cells start with that mark, as hashtags do."""
    count = next((at for at, line in enumerate(lines) if line[0] not in "#%"), 0)
    has_hashtags = any(line[0] in "#%" for line in lines[count:]) or re.search(
        r"[\t ,;|][#%]\w", "\n".join(lines)
    )
    return 0 if has_hashtags else count


def delimiter_of(file: File, lines: list[str]) -> str:
    """The first that gives most rows the same number of cells. A space stands for any blanks."""
    if any(re.search(r"\s\{('.*)?\}$", line) for line in lines):
        raise FormatError(
            f"{file}: its lines end in NetworkX's attributes. Pass networkx.read_edgelist(path)."
        )
    first, last = lines[0].split(), lines[-1].split()
    if len(last) > 1 and all(is_number(cell) for line in lines[1:] or lines for cell in line.split()):
        has_spaced_names = len(first) > len(last) == len(lines[0].split("\t"))
        return "\t" if has_spaced_names else " "  # Between numbers, tabs and spaces may be mixed.
    for delimiter in _DELIMITERS:
        rows = [cells_of(line, delimiter) for line in lines]
        widths = list(map(len, rows))
        if widths[-1] > 1 and 2 * widths.count(widths[-1]) > len(widths):
            _warn_if_another_fits(file, delimiter, ["".join(row[:2]) for row in rows])
            return delimiter
    return next((delimiter for delimiter in _DELIMITERS if len(cells_of(lines[0], delimiter)) > 1), " ")


def _warn_if_another_fits(file: File, delimiter: str, nodes: list[str]) -> None:
    """`nodes` has those of each row, joined."""
    for other in "" if delimiter == "\t" else _DELIMITERS:
        counts = {joined.count(other) for joined in nodes}
        if len(nodes) > 1 and len(counts) == 1 and counts != {0}:
            warn(
                f"{file} is split at {delimiter!r}, but {other!r} would fit too. Settle it with delimiter=..."
            )


def cells_of(line: str, delimiter: str) -> list[str]:
    (line,) = lines_of([line + "\n"], delimiter)
    return [cell.strip() for cell in readers.first_record([line], delimiter)[0]]
