"""The losses. Each lays out the rows and weights of a block's steps, and can claim those rows beforehand."""

from libc.math cimport ceilf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport prefetch_row
from textmodels._ext.word2vec.baseline cimport plan_baseline, reset_baseline
from textmodels._ext.word2vec.examples cimport Block
from textmodels._ext.word2vec.noise cimport AHEAD, Noise, draw_noise, draw_true_negative
from textmodels._ext.word2vec.plan cimport BLOCK, KernelPlan, NoisePlan
from textmodels._ext.word2vec.ragged_array cimport Lists
from textmodels._ext.word2vec.rounds cimport claim
from textmodels._ext.word2vec.sharing cimport Matrix, row_of
from textmodels._ext.word2vec.step cimport Step, descend, score, weigh


cdef enum:
    FIRST_COLD_NODE = 1024  # Nodes nearer the root are seldom out of the cache.

ctypedef struct NoiseLoss:  # negative sampling (Mikolov et al., 2013) or NCE (Mnih and Teh, 2012)
    Matrix* outputs
    Noise noise

ctypedef struct TreeLoss:  # hierarchical softmax (Morin and Bengio, 2005)
    Matrix* nodes
    Lists paths  # for word w, the nodes at which its path turns one way (2w) and the other (2w + 1)

ctypedef struct NoiseSteps:
    int count
    int n_rows  # of noise in each
    int n_fresh  # of those, the ones that no earlier step has had


cdef inline float take_step(Step* step, const KernelPlan* plan, int size, bint has_noise) noexcept nogil:
    """A row's bias, and NCE's fixed offset, are the two columns after its vector."""
    cdef bint nce = has_noise and plan.noise.nce
    if plan.bias_column:
        set_constants(step, plan, size, nce)
    score(step, size)
    cdef float loss = weigh(step, size, has_noise, plan.max_loss)
    if nce:
        set_constants(step, plan, size, False)
    if has_noise and plan.frozen:
        descend(step, size, has_noise, False)
    else:
        descend(step, size, has_noise, True)
    return loss


cdef inline void set_constants(Step* step, const KernelPlan* plan, int size, bint offset) noexcept nogil:
    cdef int e
    for e in range(size):
        if step.hidden[e] != step.zeros:
            step.hidden[e][plan.bias_column], step.hidden[e][plan.bias_column + 1] = plan.bias, offset


cdef inline NoiseSteps noise_steps(const NoisePlan* plan, const Block* block, int size) noexcept nogil:
    """Enough rows that none weighs much, in enough steps that none goes too far."""
    cdef float n_pairs = 0
    cdef int e
    for e in range(size):
        n_pairs += block.n_pairs[e]
    cdef int wanted = max(<int>(n_pairs * plan.rows_per_pair / block.n_examples + <float>0.5), plan.min_rows)
    cdef int count = 1, n_rows = wanted
    if wanted > plan.max_rows:
        count = (wanted - 1) // plan.max_rows + 1
        n_rows = (wanted - 1) // count + 1
    return NoiseSteps(count, n_rows, <int>ceilf(n_rows * plan.fresh_share))


cdef inline void renew_pool(NoiseLoss* loss, Step* step, int count) noexcept nogil:
    cdef Noise noise = loss.noise
    cdef Matrix outputs = loss.outputs[0]
    cdef float** coming = step.coming + step.n_coming
    cdef uint32_t place
    cdef int i
    for i in range(count):
        place = noise.n_drawn & noise.mask
        coming[i] = noise.ring[place] = row_of(&outputs, draw_noise(&noise))
    loss.noise.n_drawn = noise.n_drawn
    step.n_coming += count


cdef inline void fill_pool(NoiseLoss* loss, const NoisePlan* plan, Step* step, uint64_t seed) noexcept nogil:
    loss.noise.seed, loss.noise.n_drawn = seed, 0
    renew_pool(loss, step, plan.max_rows + AHEAD)
    step.n_coming = 0
    reset_baseline(&step.baseline, step.width)


cdef inline void add_noise(NoiseLoss* loss, const NoisePlan* plan, const Block* block, Step* step,
                           NoiseSteps steps, int size) noexcept nogil:
    """Over all the steps, an example's noise weighs `negative` for each of its pairs."""
    cdef float** rows = step.rows + step.n_rows
    cdef float* weights = step.weights + step.n_rows * size
    cdef float[BLOCK] weight
    cdef int i, e
    if plan.true_negatives:  # A block has one example.
        for i in range(steps.n_rows):
            rows[i] = row_of(loss.outputs, draw_true_negative(&loss.noise, block.inputs[0]))
            prefetch_row(rows[i], step.width)
    else:
        renew_pool(loss, step, steps.n_fresh)
        copy_pool(loss.noise, rows, steps.n_rows)
    for e in range(size):
        weight[e] = block.n_pairs[e] * (<float>plan.negative / (steps.count * steps.n_rows))
    for i in range(steps.n_rows):
        for e in range(size):
            weights[i * size + e] = -weight[e]
    step.n_targets = step.n_rows
    step.n_rows += steps.n_rows
    plan_baseline(&step.baseline, weight, size, steps.n_rows, step.rate)


