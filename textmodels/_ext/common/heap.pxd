# A heap of the top k (score, index) pairs in two parallel arrays, with the worst pair at the root.

from cython cimport floating
from libc.stdint cimport int64_t


cdef inline bint is_worse(floating score, int64_t index, floating other_score,
                          int64_t other_index) noexcept nogil:
    """Of two equal scores, that with the larger index is worse."""
    return score < other_score or score == other_score and index > other_index


cdef inline void replace_worst(floating* scores, int64_t* indices, Py_ssize_t size, floating score,
                               int64_t index) noexcept nogil:
    cdef Py_ssize_t parent = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += is_worse(scores[child + 1], indices[child + 1], scores[child], indices[child])
        if not is_worse(scores[child], indices[child], score, index):
            break
        scores[parent], indices[parent] = scores[child], indices[child]
        parent, child = child, 2 * child + 1
    scores[parent], indices[parent] = score, index


cdef inline void push_candidate(floating* scores, int64_t* indices, Py_ssize_t size, floating score,
                                int64_t index) noexcept nogil:
    if score >= scores[0] and is_worse(scores[0], indices[0], score, index):
        replace_worst(scores, indices, size, score, index)


cdef inline void sort_best_first(floating* scores, int64_t* indices, Py_ssize_t size) noexcept nogil:
    """Heapsort, after which the arrays are no longer a heap."""
    cdef floating score
    cdef int64_t index
    while size > 1:
        size -= 1
        score, index = scores[size], indices[size]
        scores[size], indices[size] = scores[0], indices[0]
        replace_worst(scores, indices, size, score, index)
