"""Stochastic gradient steps on GloVe's objective, the sum of f(n) * (x.y + b + c - log n)^2.

A step takes one word and a block of its cells, so that one SIMD register holds all their errors. Step
sizes follow AdaGrad (Duchi et al., 2011), with one sum of squared gradients for each row.

The biases are folded into the rows. A word is stored as (x, b, 1) and a context as (y, 1, c), so their dot
product is x.y + b + c. A mask on the gradient keeps each constant 1 from changing.
"""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.math cimport sqrtf
from libc.stdint cimport int64_t, uint8_t

from textmodels._ext.common cimport wide as w
from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport (
    divide, exp, fma, load, maximum, minimum, multiply, prefetch_row, root, splat, store, subtract, total,
    totals, vec
)
from textmodels._ext.common.threads cimport THREAD_GAP, next_line, team_size
from textmodels._ext.common.wide cimport WIDTH, wide
from textmodels._ext.glove.cell_blocks cimport BLOCK_CELLS, CellBlock


cdef enum:
    ROWS_AHEAD = 2  # Rows are prefetched this many blocks before they are needed,
    BLOCKS_AHEAD = 16  # and the blocks themselves this many.

ctypedef struct StepRule:
    float rate
    float damping  # The step size is rate / sqrt(1 + damping * the sum of squared gradients). 0 is plain SGD.
    float log_x_max
    float exponent
    Py_ssize_t width  # of the rows, without their padding

ctypedef struct Side:  # the words, or the contexts
    float* rows
    float* history  # for each row, 1 + damping * the sum of its squared gradients
    const float* mask  # 0 in the column of the constant, and 1 elsewhere
    Py_ssize_t stride

ctypedef struct Scratch:
    float* masked_word  # the direction in which the word's contexts move
    float* word_gradient  # negated


cdef inline vec cell_weights(const CellBlock* block, bint has_weights, StepRule rule) noexcept nogil:
    """f(n) = min(1, (n / x_max)^exponent) for each cell, and 0 for the padding."""
    if has_weights:
        return load(<const float*>(block + 1))
    cdef float[2 * BLOCK_CELLS] ones_then_zeros = [1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0]
    cdef vec is_cell = load(&ones_then_zeros[BLOCK_CELLS - block.size])
    cdef vec power = multiply(subtract(load(block.log_counts), splat(rule.log_x_max)), splat(rule.exponent))
    return multiply(exp(maximum(splat(-80), minimum(splat(0), power))), is_cell)


cdef inline vec score(const float* word, float** rows, int count, const float* mask, float* masked_word,
                      float* square, Py_ssize_t width) noexcept nogil:
    """The word's products with `count` rows. It also writes the masked word, and its squared length."""
    cdef wide[BLOCK_CELLS] sums
    cdef vec[BLOCK_CELLS] narrow
    cdef wide x, masked, squares = w.splat(0)
    cdef Py_ssize_t at, i
    for i in range(BLOCK_CELLS):
        sums[i] = w.splat(0)
    for at from 0 <= at < width by WIDTH:
        x = w.load_once(word + at)
        masked = w.multiply(x, w.load(mask + at))
        squares = w.fma(masked, masked, squares)
        w.store(masked_word + at, masked)
        for i in range(count):
            sums[i] = w.fma(x, w.load(rows[i] + at), sums[i])
    for i in range(BLOCK_CELLS):
        narrow[i] = w.narrowed(sums[i])
    square[0] = w.total(squares)
    return totals(narrow)


cdef inline float update_contexts(float** rows, const float* weighted_errors, const float* steps, int count,
                                  float** coming, Scratch scratch, bint is_first, const float* mask,
                                  Py_ssize_t width) noexcept nogil:
    """Add weighted error * row to the word's gradient, and then step * masked word to the row.

    The gradient is masked too. Returns its squared length. The rows `coming` are prefetched on the way.
    """
    cdef float* row[BLOCK_CELLS]
    cdef wide[BLOCK_CELLS] weighted_error, step
    cdef wide word, gradient, old, squares = w.splat(0)
    cdef Py_ssize_t at, i
    for i in range(count):
        row[i] = rows[i]
        weighted_error[i] = w.splat(weighted_errors[i])
        step[i] = w.splat(steps[i])
    for at from 0 <= at < width by WIDTH:
        word = w.load(scratch.masked_word + at)
        gradient = w.splat(0) if is_first else w.load(scratch.word_gradient + at)
        for i in range(count):
            prefetch(coming[i] + at)
            old = w.load_once(row[i] + at)
            gradient = w.fma(weighted_error[i], old, gradient)
            w.store(row[i] + at, w.fma(step[i], word, old))
        gradient = w.multiply(gradient, w.load(mask + at))
        squares = w.fma(gradient, gradient, squares)
        w.store(scratch.word_gradient + at, gradient)
    return w.total(squares)


