"""TF-IDF's weights."""

from cython.parallel cimport prange
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t


cdef int64_t weigh_row(const int32_t* columns, double* values, int64_t size, const double* idf,
                       bint sublinear, int norm) noexcept nogil:
    cdef double length = 0, value
    cdef int64_t zeros = 0, i
    for i in range(size):
        value = (1 + log(values[i]) if sublinear and values[i] != 1 else values[i]) * idf[columns[i]]
        values[i] = value
        length += value * value if norm == 2 else fabs(value)
    length = 1 if not norm or not length else sqrt(length) if norm == 2 else length
    for i in range(size):
        values[i] /= length
        zeros += values[i] == 0
    return zeros


def weigh(const int64_t[::1] offsets, const int32_t[::1] columns, double[::1] values, const double[::1] idf,
          bint sublinear, int norm, int threads):
    """Turn counts into weights, in place, and return how many are 0. `norm` is 1, 2, or 0 for none."""
    cdef Py_ssize_t n_rows = offsets.shape[0] - 1, batch = 1 + n_rows // (16 * threads), row
    cdef int64_t zeros = 0
    for row in prange(n_rows, nogil=True, num_threads=threads, schedule="dynamic", chunksize=batch):
        zeros += weigh_row(&columns[0] + offsets[row], &values[0] + offsets[row],
                           offsets[row + 1] - offsets[row], &idf[0], sublinear, norm)
    return zeros
