"""The sampler for few topics, which weighs all of them. The table has `width` counts for each word."""

from libc.stdint cimport int32_t, int64_t

from textmodels._ext.common.bits cimport prefetch, prefetch_to_write
from textmodels._ext.common.simd cimport LINE
from textmodels._ext.common.wide cimport WIDTH, add, fma, load_integers, load_unless, splat, store, wide
from textmodels._ext.topics.chain cimport Chain, Change
from textmodels._ext.topics.cursor cimport Choice, Cursor, copy_vector, either
from textmodels._ext.topics.search cimport search


cdef inline wide weigh_densely(Cursor* cursor, int64_t step, int32_t old, const Chain* chain,
                               Py_ssize_t width, int32_t* of_old) noexcept nogil:
    """Write the running sums of the other topics' weights, as search.pxd takes them. Returns the last."""
    cdef int32_t word = cursor.words[step]
    cdef int32_t* counts = <int32_t*>either(word == cursor.word, cursor.entries.counts,
                                            chain.table + word * width)
    cdef const int32_t* coming = chain.table + cursor.words[step + 1] * width
    cdef const float* weights = cursor.weights
    cdef float* running = cursor.running
    cdef wide sums = splat(0), eta = splat(chain.eta), others
    cdef Py_ssize_t at
    cursor.word, cursor.entries.counts, of_old[0] = word, counts, counts[old]
    for at from 0 <= at < width by WIDTH:
        if at % LINE == 0:
            prefetch(coming + at)
        others = load_unless(weights + at, chain.all_topics + at, old)
        sums = fma(add(load_integers(counts + at), eta), others, sums)
        store(running + at, sums)
    return sums


cdef inline Choice propose_densely(const Cursor* cursor, float target, const Chain* chain,
                                   Py_ssize_t width) noexcept nogil:
    cdef int topic = min(search(cursor.running, width // WIDTH, target), chain.n_topics - 1)
    return Choice(topic, topic, cursor.entries.counts[topic])


cdef inline void copy_densely(Cursor* cursor, int old, int new, Py_ssize_t width) noexcept nogil:
    """Count a move for the word's next repeat."""
    cdef const int32_t* counts = cursor.entries.counts
    cdef int32_t* copy = cursor.copy.counts
    cdef int32_t of_old = counts[old], of_new = counts[new]
    cdef Py_ssize_t at
    for at from 0 <= at < width by WIDTH:
        copy_vector(copy + at, counts + at)
    copy[old], copy[new], cursor.entries.counts = of_old - 1, of_new + 1, copy


cdef inline float apply_densely(Change change, const Change* coming, const Chain* chain) noexcept nogil:
    """Returns the factor by which the joint probability grows."""
    cdef int32_t* counts = chain.table + <int64_t>change.word * chain.width
    prefetch_to_write(chain.table + <int64_t>coming.word * chain.width + coming.old)
    prefetch_to_write(chain.table + <int64_t>coming.word * chain.width + coming.new)
    cdef int32_t of_old = counts[change.old] - 1, of_new = counts[change.new]
    counts[change.old], counts[change.new] = of_old, of_new + 1
    return (of_new + chain.eta) / (of_old + chain.eta)
