"""How threads share rows. Each has a view of a shared matrix, in which it has its own copy of some rows."""

from libc.stdint cimport int32_t, uint64_t

from textmodels._ext.common.wide cimport WIDTH, fma, load, splat, store, subtract, total, wide


ctypedef struct Matrix:
    float* shared
    float* hot  # the copies; for the first n_hot rows, followed by their values when they were copied
    int32_t n_rows
    int32_t n_hot
    float merge_factor  # see SharingPlan
    bint is_borrowed  # whether the hot rows have changes to merge
    Py_ssize_t stride
    int32_t max_copies  # This and the fields below are 0 unless the mode is ROUNDS.
    uint64_t* marks  # a bit for each row: first for those that the job claims, and then for those it copies
    int32_t* places  # of each copied row among the copies, from 1
    int32_t* claimed  # the rows that the job will touch
    int32_t n_claimed
    int32_t* filed  # the same by group: each group of rows is merged by one thread
    int32_t* group_offsets  # in `filed`
    int32_t* copy_offsets  # the same among the copies
    int32_t* claimants  # shared: for each row 0, or 1 + its first claimant, and negated if there are others
    char[128] gap  # so that the views of two threads share no cache line


cdef inline int32_t has_bit(const uint64_t* bits, int32_t word) noexcept nogil:
    return bits[word >> 6] >> (word & 63) & 1


cdef inline float* row_of(const Matrix* matrix, int32_t word) noexcept nogil:
    """Masks choose between the shared row and the copy, since no branch could be predicted."""
    cdef size_t shared = <size_t>matrix.shared, to_copies = <size_t>matrix.hot - shared
    cdef int32_t copied = -(word < matrix.n_hot)
    if matrix.places:
        copied = -has_bit(matrix.marks, word)
        word = matrix.places[word & copied] & copied | word & ~copied
    return <float*>(shared + (to_copies & <size_t>copied)) + word * matrix.stride


cdef inline void borrow_hot_rows(Matrix* matrix) noexcept nogil:
    cdef Py_ssize_t size = matrix.n_hot * matrix.stride, at
    cdef wide value
    for at from 0 <= at < size by WIDTH:
        value = load(matrix.shared + at)
        store(matrix.hot + at, value)
        store(matrix.hot + size + at, value)
    matrix.is_borrowed = True


cdef inline void merge_row(float* shared, const float* own, const float* old, Py_ssize_t width,
                           bint damped, float factor) noexcept nogil:
    """Add `factor` times this thread's change. If `damped`, less the part that others have made meanwhile.

    Threads that start from one row correct the same error. The plain sum would correct it many times over.
    """
    cdef wide overlap = splat(0), square = splat(0), theirs, ours
    cdef Py_ssize_t at
    for at from 0 <= at < width by WIDTH:
        theirs = subtract(load(shared + at), load(old + at))
        overlap = fma(subtract(load(own + at), load(old + at)), theirs, overlap)
        square = fma(theirs, theirs, square)
    cdef float repeated = min(max(total(overlap), 0) / (total(square) + 1e-30), 1) if damped else 0
    for at from 0 <= at < width by WIDTH:
        theirs = subtract(load(shared + at), load(old + at))
        ours = fma(theirs, splat(-repeated), subtract(load(own + at), load(old + at)))
        store(shared + at, fma(ours, splat(factor), load(shared + at)))


cdef inline void return_hot_rows(Matrix* matrix) noexcept nogil:
    cdef Py_ssize_t size = matrix.n_hot * matrix.stride, at
    if not matrix.is_borrowed:
        return
    matrix.is_borrowed = False
    for at from 0 <= at < size by matrix.stride:
        merge_row(matrix.shared + at, matrix.hot + at, matrix.hot + size + at, matrix.stride, True,
                  matrix.merge_factor)
