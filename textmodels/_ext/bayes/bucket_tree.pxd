"""Bucket elimination (Dechter, 1999): a junction tree with one clique for each variable that is summed out.

A bucket multiplies its inputs, which are tables and earlier buckets' messages, and sums its variable out.
The result is its message, a table over its separator. The product itself is never stored. It is made one
tile at a time, where a tile spans the last axes of the separator.
"""

from libc.math cimport INFINITY, exp, log, log1p
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from textmodels._ext.common.random cimport next_random


cdef extern from "fenv.h" nogil:
    int FE_OVERFLOW, FE_UNDERFLOW
    int feclearexcept(int flags)
    int fetestexcept(int flags)

cdef enum Arithmetic:
    PLAIN  # sums of products
    LOGS  # the same on logarithms: slow, but nothing underflows
    BEST  # maxima of sums of logarithms

cdef enum Layout:  # how an input's cells lie along a tile
    CONTIGUOUS
    CONSTANT
    SCATTERED

ctypedef struct Axis:
    int64_t variable, stride

ctypedef struct Input:
    int64_t is_message, start
    int64_t stride  # of the bucket's variable
    int64_t axes, free_axes, end_axes  # its other axes: those held at their state, then the separator's
    int64_t tile_map, cell_map, layout  # cell j of tile i reads maps[tile_map + i] + maps[cell_map + j]
    # After a message's cell map comes its inverse: see add_readers.

ctypedef struct Bucket:
    int64_t variable, states
    int64_t inputs, end_inputs
    int64_t separator, end_separator
    int64_t message
    int64_t parent  # the bucket that takes the message, or -1
    int64_t tiles, cells  # the message has tiles * cells entries

ctypedef struct BucketTree:
    const Bucket* buckets
    const Input* inputs
    const Axis* axes
    const int64_t* maps
    const double* tables
    const double* logs
    volatile int32_t* cancelled  # set by another thread; may be NULL

ctypedef struct Work:  # all that one thread changes
    int64_t* state  # of each variable; -1 is unobserved
    int64_t* offsets  # of each input, from its held axes
    int64_t* stale  # whether a bucket's message is out of date
    int64_t* arithmetic  # in which a block's messages are, at its first bucket
    double* peaks  # by which each message was divided
    double* tile
    double* ratio
    double* messages
    double* beliefs  # the posterior of each separator, in units of 1 / UNIT


cdef extern from *:
    const double UNIT "0x1p-60"  # so small that a belief divided by any positive double is finite


cdef inline bint is_cancelled(const BucketTree* tree) noexcept nogil:
    """After Ctrl-C every loop over tiles ends early, and the caller discards the result."""
    return tree.cancelled and tree.cancelled[0]


cdef inline int64_t offset_of(const BucketTree* tree, const Work* work, int64_t first,
                              int64_t end) noexcept nogil:
    cdef int64_t offset = 0, i
    for i in range(first, end):
        offset += work.state[tree.axes[i].variable] * tree.axes[i].stride
    return offset


cdef inline const double* values_of(const BucketTree* tree, const Work* work, const Input* source,
                                    Arithmetic arithmetic) noexcept nogil:
    if source.is_message:
        return work.messages + source.start
    return (tree.tables if arithmetic == PLAIN else tree.logs) + source.start


cdef inline int64_t corner(const BucketTree* tree, const Work* work, int64_t i, int64_t tile,
                           int64_t state) noexcept nogil:
    """Where a tile starts in input `i`."""
    return work.offsets[i] + tree.maps[tree.inputs[i].tile_map + tile] + state * tree.inputs[i].stride


cdef inline void multiply_cells(double* out, const double* left, const double* values, const int64_t* cells,
                                int64_t layout, int64_t size) noexcept nogil:
    cdef double constant = values[0], a, b, c, d
    cdef int64_t j
    if layout == CONTIGUOUS:
        for j in range(size):
            out[j] = left[j] * values[j]
    elif layout == CONSTANT:
        for j in range(size):
            out[j] = left[j] * constant
    else:
        for j in range(0, size - 3, 4):  # All loads come before the stores, which then become one.
            a, b = left[j] * values[cells[j]], left[j + 1] * values[cells[j + 1]]
            c, d = left[j + 2] * values[cells[j + 2]], left[j + 3] * values[cells[j + 3]]
            out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d
        for j in range(size & ~3, size):
            out[j] = left[j] * values[cells[j]]


