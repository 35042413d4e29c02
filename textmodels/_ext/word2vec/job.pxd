"""A job is some chunks that one thread trains on: it passes blocks from the source to the losses."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from textmodels._ext.common.random cimport random_at
from textmodels._ext.word2vec.examples cimport Block, Examples, next_block, start_chunk
from textmodels._ext.word2vec.hidden cimport Hidden, gather_hidden, scatter_hidden
from textmodels._ext.word2vec.losses cimport (
    NoiseLoss, TreeLoss, claim_noise, claim_path, claim_pool, contrast_with_noise, fill_pool, follow_path,
    prefetch_paths
)
from textmodels._ext.word2vec.plan cimport BLOCK, InputMode, KernelPlan, Source
from textmodels._ext.word2vec.rounds cimport claim
from textmodels._ext.word2vec.sharing cimport row_of
from textmodels._ext.word2vec.step cimport Step
from textmodels._ext.word2vec.subwords cimport (
    Subwords, claim_subwords, prefetch_subwords, slide_slots, tokens_in_use
)
from textmodels._ext.word2vec.windows cimport Span, TextWindows, has_long_runs


cdef enum:
    LOOKAHEAD = 4  # tokens between prefetching a row and the first block that needs it

ctypedef struct Worker:  # all that one thread changes, apart from the rows
    Examples examples
    Block block
    Subwords subwords
    Hidden hidden
    NoiseLoss by_noise
    TreeLoss by_tree
    Step step

ctypedef struct Job:
    const TextWindows* text
    const int64_t* starts
    const float* rates
    Py_ssize_t n_chunks

ctypedef struct Totals:
    double loss
    double n_pairs


cdef inline uint64_t job_seed(Job job, int stream) noexcept nogil:
    return random_at(~job.text.seed, 2 * job.starts[0] + stream)


cdef inline Totals train_job(Worker* worker, const KernelPlan* plan, Job job, int size) noexcept nogil:
    cdef Totals totals = Totals(0, 0)
    cdef TextWindows text = job.text[0]
    cdef Py_ssize_t chunk
    worker.examples.random = job_seed(job, 0)
    if plan.by_noise:
        fill_pool(&worker.by_noise, &plan.noise, &worker.step, job_seed(job, 1))
    for chunk in range(job.n_chunks):
        if plan.frozen:  # The job passes over the same tokens many times, and other ones should survive.
            text.seed = random_at(job.text.seed, chunk)
        start_chunk(&worker.examples, plan, &text, job.starts[chunk])
        worker.step.rate = job.rates[chunk]
        worker.step.baseline.max_chance = plan.noise.max_baseline
        if has_long_runs(&worker.examples.kept):
            worker.step.baseline.max_chance = 0
        train_chunk(worker, plan, &totals, size)
    return totals


cdef inline void train_chunk(Worker* worker, const KernelPlan* plan, Totals* totals, int size) noexcept nogil:
    cdef Examples* examples = &worker.examples
    cdef int32_t token = examples.next, stride = max(size, plan.run)
    cdef Span wanted, none = Span(examples.kept.count, examples.kept.count)
    cdef bint has_block
    worker.subwords.composed = Span(0, 0)
    while True:
        has_block = next_block(examples, plan, &worker.block, size)
        if plan.input_mode == InputMode.SUBWORDS:
            wanted = tokens_in_use(examples, plan, &worker.block) if has_block else none
            slide_slots(&worker.subwords, examples, wanted)
        if not has_block:
            return
        for token in range(max(token, examples.next - stride), examples.next):
            expect_rows(worker, plan, token)
        token = examples.next
        train_block(worker, plan, totals, size)


cdef inline void train_block(Worker* worker, const KernelPlan* plan, Totals* totals, int size) noexcept nogil:
    cdef int e
    gather_hidden(&worker.hidden, plan, &worker.block, &worker.step, size)
    if plan.by_tree:
        totals.loss += follow_path(&worker.by_tree, plan, &worker.block, &worker.step, size)
    if plan.by_noise:
        totals.loss += contrast_with_noise(&worker.by_noise, plan, &worker.block, &worker.step, size)
    scatter_hidden(&worker.hidden, plan, &worker.block, &worker.step)
    for e in range(size):
        totals.n_pairs += worker.block.n_pairs[e]


cdef inline void expect_rows(Worker* worker, const KernelPlan* plan, int32_t token) noexcept nogil:
    """Have the next step prefetch the rows that come into use a little after this token."""
    cdef const Examples* examples = &worker.examples
    cdef Step* step = &worker.step
    cdef int32_t last = examples.kept.count - 1
    cdef int32_t near = min(token + max(<int>BLOCK, plan.run) + LOOKAHEAD, last)
    cdef int32_t far = min(near + plan.reach, last)
    cdef int32_t as_input = far, as_target = near
    if plan.source == Source.CENTRE_PREDICTS_CONTEXT:
        as_input, as_target = near, far
    if plan.input_mode == InputMode.SUBWORDS:
        prefetch_subwords(&worker.subwords, step, examples.kept.words + as_input, last - as_input)
    elif plan.source != Source.TAG_PREDICTS_WORDS:
        step.coming[step.n_coming] = row_of(worker.hidden.inputs, examples.kept.words[as_input])
        step.n_coming += 1
    if plan.by_noise:
        step.coming[step.n_coming] = row_of(worker.by_noise.outputs, examples.targets[as_target])
        step.n_coming += 1
    if plan.by_tree:
        prefetch_paths(&worker.by_tree, step, examples.targets + token, last - token)


cdef inline void claim_inputs(Hidden* hidden, const KernelPlan* plan, const Block* block) noexcept nogil:
    cdef int e, i
    if plan.input_mode == InputMode.WORDS:
        for i in range(block.starts[block.n_examples]):
            claim(hidden.inputs, block.inputs[i])
    elif plan.input_mode == InputMode.TAGS_AND_WORDS:
        for e in range(block.n_examples):
            for i in range(block.starts[e], block.starts[e + 1]):
                claim(hidden.tags if i - block.starts[e] < block.n_tags[e] else hidden.inputs,
                      block.inputs[i])


cdef inline void claim_job(Worker* worker, const KernelPlan* plan, Job job, int size) noexcept nogil:
    """Claim every row that `train_job` will touch, by going through the same blocks."""
    cdef Block* block = &worker.block
    cdef Py_ssize_t chunk
    worker.examples.random = job_seed(job, 0)
    if plan.by_noise:
        claim_pool(&worker.by_noise, &plan.noise, job_seed(job, 1))
    for chunk in range(job.n_chunks):
        start_chunk(&worker.examples, plan, job.text, job.starts[chunk])
        if plan.input_mode == InputMode.SUBWORDS:
            claim_subwords(&worker.subwords, &worker.examples)
        while next_block(&worker.examples, plan, block, size):
            claim_inputs(&worker.hidden, plan, block)
            if plan.by_tree:
                claim_path(&worker.by_tree, block.targets[0])
            if plan.by_noise:
                claim_noise(&worker.by_noise, &plan.noise, block, size)
