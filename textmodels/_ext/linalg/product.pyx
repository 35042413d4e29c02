"""A sparse matrix times a dense one."""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport LANES, LINE, fma, load, splat, store, vec
from textmodels._ext.common.threads cimport team_size


cdef enum:
    STRIP = 4  # cache lines of a dense row, whose sums fill eight registers
    AHEAD = 8  # cells

ctypedef struct Cells:
    const int32_t* columns
    const float* values
    int64_t size
    int64_t readable  # `size`, and the cells of later rows


cdef inline void sum_strip(Cells cells, const float* dense, Py_ssize_t stride, float* out,
                           int lines) noexcept nogil:
    cdef vec[2 * STRIP] sums
    cdef const float* row
    cdef int64_t cell
    cdef int i
    for i in range(2 * lines):
        sums[i] = splat(0)
    for cell in range(cells.size):
        row = dense + cells.columns[min(cell + AHEAD, cells.readable - 1)] * stride
        for i in range(lines):
            prefetch(row + i * LINE)
        row = dense + cells.columns[cell] * stride
        for i in range(2 * lines):
            sums[i] = fma(splat(cells.values[cell]), load(row + i * LANES), sums[i])
    for i in range(2 * lines):
        store(out + i * LANES, sums[i])


cdef void sum_rows(Cells cells, const float* dense, Py_ssize_t stride, float* out,
                   Py_ssize_t lines) noexcept nogil:
    if lines >= STRIP:  # Each case is compiled for its own count.
        sum_strip(cells, dense, stride, out, STRIP)
    elif lines == 3:
        sum_strip(cells, dense, stride, out, 3)
    elif lines == 2:
        sum_strip(cells, dense, stride, out, 2)
    else:
        sum_strip(cells, dense, stride, out, 1)


def multiply(const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] values,
             const float[:, ::1] dense, float[:, ::1] out, int threads):
    """out = sparse @ dense. Returns how many threads ran.

    Rows of `dense` and `out` are whole cache lines. One strip of columns is done at a time, so that more of
    the dense rows stay in the cache.
    """
    cdef Py_ssize_t stride = dense.shape[1], at, row
    cdef int batch = 1 + out.shape[0] // (32 * threads), team = 1
    for at from 0 <= at < stride by STRIP * LINE:
        for row in prange(out.shape[0], nogil=True, num_threads=threads, schedule="dynamic", chunksize=batch):
            team = team_size()
            sum_rows(Cells(&columns[0] + offsets[row], &values[0] + offsets[row],
                           offsets[row + 1] - offsets[row], columns.shape[0] - offsets[row]),
                     &dense[0, at], stride, &out[row, at], (stride - at) // LINE)
    return team
