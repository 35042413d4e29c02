"""The rows of largest cosine with each query: a matrix product whose result is never stored.

Norms are taken on the way, so nothing is cached that could go stale, and a mapped matrix stays shared.
"""

import numpy as np

from cython.parallel cimport prange
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.heap cimport push_candidate, replace_worst, sort_best_first
from textmodels._ext.common.wide cimport (
    MAX_WIDTH, WIDTH, divide, fma, lanes_above, load, load_once, multiply, root, splat, store, total, totals,
    wide
)


cdef enum:
    STRIP = 6  # rows handled together; with a panel of two vectors of queries, they fill twelve registers
    FEW = 4  # Up to this many queries are faster one by one than as a panel.
    TILE = 96  # rows that stay in the cache while every panel passes
    ROWS_AHEAD = 16  # for prefetching

ctypedef struct Tile:
    const float* rows[TILE + ROWS_AHEAD]
    float[TILE] inverse_norms
    float[TILE] products  # with one query
    int64_t first  # the number of rows[0] among the candidates
    int count

ctypedef struct Queries:
    const float* rows
    const float* panels  # NULL for FEW queries
    Py_ssize_t count
    Py_ssize_t width

ctypedef struct Heaps:  # one for each query, with its worst entry on top
    float* scores
    int64_t* rows
    Py_ssize_t size


cdef inline bint measure_quickly(Tile* tile, int first, const float* query, Py_ssize_t width) noexcept nogil:
    """The norms of WIDTH rows and their products with `query`, in one pass. False where float32 won't do."""
    cdef float[2 * MAX_WIDTH] steps = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                       1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
    cdef Py_ssize_t last = width - WIDTH, at, i
    cdef wide unseen = load(&steps[MAX_WIDTH - (-width & (WIDTH - 1))])  # The last vector overlaps another.
    cdef wide[MAX_WIDTH] products, squares
    cdef wide x, product, square
    cdef const float* row
    cdef const float* coming
    for i in range(WIDTH):
        row, coming = tile.rows[first + i], tile.rows[first + i + ROWS_AHEAD]
        product = square = splat(0)
        for at from 0 <= at < last by WIDTH:
            prefetch(coming + at)
            x = load_once(row + at)
            product, square = fma(x, load(query + at), product), fma(x, x, square)
        prefetch(coming + last)
        prefetch(coming + width - 1)
        x = multiply(load(row + last), unseen)
        products[i], squares[i] = fma(x, load(query + last), product), fma(x, x, square)
    square = totals(squares)
    store(&tile.products[first], totals(products))
    store(&tile.inverse_norms[first], divide(splat(1), root(square)))
    return total(square) < 1e30 and not lanes_above(splat(1e-30), square)


cdef bint measure_carefully(Tile* tile, int first, const float* query, Py_ssize_t width) noexcept nogil:
    """The same in float64. Returns whether all rows are finite."""
    cdef double product, square
    cdef Py_ssize_t i, at
    for i in range(first, first + WIDTH):
        product = square = 0
        for at in range(width):
            product += <double>tile.rows[i][at] * query[at]
            square += <double>tile.rows[i][at] * tile.rows[i][at]
        if not square < 1e76:
            return False
        if width < WIDTH:  # Otherwise the quick product stands.
            tile.products[i] = product
        tile.inverse_norms[i] = 1 / sqrt(square) if square > 1e-74 else 0
    return True


cdef bint measure(Tile* tile, const float* query, Py_ssize_t width) noexcept nogil:
    cdef int first
    for first from 0 <= first < TILE by WIDTH:
        if width < WIDTH or not measure_quickly(tile, first, query, width):
            if not measure_carefully(tile, first, query, width):
                return False
    return True


cdef void insert_row(Heaps heaps, Py_ssize_t query, float score, int64_t row) noexcept nogil:
    replace_worst(heaps.scores + query * heaps.size, heaps.rows + query * heaps.size, heaps.size, score, row)


cdef void offer(Heaps heaps, Py_ssize_t first_query, const float* cosines, float* worst,
                int64_t row) noexcept nogil:
    cdef int i
    for i in range(2 * WIDTH):
        if cosines[i] > worst[i]:
            insert_row(heaps, first_query + i, cosines[i], row)
            worst[i] = heaps.scores[(first_query + i) * heaps.size]


cdef inline void multiply_strip(const float* panel, const float** rows, Py_ssize_t width,
                                wide* out) noexcept nogil:
    cdef wide[2 * STRIP] sums
    cdef wide low, high
    cdef Py_ssize_t at, i
    for i in range(2 * STRIP):
        sums[i] = splat(0)
    for at in range(width):
        low, high = load(panel + at * 2 * WIDTH), load(panel + at * 2 * WIDTH + WIDTH)
        for i in range(STRIP):
            sums[2 * i] = fma(splat(rows[i][at]), low, sums[2 * i])
            sums[2 * i + 1] = fma(splat(rows[i][at]), high, sums[2 * i + 1])
    for i in range(2 * STRIP):
        out[i] = sums[i]


