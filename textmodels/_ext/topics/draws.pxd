"""The draws of dense.pxd and sparse.pxd, for a token of each of several pieces at a time.

Most tokens keep their topic, and the sum of the weights shows that for most of those. Only the others need a
search for a proposal. One draw is a long chain of dependent instructions, so each stage is a short loop
over the cursors, whose turns the CPU can overlap.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memmove, memset

from textmodels._ext.common.bits cimport lowest_bit
from textmodels._ext.common.wide cimport WIDTH, lanes_above, load, multiply, store, totals, wide
from textmodels._ext.topics.chain cimport Chain, Change, Growth, Piece, grow, prefetch_piece, uniform_at
from textmodels._ext.topics.cursor cimport Choice, Cursor, move_token, open_piece
from textmodels._ext.topics.dense cimport copy_densely, propose_densely, weigh_densely
from textmodels._ext.topics.sparse cimport copy_sparsely, propose_sparsely, weigh_sparsely


cdef enum:
    MAX_CURSORS = 16  # a multiple of WIDTH
    PIECES_AHEAD = 4  # for prefetching

ctypedef struct Part:
    const Piece* pieces
    Py_ssize_t n_pieces
    Py_ssize_t n_opened
    Change* room  # for the next piece's changes. A piece gets a place for each token.
    Change** ends  # of each piece's changes

ctypedef struct Draws:  # Each field has an entry for each cursor.
    wide[MAX_CURSORS] sums  # by lanes, of the weights of all topics but the token's own
    float[MAX_CURSORS] others  # their total
    float[MAX_CURSORS] own
    float[MAX_CURSORS] to_accept  # a number in [0, 1)
    float[MAX_CURSORS] targets  # a random point among the others' weights
    uint32_t[MAX_CURSORS] positions  # of the cursors in the text
    Choice[MAX_CURSORS] choices


cdef inline Change* sample_pieces(Cursor* cursors, int count, Part part, Chain chain, Growth* growth,
                                  bint is_dense, Py_ssize_t width) noexcept nogil:
    """Returns the end of their changes."""
    cdef Change* changes = part.room
    cdef Draws draws
    cdef int64_t steps, step
    cdef uint32_t chosen
    cdef int i
    memset(&draws, 0, sizeof(draws))
    count = refill(cursors, count, &part, &chain, width)
    while count:
        steps = cursors[0].left
        for i in range(count):
            steps, draws.positions[i] = min(steps, cursors[i].left), cursors[i].words - chain.words
        for step in range(steps):
            weigh_tokens(cursors, count, step, &chain, &draws, is_dense, width)
            chosen = possible_moves(&draws, count, step, &chain)
            chosen = accepted_moves(cursors, chosen, step, &chain, &draws, is_dense, width)
            grow(growth, make_moves(cursors, chosen, step, &draws, is_dense, width))
        for i in range(count):
            cursors[i].words += steps
            cursors[i].topics += steps
            cursors[i].left -= steps
        count = refill(cursors, count, &part, &chain, width)
    return close_gaps(changes, &part)


cdef inline void weigh_tokens(Cursor* cursors, int count, int64_t step, const Chain* chain, Draws* draws,
                              bint is_dense, Py_ssize_t width) noexcept nogil:
    cdef int32_t old, of_old
    cdef int i
    for i in range(count):
        old = cursors[i].topics[step]
        if is_dense:
            draws.sums[i] = weigh_densely(&cursors[i], step, old, chain, width, &of_old)
        else:
            draws.sums[i] = weigh_sparsely(&cursors[i], step, old, chain, &of_old)
        draws.own[i] = (of_old - 1 + chain.eta) * cursors[i].weights_without[old]


cdef inline uint32_t possible_moves(Draws* draws, int count, int64_t step, const Chain* chain) noexcept nogil:
    """A bit for each cursor. No proposal has a better chance than others / own."""
    cdef uint32_t possible = 0, position
    cdef wide others, bar
    cdef int first, i
    for first from 0 <= first < count by WIDTH:
        for i in range(WIDTH):
            position = draws.positions[first + i] + <uint32_t>step
            draws.to_accept[first + i] = uniform_at(chain.seed, position)
            draws.targets[first + i] = uniform_at(~chain.seed, position)
        others = totals(&draws.sums[first])
        bar = multiply(load(&draws.to_accept[first]), load(&draws.own[first]))
        store(&draws.others[first], others)
        store(&draws.targets[first], multiply(load(&draws.targets[first]), others))
        possible |= <uint32_t>lanes_above(others, bar) << first
    return possible & ((1 << count) - 1)


cdef inline uint32_t accepted_moves(Cursor* cursors, uint32_t possible, int64_t step, const Chain* chain,
                                    Draws* draws, bint is_dense, Py_ssize_t width) noexcept nogil:
    """Very rarely, rounding proposes the old topic or a barred one. The token then stays."""
    cdef uint32_t accepted = 0, accepts
    cdef Choice new
    cdef float weight
    cdef int i, old
    while possible:
        i, possible = lowest_bit(possible), possible & (possible - 1)
        old = cursors[i].topics[step]
        if is_dense:
            new = propose_densely(&cursors[i], draws.targets[i], chain, width)
        else:
            new = propose_sparsely(&cursors[i], old, draws.targets[i], chain)
        weight = (new.count + chain.eta) * cursors[i].weights[new.topic]
        accepts = draws.to_accept[i] * (draws.others[i] - weight + draws.own[i]) < draws.others[i]
        accepted |= (accepts & (new.topic != old) & (weight > 0)) << i
        draws.choices[i] = new
    return accepted


cdef inline double make_moves(Cursor* cursors, uint32_t accepted, int64_t step, const Draws* draws,
                              bint is_dense, Py_ssize_t width) noexcept nogil:
    """Returns the factor by which the documents' counts make the joint probability grow."""
    cdef double growth = 1, before  # A factor is within 2^31 / 1e-6, so MAX_CURSORS of them cannot overflow.
    cdef Cursor* cursor
    cdef Choice new
    cdef int old
    while accepted:
        cursor, new = &cursors[lowest_bit(accepted)], draws.choices[lowest_bit(accepted)]
        accepted, old = accepted & (accepted - 1), cursor.topics[step]
        before = <double>cursor.weights[old] + cursor.weights[new.topic]
        growth *= move_token(cursor, step, old, new.topic)
        if is_dense:
            # To copy a narrow row in vain costs less than a mispredicted branch.
            if width <= 2 * WIDTH or cursor.words[step + 1] == cursor.word:
                copy_densely(cursor, old, new.topic, width)
        else:
            cursor.all_weights += <double>cursor.weights[old] + cursor.weights[new.topic] - before
            if cursor.words[step + 1] == cursor.word:
                copy_sparsely(cursor, new)
    return growth


