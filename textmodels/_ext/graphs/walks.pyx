"""node2vec's second-order random walks (Grover and Leskovec, 2016), exact and in linear memory.

After a step from t to v, an edge from v to x weighs its own weight times a bias: 1/p if x is t, 1 if t has an
edge to x, and 1/q otherwise. Steps are drawn by rejection, with a large 1/p folded out of the envelope as in
KnightKing (Yang et al., 2019). If that goes on for too long, the step is drawn from its exact distribution.
Either way the result has that distribution.
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint64_t

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.random cimport below, next_random, next_uniform, random_at
from textmodels._ext.common.threads cimport team_size


cdef enum:
    WALKERS = 16  # that take their steps in turn, so that their cache misses overlap
    MIN_TRIALS = 8

ctypedef struct Rule:
    const int64_t* offsets
    const int32_t* neighbours  # sorted for each node
    const double* totals  # running totals of each node's weights, which end at 1; NULL if they are equal
    double back  # the three biases, over the envelope's: to t,
    double near  # to a neighbour of t,
    double far  # and to any other
    bint restarts  # whether a walk returns to its start after a dead end

ctypedef struct Edges:  # of one node
    const int32_t* neighbours
    const double* totals
    int64_t count


cdef inline Edges edges_of(const Rule* rule, int32_t node) noexcept nogil:
    cdef int64_t first = rule.offsets[node]
    cdef Edges edges = Edges(rule.neighbours + first, NULL, rule.offsets[node + 1] - first)
    if rule.totals:
        edges.totals = rule.totals + first
    return edges


cdef inline double weight_before(Edges edges, int64_t edge) noexcept nogil:
    if not edges.totals:
        return <double>edge / edges.count
    return edges.totals[edge - 1] if edge else 0


cdef inline double weight_of(Edges edges, int64_t first, int64_t stop) noexcept nogil:
    return weight_before(edges, stop) - weight_before(edges, first)


cdef inline int64_t draw_edge(Edges edges, int64_t first, int64_t stop, uint64_t* random) noexcept nogil:
    """One of those edges, by weight."""
    cdef int64_t size = stop - first
    if not edges.totals:
        return first + below(next_random(random), size)
    cdef double mark = weight_before(edges, first) + next_uniform(random) * weight_of(edges, first, stop)
    while size > 1:
        first += (edges.totals[first + size // 2 - 1] <= mark) * (size // 2)
        size -= size // 2
    return first


cdef inline int64_t find(Edges edges, int32_t node) noexcept nogil:
    """The edge to that node, or -1. There is at least one edge."""
    cdef int64_t first = 0, size = edges.count
    while size > 1:
        first += (edges.neighbours[first + size // 2] <= node) * (size // 2)
        size -= size // 2
    return first if edges.neighbours[first] == node else -1


ctypedef struct Choice:  # among runs of edges that are offered one by one, each with its biased weight
    double total
    int64_t first
    int64_t stop


cdef inline void offer(Choice* choice, Edges edges, int64_t first, int64_t stop, double bias,
                       uint64_t* random) noexcept nogil:
    cdef double weight = bias * weight_of(edges, first, stop)
    if weight > 0:
        choice.total += weight
        if next_uniform(random) * choice.total <= weight:
            choice.first, choice.stop = first, stop


cdef inline void offer_far(Choice* choice, const Rule* rule, Edges edges, int64_t first, int64_t stop,
                           int64_t back, uint64_t* random) noexcept nogil:
    """A run of edges that are far, except for the one back."""
    if first <= back < stop:
        offer(choice, edges, first, back, rule.far, random)
        offer(choice, edges, back, back + 1, rule.back, random)
        first = back + 1
    offer(choice, edges, first, stop, rule.far, random)


cdef int64_t exact_step(const Rule* rule, int32_t previous, Edges before, Edges edges,
                        uint64_t* random) noexcept nogil:
    """Only the shorter of the two lists is read, so a hub costs no more than the node beside it."""
    cdef Choice choice = Choice(0, 0, edges.count)
    cdef int64_t back = find(edges, previous), offered = 0, edge, i
    for i in range(min(before.count, edges.count) if rule.near != rule.far else 0):
        if before.count < edges.count:
            edge = find(edges, before.neighbours[i])
        else:
            edge = i if find(before, edges.neighbours[i]) >= 0 else -1
        if edge >= 0 and edge != back:
            offer_far(&choice, rule, edges, offered, edge, back, random)
            offer(&choice, edges, edge, edge + 1, rule.near, random)
            offered = edge + 1
    offer_far(&choice, rule, edges, offered, edges.count, back, random)
    return draw_edge(edges, choice.first, choice.stop, random)


cdef inline int32_t biased_step(const Rule* rule, int32_t previous, int32_t node, int32_t proposed,
                                uint64_t* random) noexcept nogil:
    """`proposed` is a neighbour that was drawn by weight alone."""
    cdef Edges before = edges_of(rule, previous), edges = edges_of(rule, node)
    cdef int64_t back = find(edges, previous) if rule.back > 1 else -1
    cdef double excess = (rule.back - 1) * weight_of(edges, back, back + 1) if back >= 0 else 0
    cdef double height  # of a random point under the envelope, with the excess stacked on top
    for _ in range(MIN_TRIALS + min(before.count, edges.count) // 2):
        height = next_uniform(random) * (1 + excess)
        if height >= 1:
            return previous
        if proposed == previous:
            if height < rule.back:
                return previous
        elif height < min(rule.near, rule.far):
            return proposed
        elif height < (rule.near if find(before, proposed) >= 0 else rule.far):
            return proposed
        proposed = edges.neighbours[draw_edge(edges, 0, edges.count, random)]
    return edges.neighbours[exact_step(rule, previous, before, edges, random)]


cdef void walk_together(const Rule* rule, const int32_t* starts, int n_walkers, uint64_t seed, int64_t number,
                        int32_t* walks, Py_ssize_t length) noexcept nogil:
    cdef bint is_biased = not rule.back == rule.near == rule.far
    cdef uint64_t[WALKERS] randoms
    cdef const int32_t* proposals[WALKERS]
    cdef int32_t* here
    cdef Edges edges
    cdef Py_ssize_t step, w
    for w in range(n_walkers):
        walks[w * length], randoms[w] = starts[w], random_at(seed, number + w)
    for step in range(length - 1):
        for w in range(n_walkers):
            here, proposals[w] = walks + w * length + step, NULL
            if here[0] >= 0:
                edges = edges_of(rule, here[0])
                if edges.count:
                    proposals[w] = edges.neighbours + draw_edge(edges, 0, edges.count, &randoms[w])
                    prefetch(proposals[w])
        for w in range(n_walkers):
            here = walks + w * length + step
            if not proposals[w]:
                here[1] = starts[w] if rule.restarts and step and here[0] >= 0 else -1
                continue
            here[1] = proposals[w][0]
            # The first step after a restart has no previous node.
            if is_biased and step and not (rule.restarts and edges_of(rule, (here - 1)[0]).count == 0):
                here[1] = biased_step(rule, (here - 1)[0], here[0], here[1], &randoms[w])
            prefetch(rule.offsets + here[1])


def walk(const int64_t[::1] offsets, const int32_t[::1] neighbours, const double[::1] totals, double p,
         double q, const int32_t[::1] starts, uint64_t seed, int64_t first_number, int32_t[:, ::1] walks,
         int threads, bint restarts):
    """Fill a row of `walks` from each start, with -1 after a dead end. Returns how many threads ran.

    With `restarts`, a dead end is followed by the walk's start, unless it is the start.
    A walk depends on the seed and its own number alone. `totals` may be None.
    """
    cdef double envelope = max(1, 1 / q)
    cdef Rule rule = Rule(&offsets[0], &neighbours[0], NULL, 1 / p / envelope, 1 / envelope, 1 / q / envelope,
                          restarts)
    if totals is not None:
        rule.totals = &totals[0]
    cdef Py_ssize_t n_walks = starts.shape[0], first
    cdef int64_t team = 0
    for first in prange(0, n_walks, <int>WALKERS, nogil=True, num_threads=threads, schedule="guided"):
        walk_together(&rule, &starts[first], min(<Py_ssize_t>WALKERS, n_walks - first), seed,
                      first_number + first, &walks[first, 0], walks.shape[1])
        team += team_size() if first == 0 else 0
    return team
