"""The changes of a batch, filed by group of words so that each thread can apply those of its own groups."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.topics.chain cimport Chain, Change, Growth, grow, log_of
from textmodels._ext.topics.dense cimport apply_densely
from textmodels._ext.topics.sparse cimport apply_sparsely


cdef enum:
    MAX_WORD_GROUPS = 128
    CHANGES_AHEAD = 12  # for prefetching
    CHANGES_PER_LINE = 5

ctypedef struct Filing:
    Change* changes
    int64_t* offsets  # for each part, n_groups + 1 among `changes`
    Py_ssize_t n_parts
    Py_ssize_t n_groups  # a power of two. Few groups have long runs of changes, which prefetching needs.


cdef inline void file_changes(Filing filing, Py_ssize_t part, int64_t first, const Change* listed,
                              const Change* end, int32_t* moved) noexcept nogil:
    """A counting sort into filing.changes[first:]. `moved` gets the changes to the topics' totals."""
    cdef int64_t* offsets = filing.offsets + part * (filing.n_groups + 1)
    cdef int64_t[MAX_WORD_GROUPS] places
    cdef Py_ssize_t group
    cdef Change change
    memset(places, 0, sizeof(places))
    for change in listed[:end - listed]:
        places[change.word & (filing.n_groups - 1)] += 1
        moved[change.old] -= 1
        moved[change.new] += 1
    offsets[0] = first
    for group in range(filing.n_groups):
        offsets[group + 1] = offsets[group] + places[group]
        places[group] = offsets[group]
    for change in listed[:end - listed]:
        group = change.word & (filing.n_groups - 1)
        filing.changes[places[group]] = change
        places[group] += 1


cdef inline double apply_group(Filing filing, Py_ssize_t group, Chain chain) noexcept nogil:
    """Returns the log of the growth that the words' counts give the joint probability."""
    cdef const int64_t* offsets = filing.offsets + group
    cdef Growth growth = Growth(1, 0)
    cdef const Change* coming
    cdef Change change
    cdef Py_ssize_t part, i, stop
    for part in range(filing.n_parts):
        stop = offsets[1]
        if part + 1 < filing.n_parts:
            for i from offsets[filing.n_groups + 1] <= i < offsets[filing.n_groups + 2] by CHANGES_PER_LINE:
                prefetch(filing.changes + i)
        for i in range(offsets[0], stop):
            change, coming = filing.changes[i], filing.changes + min(i + CHANGES_AHEAD, stop - 1)
            if chain.word_offsets:
                grow(&growth, apply_sparsely(change, coming, &chain))
            else:
                grow(&growth, apply_densely(change, coming, &chain))
        offsets += filing.n_groups + 1
    return log_of(growth)
