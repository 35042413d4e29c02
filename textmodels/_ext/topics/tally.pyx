"""Counts over the state of LDA's chain, from which its priors are tuned.

Most counts are below SMALL, and go into a histogram for each thread. The others are listed. A document or
word that has the tokens from i to j has at most (j - i) // SMALL of those, so it lists them from i // SMALL.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t


cpdef enum:
    SMALL = 32


def count_documents(const int32_t[::1] topics, const int64_t[::1] starts, const int64_t[::1] stops,
                    int32_t[:, ::1] counts, int threads):
    """Add the topics from starts[d] to stops[d] to counts[d]."""
    cdef Py_ssize_t d, i
    for d in prange(starts.shape[0], nogil=True, num_threads=threads, schedule="guided"):
        for i in range(starts[d], stops[d]):
            counts[d, topics[i]] += 1


cdef void tally_document(const int32_t* topics, int64_t length, int32_t* counts, int64_t* small,
                         int64_t* large) noexcept nogil:
    cdef int64_t i, topic
    for i in range(length):
        counts[topics[i]] += 1
    for i in range(length):
        topic = topics[i]
        if counts[topic] < SMALL:
            small[topic * SMALL + counts[topic]] += 1
        else:
            large[0] = topic << 32 | counts[topic]
            large += 1
        counts[topic] = 0


cdef void tally_counts(const int32_t* counts, int64_t n_topics, int64_t* small,
                       int64_t* large) noexcept nogil:
    cdef int64_t topic
    for topic in range(n_topics):
        if counts[topic] < SMALL:
            small[topic * SMALL + counts[topic]] += 1
        else:
            large[0] = topic << 32 | counts[topic]
            large += 1


def tally_documents(const int32_t[::1] topics, const int64_t[::1] offsets, const int32_t[:, :] cached,
                    const int64_t[::1] cached_rows, int32_t[:, ::1] scratch, int64_t[:, :, ::1] small,
                    int64_t[::1] large):
    """Count each n_dk in small[thread, k, n_dk], or list it as k * 2^32 + n_dk. Ignore small[:, :, 0].

    A document's counts are cached[cached_rows[d]]. If that row is -1, they are counted from `topics`.
    """
    cdef Py_ssize_t n = offsets.shape[0] - 1, batch = 1 + n // (16 * small.shape[0]), d
    for d in prange(n, nogil=True, num_threads=small.shape[0], schedule="dynamic", chunksize=batch):
        if cached_rows[d] >= 0:
            tally_counts(&cached[cached_rows[d], 0], cached.shape[1], &small[threadid(), 0, 0],
                         &large[offsets[d] // SMALL])
        else:
            tally_document(&topics[0] + offsets[d], offsets[d + 1] - offsets[d], &scratch[threadid(), 0],
                           &small[threadid(), 0, 0], &large[offsets[d] // SMALL])


cdef void tally_word(const int32_t* counts, int64_t size, int64_t* small, int64_t* large) noexcept nogil:
    cdef int64_t i
    for i in range(size):
        if counts[i] < SMALL:  # Neighbours use different counters, which spares a wait for each zero.
            small[i % 8 * SMALL + counts[i]] += 1
        else:
            large[0] = counts[i]
            large += 1


def tally_words(const int32_t[::1] table, const int64_t[::1] starts, const int32_t[:] sizes,
                const int64_t[::1] offsets, int64_t[:, :, ::1] small, int64_t[::1] large):
    """Count each n_wk in small[thread, :8, n_wk], or list it. Word w has sizes[w] of them from starts[w]."""
    cdef Py_ssize_t n = starts.shape[0], batch = 1 + n // (16 * small.shape[0]), w
    for w in prange(n, nogil=True, num_threads=small.shape[0], schedule="dynamic", chunksize=batch):
        tally_word(&table[0] + starts[w], sizes[w], &small[threadid(), 0, 0], &large[offsets[w] // SMALL])
