import numpy as np

from libc.stdint cimport int32_t, uint64_t

from textmodels.primitives cimport (
    LANES, AliasCell, add_scaled, build_alias, dot, draw_alias, next_random, sigmoid, splat, total,
)


def walk(const int32_t[::1] offsets, const int32_t[::1] targets, double[::1] weights,
         const int32_t[::1] starts, Py_ssize_t length, uint64_t seed):
    """Node n has the edges offsets[n] up to offsets[n + 1], and an alias table at the same indices."""
    cdef AliasCell[::1] tables = np.empty(len(weights), [("threshold", np.uint32), ("other", np.int32)])
    cdef int32_t[:, ::1] walks = np.full((len(starts), length), -1, np.int32)
    cdef Py_ssize_t node, row, step, first, degree
    for node in range(len(offsets) - 1):
        first, degree = offsets[node], offsets[node + 1] - offsets[node]
        if degree and not build_alias(&weights[first], degree, &tables[first]):
            raise ValueError(f"Node {node} has an edge whose weight is negative or not finite.")
    with nogil:
        for row in range(walks.shape[0]):
            node = starts[row]
            for step in range(length):
                walks[row, step] = node
                first, degree = offsets[node], offsets[node + 1] - offsets[node]
                if not degree:
                    break
                node = targets[first + draw_alias(&tables[first], degree, next_random(&seed))]
    return np.asarray(walks)


def affinity(const float[::1] vector, const float[:, ::1] group):
    cdef float[::1] mean = np.zeros(len(vector), np.float32)
    for row in range(len(group)):
        add_scaled(&mean[0], &group[row, 0], 1.0 / len(group), len(vector))
    return total(sigmoid(splat(dot(&vector[0], &mean[0], len(vector))))) / <float>LANES
