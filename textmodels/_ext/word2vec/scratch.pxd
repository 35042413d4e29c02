"""Lays out a thread's private arrays in one piece of memory."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from textmodels._ext.common.wide cimport WIDTH
from textmodels._ext.word2vec.job cimport Worker
from textmodels._ext.word2vec.noise cimport AHEAD
from textmodels._ext.word2vec.plan cimport BLOCK, InputMode, KernelPlan, SharingMode, SharingPlan
from textmodels._ext.word2vec.sharing cimport Matrix
from textmodels._ext.word2vec.subwords cimport MAX_PREFETCHED
from textmodels._ext.word2vec.windows cimport Span


ctypedef struct Arena:
    size_t start  # 0 to only count the bytes
    size_t used


cdef inline void* allocate(Arena* arena, size_t size) noexcept nogil:
    """The next `size` bytes, on cache lines of their own."""
    cdef size_t start = arena.start + arena.used
    arena.used += (size + 63) & ~<size_t>63
    return <void*>((start + 63) & ~<size_t>63)


cdef inline double count_max_job_rows(const KernelPlan* plan) noexcept nogil:
    """Return an upper bound on the number of rows of one matrix that a job accesses."""
    cdef double draws = 2 * (max(1, 2 * plan.reach) * <double>plan.noise.rows_per_pair + plan.noise.min_rows)
    cdef double rows = max(1, plan.max_tags) * (1 + max(draws, plan.longest_path, plan.max_subwords))
    return rows * plan.chunks_per_job * (plan.chunk + 2 * plan.reach) + plan.noise.max_rows + AHEAD + 1


cdef inline void lay_out_copies(Matrix* matrix, const SharingPlan* sharing, Arena* arena) noexcept nogil:
    cdef size_t copies = matrix.max_copies + 1 if sharing.mode == SharingMode.ROUNDS else 2 * matrix.n_hot
    matrix.hot = <float*>allocate(arena, copies * matrix.stride * sizeof(float))
    if sharing.mode == SharingMode.ROUNDS:
        matrix.marks = <uint64_t*>allocate(arena, matrix.n_rows // 8 + 8)
        matrix.places = <int32_t*>allocate(arena, matrix.n_rows * sizeof(int32_t))
        matrix.claimed = <int32_t*>allocate(arena, copies * sizeof(int32_t))
        matrix.filed = <int32_t*>allocate(arena, copies * sizeof(int32_t))
        matrix.group_offsets = <int32_t*>allocate(arena, (sharing.threads + 2) * sizeof(int32_t))
        matrix.copy_offsets = <int32_t*>allocate(arena, (sharing.threads + 1) * sizeof(int32_t))


cdef inline void lay_out_scratch(Worker* worker, const KernelPlan* plan, Arena* arena) noexcept nogil:
    cdef size_t tokens = plan.chunk + 2 * plan.reach + 1
    cdef size_t window = 2 * plan.reach + BLOCK + plan.max_tags + plan.run
    cdef size_t pool = plan.noise.max_rows + AHEAD, rows = window + pool + plan.longest_path + WIDTH
    cdef size_t coming = pool + (BLOCK + plan.run) * (2 + MAX_PREFETCHED + plan.longest_path)
    cdef size_t row = worker.step.width * sizeof(float)
    worker.examples.kept.words = <int32_t*>allocate(arena, tokens * sizeof(int32_t))
    worker.examples.kept.documents = <Span*>allocate(arena, tokens * sizeof(Span))
    worker.examples.kept.numbers = <int64_t*>allocate(arena, tokens * sizeof(int64_t))
    worker.examples.inputs = worker.examples.kept.words
    worker.examples.given_targets = <int32_t*>allocate(arena, plan.chunk * sizeof(int32_t))
    worker.block.inputs = <int32_t*>allocate(arena, BLOCK * window * sizeof(int32_t))
    worker.block.weights = <float*>allocate(arena, BLOCK * window * sizeof(float))
    worker.hidden.rows = <float**>allocate(arena, BLOCK * window * sizeof(float*))
    worker.hidden.scratch = <float*>allocate(arena, 2 * BLOCK * row)
    while worker.by_noise.noise.mask < pool:
        worker.by_noise.noise.mask = 2 * worker.by_noise.noise.mask + 1
    worker.by_noise.noise.ring = <float**>allocate(arena, (worker.by_noise.noise.mask + 1) * sizeof(float*))
    worker.step.rows = <float**>allocate(arena, rows * sizeof(float*))
    worker.step.weights = <float*>allocate(arena, BLOCK * rows * sizeof(float))
    worker.step.gains = <float*>allocate(arena, BLOCK * rows * sizeof(float))
    worker.step.coming = <float**>allocate(arena, coming * sizeof(float*))
    worker.step.baseline.mean_hidden = <float*>allocate(arena, row)
    worker.step.baseline.mean_noise = <float*>allocate(arena, row)
    worker.step.zeros = <float*>allocate(arena, row)
    if plan.input_mode == InputMode.SUBWORDS:
        lay_out_slots(worker, plan, tokens, arena)
    allocate(arena, 4096)  # Prefetchers read on past the end, and would take lines from the next worker.


cdef inline void lay_out_slots(Worker* worker, const KernelPlan* plan, size_t n_tokens,
                               Arena* arena) noexcept nogil:
    """Makes the slots of subwords.pxd the inputs of the blocks."""
    cdef size_t n_slots = 2 * plan.reach + BLOCK, stride = 2 * worker.step.width, token
    cdef Matrix* slots = <Matrix*>allocate(arena, sizeof(Matrix))
    cdef float* rows = <float*>allocate(arena, n_slots * stride * sizeof(float))
    cdef int32_t* slot_of = <int32_t*>allocate(arena, n_tokens * sizeof(int32_t))
    worker.subwords.scratch = <float**>allocate(arena, plan.max_subwords * sizeof(float*))
    if arena.start:
        slots.shared, slots.stride = rows, stride
        for token in range(n_tokens):
            slot_of[token] = token % n_slots
        worker.hidden.inputs = worker.subwords.slots = slots
        worker.examples.inputs = slot_of