cdef inline void add_to(double* sums, const double* tile, int64_t size) noexcept nogil:
    cdef int64_t j
    for j in range(size):
        sums[j] += tile[j]


cdef inline void add_to_input(double* sums, const double* tile, double total, const Input* source,
                              const int64_t* cells, int64_t size) noexcept nogil:
    """Add each cell of a tile to the one that it read."""
    cdef int64_t j
    if source.layout == CONTIGUOUS:
        add_to(sums, tile, size)
    elif source.layout == CONSTANT:
        sums[0] += total
    elif source.is_message:
        add_readers(sums, tile, cells + size, cells[size - 1] + 1, size)
    else:
        for j in range(size):
            sums[cells[j]] += tile[j]


cdef inline void add_readers(double* sums, const double* tile, const int64_t* readers, int64_t width,
                             int64_t size) noexcept nogil:
    """Column j of `readers` lists the cells that go to sums[j]. Gathering is faster than scattering."""
    cdef double a, b, c, d
    cdef int64_t j, at
    for j in range(0, width - 3, 4):
        a, b, c, d = sums[j], sums[j + 1], sums[j + 2], sums[j + 3]
        for at from j <= at < size by width:
            a, b = a + tile[readers[at]], b + tile[readers[at + 1]]
            c, d = c + tile[readers[at + 2]], d + tile[readers[at + 3]]
        sums[j], sums[j + 1], sums[j + 2], sums[j + 3] = a, b, c, d
    for j in range(width & ~3, width):
        a = sums[j]
        for at from j <= at < size by width:
            a += tile[readers[at]]
        sums[j] = a


cdef inline double total_of(const double* values, int64_t size) noexcept nogil:
    cdef double a = 0, b = 0, c = 0, d = 0  # four sums, so that none waits for the last addition
    cdef int64_t j
    for j in range(0, size - 3, 4):
        a, b, c, d = a + values[j], b + values[j + 1], c + values[j + 2], d + values[j + 3]
    for j in range(size & ~3, size):
        a += values[j]
    return (a + b) + (c + d)


cdef inline double peak_of(const double* values, int64_t size) noexcept nogil:
    cdef double a = values[0], b = a, c = a, d = a
    cdef int64_t j
    for j in range(0, size - 3, 4):
        a, b = max(a, values[j]), max(b, values[j + 1])
        c, d = max(c, values[j + 2]), max(d, values[j + 3])
    for j in range(size & ~3, size):
        a = max(a, values[j])
    return max(max(a, b), max(c, d))


cdef inline void multiply_inputs(const BucketTree* tree, Work* work, const Bucket* bucket, int64_t tile,
                                 int64_t state) noexcept nogil:
    """work.tile = work.ratio times every input."""
    cdef const double* left = work.ratio
    cdef const Input* source
    cdef int64_t i
    for i in range(bucket.inputs, bucket.end_inputs):
        source = tree.inputs + i
        multiply_cells(work.tile, left,
                       values_of(tree, work, source, PLAIN) + corner(tree, work, i, tile, state),
                       tree.maps + source.cell_map, source.layout, bucket.cells)
        left = work.tile


cdef inline void add_logs(const BucketTree* tree, Work* work, const Bucket* bucket, int64_t tile,
                          int64_t state) noexcept nogil:
    """work.tile = the logarithm of the product of the inputs."""
    cdef const double* values
    cdef int64_t i, j
    memset(work.tile, 0, bucket.cells * sizeof(double))
    for i in range(bucket.inputs, bucket.end_inputs):
        values = values_of(tree, work, tree.inputs + i, LOGS) + corner(tree, work, i, tile, state)
        for j in range(bucket.cells):
            work.tile[j] += values[tree.maps[tree.inputs[i].cell_map + j]]


cdef inline double log_of_sum(double a, double b) noexcept nogil:
    return max(a, b) if min(a, b) == -INFINITY else max(a, b) + log1p(exp(min(a, b) - max(a, b)))


