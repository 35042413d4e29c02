"""Writing to fresh memory with several threads.

Most of that time goes to the system's clearing of pages. A page lies near the core that first touched it.
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset


cpdef enum:
    PAGE = 1 << 12
    HUGE_PAGE = 1 << 21


cdef inline int useful(int threads, Py_ssize_t n_bytes) noexcept nogil:
    return max(1, min(threads, n_bytes >> 18))


def clear(uint8_t[::1] target, int threads):
    cdef Py_ssize_t size = target.shape[0], n = useful(threads, size), i
    for i in prange(n if size else 0, nogil=True, num_threads=n, schedule="dynamic"):
        memset(&target[size * i // n], 0, size * (i + 1) // n - size * i // n)


def touch(uint8_t[::1] target, int threads):
    """Make the system supply these pages of zeros, which start on a huge page. It clears each on one core."""
    cdef Py_ssize_t size = target.shape[0], first, at
    for first in prange(0, size, HUGE_PAGE, nogil=True, num_threads=threads, schedule="dynamic"):
        for at from first <= at < min(first + HUGE_PAGE, size) by PAGE:
            target[at] = 0


def copy(const uint8_t[::1] source, uint8_t[::1] target, int threads):
    cdef Py_ssize_t size = source.shape[0], n = useful(threads, size), i
    for i in prange(n if size else 0, nogil=True, num_threads=n, schedule="dynamic"):
        memcpy(&target[size * i // n], &source[size * i // n], size * (i + 1) // n - size * i // n)


def pack_rows(const int64_t[::1] starts, const int32_t[::1] columns, const double[::1] values,
              const int64_t[::1] offsets, int32_t[::1] packed_columns, double[::1] packed_values,
              int threads):
    """Copy the rows of a sparse matrix from `starts` to `offsets`, which leave no gaps."""
    cdef Py_ssize_t n_rows = starts.shape[0], n = useful(threads, 12 * offsets[n_rows]), i
    cdef Py_ssize_t batch = 1 + n_rows // (16 * n)
    for i in prange(n_rows, nogil=True, num_threads=n, schedule="dynamic", chunksize=batch):
        memcpy(&packed_columns[offsets[i]], &columns[starts[i]], (offsets[i + 1] - offsets[i]) * 4)
        memcpy(&packed_values[offsets[i]], &values[starts[i]], (offsets[i + 1] - offsets[i]) * 8)
