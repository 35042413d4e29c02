"""Exact inference and Gibbs sampling in Bayesian networks, both on bucket trees."""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from textmodels._ext.bayes.bucket_tree cimport (
    BEST, CONSTANT, CONTIGUOUS, PLAIN, SCATTERED, UNIT, Arithmetic, Axis, Bucket, BucketTree, Input, Work,
    collect, distribute, draw, log_total, refresh, send_logs, total_of, weigh
)
from textmodels._ext.common.random cimport below, next_random
from textmodels._ext.common.threads cimport team_size


ctypedef fused Code:
    uint8_t
    int32_t

ctypedef struct GibbsBlock:
    int64_t first, end  # its buckets, which are drawn last to first
    int64_t has_messages

ctypedef struct Sizes:
    int64_t variables, buckets, inputs, tile, messages

ctypedef struct Schedule:
    const GibbsBlock* blocks  # The last is drawn only for a sweep that is kept.
    const int64_t* covers  # sweep s visits the blocks from covers[s % n_covers] up to the next
    int64_t n_covers, thin
    bint at_random

cdef int64_t SMALLEST_TILE = 128


cdef class BucketPlan:
    """Buckets, in blocks, with the index maps of their inputs. It holds no probability, and never changes."""

    cdef int64_t[:, ::1] buckets, inputs
    cdef const int64_t[:, ::1] axes, blocks
    cdef int64_t[::1] maps
    cdef Sizes sizes

    def __init__(self, buckets, inputs, axes, blocks, const int64_t[::1] separators,
                 const int64_t[::1] states, int64_t messages):
        """The arrays' rows are structs, less the fields that are worked out here."""
        self.buckets, self.inputs = np.pad(buckets, ((0, 1), (0, 2))), np.pad(inputs, ((0, 1), (0, 3)))
        self.axes, self.blocks = np.pad(axes, ((0, 1), (0, 0))), blocks
        self.sizes = Sizes(len(states), len(buckets), len(inputs), 1, messages)
        cdef Bucket* bucket
        cdef int64_t[::1] strides = np.zeros(len(states), np.int64), splits = np.zeros(len(buckets), np.int64)
        cdef int64_t b, i, used = 0
        for b in range(self.sizes.buckets):
            bucket = <Bucket*>&self.buckets[b, 0]
            splits[b] = split_separator(bucket, &separators[0], &states[0])
            used += (bucket.tiles + 2 * bucket.cells) * (bucket.end_inputs - bucket.inputs)
            self.sizes.tile = max(self.sizes.tile, bucket.cells, bucket.states)
        self.maps, used = np.empty(used + 1, np.int64), 0
        cdef int64_t[::1] seen = np.empty(self.sizes.tile, np.int64)
        for b in range(self.sizes.buckets):
            bucket = <Bucket*>&self.buckets[b, 0]
            for i in range(bucket.inputs, bucket.end_inputs):
                map_input(<Input*>&self.inputs[i, 0], bucket, <const Axis*>&self.axes[0, 0], &separators[0],
                          splits[b], &states[0], &strides[0], &seen[0], &self.maps[0], used)
                used += bucket.tiles + 2 * bucket.cells

    def scratch_size(self, bint with_beliefs):
        """The doubles that a thread needs, with a gap to the next thread's."""
        cdef Sizes n = self.sizes
        return n.variables + n.inputs + 3 * n.buckets + 2 * n.tile + (1 + with_beliefs) * n.messages + 32

    cdef BucketTree tree(self, const double[:, ::1] values, int32_t[::1] cancelled) noexcept:
        cdef BucketTree tree = BucketTree(
            <const Bucket*>&self.buckets[0, 0], <const Input*>&self.inputs[0, 0],
            <const Axis*>&self.axes[0, 0], &self.maps[0], &values[0, 0], &values[1, 0], NULL)
        if cancelled is not None:
            tree.cancelled = &cancelled[0]
        return tree

    def infer(self, const double[:, ::1] values, const int32_t[:, ::1] rows, const int64_t[::1] columns,
              double[:, ::1] marginals, double[:, ::1] scratch, int32_t[::1] cancelled=None):
        """Write each row's marginals, and in the last column the log of its probability.

        `values` has the tables and their logarithms. `columns` says where a bucket's marginal goes: -1 is
        nowhere, and -2 marks a bucket that no marginal depends on. `scratch` has a row for each thread.
        If another thread sets cancelled[0], the call ends early and its result means nothing.
        """
        cdef BucketTree tree = self.tree(values, cancelled)
        cdef Py_ssize_t row
        for row in prange(rows.shape[0], nogil=True, num_threads=scratch.shape[0], schedule="guided"):
            infer_row(&tree, self.sizes, &scratch[threadid(), 0], &rows[row, 0], &columns[0],
                      &marginals[row, 0], marginals.shape[1] - 1)

    def count(self, const double[:, ::1] values, const int32_t[:, ::1] rows, const double[::1] weights,
              double[:, ::1] counts, double[::1] log_evidence, double[:, ::1] scratch,
              int32_t[::1] cancelled=None):
        """Add each row's posterior over each table's cells, times its weight, to its thread's `counts`."""
        cdef BucketTree tree = self.tree(values, cancelled)
        cdef Py_ssize_t row
        for row in prange(rows.shape[0], nogil=True, num_threads=scratch.shape[0], schedule="static"):
            log_evidence[row] = count_row(&tree, self.sizes, &scratch[threadid(), 0], &rows[row, 0],
                                          weights[row], &counts[threadid(), 0])

    def maximize(self, const double[:, ::1] values, int32_t[::1] row, double[::1] scratch,
                 int32_t[::1] cancelled=None):
        """Complete `row` in the most probable way. Returns the log of that probability."""
        cdef BucketTree tree = self.tree(values, cancelled)
        cdef Work work = start_work(self.sizes, &scratch[0], &row[0])
        cdef const Bucket* bucket
        cdef int64_t b, state, best
        with nogil:
            refresh(&tree, &work, 0, self.sizes.buckets)
            for b in range(self.sizes.buckets):
                send_logs(&tree, &work, tree.buckets + b, work.state[tree.buckets[b].variable], BEST)
            for b in reversed(range(self.sizes.buckets)):
                bucket, best = tree.buckets + b, 0
                if work.state[bucket.variable] < 0:
                    weigh(&tree, &work, bucket, BEST)
                    for state in range(bucket.states):
                        best = state if work.tile[state] > work.tile[best] else best
                    row[bucket.variable] = work.state[bucket.variable] = best
        return log_total(&tree, &work, self.sizes.buckets, BEST)

    def sample(self, const double[:, ::1] values, const int64_t[::1] covers, bint at_random, int64_t thin,
               int32_t[:, ::1] states, uint64_t[::1] random, Code[:, :, ::1] kept, int64_t first, int64_t end,
               double[:, ::1] scratch):
        """Advance each chain by `thin` sweeps for each of kept[chain, first:end], and record it there.

        Returns how many threads ran.
        """
        cdef BucketTree tree = self.tree(values, None)
        cdef Schedule schedule = Schedule(<const GibbsBlock*>&self.blocks[0, 0], &covers[0], len(covers) - 1,
                                          thin, at_random)
        cdef Py_ssize_t chain
        cdef int team = 1
        for chain in prange(states.shape[0], nogil=True, num_threads=scratch.shape[0], schedule="dynamic"):
            team = team_size()
            run_chain(&tree, self.sizes, &scratch[threadid(), 0], schedule, &states[chain, 0], &random[chain],
                      &kept[chain, 0, 0], first, end)
        return team


