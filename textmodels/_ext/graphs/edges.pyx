"""From the lines of an edge file to adjacency lists."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy


cdef enum:
    NEWLINE = 10
    MAX_CELLS = 64

MAX_COLUMNS = MAX_CELLS

ctypedef struct Cell:
    const uint8_t* start
    Py_ssize_t size


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline bint is_comment(const uint8_t* line) noexcept nogil:
    """As `is_comment` in graphs/edge_layout.py."""
    return line[0] in b"#%" and line[1] in b"#% \t\n"


cdef inline int split_line(const uint8_t** cursor, uint8_t delimiter, Cell* cells) noexcept nogil:
    """Into cells without their blanks. Returns how many, or -1 if the line has a quote or too many."""
    cdef const uint8_t* at = cursor[0]
    cdef const uint8_t* start
    cdef const uint8_t* stop
    cdef bint by_blanks = delimiter == c" ", is_only_blanks
    cdef int count = 0
    while True:
        while is_blank(at[0]) and (by_blanks or at[0] != delimiter):
            at += 1
        start = at
        while at[0] != NEWLINE and at[0] != delimiter and not (by_blanks and is_blank(at[0])):
            if at[0] == c'"':
                return -1
            at += 1
        stop = at
        while stop > start and is_blank((stop - 1)[0]):
            stop -= 1
        if count == MAX_CELLS:
            return -1
        cells[count] = Cell(start, stop - start)
        is_only_blanks = stop == start and at[0] == NEWLINE and (by_blanks or count == 0)
        if not is_only_blanks:
            count += 1
        if at[0] == NEWLINE:
            cursor[0] = at + 1
            return count
        at += 1


cdef inline uint8_t* put(uint8_t* target, Cell cell) noexcept nogil:
    memcpy(target, cell.start, cell.size)
    target[cell.size] = NEWLINE
    return target + cell.size + 1


def split_edges(const uint8_t[::1] text, uint8_t delimiter, int width, int source, int target, int weight,
                uint8_t[::1] nodes, uint8_t[::1] weights):
    """Copy those columns of some whole lines, a cell to a line. `weight` may be -1.

    It stops before a line that is not plain: one with a quote, another width or an empty cell. Returns the
    bytes and the lines that it took, and the bytes that it wrote to `nodes` and to `weights`.
    """
    cdef Cell[MAX_CELLS] cells
    cdef const uint8_t* line = &text[0]
    cdef const uint8_t* end = line + text.shape[0]
    cdef const uint8_t* following
    cdef uint8_t* nodes_end = &nodes[0]
    cdef uint8_t* weights_end = &weights[0]
    cdef int64_t n_lines = 0
    cdef int count
    with nogil:
        while line < end:
            following, count = line, 0
            if is_comment(line):
                while following[0] != NEWLINE:
                    following += 1
                following += 1
            else:
                count = split_line(&following, delimiter, cells)
            if count:
                if count != width or not cells[source].size or not cells[target].size:
                    break
                if weight >= 0 and not cells[weight].size:
                    break
                nodes_end = put(put(nodes_end, cells[source]), cells[target])
                if weight >= 0:
                    weights_end = put(weights_end, cells[weight])
            line, n_lines = following, n_lines + 1
    return line - &text[0], n_lines, nodes_end - &nodes[0], weights_end - &weights[0]


def place_edges(const int32_t[:, ::1] edges, const double[::1] weights, bint directed, int64_t[::1] ends,
                int32_t[::1] neighbours, double[::1] placed_weights):
    """Append each edge to its source's list and, unless `directed` or a loop, to its target's.

    `ends` says where each list ends so far. The weights may be None.
    """
    cdef bint is_weighted = weights is not None
    cdef Py_ssize_t i
    cdef int64_t place
    cdef int side
    with nogil:
        for i in range(edges.shape[0]):
            for side in range(1 if directed or edges[i, 0] == edges[i, 1] else 2):
                place = ends[edges[i, side]]
                ends[edges[i, side]], neighbours[place] = place + 1, edges[i, 1 - side]
                if is_weighted:
                    placed_weights[place] = weights[i]


def accumulate(const int64_t[::1] offsets, double[::1] weights):
    """Turn each list's weights into running totals that end at 1."""
    cdef Py_ssize_t node
    cdef int64_t i
    cdef double total
    with nogil:
        for node in range(offsets.shape[0] - 1):
            total = 0
            for i in range(offsets[node], offsets[node + 1]):
                total += weights[i]
                weights[i] = total
            for i in range(offsets[node], offsets[node + 1]):
                weights[i] /= total
