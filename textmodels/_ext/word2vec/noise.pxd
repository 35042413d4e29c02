"""Noise words: a pool of the most recent draws, which several steps share, and true negatives."""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.random cimport AliasCell, below, draw_alias, random_at
from textmodels._ext.word2vec.ragged_array cimport Lists, holds


cdef enum:
    AHEAD = 16  # draws between prefetching a cell of the table and using it, and again for the word's row
    REDRAWS = 20  # of a noise word that occurs with the word; the last is kept
    FIRST_SHARED_OUT = 1024  # see draw_noise

ctypedef struct Noise:
    const AliasCell* table
    int32_t n_words
    uint64_t seed
    uint64_t n_drawn
    float** ring  # the row of draw i at i & mask. The pool ends AHEAD draws before the last.
    uint32_t mask
    uint32_t n_shares  # see draw_noise
    uint32_t own_share
    Lists seen  # for each word, the sorted contexts that may not be its noise


cdef inline int32_t draw_noise(Noise* noise) noexcept nogil:
    """With shares, a rare word gives way to its neighbour in rank that belongs to this worker.

    The two are as good as equally frequent, and fewer rows are then contested.
    """
    prefetch(&noise.table[below(random_at(noise.seed, noise.n_drawn + AHEAD), noise.n_words)])
    cdef int32_t word = draw_alias(noise.table, noise.n_words, random_at(noise.seed, noise.n_drawn))
    noise.n_drawn += 1
    if not noise.n_shares:
        return word
    cdef int32_t first = word - <uint32_t>word % noise.n_shares
    cdef int32_t moves = (first >= FIRST_SHARED_OUT) & (first + <int32_t>noise.n_shares <= noise.n_words)
    return word + moves * (first + <int32_t>noise.own_share - word)


cdef inline int32_t draw_true_negative(Noise* noise, int32_t word) noexcept nogil:
    cdef int32_t drawn = 0
    for _ in range(REDRAWS):
        drawn = draw_noise(noise)
        if not holds(noise.seen, word, drawn):
            break
    return drawn
