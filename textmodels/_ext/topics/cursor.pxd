"""A cursor goes through a piece of a document, and keeps that document's part of the conditional."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from textmodels._ext.common.wide cimport (
    WIDTH, add, divide, load, load_integers, maximum, splat, store, subtract, total, wide
)
from textmodels._ext.topics.chain cimport Chain, Change, Entries, Piece, counts_of


cdef enum:
    CURSOR_ROWS = 7  # of scratch for each

ctypedef struct Cursor:
    const int32_t* words  # of the tokens that are still to be sampled
    int32_t* topics
    float* weights  # (n_dk + alpha_k) / (n_k + V eta)
    float* weights_without  # the same without one token of topic k; meaningless where it has none
    float* running  # see search.pxd
    Entries entries  # of the last token's word: in the table, or in `copy` once one of its repeats has moved
    int32_t word
    int32_t place  # of the last token's topic among those entries, for the sparse sampler
    double all_weights  # the sum of `weights`, which only the sparse sampler keeps up
    int64_t left  # tokens
    int32_t* counts  # n_dk, which lie in `own_counts` or in the chain
    int32_t* own_counts
    const float* alpha  # the document's
    float* elsewhere  # n_k + V eta, less the document's own tokens
    Entries copy
    Change* changes  # where the next is listed
    Py_ssize_t number  # of the piece in its part

ctypedef struct Choice:  # a topic that is proposed for a token
    int32_t topic
    int32_t place  # among the word's entries, or their number if it is not there
    int32_t count  # n_wk


cdef inline Cursor cursor_in(float* scratch, Py_ssize_t width) noexcept nogil:
    cdef Cursor cursor
    memset(&cursor, 0, sizeof(cursor))
    cursor.weights, cursor.weights_without, cursor.running = scratch, scratch + width, scratch + 2 * width
    cursor.own_counts, cursor.elsewhere = <int32_t*>scratch + 3 * width, scratch + 4 * width
    cursor.copy = Entries(<int32_t*>scratch + 5 * width, <int32_t*>scratch + 6 * width, 0)
    return cursor


cdef inline void open_piece(Cursor* cursor, const Piece* piece, const Chain* chain,
                            Py_ssize_t width) noexcept nogil:
    cdef int32_t* counts = counts_of(piece, chain, cursor.own_counts)
    cdef wide count, alpha, elsewhere, weights, sums = splat(0)
    cdef int64_t at
    cursor.alpha = chain.alpha + piece.alpha_row * width
    for at from 0 <= at < width by WIDTH:
        count, alpha = load_integers(counts + at), load(cursor.alpha + at)
        elsewhere = add(maximum(splat(0), subtract(load(chain.totals + at), count)), splat(chain.eta_sum))
        weights = divide(add(count, alpha), add(count, elsewhere))
        count = subtract(count, splat(1))
        store(cursor.elsewhere + at, elsewhere)
        store(cursor.weights + at, weights)
        store(cursor.weights_without + at, divide(add(count, alpha), add(count, elsewhere)))
        sums = add(sums, weights)
    cursor.words, cursor.topics = chain.words + piece.start, chain.topics + piece.start
    cursor.left, cursor.counts, cursor.word = piece.stop - piece.start, counts, -1
    cursor.all_weights = total(sums)


cdef inline void* either(bint condition, const void* if_so, const void* if_not) noexcept nogil:
    """Without a branch, for a condition that cannot be predicted."""
    return <void*>(<size_t>if_not ^ (<size_t>if_not ^ <size_t>if_so) & -<size_t>condition)


cdef inline void copy_vector(int32_t* target, const int32_t* source) noexcept nogil:
    """The two may be the same."""
    cdef wide bits
    memcpy(&bits, source, sizeof(bits))
    memcpy(target, &bits, sizeof(bits))


cdef inline float move_token(Cursor* cursor, int64_t step, int old, int new) noexcept nogil:
    """In its document's counts. Returns the factor by which that makes the joint probability grow."""
    cdef Cursor at = cursor[0]
    cdef int32_t of_old = at.counts[old] - 1, of_new = at.counts[new]
    cdef float fewer = of_old - 1, more = of_new + 1
    at.counts[old], at.counts[new], at.topics[step] = of_old, of_new + 1, new
    at.weights[old], at.weights_without[new] = at.weights_without[old], at.weights[new]
    at.weights[new] = (more + at.alpha[new]) / (more + at.elsewhere[new])
    at.weights_without[old] = (fewer + at.alpha[old]) / (fewer + at.elsewhere[old])
    at.changes[0] = Change(at.word, old, new)
    cursor.changes += 1
    return (of_new + at.alpha[new]) / (of_old + at.alpha[old])