cdef inline double send(const BucketTree* tree, Work* work, const Bucket* bucket,
                        int64_t observed) noexcept nogil:
    """Make the bucket's message, scaled to a largest entry of 1. Returns what that entry was."""
    cdef double* message = work.messages + bucket.message
    cdef double peak = 0, scale
    cdef int64_t tile, state, j
    for j in range(bucket.cells):
        work.ratio[j] = 1
    for tile in range(bucket.tiles):
        if is_cancelled(tree):
            return 1
        memset(message, 0, bucket.cells * sizeof(double))
        for state in range(max(observed, 0), bucket.states if observed < 0 else observed + 1):
            multiply_inputs(tree, work, bucket, tile, state)
            add_to(message, work.tile, bucket.cells)
        peak = max(peak, peak_of(message, bucket.cells))
        message += bucket.cells
    if peak > 0:
        message, scale = work.messages + bucket.message, 1 / peak
        for j in range(bucket.tiles * bucket.cells):
            message[j] *= scale
    return peak


cdef inline void send_logs(const BucketTree* tree, Work* work, const Bucket* bucket, int64_t observed,
                           Arithmetic arithmetic) noexcept nogil:
    cdef double* message = work.messages + bucket.message
    cdef int64_t tile, state, j
    for tile in range(bucket.tiles):
        if is_cancelled(tree):
            return
        for j in range(bucket.cells):
            message[j] = -INFINITY
        for state in range(max(observed, 0), bucket.states if observed < 0 else observed + 1):
            add_logs(tree, work, bucket, tile, state)
            for j in range(bucket.cells):
                if arithmetic == BEST:
                    message[j] = max(message[j], work.tile[j])
                else:
                    message[j] = log_of_sum(message[j], work.tile[j])
        message += bucket.cells


cdef inline bint refresh(const BucketTree* tree, Work* work, int64_t first, int64_t end) noexcept nogil:
    """Mark the buckets that depend on a held variable that has changed. Returns whether any is stale."""
    cdef bint any_stale = False
    cdef int64_t b, i, offset
    for b in range(first, end):
        for i in range(tree.buckets[b].inputs, tree.buckets[b].end_inputs):
            offset = offset_of(tree, work, tree.inputs[i].axes, tree.inputs[i].free_axes)
            work.stale[b] |= offset != work.offsets[i]
            work.offsets[i] = offset
        if work.stale[b]:
            any_stale = True
            if tree.buckets[b].parent >= 0:
                work.stale[tree.buckets[b].parent] = True
    return any_stale


cdef inline Arithmetic collect(const BucketTree* tree, Work* work, int64_t first, int64_t end,
                               bint observing) noexcept nogil:
    """Bring a block's messages up to date. If the processor says that a product underflowed, use logs."""
    cdef bint all_stale = work.arithmetic[first] != PLAIN
    cdef const Bucket* bucket
    cdef int64_t b
    if not refresh(tree, work, first, end):
        return <Arithmetic>work.arithmetic[first]
    if fetestexcept(FE_UNDERFLOW | FE_OVERFLOW):
        feclearexcept(FE_UNDERFLOW | FE_OVERFLOW)
    for b in range(first, end):
        bucket = tree.buckets + b
        if work.stale[b] or all_stale:
            work.peaks[b] = send(tree, work, bucket, work.state[bucket.variable] if observing else -1)
        work.stale[b] = False
    work.arithmetic[first] = LOGS if fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) else PLAIN
    if work.arithmetic[first] == LOGS:
        for b in range(first, end):
            bucket = tree.buckets + b
            send_logs(tree, work, bucket, work.state[bucket.variable] if observing else -1, LOGS)
    return <Arithmetic>work.arithmetic[first]


cdef inline double log_total(const BucketTree* tree, const Work* work, int64_t end,
                             Arithmetic arithmetic) noexcept nogil:
    """The logarithm of the sum over all assignments, once the messages are collected."""
    cdef double total = 0
    cdef int64_t b
    for b in range(end):
        if arithmetic == PLAIN:
            total += log(work.peaks[b])
        elif tree.buckets[b].parent < 0:
            total += work.messages[tree.buckets[b].message]
    return total