cdef void search_tile(Tile* tile, const float* panel, Py_ssize_t width, Heaps heaps, Py_ssize_t first_query,
                      Py_ssize_t n_queries) noexcept nogil:
    cdef wide[2 * STRIP] products
    cdef float[2 * MAX_WIDTH] worst, cosines
    cdef wide low, high
    cdef int strip, i
    for i in range(2 * WIDTH):
        worst[i] = heaps.scores[(first_query + i) * heaps.size] if first_query + i < n_queries else INFINITY
    for strip from 0 <= strip < tile.count by STRIP:
        multiply_strip(panel, &tile.rows[strip], width, products)
        for i in range(min(STRIP, tile.count - strip)):
            low = multiply(products[2 * i], splat(tile.inverse_norms[strip + i]))
            high = multiply(products[2 * i + 1], splat(tile.inverse_norms[strip + i]))
            if lanes_above(low, load(worst)) | lanes_above(high, load(&worst[WIDTH])):
                store(cosines, low)
                store(&cosines[WIDTH], high)
                offer(heaps, first_query, cosines, worst, tile.first + strip + i)


cdef void search_tile_for_one(Tile* tile, Heaps heaps, Py_ssize_t heap) noexcept nogil:
    """For the query that the tile was measured with."""
    cdef float* worst = heaps.scores + heap * heaps.size
    cdef float[MAX_WIDTH] cosines
    cdef int first, i
    for first from 0 <= first < tile.count by WIDTH:
        store(cosines, multiply(load(&tile.products[first]), load(&tile.inverse_norms[first])))
        if lanes_above(load(cosines), splat(worst[0])):
            for i in range(min(WIDTH, tile.count - first)):
                if cosines[i] > worst[0]:
                    insert_row(heaps, heap, cosines[i], tile.first + first + i)


cdef bint search_rows(const float* vectors, const int64_t* among, int64_t start, int64_t stop,
                      Queries queries, Heaps heaps) noexcept nogil:
    """Returns False on meeting a row that is not finite."""
    cdef Tile tile
    cdef int64_t first, row
    cdef Py_ssize_t width = queries.width, i
    for first from start <= first < stop by TILE:
        tile.first, tile.count = first, min(TILE, stop - first)
        for i in range(TILE + ROWS_AHEAD):
            row = min(first + i, stop - 1)  # A short tile repeats its last row.
            tile.rows[i] = vectors + (among[row] if among else row) * width
        for i in range(1 if queries.panels else queries.count):
            if not measure(&tile, queries.rows + i * width, width):
                return False
            if not queries.panels:
                search_tile_for_one(&tile, heaps, i)
        for i from 0 <= i < (queries.count if queries.panels else 0) by 2 * WIDTH:
            search_tile(&tile, queries.panels + i * width, width, heaps, i, queries.count)
    return True


def search(const float[:, ::1] vectors, const int64_t[::1] among, int64_t start, int64_t stop,
           const float[:, ::1] units, float[:, :, ::1] scores, int64_t[:, :, ::1] rows):
    """Offer candidates [start, stop) to the heaps of the queries `units`; return whether all were finite.

    Candidate i is vectors[among[i]], or vectors[i] if `among` is None. The heaps `scores` and `rows` are
    shaped (thread, query, entry).
    """
    cdef Py_ssize_t count = units.shape[0], width = units.shape[1]
    cdef Queries queries = Queries(&units[0, 0], NULL, count, width)
    cdef float[:, :, ::1] panels
    if count > FEW:
        padded = np.concatenate([units, np.zeros((-count & (2 * WIDTH - 1), width), np.float32)])
        panels = padded.reshape(-1, 2 * WIDTH, width).transpose(0, 2, 1).copy()
        queries.panels = &panels[0, 0, 0]
    cdef const int64_t* chosen = NULL
    if among is not None:
        chosen = &among[0]
    cdef int threads = scores.shape[0], part, finite = 0
    for part in prange(threads, nogil=True, num_threads=threads, schedule="static"):
        finite += search_rows(
            &vectors[0, 0], chosen, start + (stop - start) * part // threads,
            start + (stop - start) * (part + 1) // threads,
            queries, Heaps(&scores[part, 0, 0], &rows[part, 0, 0], scores.shape[2]))
    return finite == threads


def merge(float[:, :, ::1] scores, int64_t[:, :, ::1] rows):
    """Leave each query's best entries in the first thread's heap, the best first, and within [-1, 1]."""
    cdef Py_ssize_t size = scores.shape[2], query, thread, i
    cdef float* heap_scores
    cdef int64_t* heap_rows
    with nogil:
        for query in range(scores.shape[1]):
            heap_scores, heap_rows = &scores[0, query, 0], &rows[0, query, 0]
            for thread in range(1, scores.shape[0]):
                for i in range(size):
                    push_candidate(heap_scores, heap_rows, size, scores[thread, query, i],
                                   rows[thread, query, i])
            sort_best_first(heap_scores, heap_rows, size)
            for i in range(size):
                heap_scores[i] = max(-1, min(heap_scores[i], 1))
