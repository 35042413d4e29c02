"""A word as the mean of its own row and those of its character n-grams (Bojanowski et al., 2017).

A token is composed in a slot when a block first needs it as an input, and the steps move that slot. When no
later block needs it, its change goes to each of its rows. So a token's rows are read and written once,
however many windows hold it.
"""

from libc.stdint cimport int32_t, int64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.word2vec.examples cimport Block, Examples
from textmodels._ext.word2vec.means cimport Mean, gather_mean, scatter_change
from textmodels._ext.word2vec.plan cimport KernelPlan, Source
from textmodels._ext.word2vec.ragged_array cimport Lists
from textmodels._ext.word2vec.rounds cimport claim
from textmodels._ext.word2vec.sharing cimport Matrix, row_of
from textmodels._ext.word2vec.step cimport Step
from textmodels._ext.word2vec.windows cimport Span


cdef enum:
    FIRST_COLD_ROW = 256  # The rows before it are seldom out of the cache.
    MAX_PREFETCHED = 24  # rows of one word

ctypedef struct Subwords:
    Matrix* inputs
    Lists rows  # of each word, the most used first
    const float* shares  # of each of those in the mean
    Matrix* slots  # a ring; each is a `Mean`'s value
    float** scratch  # for the rows of one word
    Span composed  # the tokens that are in slots


cdef inline Span tokens_in_use(const Examples* examples, const KernelPlan* plan,
                               const Block* block) noexcept nogil:
    """Those that the latest block can have as inputs."""
    cdef int64_t reach = 0 if plan.source == Source.CENTRE_PREDICTS_CONTEXT else plan.reach
    cdef int n_centres = 1 if plan.source == Source.CONTEXT_PREDICTS_CENTRE else block.n_examples
    return Span(max(examples.next - n_centres - reach, 0), min(examples.next + reach, examples.kept.count))


cdef inline void slide_slots(Subwords* subwords, const Examples* examples, Span wanted) noexcept nogil:
    """Neither end of `wanted` may lie before that of the call before."""
    cdef int32_t token
    for token in range(subwords.composed.first, min(subwords.composed.stop, wanted.first)):
        scatter_change(mean_at(subwords, examples, token))
    for token in range(max(subwords.composed.stop, wanted.first), wanted.stop):
        gather_mean(mean_at(subwords, examples, token), True)
    subwords.composed = wanted


cdef inline Mean mean_at(Subwords* subwords, const Examples* examples, int32_t token) noexcept nogil:
    cdef const int64_t* starts = subwords.rows.starts + examples.kept.words[token]
    cdef const int32_t* rows = subwords.rows.items + starts[0]
    cdef Matrix inputs = subwords.inputs[0]
    cdef int n_rows = starts[1] - starts[0], i
    for i in range(n_rows):
        subwords.scratch[i] = row_of(&inputs, rows[i])
    return Mean(subwords.scratch, n_rows, subwords.shares + starts[0],
                row_of(subwords.slots, examples.inputs[token]), subwords.slots.stride // 2)


cdef inline void prefetch_subwords(Subwords* subwords, Step* step, const int32_t* words,
                                   int32_t last) noexcept nogil:
    """Prefetch in three stages: where a list lies 8 words ahead, the list 4 ahead, and this word's rows."""
    cdef Lists rows = subwords.rows
    cdef const int64_t* starts = rows.starts + words[min(4, last)]
    cdef Matrix inputs = subwords.inputs[0]
    prefetch(rows.starts + words[min(8, last)])
    prefetch(rows.items + starts[0])
    prefetch(rows.items + starts[1] - 1)
    prefetch(subwords.shares + starts[0])
    prefetch(subwords.shares + starts[1] - 1)
    starts = rows.starts + words[0]
    cdef int64_t i = starts[1] - 1, first = max(starts[0], starts[1] - MAX_PREFETCHED)
    while i >= first and rows.items[i] >= FIRST_COLD_ROW:
        step.coming[step.n_coming] = row_of(&inputs, rows.items[i])
        step.n_coming += 1
        i -= 1


cdef inline void claim_subwords(Subwords* subwords, const Examples* examples) noexcept nogil:
    """Those of the whole chunk."""
    cdef const int64_t* starts
    cdef int64_t token, i
    for token in range(examples.kept.count):
        starts = subwords.rows.starts + examples.kept.words[token]
        for i in range(starts[0], starts[1]):
            claim(subwords.inputs, subwords.rows.items[i])
