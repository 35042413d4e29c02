"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers, 2004), in batches of documents.

A token of word w in document d gets topic k with probability proportional to

    (n_wk + eta) * (n_dk + alpha_k) / (n_k + V eta),

where the counts n leave the token itself out, and V is the number of words. The draw is Metropolized (Liu,
1996): another topic is proposed in proportion to these weights, and accepted with probability

    min(1, (total - weight of the old topic) / (total - weight of the new)).

That has the same posterior as a plain draw, but tokens move more often, so fewer sweeps are needed.

A token sees every change in its own document, and those of other documents once their batch has ended. So
threads only read the table of n_wk while they sample, and list their changes. Then each applies the changes
of its own groups of words.
"""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint64_t

from textmodels._ext.common.threads cimport THREAD_GAP, next_line, team_size
from textmodels._ext.common.wide cimport WIDTH
from textmodels._ext.topics.chain cimport Chain, Change, Growth, Piece, log_of, prefetch_piece
from textmodels._ext.topics.cursor cimport CURSOR_ROWS, Cursor, cursor_in
from textmodels._ext.topics.draws cimport MAX_CURSORS, Part, sample_pieces
from textmodels._ext.topics.change_buckets cimport MAX_WORD_GROUPS, Filing, apply_group, file_changes
from textmodels._ext.topics.lanes cimport LANE_ROWS, MAX_STEPS, sample_in_lanes
from textmodels._ext.topics.search cimport search

VECTOR = WIDTH  # The rows of all arrays are padded to a multiple of this.
LONGEST_IN_LANES = MAX_STEPS


cdef Change* sample_by_cursors(Part part, Chain chain, float* scratch, Growth* growth) noexcept nogil:
    """Returns the end of the changes, which are in the order of the tokens, whatever the threads."""
    cdef Cursor[MAX_CURSORS] cursors
    cdef int i
    for i in range(MAX_CURSORS):
        cursors[i] = cursor_in(scratch + i * CURSOR_ROWS * chain.width, chain.width)
    if chain.word_offsets:  # With half the cursors, their many weights stay in the cache.
        return sample_pieces(cursors, MAX_CURSORS // 2, part, chain, growth, False, chain.width)
    if chain.width == WIDTH:  # Each narrow case is compiled for its own width, which unrolls its loops.
        return sample_pieces(cursors, MAX_CURSORS, part, chain, growth, True, WIDTH)
    if chain.width == 2 * WIDTH:
        return sample_pieces(cursors, MAX_CURSORS, part, chain, growth, True, 2 * WIDTH)
    if chain.width == 3 * WIDTH:
        return sample_pieces(cursors, MAX_CURSORS, part, chain, growth, True, 3 * WIDTH)
    if chain.width == 4 * WIDTH:
        return sample_pieces(cursors, MAX_CURSORS, part, chain, growth, True, 4 * WIDTH)
    if chain.width == 5 * WIDTH:  # From here on AVX2 gets 8 cursors, since 16 overflow a 32 KB cache.
        return sample_pieces(cursors, WIDTH, part, chain, growth, True, 5 * WIDTH)
    if chain.width == 6 * WIDTH:
        return sample_pieces(cursors, WIDTH, part, chain, growth, True, 6 * WIDTH)
    if chain.width == 7 * WIDTH:
        return sample_pieces(cursors, WIDTH, part, chain, growth, True, 7 * WIDTH)
    if chain.width == 8 * WIDTH:
        return sample_pieces(cursors, WIDTH, part, chain, growth, True, 8 * WIDTH)
    return sample_pieces(cursors, WIDTH, part, chain, growth, True, chain.width)


cdef Change* sample_by_lanes(const Piece* pieces, Py_ssize_t count, Chain chain, float* scratch,
                             Change* changes, Growth* growth) noexcept nogil:
    """Returns the end of the changes."""
    cdef Py_ssize_t first, i
    for first from 0 <= first < count by WIDTH:
        for i in range(first + WIDTH, min(first + 2 * WIDTH, count)):
            prefetch_piece(pieces + i, &chain, chain.width)
        changes = sample_in_lanes(pieces + first, min(WIDTH, count - first), chain, scratch, changes, growth)
    return changes


cdef class Kernel:
    """Holds a sweep's schedule, and the threads' working memory.

    Part p of batch b is pieces[parts[b, p]:parts[b, p + 1]], and has token_offsets[b, p] tokens of its batch
    before it. Its pieces come longest first, and those of up to `longest_in_lanes` tokens go to lanes.pxd.
    """

    cdef const int64_t[:, ::1] pieces, parts, token_offsets
    cdef float[:, ::1] scratch  # This and the next three have a row for each thread.
    cdef int32_t[:, ::1] listed, moved
    cdef size_t[:, ::1] ends
    cdef int32_t[::1] filed
    cdef int64_t[:, ::1] group_offsets
    cdef int n_topics, threads, longest_in_lanes

    def __init__(self, pieces, parts, token_offsets, int n_topics, int threads, int longest_in_lanes):
        cdef Py_ssize_t width = (n_topics + WIDTH - 1) // WIDTH * WIDTH
        self.pieces, self.parts, self.token_offsets = pieces, parts, token_offsets
        self.n_topics, self.threads, self.longest_in_lanes = n_topics, threads, longest_in_lanes
        n_rows = max(MAX_CURSORS * CURSOR_ROWS, WIDTH * LANE_ROWS)
        self.scratch = np.zeros((threads, n_rows * width + THREAD_GAP), np.float32)
        self.listed = np.empty((threads, 3 * np.diff(token_offsets).max(initial=0) + THREAD_GAP), np.int32)
        self.ends = np.empty((threads, np.diff(parts).max(initial=0) + THREAD_GAP), np.uintp)
        self.filed = np.empty(3 * token_offsets.max(initial=1), np.int32)
        self.moved = np.zeros((threads, width + THREAD_GAP), np.int32)
        n_groups = min(MAX_WORD_GROUPS, 16 << (int(threads - 1) // 2).bit_length())
        self.group_offsets = np.empty((parts.shape[1] - 1, n_groups + 1), np.int64)

    def sample(self, Py_ssize_t first_batch, Py_ssize_t end_batch, const int32_t[::1] words,
               int32_t[::1] topics, int32_t[:, ::1] document_counts, int32_t[::1] table,
               const int64_t[::1] word_offsets, int32_t[:] sizes, int64_t[::1] totals,
               const float[:, ::1] alpha, float eta, float eta_sum, uint64_t seed):
        """If `word_offsets` is None, the dense sampler is used.

        Returns the change in the log of the joint probability, apart from its terms in the totals, and how
        many threads ran.
        """
        cdef float[::1] float_totals = np.zeros(alpha.shape[1], np.float32)
        cdef int32_t[::1] all_topics = np.arange(alpha.shape[1], dtype=np.int32)
        cdef Chain chain = Chain(&words[0], &topics[0], &document_counts[0, 0], document_counts.shape[1],
                                 &table[0], NULL, NULL, &float_totals[0], &alpha[0, 0], &all_topics[0],
                                 eta, eta_sum, self.n_topics, alpha.shape[1], seed)
        if word_offsets is not None:
            chain.word_offsets, chain.sizes = &word_offsets[0], &sizes[0]
        cdef Filing filing = Filing(<Change*>&self.filed[0], &self.group_offsets[0, 0],
                                    self.group_offsets.shape[0], self.group_offsets.shape[1] - 1)
        cdef double[::1] log_growths = np.zeros(max(filing.n_parts, filing.n_groups))
        cdef Py_ssize_t batch, i, topic
        cdef int team = 1
        with nogil:
            for batch in range(first_batch, end_batch):
                for topic in range(self.n_topics):
                    float_totals[topic] = totals[topic]
                for i in prange(filing.n_parts, num_threads=self.threads, schedule="dynamic"):
                    team = team_size()
                    log_growths[i] += self.run_part(batch, i, threadid(), chain, filing)
                for i in prange(filing.n_groups, num_threads=self.threads, schedule="dynamic"):
                    log_growths[i] += apply_group(filing, i, chain)
                for i in range(self.threads):
                    add_moved(&totals[0], &self.moved[i, 0], self.n_topics)
        return float(np.sum(log_growths)), team

    cdef double run_part(self, Py_ssize_t batch, Py_ssize_t part, int thread, Chain chain,
                         Filing filing) noexcept nogil:
        """Returns the log of the growth that the documents' counts give the joint probability."""
        cdef const Piece* pieces = <const Piece*>&self.pieces[0, 0] + self.parts[batch, part]
        cdef Py_ssize_t n_pieces = self.parts[batch, part + 1] - self.parts[batch, part], n_long = 0
        cdef Change* listed = <Change*>&self.listed[thread, 0]
        cdef float* scratch = next_line(&self.scratch[thread, 0])
        cdef Growth growth = Growth(1, 0)
        while n_long < n_pieces and pieces[n_long].stop - pieces[n_long].start > self.longest_in_lanes:
            n_long += 1
        cdef Part of_long = Part(pieces, n_long, 0, listed, <Change**>&self.ends[thread, 0])
        cdef Change* end = sample_by_cursors(of_long, chain, scratch, &growth)
        end = sample_by_lanes(pieces + n_long, n_pieces - n_long, chain, scratch, end, &growth)
        file_changes(filing, part, self.token_offsets[batch, part], listed, end, &self.moved[thread, 0])
        return log_of(growth)


cdef void add_moved(int64_t* totals, int32_t* moved, int n_topics) noexcept nogil:
    cdef int topic
    for topic in range(n_topics):
        totals[topic] += moved[topic]
        moved[topic] = 0


def pick(const float[::1] weights, float uniform):
    """The samplers' search on its own, for the tests. The length of `weights` is a multiple of WIDTH."""
    cdef float[:, ::1] running = np.reshape(weights, (-1, WIDTH)).cumsum(axis=0)
    return search(&running[0, 0], running.shape[0], uniform * np.sum(weights))