cdef inline void posterior_tile(const BucketTree* tree, Work* work, const Bucket* bucket, int64_t tile,
                                int64_t state, Arithmetic arithmetic) noexcept nogil:
    """p(variable, separator) = the product of the inputs * p(separator) / message."""
    cdef int64_t at = bucket.message + tile * bucket.cells, j
    if arithmetic == PLAIN:
        multiply_inputs(tree, work, bucket, tile, state)
        return
    add_logs(tree, work, bucket, tile, state)
    for j in range(bucket.cells):
        if work.beliefs[at + j] > 0:
            work.tile[j] = work.beliefs[at + j] * exp(work.tile[j] - work.messages[at + j])
        else:
            work.tile[j] = 0


cdef inline void distribute(const BucketTree* tree, Work* work, int64_t b, Arithmetic arithmetic,
                            double* marginal, double* counts) noexcept nogil:
    """Add the bucket's posterior to its children's beliefs, to `marginal` and to its tables' `counts`."""
    cdef const Bucket* bucket = tree.buckets + b
    cdef const Input* source
    cdef const double* belief = work.beliefs + bucket.message
    cdef const double* message = work.messages + bucket.message
    cdef double* sums
    cdef double peak = work.peaks[b], total
    cdef int64_t observed = work.state[bucket.variable], tile, state, i, j
    for tile in range(bucket.tiles):
        if is_cancelled(tree):
            return
        if total_of(belief, bucket.cells) > 0:
            if arithmetic == PLAIN:
                for j in range(bucket.cells):  # Where the message is 0, so is the belief.
                    work.ratio[j] = belief[j] / (message[j] * peak + (message[j] == 0))
            for state in range(max(observed, 0), bucket.states if observed < 0 else observed + 1):
                posterior_tile(tree, work, bucket, tile, state, arithmetic)
                total = total_of(work.tile, bucket.cells)
                if total == 0:
                    continue
                if marginal:
                    marginal[state] += total
                for i in range(bucket.inputs, bucket.end_inputs):
                    source = tree.inputs + i
                    sums = work.beliefs if source.is_message else counts
                    if sums:
                        add_to_input(sums + source.start + corner(tree, work, i, tile, state), work.tile,
                                     total, source, tree.maps + source.cell_map, bucket.cells)
        belief += bucket.cells
        message += bucket.cells


cdef inline void weigh(const BucketTree* tree, Work* work, const Bucket* bucket,
                       Arithmetic arithmetic) noexcept nogil:
    """work.tile = the weight, or its logarithm, of each state, given the states of all other variables."""
    cdef const Input* source
    cdef const double* values
    cdef double* weights = work.tile
    cdef int64_t i, state
    for i in range(bucket.inputs, bucket.end_inputs):
        source = tree.inputs + i
        values = values_of(tree, work, source, arithmetic)
        values += offset_of(tree, work, source.axes, source.end_axes)
        for state in range(bucket.states):
            if i == bucket.inputs:
                weights[state] = values[state * source.stride]
            elif arithmetic == PLAIN:
                weights[state] *= values[state * source.stride]
            else:
                weights[state] += values[state * source.stride]


cdef inline void weigh_by_logs(const BucketTree* tree, Work* work, const Bucket* bucket) noexcept nogil:
    weigh(tree, work, bucket, LOGS)
    cdef double peak = peak_of(work.tile, bucket.states)
    cdef int64_t state
    for state in range(bucket.states):
        work.tile[state] = exp(work.tile[state] - peak)


cdef inline double accumulate(double* weights, int64_t size) noexcept nogil:
    cdef double total = 0
    cdef int64_t state
    for state in range(size):
        total += weights[state]
        weights[state] = total
    return total


cdef inline void draw(const BucketTree* tree, Work* work, const Bucket* bucket, Arithmetic arithmetic,
                      bint collected, uint64_t* random) noexcept nogil:
    """Sample the bucket's variable. Tiny weights are redone in logs, unless `collect` has checked them."""
    cdef double total = 0
    cdef int64_t chosen = 0, state
    if arithmetic == PLAIN:
        weigh(tree, work, bucket, PLAIN)
        total = accumulate(work.tile, bucket.states)
    if arithmetic != PLAIN or (total < 1e-250 and not collected):
        weigh_by_logs(tree, work, bucket)
        total = accumulate(work.tile, bucket.states)
    cdef double target = <int64_t>(next_random(random) >> 12) * 2.0 ** -52 * total
    for state in range(bucket.states - 1):
        chosen += (work.tile[state] <= target) & (work.tile[state] < total)
    work.state[bucket.variable] = chosen
