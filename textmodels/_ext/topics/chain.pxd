"""The state of LDA's Markov chain, and the changes that a batch makes to it."""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport LINE


ctypedef struct Chain:
    const int32_t* words  # of each token. Repeats within a document are adjacent.
    int32_t* topics
    int32_t* document_counts  # a row of n_dk for each document that is long, or cut into pieces
    Py_ssize_t document_stride
    int32_t* table  # the counts n_wk, in the layout of the sampler
    const int64_t* word_offsets  # for the sparse sampler: word w starts at table[2 * word_offsets[w]]
    int32_t* sizes  # for the sparse sampler: how many topics each word has, a cache line apart
    const float* totals  # n_k
    const float* alpha  # rows of priors, padded with zeros up to `width`. A zero bars a topic.
    const int32_t* all_topics  # 0, 1, 2, ... up to `width`
    float eta
    float eta_sum  # V eta
    int n_topics
    int width  # n_topics, rounded up to a multiple of WIDTH
    uint64_t seed

ctypedef struct Piece:  # consecutive tokens of one document
    int64_t start
    int64_t stop
    int64_t counts_row  # in `document_counts`, or -1 for a whole document that has none
    int64_t alpha_row

ctypedef struct Entries:  # A word's counts n_wk. The dense sampler has one for each topic, and no `topics`.
    int32_t* topics
    int32_t* counts
    int32_t size  # Past it, topics and counts are zero.

ctypedef struct Change:  # A token has moved to another topic.
    int32_t word
    int32_t old
    int32_t new

ctypedef struct Growth:  # of the joint probability, which is by ratio * exp(log_ratio)
    double ratio
    double log_ratio


cdef inline void prefetch_piece(const Piece* piece, const Chain* chain, Py_ssize_t width) noexcept nogil:
    cdef int64_t at
    for at from piece.start <= at < min(piece.stop, piece.start + 8 * LINE) + LINE by LINE:
        prefetch(chain.words + at)
        prefetch(chain.topics + at)
    if piece.counts_row >= 0:
        for at from 0 <= at < width by LINE:
            prefetch(chain.document_counts + piece.counts_row * chain.document_stride + at)


cdef inline int32_t* counts_of(const Piece* piece, const Chain* chain, int32_t* scratch) noexcept nogil:
    """The n_dk of its document. If the chain does not keep them, they are counted in `scratch`."""
    cdef int64_t at
    if piece.counts_row >= 0:
        return chain.document_counts + piece.counts_row * chain.document_stride
    memset(scratch, 0, chain.width * sizeof(int32_t))
    for at in range(piece.start, piece.stop):
        scratch[chain.topics[at]] += 1
    return scratch


cdef inline float uniform_at(uint64_t seed, uint32_t token) noexcept nogil:
    """A number in [0, 1), by a hash on 32 bits, so that a loop over tokens can use vector instructions."""
    cdef uint32_t bits = (token + <uint32_t>seed) * 0x9E3779B1U
    bits = (bits ^ bits >> 16 ^ <uint32_t>(seed >> 32)) * 0x85EBCA6BU
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U
    return <float><int32_t>((bits ^ bits >> 16) >> 8) * <float>(1.0 / (1 << 24))


cdef inline void grow(Growth* growth, double factor) noexcept nogil:
    """A logarithm is taken only to prevent overflow."""
    growth.ratio *= factor
    if not 1e-50 < growth.ratio < 1e50:
        growth.log_ratio += log(growth.ratio)
        growth.ratio = 1


cdef inline double log_of(Growth growth) noexcept nogil:
    return growth.log_ratio + log(growth.ratio)
