"""Draws an index in proportion to weights, by inverting their cumulative sum.

The weights fill some vectors, and `running` holds the running sums of each lane over those vectors, which
cost one addition a vector. The last vector then has each lane's total. So a search first picks the lane, and
then looks within it. Very rarely, rounding picks a weight of zero.
"""

from textmodels._ext.common.bits cimport lowest_bit
from textmodels._ext.common.wide cimport WIDTH, lanes_above, load, running_totals, splat, wide


cdef enum:
    FEW_VECTORS = 8  # are compared all at once, which is sooner done than bisecting


cdef inline int search(const float* running, int n_vectors, float target) noexcept nogil:
    """The index at which the cumulative sum passes `target`. Only the number of vectors steers a branch."""
    cdef wide[2] edges  # the cumulative totals of the lanes, after a vector of zeros
    edges[0], edges[1] = splat(0), running_totals(load(running + (n_vectors - 1) * WIDTH))
    cdef int at = lowest_bit(lanes_above(edges[1], splat(target)) | 1 << (WIDTH - 1)), half
    target -= (<float*>edges)[WIDTH - 1 + at]
    while n_vectors > FEW_VECTORS:
        half = n_vectors >> 1
        at += half * WIDTH & -<int>(target >= running[at + (half - 1) * WIDTH])
        n_vectors -= half
    cdef int passed = 0, v
    for v in range(n_vectors - 1):
        passed += target >= running[at + v * WIDTH]
    return at + passed * WIDTH
