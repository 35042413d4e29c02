"""Scatters the cells of a sparse matrix into GloVe's tiles of cell blocks, and shuffles each tile."""

from cython.parallel cimport prange
from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from textmodels._ext.common.random cimport below, random_at
from textmodels._ext.glove.cell_blocks cimport BLOCK_CELLS, CellBlock


ctypedef struct Rows:  # some consecutive rows of the matrix
    const int64_t* offsets
    const int32_t* columns
    const double* counts
    const float* weights  # or NULL
    const int32_t* words  # of each row, as the trainer numbers them
    Py_ssize_t n_rows

ctypedef struct Layout:
    const int32_t* slots  # for each column: its group * 2^16 + its number within the group
    Py_ssize_t n_groups
    int32_t words_per_group
    uint8_t* blocks
    Py_ssize_t block_bytes


cdef inline bint is_in_group(int32_t word, Py_ssize_t group, Layout layout) noexcept nogil:
    return 0 <= word - group * layout.words_per_group < layout.words_per_group


cdef inline int64_t whole_blocks(int64_t entries) noexcept nogil:
    return (entries + BLOCK_CELLS - 1) & -BLOCK_CELLS


cdef void count_group(Rows rows, Py_ssize_t group, Layout layout, int64_t* cells,
                      int64_t* padding) noexcept nogil:
    cdef int64_t row, cell, tile
    for row in range(rows.n_rows):
        if is_in_group(rows.words[row], group, layout):
            for cell in range(rows.offsets[row], rows.offsets[row + 1]):
                cells[layout.slots[rows.columns[cell]] >> 16] += 1
            for tile in range(layout.n_groups):
                padding[tile] = whole_blocks(cells[tile] + padding[tile]) - cells[tile]


def count_cells(const int64_t[::1] offsets, const int32_t[::1] columns, const int32_t[::1] words,
                int words_per_group, const int32_t[::1] slots, int64_t[:, :] cells, int64_t[:, :] padding,
                int threads):
    """Add these rows to each tile's number of cells, and to that of the entries which fill up its blocks."""
    cdef Rows rows = Rows(&offsets[0], &columns[0], NULL, NULL, &words[0], words.shape[0])
    cdef Layout layout = Layout(&slots[0], cells.shape[0], words_per_group, NULL, 0)
    cdef Py_ssize_t group
    for group in prange(layout.n_groups, nogil=True, num_threads=threads, schedule="dynamic"):
        count_group(rows, group, layout, &cells[group, 0], &padding[group, 0])


cdef inline CellBlock* block_with(Layout layout, uint64_t index) noexcept nogil:
    """`index` counts the entries of all blocks, one block after another."""
    return <CellBlock*>(layout.blocks + index // BLOCK_CELLS * layout.block_bytes)


cdef inline float* weights_of(CellBlock* block) noexcept nogil:
    return <float*>(block + 1)


cdef inline float put(Rows rows, int64_t row, int64_t cell, Layout layout,
                      int64_t* next_index) noexcept nogil:
    """Returns the log of the cell's count."""
    cdef int32_t slot = layout.slots[rows.columns[cell]]
    cdef uint64_t index = next_index[slot >> 16], entry = index % BLOCK_CELLS
    cdef CellBlock* block = block_with(layout, index)
    next_index[slot >> 16] = index + 1
    block.word, block.size = rows.words[row], entry + 1
    block.contexts[entry] = slot & 0xFFFF
    block.log_counts[entry] = log(rows.counts[cell])
    if rows.weights:
        weights_of(block)[entry] = rows.weights[cell]
    return block.log_counts[entry]


cdef inline void pad(CellBlock* block, bint has_weights) noexcept nogil:
    cdef int entry
    for entry in range(block.size, BLOCK_CELLS):
        block.contexts[entry] = block.contexts[0]
        block.log_counts[entry] = block.log_counts[0]
        if has_weights:
            weights_of(block)[entry] = 0


cdef void scatter_group(Rows rows, Py_ssize_t group, Layout layout, int64_t* next_index,
                        double* largest) noexcept nogil:
    cdef double count = largest[0], log_count = largest[1]
    cdef int64_t row, cell, tile
    for row in range(rows.n_rows):
        if is_in_group(rows.words[row], group, layout):
            for cell in range(rows.offsets[row], rows.offsets[row + 1]):
                count = max(count, rows.counts[cell])
                log_count = max(log_count, fabs(put(rows, row, cell, layout, next_index)))
            for tile in range(layout.n_groups):
                if next_index[tile] % BLOCK_CELLS:
                    pad(block_with(layout, next_index[tile]), rows.weights != NULL)
                    next_index[tile] = whole_blocks(next_index[tile])
    largest[0], largest[1] = count, log_count


def scatter(const int64_t[::1] offsets, const int32_t[::1] columns, const double[::1] counts,
            const float[::1] weights, const int32_t[::1] words, int words_per_group, const int32_t[::1] slots,
            int64_t[:, :] next_index, uint8_t[:, ::1] blocks, double[:, ::1] largest, int threads):
    """Write each tile's cells from its `next_index` on. `weights` may be None.

    For each group of words, `largest` keeps the largest count and the largest absolute log of a count.
    """
    cdef Rows rows = Rows(&offsets[0], &columns[0], &counts[0], NULL, &words[0], words.shape[0])
    cdef Layout layout = Layout(&slots[0], next_index.shape[0], words_per_group, &blocks[0, 0],
                                blocks.shape[1])
    cdef Py_ssize_t group
    if weights is not None:
        rows.weights = &weights[0]
    for group in prange(layout.n_groups, nogil=True, num_threads=threads, schedule="dynamic"):
        scatter_group(rows, group, layout, &next_index[group, 0], &largest[group, 0])


cdef void shuffle_tile(uint8_t* blocks, int64_t count, Py_ssize_t size, uint64_t seed) noexcept nogil:
    """The Fisher-Yates shuffle."""
    cdef uint8_t[128] held
    cdef int64_t i, other
    for i in range(1, count):
        other = below(random_at(seed, i), i + 1)
        if other != i:
            memcpy(held, blocks + i * size, size)
            memcpy(blocks + i * size, blocks + other * size, size)
            memcpy(blocks + other * size, held, size)


def shuffle(uint8_t[:, ::1] blocks, const int64_t[::1] offsets, uint64_t seed, int threads):
    """Shuffle each tile. Tile i is blocks[offsets[i]:offsets[i + 1]]."""
    cdef Py_ssize_t tile
    for tile in prange(offsets.shape[0] - 1, nogil=True, num_threads=threads, schedule="dynamic"):
        shuffle_tile(&blocks[0, 0] + offsets[tile] * blocks.shape[1], offsets[tile + 1] - offsets[tile],
                     blocks.shape[1], random_at(seed, offsets[tile]))
