"""Many lists of ids in two arrays."""

from libc.stdint cimport int32_t, int64_t


ctypedef struct Lists:  # list i is items[starts[i]:starts[i + 1]]
    const int64_t* starts
    const int32_t* items


cdef inline bint holds(Lists lists, int32_t which, int32_t item) noexcept nogil:
    """For lists that are sorted."""
    cdef const int32_t* first = lists.items + lists.starts[which]
    cdef int64_t size = lists.starts[which + 1] - lists.starts[which]
    while size > 1:
        first += (first[size // 2] <= item) * (size // 2)
        size -= size // 2
    return size and first[0] == item
