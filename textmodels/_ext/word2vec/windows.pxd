"""The tokens of a chunk that survive pruning and subsampling, and the window around each.

Whether a token survives depends on the seed and its position alone. A chunk can therefore read past its
ends and see just what the neighbouring chunks see, so the windows do not depend on how text is cut up.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from textmodels._ext.common.random cimport random_at
from textmodels._ext.word2vec.ragged_array cimport Lists


cdef enum:
    LONG_RUN = 8  # consecutive tokens of one word
    TOKENS_PER_LONG_RUN = 32  # A chunk in which runs start more often than this has long runs.

ctypedef struct TextWindows:
    const int32_t* ids
    const int64_t* offsets
    int64_t n_documents
    int32_t n_words  # ids from here on are pruned
    const uint32_t* keep  # word i survives with probability keep[min(i, n_thinned)] / 2^31
    int32_t n_thinned
    int64_t window
    uint64_t seed
    Lists tags  # of each document, for Doc2Vec

ctypedef struct Span:
    int32_t first
    int32_t stop

ctypedef struct Kept:  # The arrays have room for the chunk, a window on each side, and one more.
    int32_t* words
    Span* documents  # for each token, the kept tokens of its document
    int64_t* numbers  # at the first kept token of a document, which document that is
    int32_t count
    int32_t first  # words[first:stop] are the chunk's own; the others serve as context
    int32_t stop


cdef inline bint survives(const TextWindows* text, int64_t position) noexcept nogil:
    cdef int32_t word = text.ids[position]
    cdef uint32_t threshold = text.keep[min(word, text.n_thinned)]
    return (word < text.n_words) & (random_at(text.seed, position) >> 33 < threshold)


cdef inline int64_t document_at(const TextWindows* text, int64_t position) noexcept nogil:
    cdef int64_t low = 0, high = text.n_documents, middle
    while high - low > 1:
        middle = (low + high) // 2
        if text.offsets[middle] <= position:
            low = middle
        else:
            high = middle
    return low


cdef inline void keep_run(const TextWindows* text, int64_t start, int64_t stop, Kept* kept) noexcept nogil:
    cdef TextWindows local = text[0]  # which no store to a token can change
    cdef int32_t* words = kept.words
    cdef int32_t count = kept.count
    cdef int64_t position
    for position in range(start, stop):
        words[count] = local.ids[position]
        count += survives(&local, position)
    kept.count = count


cdef inline int64_t window_edge(const TextWindows* text, int64_t position, int64_t limit,
                                int direction) noexcept nogil:
    """How far to go from `position` toward `limit` to pass a window's worth of surviving tokens."""
    cdef int64_t wanted = text.window
    while position != limit and wanted:
        wanted -= survives(text, position if direction > 0 else position - 1)
        position += direction
    return position


cdef inline bint any_survives(const TextWindows* text, int64_t start, int64_t stop) noexcept nogil:
    while start < stop and not survives(text, start):
        start += 1
    return start < stop


cdef inline void keep_chunk(const TextWindows* text, int64_t start, int64_t stop, Kept* kept) noexcept nogil:
    kept.count = kept.first = kept.stop = 0
    if not any_survives(text, start, stop):
        return
    cdef int64_t document = document_at(text, start), end
    cdef int32_t first = 0, i
    keep_run(text, window_edge(text, start, text.offsets[document], -1), start, kept)
    kept.first = kept.count
    while start < stop:
        kept.numbers[first] = document
        document += 1
        end = text.offsets[document]
        keep_run(text, start, min(end, stop), kept)
        kept.stop = kept.count
        if end > stop:
            keep_run(text, stop, window_edge(text, stop, end, 1), kept)
        for i in range(first, kept.count):
            kept.documents[i] = Span(first, kept.count)
        first, start = kept.count, end


cdef inline bint has_long_runs(const Kept* kept) noexcept nogil:
    """Whether much of the chunk is runs of one word. Three tokens of each candidate run are compared."""
    cdef const int32_t* words = kept.words
    cdef Py_ssize_t stop = kept.stop - LONG_RUN + 1, i
    cdef int32_t run_count = 0
    for i in range(kept.first, stop):
        run_count += (words[i] == words[i + 1]) & (words[i] == words[i + LONG_RUN - 1])
    return run_count * TOKENS_PER_LONG_RUN > kept.stop - kept.first
