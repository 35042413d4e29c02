"""Sweeps of mean field and of loopy belief propagation. Both average a table over all its axes but one."""

import numpy as np

from libc.math cimport INFINITY, exp, fabs, log
from libc.stdint cimport int64_t


ctypedef struct Edge:  # one axis of one table
    int64_t table  # where the table's cells start
    int64_t first, end  # the table's edges
    int64_t stride, states
    int64_t column  # where the variable's states are in an array of marginals
    int64_t slot  # where they are in an array of messages


cdef double average(const double* cells, const Edge* axis, const Edge* end, const Edge* skipped,
                    const double* weights, bint by_slot) noexcept nogil:
    """The weighted sum of the cells over these axes. A weight of 0 hides even a cell of -infinity."""
    if axis == skipped:
        axis += 1
    if axis == end:
        return cells[0]
    cdef const double* own = weights + (axis.slot if by_slot else axis.column)
    cdef bint last = axis + 1 == end or (axis + 1 == skipped and axis + 2 == end)
    cdef double total = 0, rest
    cdef int64_t state
    for state in range(axis.states):
        if own[state] > 0:
            rest = cells[0] if last else average(cells, axis + 1, end, skipped, weights, by_slot)
            total += own[state] * rest
        cells += axis.stride
    return total


cdef bint soft_maximum(double* values, int64_t size, double floor) noexcept nogil:
    """From logarithms to a distribution in which what is possible has at least `floor`. False if none is."""
    cdef double peak = -INFINITY, total = 0
    cdef int64_t i
    for i in range(size):
        peak = max(peak, values[i])
    for i in range(size):
        values[i] = max(exp(values[i] - peak), floor) if values[i] > -INFINITY else 0
        total += values[i]
    for i in range(size):
        values[i] /= total
    return total > 0


def mean_field(const double[::1] logs, const int64_t[:, ::1] graph, const int64_t[::1] by_variable,
               const int64_t[::1] offsets, double[::1] marginals):
    """Set q(v) in proportion to exp(E log p), for each variable whose edges are a run of `by_variable`.

    Returns the largest change.
    """
    cdef const Edge* edges = <const Edge*>&graph[0, 0]
    cdef const Edge* edge = NULL
    cdef double[::1] fresh = np.empty(marginals.shape[0])
    cdef double change = 0
    cdef int64_t variable, i, state
    with nogil:
        for variable in range(offsets.shape[0] - 1):
            fresh[:edges[by_variable[offsets[variable]]].states] = 0
            for i in range(offsets[variable], offsets[variable + 1]):
                edge = edges + by_variable[i]
                for state in range(edge.states):
                    fresh[state] += average(&logs[edge.table + state * edge.stride], edges + edge.first,
                                            edges + edge.end, edge, &marginals[0], False)
            soft_maximum(&fresh[0], edge.states, 0)
            for state in range(edge.states):
                change = max(change, fabs(fresh[state] - marginals[edge.column + state]))
                marginals[edge.column + state] = fresh[state]
    return change


def expected_log(const double[::1] logs, const int64_t[:, ::1] graph, const double[::1] marginals):
    """E log p, where the variables are independent with these marginals."""
    cdef const Edge* edges = <const Edge*>&graph[0, 0]
    cdef double total = 0
    cdef int64_t i
    for i in range(graph.shape[0]):
        if edges[i].first == i:
            total += average(&logs[edges[i].table], edges + i, edges + edges[i].end, NULL, &marginals[0],
                             False)
    return total


def propagate(const double[::1] tables, const int64_t[:, ::1] graph, const int64_t[::1] firsts,
              double damping, double[::1] messages, double[::1] beliefs):
    """Renew the messages of the tables whose first edges are `firsts`.

    A belief is the sum of its variable's messages, and both are logarithms. A belief of -infinity is a proof
    that the state is impossible. Returns the largest change, or -1 if a variable has no possible state.
    """
    cdef const Edge* edges = <const Edge*>&graph[0, 0]
    cdef double[::1] incoming = np.empty(messages.shape[0]), fresh = np.empty(beliefs.shape[0])
    cdef double change = 0, floor
    cdef int64_t table, first, end, i, state
    cdef Edge edge
    for table in range(firsts.shape[0]):
        first, end = firsts[table], edges[firsts[table]].end
        floor = 1e-200 ** (1.0 / max(end - first - 1, 1))  # so that no product of them underflows
        for i in range(first, end):
            edge = edges[i]
            for state in range(edge.states):
                incoming[edge.slot + state] = beliefs[edge.column + state] - messages[edge.slot + state]
            if not soft_maximum(&incoming[edge.slot], edge.states, floor):
                return -1
        for i in range(first, end):
            for state in range(edges[i].states):
                fresh[state] = average(&tables[edges[i].table + state * edges[i].stride], edges + first,
                                       edges + end, edges + i, &incoming[0], True)
            change = max(change, renew(&fresh[0], &messages[edges[i].slot], &beliefs[edges[i].column],
                                       edges[i].states, damping))
    return change


cdef double renew(const double* fresh, double* message, double* belief, int64_t states,
                  double damping) noexcept nogil:
    """Move a message toward `fresh`. Returns how far apart they were, as distributions."""
    cdef double total = 0, change = 0, step
    cdef int64_t state
    for state in range(states):
        total += fresh[state] if belief[state] > -INFINITY else 0
    for state in range(states):
        if fresh[state] == 0:
            change = 1 if belief[state] > -INFINITY else change
            belief[state] = -INFINITY
        elif belief[state] > -INFINITY:
            step = log(fresh[state] / total) - message[state]
            change = max(change, fabs(fresh[state] / total - exp(message[state])))
            message[state] += (1 - damping) * step
            belief[state] += (1 - damping) * step
    return change