cdef inline void copy_pool(Noise noise, float** rows, int n_rows) noexcept nogil:
    cdef int i
    for i in range(n_rows):
        rows[i] = noise.ring[(noise.n_drawn - AHEAD - n_rows + i) & noise.mask]


cdef inline void add_shared_targets(Matrix outputs, const Block* block, Step* step, int first, int n_steps,
                                    int size) noexcept nogil:
    """The steps take the targets in turn, so that each has near ones and far ones alike."""
    cdef int n_rows = 0, t
    for t from first <= t < block.n_targets by n_steps:
        step.rows[n_rows] = row_of(&outputs, block.targets[t])
        memcpy(step.weights + n_rows * size, block.weights + t * size, size * sizeof(float))
        n_rows += 1
    step.n_rows, step.has_own = n_rows, False


cdef inline void add_own_targets(Matrix outputs, const Block* block, Step* step, int n_steps,
                                 int size) noexcept nogil:
    cdef int e
    for e in range(size):
        step.own[e] = row_of(&outputs, block.targets[e]) if e < block.n_targets else step.zeros
        step.weights[e] = block.n_pairs[e] / n_steps
    step.n_rows, step.has_own = 1, True


cdef inline float contrast_with_noise(NoiseLoss* loss, const KernelPlan* plan, const Block* block, Step* step,
                                      int size) noexcept nogil:
    cdef NoiseSteps steps = noise_steps(&plan.noise, block, size)
    cdef float total = 0
    cdef int i
    for i in range(steps.count):
        if block.shares_targets:
            add_shared_targets(loss.outputs[0], block, step, i, steps.count, size)
        else:
            add_own_targets(loss.outputs[0], block, step, steps.count, size)
        add_noise(loss, &plan.noise, block, step, steps, size)
        total += take_step(step, plan, size, True)
    return total


cdef inline void claim_draws(NoiseLoss* loss, int64_t count) noexcept nogil:
    cdef Noise noise = loss.noise
    for _ in range(count):
        claim(loss.outputs, draw_noise(&noise))
    loss.noise.n_drawn = noise.n_drawn


cdef inline void claim_pool(NoiseLoss* loss, const NoisePlan* plan, uint64_t seed) noexcept nogil:
    loss.noise.seed, loss.noise.n_drawn = seed, 0
    claim_draws(loss, plan.max_rows + AHEAD)


cdef inline void claim_noise(NoiseLoss* loss, const NoisePlan* plan, const Block* block,
                             int size) noexcept nogil:
    """Not for true negatives, which are repeatable only on one thread."""
    cdef NoiseSteps steps = noise_steps(plan, block, size)
    cdef int i
    for i in range(block.n_targets):
        claim(loss.outputs, block.targets[i])
    claim_draws(loss, steps.count * steps.n_fresh)


cdef inline float follow_path(TreeLoss* loss, const KernelPlan* plan, const Block* block, Step* step,
                              int size) noexcept nogil:
    """Each node above the block's one target is a choice between two sides."""
    cdef const int64_t* starts = loss.paths.starts + 2 * block.targets[0]
    cdef const int32_t* path = loss.paths.items + starts[0]
    cdef int n_left = starts[1] - starts[0], length = starts[2] - starts[0], i, e
    cdef Matrix nodes = loss.nodes[0]
    cdef float sign
    for i in range(length):
        step.rows[i] = row_of(&nodes, path[i])
        sign = 2 * (i < n_left) - 1
        for e in range(size):
            step.weights[i * size + e] = sign * block.n_pairs[e]
    step.n_rows, step.has_own = length, False
    return take_step(step, plan, size, False)


cdef inline void claim_path(TreeLoss* loss, int32_t word) noexcept nogil:
    cdef int64_t i
    for i in range(loss.paths.starts[2 * word], loss.paths.starts[2 * word + 2]):
        claim(loss.nodes, loss.paths.items[i])


cdef inline void prefetch_paths(TreeLoss* loss, Step* step, const int32_t* words,
                                int32_t last) noexcept nogil:
    """Prefetch in three stages: where a path lies 8 words ahead, its nodes 4 ahead, their rows 2 ahead."""
    cdef Lists paths = loss.paths
    cdef const int64_t* starts = paths.starts + 2 * words[min(4, last)]
    cdef int64_t side, i
    prefetch(paths.starts + 2 * words[min(8, last)])
    prefetch(paths.items + starts[0])
    prefetch(paths.items + starts[2] - 1)
    starts = paths.starts + 2 * words[min(2, last)]
    for side in range(2):  # Each lists its deepest nodes first.
        i = starts[side]
        while i < starts[side + 1] and paths.items[i] >= FIRST_COLD_NODE:
            step.coming[step.n_coming] = row_of(loss.nodes, paths.items[i])
            step.n_coming += 1
            i += 1
