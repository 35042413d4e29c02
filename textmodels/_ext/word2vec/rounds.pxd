"""Repeatable sharing. In a round, no row is written by one job while another can read it.

Each job claims the rows that it will touch, and trains on its own copy of those that another has claimed too.
Then the copies are merged in a fixed order. Every step costs as much as there are claims.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport LINE, prefetch_row
from textmodels._ext.common.wide cimport WIDTH, load, store
from textmodels._ext.word2vec.sharing cimport Matrix, has_bit, merge_row


cdef enum:
    CLAIMS_AHEAD = 4  # for prefetching


cdef inline void claim(Matrix* matrix, int32_t word) noexcept nogil:
    matrix.claimed[matrix.n_claimed] = word
    matrix.n_claimed += 1 - has_bit(matrix.marks, word)
    matrix.marks[word >> 6] |= 1ULL << (word & 63)


cdef inline int group_of(int32_t word, int n_groups) noexcept nogil:
    """Eight neighbours stay together. Fibonacci hashing spreads the frequent ones evenly."""
    return <uint64_t>(<uint32_t>(word >> 3) * 0x9E3779B9U) * n_groups >> 32


cdef inline void file_claims(Matrix* matrix, int n_groups) noexcept nogil:
    """A counting sort."""
    cdef int32_t* offsets = matrix.group_offsets
    cdef int32_t i, word, group
    for group in range(n_groups + 2):
        offsets[group] = 0
    for i in range(matrix.n_claimed):
        offsets[group_of(matrix.claimed[i], n_groups) + 2] += 1
    for group in range(n_groups):
        offsets[group + 2] += offsets[group + 1]
    for i in range(matrix.n_claimed):
        word = matrix.claimed[i]
        group = group_of(word, n_groups)
        matrix.filed[offsets[group + 1]] = word
        offsets[group + 1] += 1
    clear_marks(matrix)


cdef inline void clear_marks(Matrix* matrix) noexcept nogil:
    cdef int32_t i
    for i in range(matrix.n_claimed):
        matrix.marks[matrix.claimed[i] >> 6] = 0
    matrix.n_claimed = 0


cdef inline void find_contested(const Matrix* views, int n_views, int group) noexcept nogil:
    """`views` has each job's."""
    cdef int32_t* claimants = views.claimants
    cdef const int32_t* filed
    cdef int32_t job, i, before
    for job in range(n_views):
        filed = views[job].filed
        for i in range(views[job].group_offsets[group], views[job].group_offsets[group + 1]):
            before = claimants[filed[i]]
            claimants[filed[i]] = min(before, -before) | (job + 1) & -<int32_t>(before == 0)


cdef inline void copy_row(float* target, const float* source, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at from 0 <= at < width by WIDTH:
        store(target + at, load(source + at))


cdef inline void prefetch_to_read(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at from 0 <= at < width by LINE:
        prefetch(row + at)


cdef inline void copy_contested(Matrix* matrix, int n_groups) noexcept nogil:
    """Afterwards `claimed` lists only the copied rows, by group. Its i-th is at place i + 1."""
    cdef Py_ssize_t stride = matrix.stride
    cdef int32_t* copied = matrix.claimed
    cdef int32_t* offsets = matrix.group_offsets
    cdef int32_t count = 0, group, word, i, coming
    for group in range(n_groups):
        for i in range(offsets[group], offsets[group + 1]):
            word = copied[count] = matrix.filed[i]
            count += matrix.claimants[word] < 0
        matrix.copy_offsets[group + 1] = count
    matrix.n_claimed = count
    for i in range(count):
        word, coming = copied[i], min(i + CLAIMS_AHEAD, count - 1)
        prefetch_to_read(matrix.shared + copied[coming] * stride, stride)
        prefetch_row(matrix.hot + (coming + 1) * stride, stride)
        matrix.places[word] = i + 1
        matrix.marks[word >> 6] |= 1ULL << (word & 63)
        copy_row(matrix.hot + (i + 1) * stride, matrix.shared + word * stride, stride)


cdef inline void merge_contested(const Matrix* views, int n_views, int group,
                                 int32_t n_damped) noexcept nogil:
    """Each copy is merged into that of the row's first claimant, which then replaces the shared row.

    Rows past `n_damped` change little in a round, and would learn too slowly unless changes added up.
    """
    cdef Py_ssize_t stride = views.stride
    cdef int32_t* claimants = views.claimants
    cdef const Matrix* view
    cdef const Matrix* first
    cdef int32_t job, word, i
    for job in reversed(range(n_views)):
        view = &views[job]
        for i in range(view.copy_offsets[group], view.copy_offsets[group + 1]):
            word = view.claimed[i]
            expect_merge(views, view, min(i + CLAIMS_AHEAD, view.copy_offsets[group + 1] - 1))
            first = &views[-claimants[word] - 1]
            if first == view:
                copy_row(view.shared + word * stride, view.hot + (i + 1) * stride, stride)
            else:
                merge_row(first.hot + first.places[word] * stride, view.hot + (i + 1) * stride,
                          view.shared + word * stride, stride, word < n_damped, 1)
    for job in range(n_views):
        for i in range(views[job].group_offsets[group], views[job].group_offsets[group + 1]):
            claimants[views[job].filed[i]] = 0


cdef inline void expect_merge(const Matrix* views, const Matrix* view, int32_t i) noexcept nogil:
    cdef int32_t word = view.claimed[i]
    cdef const Matrix* first = &views[-view.claimants[word] - 1]
    prefetch_to_read(view.hot + (i + 1) * view.stride, view.stride)
    prefetch_row(view.shared + word * view.stride, view.stride)
    prefetch_row(first.hot + first.places[word] * view.stride, view.stride)