def tally(const Code[:, :, ::1] kept, int64_t first, int64_t end, const int64_t[::1] columns,
          int64_t[:, ::1] counts, int threads):
    """Count each variable's states in kept[chain, first:end], from its column of counts[chain] on."""
    cdef Py_ssize_t chain, sweep, variable
    for chain in prange(kept.shape[0], nogil=True, num_threads=threads):
        for sweep in range(first, end):
            for variable in range(kept.shape[2]):
                counts[chain, columns[variable] + kept[chain, sweep, variable]] += 1


cdef int64_t split_separator(Bucket* bucket, const int64_t* separators, const int64_t* states) noexcept:
    """Give a tile the last axes of the separator. Returns the first of them."""
    cdef int64_t split = bucket.end_separator, i
    bucket.tiles = bucket.cells = 1
    while split > bucket.separator and bucket.cells < SMALLEST_TILE:
        split -= 1
        bucket.cells *= states[separators[split]]
    for i in range(bucket.separator, split):
        bucket.tiles *= states[separators[i]]
    return split


cdef void map_axes(int64_t* out, const int64_t* variables, int64_t count, const int64_t* states,
                   const int64_t* strides) noexcept:
    """The offset of each assignment to `variables`, the last changing fastest."""
    cdef int64_t size = 1, axis, j
    out[0] = 0
    for axis in reversed(range(count)):
        for j in range(size, size * states[variables[axis]]):
            out[j] = out[j - size] + strides[variables[axis]]
        size *= states[variables[axis]]


cdef void map_input(Input* source, const Bucket* bucket, const Axis* axes, const int64_t* separators,
                    int64_t split, const int64_t* states, int64_t* strides, int64_t* seen, int64_t* maps,
                    int64_t at) noexcept:
    """`strides` is all zeros, before and after."""
    cdef int64_t* cells = maps + at + bucket.tiles
    cdef bint contiguous = True
    cdef int64_t i
    source.tile_map, source.cell_map = at, at + bucket.tiles
    for i in range(source.free_axes, source.end_axes):
        strides[axes[i].variable] = axes[i].stride
    map_axes(maps + at, separators + bucket.separator, split - bucket.separator, states, strides)
    map_axes(cells, separators + split, bucket.end_separator - split, states, strides)
    for i in range(source.free_axes, source.end_axes):
        strides[axes[i].variable] = 0
    for i in range(bucket.cells):
        contiguous &= cells[i] == i
    source.layout = CONSTANT if cells[bucket.cells - 1] == 0 else CONTIGUOUS if contiguous else SCATTERED
    if source.is_message:
        invert(cells, cells + bucket.cells, bucket.cells, seen)


