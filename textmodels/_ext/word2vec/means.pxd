"""The mean of some rows, which a step may move, and whose whole change then goes to each of the rows."""

from textmodels._ext.common.wide cimport WIDTH, add, fma, load, multiply, splat, store, subtract, wide
from textmodels._ext.word2vec.step cimport add_to


cdef enum:
    GROUP = 8  # vectors of a row that are held in registers

ctypedef struct Mean:
    float** rows
    int n_rows
    const float* shares  # of each row; NULL if they are equal
    float* value  # followed by a second row, with the value as it was gathered
    Py_ssize_t width


cdef inline void gather_mean(Mean mean, bint has_shares) noexcept nogil:
    in_groups(mean, True, has_shares)


cdef inline void scatter_change(Mean mean) noexcept nogil:
    in_groups(mean, False, False)


cdef inline void in_groups(Mean mean, bint is_gathering, bint has_shares) noexcept nogil:
    """The number of rows is random, so each loop over them ends in a mispredicted branch. Take few loops."""
    cdef Py_ssize_t at = 0
    while mean.width - at >= GROUP * WIDTH:
        one_group(mean, is_gathering, has_shares, at, GROUP)
        at += GROUP * WIDTH
    cdef int rest = (mean.width - at) // WIDTH
    if rest == 7:
        one_group(mean, is_gathering, has_shares, at, 7)
    elif rest == 6:
        one_group(mean, is_gathering, has_shares, at, 6)
    elif rest == 5:
        one_group(mean, is_gathering, has_shares, at, 5)
    elif rest == 4:
        one_group(mean, is_gathering, has_shares, at, 4)
    elif rest == 3:
        one_group(mean, is_gathering, has_shares, at, 3)
    elif rest == 2:
        one_group(mean, is_gathering, has_shares, at, 2)
    elif rest == 1:
        one_group(mean, is_gathering, has_shares, at, 1)


cdef inline void one_group(Mean mean, bint is_gathering, bint has_shares, Py_ssize_t at,
                           int n_vectors) noexcept nogil:
    if is_gathering:
        average(mean, has_shares, at, n_vectors)
    else:
        add_to_each(mean, at, n_vectors)


cdef inline void average(Mean mean, bint has_shares, Py_ssize_t at, int n_vectors) noexcept nogil:
    cdef wide[GROUP] sums
    cdef wide part
    cdef Py_ssize_t i, v
    for v in range(n_vectors):
        sums[v] = splat(0)
    for i in range(mean.n_rows):
        for v in range(n_vectors):
            part = load(mean.rows[i] + at + v * WIDTH)
            sums[v] = fma(splat(mean.shares[i]), part, sums[v]) if has_shares else add(sums[v], part)
    for v in range(n_vectors):
        if not has_shares:
            sums[v] = multiply(sums[v], splat(<float>1 / mean.n_rows))
        store(mean.value + at + v * WIDTH, sums[v])
        store(mean.value + mean.width + at + v * WIDTH, sums[v])


cdef inline void add_to_each(Mean mean, Py_ssize_t at, int n_vectors) noexcept nogil:
    cdef const float* value = mean.value + at
    cdef wide[GROUP] changes
    cdef float* row
    cdef Py_ssize_t i, v
    for v in range(n_vectors):
        changes[v] = subtract(load(value + v * WIDTH), load(value + mean.width + v * WIDTH))
    for i in range(mean.n_rows):
        row = mean.rows[i] + at
        for v in range(n_vectors):
            add_to(row + v * WIDTH, changes[v])