cdef inline int refill(Cursor* cursors, int count, Part* part, const Chain* chain,
                       Py_ssize_t width) noexcept nogil:
    """Give each finished cursor a new piece, or drop it. Returns how many are left."""
    cdef Cursor* cursor
    cdef int i
    for i in reversed(range(count)):
        cursor = &cursors[i]
        if cursor.left:
            continue
        if cursor.changes:
            part.ends[cursor.number] = cursor.changes
        if part.n_opened < part.n_pieces:
            prefetch_piece(&part.pieces[min(part.n_opened + PIECES_AHEAD, part.n_pieces - 1)], chain, width)
            open_piece(cursor, &part.pieces[part.n_opened], chain, width)
            cursor.number, cursor.changes = part.n_opened, part.room
            part.n_opened, part.room = part.n_opened + 1, part.room + cursor.left
        else:
            count -= 1
            cursor[0] = cursors[count]
    return count


cdef inline Change* close_gaps(Change* changes, const Part* part) noexcept nogil:
    """Between the changes of one piece and the next. Returns their end."""
    cdef Change* first = changes
    cdef Py_ssize_t i
    for i in range(part.n_pieces):
        memmove(changes, first, (part.ends[i] - first) * sizeof(Change))
        changes += part.ends[i] - first
        first += part.pieces[i].stop - part.pieces[i].start
    return changes
