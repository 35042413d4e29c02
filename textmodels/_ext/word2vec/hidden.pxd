"""An example's hidden vector is the mean of its input rows."""

from libc.string cimport memcpy

from textmodels._ext.word2vec.examples cimport Block
from textmodels._ext.word2vec.means cimport Mean, gather_mean, scatter_change
from textmodels._ext.word2vec.plan cimport InputMode, KernelPlan, Source
from textmodels._ext.word2vec.sharing cimport Matrix, row_of
from textmodels._ext.word2vec.step cimport Step


ctypedef struct Hidden:
    Matrix* inputs
    Matrix* tags
    float** rows  # of the block's inputs
    float* scratch  # for each example, a row for its mean, and one for the mean as it was before the steps


cdef inline bint is_in_place(const KernelPlan* plan, const Block* block, int e) noexcept nogil:
    """A lone input row is itself the hidden vector, unless that needs a constant for the bias."""
    return block.starts[e + 1] - block.starts[e] == 1 and not plan.bias_column


cdef inline Mean mean_of(const Hidden* hidden, const Block* block, const Step* step, int e) noexcept nogil:
    cdef int first = block.starts[e]
    return Mean(hidden.rows + first, block.starts[e + 1] - first, NULL, step.hidden[e], step.width)


cdef inline void gather_tagged_rows(Hidden* hidden, const Matrix* inputs, const Block* block,
                                    int e) noexcept nogil:
    cdef int first_word = block.starts[e] + block.n_tags[e], i
    for i in range(block.starts[e], first_word):
        hidden.rows[i] = row_of(hidden.tags, block.inputs[i])
    for i in range(first_word, block.starts[e + 1]):
        hidden.rows[i] = row_of(inputs, block.inputs[i])


cdef inline void gather_hidden(Hidden* hidden, const KernelPlan* plan, const Block* block, Step* step,
                               int size) noexcept nogil:
    cdef Matrix inputs = hidden.inputs[0]
    cdef int e, i
    if size == 1 and plan.source == Source.TAG_PREDICTS_WORDS:
        hidden.rows[0] = row_of(hidden.tags, block.inputs[0])
    elif plan.input_mode == InputMode.TAGS_AND_WORDS:
        for e in range(size):
            if e < block.n_examples:
                gather_tagged_rows(hidden, &inputs, block, e)
    else:
        for i in range(block.starts[block.n_examples]):
            hidden.rows[i] = row_of(&inputs, block.inputs[i])
    for e in range(size):
        if not block.n_pairs[e]:
            step.hidden[e] = step.zeros
        elif is_in_place(plan, block, e):
            step.hidden[e] = hidden.rows[block.starts[e]]
        else:
            step.hidden[e] = hidden.scratch + 2 * e * step.width
            gather_mean(mean_of(hidden, block, step, e), False)


cdef inline void scatter_hidden(Hidden* hidden, const KernelPlan* plan, const Block* block,
                                Step* step) noexcept nogil:
    cdef Mean mean
    cdef int e
    for e in range(block.n_examples):
        if not block.n_pairs[e] or is_in_place(plan, block, e):
            continue
        if plan.bias_column:  # The constants are no change.
            memcpy(step.hidden[e] + plan.bias_column, step.hidden[e] + step.width + plan.bias_column, 8)
        mean = mean_of(hidden, block, step, e)
        if plan.frozen:  # Only the tag moves.
            mean.n_rows = 1
        scatter_change(mean)
