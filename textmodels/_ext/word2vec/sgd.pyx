"""The kernel of word2vec, fastText and Doc2Vec. docs/internals/word2vec.md explains the method.

Three things vary, each in a file of its own: where examples come from (examples.pxd), the losses
(losses.pxd), and how threads share rows (sharing.pxd and rounds.pxd). This file gives threads their memory
and their jobs.
"""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from textmodels._ext.common.random cimport AliasCell, random_at
from textmodels._ext.common.threads cimport team_size
from textmodels._ext.common.wide cimport WIDTH
from textmodels._ext.word2vec.job cimport Job, Totals, Worker, claim_job, train_job
from textmodels._ext.word2vec.plan cimport BLOCK, InputMode, KernelPlan, SharingMode, SharingPlan
from textmodels._ext.word2vec.ragged_array cimport Lists
from textmodels._ext.word2vec.rounds cimport (
    clear_marks, copy_contested, file_claims, find_contested, merge_contested
)
from textmodels._ext.word2vec.scratch cimport Arena, count_max_job_rows, lay_out_copies, lay_out_scratch
from textmodels._ext.word2vec.sharing cimport Matrix, borrow_hot_rows, return_hot_rows
from textmodels._ext.word2vec.windows cimport TextWindows


cdef enum:
    CHUNKS_PER_INFERENCE = 128  # of one document in one call

INFERRED_AT_ONCE = CHUNKS_PER_INFERENCE


cdef Lists lists_of(const int64_t[::1] starts, const int32_t[::1] items) noexcept:
    return Lists(&starts[0], &items[0])


cdef reach_chances(KernelPlan plan):
    """The chance that a window reaches 1, 2, ... places, for every distance that a block can span."""
    windows = np.maximum(plan.window - np.arange(plan.reach + BLOCK), 0)
    return windows / plan.window if plan.shrink_windows else np.sign(windows)


cdef Totals train_blocks(Worker worker, KernelPlan plan, Job job) noexcept nogil:
    return train_job(&worker, &plan, job, BLOCK)


cdef Totals train_singly(Worker worker, KernelPlan plan, Job job) noexcept nogil:
    return train_job(&worker, &plan, job, 1)


cdef void claim_rows(Worker worker, KernelPlan plan, Job job) noexcept nogil:
    if plan.block_size == BLOCK:
        claim_job(&worker, &plan, job, BLOCK)
    else:
        claim_job(&worker, &plan, job, 1)


