"""Counts the documents that pairs of words share, for the coherence of topics."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t

from textmodels._ext.common.threads cimport team_size


cdef void count_pairs(const int64_t* offsets, const int32_t* documents, const int64_t* words, Py_ssize_t size,
                      uint8_t* has_first, int64_t* shared) noexcept nogil:
    cdef int64_t first, second, at, count
    for first in range(size):
        for at in range(offsets[words[first]], offsets[words[first] + 1]):
            has_first[documents[at]] = True
        for second in range(first + 1, size):
            count = 0
            for at in range(offsets[words[second]], offsets[words[second] + 1]):
                count += has_first[documents[at]]
            shared[0] = count
            shared += 1
        for at in range(offsets[words[first]], offsets[words[first] + 1]):
            has_first[documents[at]] = False


def shared_documents(const int64_t[::1] offsets, const int32_t[::1] documents, const int64_t[:, ::1] words,
                     uint8_t[:, ::1] scratch, int64_t[:, ::1] shared):
    """For each row of `words`, write a count for each of its pairs, in the order of `np.triu_indices`.

    Word w is in documents[offsets[w]:offsets[w + 1]]. `scratch` has a zero for each thread and document.
    Returns how many threads ran.
    """
    cdef const int32_t* listed = &documents[0] if len(documents) else NULL
    cdef Py_ssize_t row
    cdef int team = 1
    for row in prange(words.shape[0], nogil=True, num_threads=scratch.shape[0], schedule="dynamic"):
        team = team_size()
        count_pairs(&offsets[0], listed, &words[row, 0], words.shape[1], &scratch[threadid(), 0],
                    &shared[row, 0])
    return team
