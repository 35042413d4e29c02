"""Walker's alias tables: a draw from any discrete distribution in one look-up."""

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t

from textmodels._ext.common.random cimport AliasCell, build_alias, draw_alias, random_at


def build_table(weights):
    """One (threshold, other outcome) row for each of the non-negative `weights`."""
    cdef double[::1] mass = np.array(weights, np.float64)
    table = np.empty((len(mass), 2), np.uint32)
    cdef uint32_t[:, ::1] cells = table
    cdef bint built = mass.shape[0] > 0
    with nogil:
        built = built and build_alias(&mass[0], mass.shape[0], <AliasCell*>&cells[0, 0])
    if not built:
        raise ValueError("Weights must not be negative, and their sum must be positive and finite.")
    return table


def draw(const uint32_t[:, ::1] table, uint64_t seed, int32_t[::1] out):
    """Fill `out` with draws from `table`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = draw_alias(<const AliasCell*>&table[0, 0], table.shape[0], random_at(seed, i))