cdef void invert(const int64_t* cells, int64_t* readers, int64_t size, int64_t* seen) noexcept:
    """A message's axes are in the separator's order, so a tile reads a run of it, each entry as often."""
    cdef int64_t width = cells[size - 1] + 1, j
    memset(seen, 0, width * sizeof(int64_t))
    for j in range(size):
        readers[seen[cells[j]] * width + cells[j]] = j
        seen[cells[j]] += 1


cdef Work start_work(Sizes sizes, double* scratch, const int32_t* state) noexcept nogil:
    cdef Work work
    cdef int64_t i
    work.state = <int64_t*>scratch
    work.offsets = work.state + sizes.variables
    work.stale = work.offsets + sizes.inputs
    work.arithmetic = work.stale + sizes.buckets
    work.peaks = <double*>(work.arithmetic + sizes.buckets + 1)
    work.tile = work.peaks + sizes.buckets
    work.ratio = work.tile + sizes.tile
    work.messages = work.ratio + sizes.tile
    work.beliefs = work.messages + sizes.messages
    memset(work.offsets, 0, (sizes.inputs + 2 * sizes.buckets + 1) * sizeof(int64_t))
    for i in range(sizes.variables):
        work.state[i] = state[i]
    for i in range(sizes.buckets):
        work.stale[i] = True
    return work


cdef inline void start_beliefs(const BucketTree* tree, Work* work, Sizes sizes, double whole) noexcept nogil:
    cdef int64_t b
    memset(work.beliefs, 0, sizes.messages * sizeof(double))
    for b in range(sizes.buckets):
        if tree.buckets[b].parent < 0:
            work.beliefs[tree.buckets[b].message] = whole


cdef void infer_row(const BucketTree* tree, Sizes sizes, double* scratch, const int32_t* row,
                    const int64_t* columns, double* out, int64_t width) noexcept nogil:
    cdef Work work = start_work(sizes, scratch, row)
    cdef Arithmetic arithmetic = collect(tree, &work, 0, sizes.buckets, True)
    cdef double total
    cdef int64_t b, j
    out[width] = log_total(tree, &work, sizes.buckets, arithmetic)
    for j in range(width):
        out[j] = 0 if out[width] > -INFINITY else NAN
    if out[width] == -INFINITY or not width:
        return
    start_beliefs(tree, &work, sizes, UNIT)
    for b in reversed(range(sizes.buckets)):
        if columns[b] >= -1:
            distribute(tree, &work, b, arithmetic, out + columns[b] if columns[b] >= 0 else NULL, NULL)
        if columns[b] >= 0:
            total = total_of(out + columns[b], tree.buckets[b].states)
            for j in range(tree.buckets[b].states):
                out[columns[b] + j] /= total


cdef double count_row(const BucketTree* tree, Sizes sizes, double* scratch, const int32_t* row, double weight,
                      double* counts) noexcept nogil:
    cdef Work work = start_work(sizes, scratch, row)
    cdef Arithmetic arithmetic = collect(tree, &work, 0, sizes.buckets, True)
    cdef double log_evidence = log_total(tree, &work, sizes.buckets, arithmetic)
    cdef int64_t b
    if log_evidence > -INFINITY:
        start_beliefs(tree, &work, sizes, weight * UNIT)
        for b in reversed(range(sizes.buckets)):
            distribute(tree, &work, b, arithmetic, NULL, counts)
    return log_evidence


cdef inline void draw_block(const BucketTree* tree, Work* work, GibbsBlock block,
                            uint64_t* random) noexcept nogil:
    """Sample the block's variables together, given all others."""
    cdef Arithmetic arithmetic = PLAIN
    cdef int64_t b
    if block.has_messages:
        arithmetic = collect(tree, work, block.first, block.end, False)
    for b in reversed(range(block.first, block.end)):
        draw(tree, work, tree.buckets + b, arithmetic, block.has_messages, random)


cdef void run_chain(const BucketTree* tree, Sizes sizes, double* scratch, Schedule schedule, int32_t* state,
                    uint64_t* stream, Code* kept, int64_t first, int64_t end) noexcept nogil:
    cdef Work work = start_work(sizes, scratch, state)
    cdef uint64_t random = stream[0]
    cdef const int64_t* cover
    cdef int64_t sample, sweep, step, chosen, i
    for sample in range(first, end):
        for sweep in range(sample * schedule.thin, (sample + 1) * schedule.thin):
            cover = schedule.covers + sweep % schedule.n_covers
            for step in range(cover[1] - cover[0]):
                chosen = below(next_random(&random), cover[1] - cover[0]) if schedule.at_random else step
                draw_block(tree, &work, schedule.blocks[cover[0] + chosen], &random)
        draw_block(tree, &work, schedule.blocks[schedule.covers[schedule.n_covers]], &random)
        for i in range(sizes.variables):
            kept[sample * sizes.variables + i] = <Code>work.state[i]
    for i in range(sizes.variables):
        state[i] = <int32_t>work.state[i]
    stream[0] = random


COUNT_UNIT = UNIT