cdef class Kernel:
    """Holds a run's arrays, and trains the matrices in place.

    `plan` and `sharing` are mappings with the fields of their structs. The arrays are grouped by purpose:

    text      (ids, offsets, subsampling thresholds)
    inputs    the input matrix
    subwords  for SUBWORDS: (offsets, rows, weights) of each word in `inputs`
    tags      for TAGS_AND_WORDS: (tag matrix, (offsets, rows) of each document, or None for `infer`)
    noise     for `by_noise`: (output matrix, which may be `inputs`, alias table, (offsets, contexts) of each
              word for `true_negatives`, or None)
    tree      for `by_tree`: (node matrix, (offsets, nodes) of the paths)
    """

    cdef KernelPlan plan
    cdef SharingPlan sharing
    cdef TextWindows text
    cdef int n_threads, n_matrices
    cdef Worker* workers
    cdef Matrix* views  # of matrix m for thread t at m * n_threads + t
    cdef list arrays  # kept alive for the pointers above

    def __init__(self, KernelPlan plan, SharingPlan sharing, text, inputs, *, subwords=None,
                 tags=(None, None), noise=(None, None, None), tree=(None, None)):
        cdef const int32_t[::1] ids
        cdef const int64_t[::1] offsets
        cdef const uint32_t[::1] keep
        cdef const uint32_t[:, ::1] alias_table
        cdef int threads = sharing.threads, thread
        ids, offsets, keep = text
        outputs, alias_table, seen = noise
        documents, document_tags = tags
        nodes, paths = tree
        matrices = {id(rows): rows for rows in (inputs, outputs, nodes, documents) if rows is not None}
        self.plan, self.sharing, self.n_threads, self.n_matrices = plan, sharing, threads, len(matrices)
        self.arrays = [text, inputs, subwords, tags, noise, tree]
        n_words = len(subwords[0]) - 1 if plan.input_mode == InputMode.SUBWORDS else len(inputs)
        self.text = TextWindows(&ids[0], &offsets[0], offsets.shape[0] - 1, n_words, &keep[0],
                                keep.shape[0] - 1, plan.reach, 0, Lists(NULL, NULL))
        if document_tags is not None:
            self.text.tags = lists_of(document_tags[0], document_tags[1])
        self.workers = <Worker*>self.new_memory(threads * sizeof(Worker))
        self.views = <Matrix*>self.new_memory(threads * len(matrices) * sizeof(Matrix))
        chances = reach_chances(plan)
        cdef const float* nearness = self.keep_floats([*chances[::-1], 0, *chances]) + len(chances)
        cdef const float* farness = self.keep_floats([1, *1 / chances[chances > 0]])
        cdef Worker* worker
        for m, rows in enumerate(matrices.values()):
            n_hot = sharing.n_hot_nodes if rows is nodes else 0 if rows is documents else sharing.n_hot_rows
            self.create_views(self.views + <int>m * threads, rows, n_hot)
        first_views = {key: m * threads for m, key in enumerate(matrices)}
        for thread in range(threads):
            worker = &self.workers[thread]
            worker.examples.nearness, worker.examples.farness = nearness, farness
            worker.hidden.inputs = worker.subwords.inputs = &self.views[thread]
            if plan.input_mode == InputMode.SUBWORDS:
                worker.subwords.rows = lists_of(subwords[0], subwords[1])
                worker.subwords.shares = self.keep_floats(subwords[2])
            if plan.input_mode == InputMode.TAGS_AND_WORDS:
                worker.hidden.tags = &self.views[first_views[id(documents)] + thread]
            worker.step.width = (plan.columns + WIDTH - 1) // WIDTH * WIDTH
            if plan.by_noise:
                worker.by_noise.outputs = &self.views[first_views[id(outputs)] + thread]
                worker.by_noise.noise.table = <const AliasCell*>&alias_table[0, 0]
                worker.by_noise.noise.n_words = alias_table.shape[0]
                worker.by_noise.noise.n_shares = threads if sharing.partitions_noise else 0
                worker.by_noise.noise.own_share = thread
            if plan.noise.true_negatives:
                worker.by_noise.noise.seen = lists_of(seen[0], seen[1])
            if plan.by_tree:
                worker.by_tree.nodes = &self.views[first_views[id(nodes)] + thread]
                worker.by_tree.paths = lists_of(paths[0], paths[1])
            self.lay_out(thread, self.new_memory(self.lay_out(thread, NULL)))

    cdef create_views(self, Matrix* views, float[:, ::1] rows, int n_hot):
        """Initialize the zeroed `views` of `rows`, one for each thread."""
        views.shared, views.n_rows, views.stride = &rows[0, 0], rows.shape[0], rows.shape[1]
        if self.sharing.mode == SharingMode.ROUNDS:
            views.max_copies = <int32_t>min(count_max_job_rows(&self.plan), views.n_rows)
            views.claimants = <int32_t*>self.new_memory(views.n_rows * sizeof(int32_t))
        else:
            views.n_hot, views.merge_factor = min(n_hot, views.n_rows), self.sharing.merge_factor
        for thread in range(1, self.n_threads):
            views[thread] = views[0]

    cdef void* new_memory(self, size_t size) except NULL:
        cdef uint8_t[::1] memory = np.zeros(size, np.uint8)
        self.arrays.append(memory)
        return &memory[0]

    cdef size_t lay_out(self, int thread, void* memory) noexcept:
        """Give a thread its private arrays out of `memory`, and return how many bytes they take."""
        cdef Arena arena = Arena(<size_t>memory, 0)
        cdef int m
        for m in range(self.n_matrices):
            lay_out_copies(&self.views[m * self.n_threads + thread], &self.sharing, &arena)
        lay_out_scratch(&self.workers[thread], &self.plan, &arena)
        return arena.used

    cdef const float* keep_floats(self, values) except NULL:
        cdef const float[::1] floats = np.asarray(values, np.float32)
        self.arrays.append(floats)
        return &floats[0]

    def train(self, const int64_t[::1] starts, const float[::1] rates, uint64_t seed):
        """Train on the chunks at `starts`, each at its rate.

        Returns the sum of the loss, the number of its terms, and the number of threads that ran.
        """
        cdef Py_ssize_t size = self.plan.chunks_per_job, n_jobs = (starts.shape[0] + size - 1) // size
        cdef Py_ssize_t threads = min(self.n_threads, n_jobs), i
        cdef double[:, ::1] results = np.empty((n_jobs, 3))
        cdef int64_t[::1] turns = np.zeros(threads, np.int64)
        cdef Job whole = Job(&self.text, &starts[0], &rates[0], starts.shape[0])
        self.text.seed = seed
        with nogil:
            if self.sharing.mode == SharingMode.ROUNDS:
                for i from 0 <= i < n_jobs by threads:
                    self.train_round(whole, i, min(threads, n_jobs - i), &results[i, 0])
            else:
                self.train_freely(whole, n_jobs, threads, &turns[0], &results[0, 0])
        loss, n_pairs, _ = np.sum(results, axis=0).tolist()
        terms_per_pair = self.plan.by_tree + self.plan.by_noise * (1 + self.plan.noise.negative)
        return loss, n_pairs * terms_per_pair, int(np.max(results[:, 2]))

    def infer(self, Py_ssize_t first, Py_ssize_t stop, int64_t done, int64_t epochs, float rate,
              uint64_t seed):
        """With a frozen plan: move the rows of these documents, each as if the text held it alone.

        A document's chunks are taken in order, `epochs` times over, while the rate falls to 0. One call skips
        the first `done` of those, and takes INFERRED_AT_ONCE. Returns the number of threads that ran.
        """
        cdef int threads = min(self.n_threads, stop - first)
        cdef int[::1] teams = np.zeros(threads, np.intc)
        cdef Py_ssize_t document
        for document in prange(first, stop, nogil=True, num_threads=threads, schedule="dynamic"):
            teams[threadid()] = team_size()
            self.infer_one(threadid(), document, done, epochs, rate, random_at(seed, done))
        return int(np.max(teams))

    cdef void infer_one(self, int thread, int32_t document, int64_t done, int64_t epochs, float rate,
                        uint64_t seed) noexcept nogil:
        cdef TextWindows text = self.text
        cdef int64_t length = text.offsets[document + 1] - text.offsets[document], i
        cdef int64_t n_chunks = (length + self.plan.chunk - 1) // self.plan.chunk
        cdef int64_t count = min(epochs * n_chunks - done, <int64_t>CHUNKS_PER_INFERENCE)
        cdef int64_t[2] offsets = [0, length], tag_starts = [0, 1]
        cdef int64_t[CHUNKS_PER_INFERENCE] starts
        cdef float[CHUNKS_PER_INFERENCE] rates
        cdef double[3] result
        text.ids += text.offsets[document]
        text.offsets, text.n_documents, text.seed = &offsets[0], 1, seed
        text.tags = Lists(&tag_starts[0], &document)
        for i in range(count):
            starts[i] = (done + i) % n_chunks * self.plan.chunk
            rates[i] = rate * (1 - (done + i + 0.5) / (epochs * n_chunks))
        if count > 0:
            self.run(thread, Job(&text, &starts[0], &rates[0], count), &result[0])

    cdef Job job(self, Job whole, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t size = self.plan.chunks_per_job, first = number * size
        return Job(whole.text, whole.starts + first, whole.rates + first, min(size, whole.n_chunks - first))

    cdef void run(self, int thread, Job job, double* result) noexcept nogil:
        cdef Worker* worker = &self.workers[thread]
        cdef Totals totals
        memset(worker.step.zeros, 0, worker.step.width * sizeof(float))  # A diverged run leaves NaN there.
        if self.plan.block_size == BLOCK:
            totals = train_blocks(worker[0], self.plan, job)
        else:
            totals = train_singly(worker[0], self.plan, job)
        result[0], result[1], result[2] = totals.loss, totals.n_pairs, team_size()

    cdef void train_freely(self, Job whole, Py_ssize_t n_jobs, int n, int64_t* turns,
                           double* results) noexcept nogil:
        """Hogwild, with `n` workers. Each merges its hot rows before its next job, and at the end.

        If OpenMP gives fewer threads, each runs some workers in turn. Their rows are then as stale as on `n`
        cores, which lets a small machine measure the quality of a large one.
        """
        cdef Py_ssize_t i
        cdef int worker, m
        for i in prange(n_jobs, num_threads=n, schedule="dynamic"):
            worker = threadid() + turns[threadid()] * team_size()
            for m in range(self.n_matrices):
                return_hot_rows(&self.views[m * self.n_threads + worker])
                borrow_hot_rows(&self.views[m * self.n_threads + worker])
            turns[threadid()] = turns[threadid()] + 1 if worker + team_size() < n else 0
            self.run(worker, self.job(whole, i), results + 3 * i)
        for worker in prange(n, num_threads=n, schedule="dynamic"):
            for m in range(self.n_matrices):
                return_hot_rows(&self.views[m * self.n_threads + worker])

    cdef void train_round(self, Job whole, Py_ssize_t first_job, int n, double* results) noexcept nogil:
        """A job for each of `n` workers, whose rows are merged in as many groups: see rounds.pxd."""
        cdef int stride = self.n_threads, i, m
        cdef bint tied = self.workers.by_noise.outputs == self.views
        for i in prange(n, num_threads=n, schedule="static"):
            for m in range(self.n_matrices):
                clear_marks(&self.views[m * stride + i])
            claim_rows(self.workers[i], self.plan, self.job(whole, first_job + i))
            for m in range(self.n_matrices):
                file_claims(&self.views[m * stride + i], n)
        for i in prange(n, num_threads=n, schedule="static"):
            for m in range(self.n_matrices):
                find_contested(self.views + m * stride, n, i)
        for i in prange(n, num_threads=n, schedule="static"):
            for m in range(self.n_matrices):
                copy_contested(&self.views[m * stride + i], n)
            self.run(i, self.job(whole, first_job + i), results + 3 * i)
        for i in prange(n, num_threads=n, schedule="static"):
            for m in range(self.n_matrices):
                merge_contested(self.views + m * stride, n, i,
                                self.views[m * stride].n_rows if m or tied else self.sharing.n_damped_rows)