cdef inline vec fit_block(const CellBlock* block, int count, vec weights, float** coming, Side words,
                          Side contexts, Scratch scratch, StepRule rule) noexcept nogil:
    """One step of descent on half the loss of the first `count` cells. Returns each cell's loss before it."""
    cdef float* word = words.rows + block.word * words.stride
    cdef float* rows[BLOCK_CELLS]
    cdef float[BLOCK_CELLS] history, weighted_errors, steps
    cdef float square
    cdef Py_ssize_t i, at
    for i in range(BLOCK_CELLS):
        rows[i] = contexts.rows + block.contexts[i] * contexts.stride
        history[i] = contexts.history[block.contexts[i]] if i < count else 1
    cdef vec scores = score(word, rows, count, contexts.mask, scratch.masked_word, &square, rule.width)
    cdef vec errors = subtract(load(block.log_counts), scores), weighted = multiply(weights, errors)

    # A context's gradient is its weighted error times the masked word, so its squared length is a product.
    cdef vec new_history = fma(multiply(weighted, weighted), splat(rule.damping * square), load(history))
    store(weighted_errors, weighted)
    store(steps, divide(multiply(weighted, splat(rule.rate)), root(new_history)))
    store(history, new_history)
    for i in reversed(range(count)):  # Padding repeats the first cell's context, so that comes last.
        contexts.history[block.contexts[i]] = history[i]
    cdef int at_once = min(count, WIDTH // 2)  # as many as the registers hold
    square = update_contexts(rows, weighted_errors, steps, at_once, coming, scratch, True, words.mask,
                             rule.width)
    if at_once < count:
        square = update_contexts(&rows[at_once], &weighted_errors[at_once], &steps[at_once], at_once,
                                 &coming[at_once], scratch, False, words.mask, rule.width)

    words.history[block.word] += rule.damping * square
    cdef wide step = w.splat(rule.rate / sqrtf(words.history[block.word]))
    for at from 0 <= at < rule.width by WIDTH:
        w.store(word + at, w.fma(step, w.load(scratch.word_gradient + at), w.load(word + at)))
    return multiply(weighted, errors)


cdef double fit_tile(const uint8_t* blocks, int64_t n_blocks, Py_ssize_t block_bytes, Side words,
                     Side contexts, Scratch scratch, StepRule rule) noexcept nogil:
    cdef const CellBlock* block
    cdef const CellBlock* coming
    cdef bint has_weights = block_bytes > <Py_ssize_t>sizeof(CellBlock)
    cdef double loss = 0
    cdef int64_t i
    cdef int cell
    cdef vec weights
    cdef float* next_rows[BLOCK_CELLS]
    for i in range(n_blocks):
        block = <const CellBlock*>(blocks + i * block_bytes)
        coming = <const CellBlock*>(blocks + min(i + ROWS_AHEAD, n_blocks - 1) * block_bytes)
        prefetch(blocks + (i + BLOCKS_AHEAD) * block_bytes)
        prefetch_row(words.rows + coming.word * words.stride, rule.width)
        for cell in range(BLOCK_CELLS):
            prefetch(contexts.rows + coming.contexts[cell] * contexts.stride)
        coming = <const CellBlock*>(blocks + min(i + 1, n_blocks - 1) * block_bytes)
        for cell in range(BLOCK_CELLS):
            next_rows[cell] = contexts.rows + coming.contexts[cell] * contexts.stride
        weights = cell_weights(block, has_weights, rule)
        if block.size > 4:  # Each size is compiled apart. The more groups, the more blocks are part empty.
            loss += total(fit_block(block, 8, weights, next_rows, words, contexts, scratch, rule))
        elif block.size > 2:
            loss += total(fit_block(block, 4, weights, next_rows, words, contexts, scratch, rule))
        else:
            loss += total(fit_block(block, 2, weights, next_rows, words, contexts, scratch, rule))
    return loss


def train(StepRule rule, const uint8_t[:, ::1] blocks, const int64_t[:, :, :] tiles, float[:, ::1] word_rows,
          float[::1] word_history, float[:, ::1] context_rows, float[::1] context_history,
          const float[:, ::1] masks, int threads):
    """Train on rounds of tiles. Returns each one's loss, and how many threads ran.

    The tiles of a round share no word and no context. tiles[round, i] has a tile's first block, its number of
    blocks, and the first row of its contexts.
    """
    cdef Py_ssize_t stride = word_rows.shape[1], block_bytes = blocks.shape[1], turn, i, first
    cdef Side words = Side(&word_rows[0, 0], &word_history[0], &masks[0, 0], stride)
    cdef float[:, ::1] scratch = np.empty((threads, 2 * stride + THREAD_GAP), np.float32)
    cdef double[:, ::1] losses = np.empty((tiles.shape[0], tiles.shape[1]))
    cdef float* own
    cdef int team = 1
    with nogil:
        for turn in range(tiles.shape[0]):
            for i in prange(tiles.shape[1], num_threads=threads, schedule="dynamic"):
                team = team_size()
                own, first = next_line(&scratch[threadid(), 0]), tiles[turn, i, 2]
                losses[turn, i] = fit_tile(
                    &blocks[0, 0] + tiles[turn, i, 0] * block_bytes, tiles[turn, i, 1], block_bytes, words,
                    Side(&context_rows[first, 0], &context_history[first], &masks[1, 0], stride),
                    Scratch(own, own + stride), rule)
    return np.asarray(losses), min(team, tiles.shape[1])
