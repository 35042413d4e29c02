"""Iterated local search over the orders of the variables (Teyssier and Koller, 2005; Lee and van Beek, 2017).

Given an order, each variable takes the best of its candidate families whose parents all come before it, so
there can be no cycle. A move takes one variable out and inserts it at its best place.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from textmodels._ext.common.random cimport below, next_random, next_uniform


cdef enum:
    NONE = -1
    LONGEST_WALK = 5  # variables that one perturbation moves

ctypedef struct Candidates:
    Py_ssize_t variables
    Py_ssize_t width  # of a row of parents, which ends in NONE
    const int64_t* offsets  # of each variable's families, which come best first
    const int16_t* children
    const int16_t* parents
    const double* scores
    const int64_t* use_offsets
    const int32_t* uses  # for each variable, the families that have it as a parent, in rising order
    double tolerance  # Scores that differ by less are equal.

ctypedef struct Search:
    int32_t* order
    int32_t* position  # of each variable
    int32_t* chosen  # the family of each variable
    int32_t* if_passed  # and the one that it takes if the moving variable passes it
    int32_t* own  # the moving variable's family at each place
    int32_t* queue  # a ring of the variables that may have a better place
    int32_t* is_queued
    Py_ssize_t head
    Py_ssize_t waiting
    uint64_t random


cdef inline bint fits(const Candidates* lists, const int32_t* position, Py_ssize_t family, Py_ssize_t place,
                      Py_ssize_t excused) noexcept nogil:
    """Whether all its parents but `excused` come before `place`."""
    cdef const int16_t* parent = lists.parents + family * lists.width
    while parent[0] != NONE:
        if position[parent[0]] >= place and parent[0] != excused:
            return False
        parent += 1
    return True


cdef inline int32_t first_that_fits(const Candidates* lists, const int32_t* position, Py_ssize_t variable,
                                    Py_ssize_t start, Py_ssize_t place) noexcept nogil:
    cdef Py_ssize_t family
    for family in range(start, lists.offsets[variable + 1]):
        if fits(lists, position, family, place, NONE):
            return <int32_t>family
    return NONE


cdef void find_others(const Candidates* lists, Search* search, Py_ssize_t moving) noexcept nogil:
    """Fills `if_passed`. An earlier variable may gain the moving one as a parent, and a later may lose it."""
    cdef int32_t* position = search.position
    cdef int32_t family, child, here = position[moving]
    cdef Py_ssize_t use
    memcpy(search.if_passed, search.chosen, lists.variables * sizeof(int32_t))
    position[moving] = <int32_t>lists.variables
    for use in range(lists.use_offsets[moving], lists.use_offsets[moving + 1]):
        family = lists.uses[use]
        child = lists.children[family]
        if family == search.chosen[child]:
            search.if_passed[child] = first_that_fits(lists, position, child, family + 1, position[child])
        elif position[child] < here and family < search.if_passed[child]:
            if fits(lists, position, family, position[child], moving):
                search.if_passed[child] = family
    position[moving] = here


cdef void find_own(const Candidates* lists, Search* search, Py_ssize_t moving) noexcept nogil:
    """Fills `own`, from the last place to the first."""
    cdef Py_ssize_t place, bound, here = search.position[moving]
    cdef int32_t family = <int32_t>lists.offsets[moving]
    for place in range(lists.variables - 1, -1, -1):
        bound = place + 1 if place > here else place  # The variables that it passes move up.
        if family != NONE:
            family = first_that_fits(lists, search.position, moving, family, bound)
        search.own[place] = family


cdef Py_ssize_t best_place(const Candidates* lists, Search* search, Py_ssize_t moving, double noise,
                           double* gain) noexcept nogil:
    """Each place gets a random bonus of up to `noise`. A required arc bounds how far the variable can go."""
    cdef Py_ssize_t side, step, place, other, here = search.position[moving], best = here
    cdef double others, change, value, highest = noise * next_uniform(&search.random)
    gain[0] = 0
    for side in range(2):
        step = 2 * side - 1
        place = here + step
        others = -lists.scores[search.chosen[moving]]
        while 0 <= place < lists.variables:
            other = search.order[place]
            if search.own[place] == NONE or search.if_passed[other] == NONE:
                break
            others += lists.scores[search.if_passed[other]] - lists.scores[search.chosen[other]]
            change = others + lists.scores[search.own[place]]
            value = change + noise * next_uniform(&search.random)
            if value > highest:
                highest, best = value, place
                gain[0] = change
            place += step
    return best


cdef inline void enqueue(const Candidates* lists, Search* search, Py_ssize_t variable) noexcept nogil:
    if not search.is_queued[variable]:
        search.is_queued[variable] = True
        search.queue[(search.head + search.waiting) % lists.variables] = <int32_t>variable
        search.waiting += 1


cdef inline void enqueue_family(const Candidates* lists, Search* search, Py_ssize_t family) noexcept nogil:
    cdef const int16_t* parent = lists.parents + family * lists.width
    while parent[0] != NONE:
        enqueue(lists, search, parent[0])
        parent += 1
    enqueue(lists, search, lists.children[family])


cdef inline void choose(const Candidates* lists, Search* search, int32_t family, bint wake) noexcept nogil:
    cdef Py_ssize_t child = lists.children[family]
    if wake and family != search.chosen[child]:
        enqueue_family(lists, search, search.chosen[child])
        enqueue_family(lists, search, family)
    search.chosen[child] = family


cdef double move(const Candidates* lists, Search* search, Py_ssize_t moving, double noise) noexcept nogil:
    """Returns the gain. Unless that is 0, the members of each family that changed are queued."""
    cdef double gain
    find_others(lists, search, moving)
    find_own(lists, search, moving)
    cdef Py_ssize_t target = best_place(lists, search, moving, noise, &gain), place = search.position[moving]
    cdef Py_ssize_t step = 1 if target > place else -1
    cdef bint wake = abs(gain) > lists.tolerance
    cdef int32_t other
    while place != target:
        other = search.order[place + step]
        search.order[place] = other
        search.position[other] = <int32_t>place
        choose(lists, search, search.if_passed[other], wake)
        place += step
    search.order[place] = <int32_t>moving
    search.position[moving] = <int32_t>place
    choose(lists, search, search.own[place], wake)
    return gain


cdef double descend(const Candidates* lists, Search* search) noexcept nogil:
    """Moves queued variables until none is left. Ties are broken at random, which crosses plateaus."""
    cdef double gain = 0
    cdef Py_ssize_t variable
    while search.waiting:
        variable = search.queue[search.head]
        search.head = (search.head + 1) % lists.variables
        search.waiting -= 1
        gain += move(lists, search, variable, lists.tolerance / 2)
        search.is_queued[variable] = False
    return gain


cdef inline Py_ssize_t neighbour(const Candidates* lists, Search* search, Py_ssize_t variable) noexcept nogil:
    """A parent or a child, at random, or the variable itself if it has neither."""
    cdef Py_ssize_t child, count = 0, found = variable
    cdef const int16_t* parent
    for child in range(lists.variables):
        parent = lists.parents + search.chosen[child] * lists.width
        while parent[0] != NONE:
            if child == variable or parent[0] == variable:
                count += 1
                if below(next_random(&search.random), count) == 0:
                    found = child + parent[0] - variable
            parent += 1
    return found


cdef double perturb(const Candidates* lists, Search* search) noexcept nogil:
    """Moves the variables of a short walk through the graph to random places."""
    cdef Py_ssize_t following, variable = below(next_random(&search.random), lists.variables)
    cdef double gain = 0
    for _ in range(1 + below(next_random(&search.random), LONGEST_WALK)):
        following = neighbour(lists, search, variable)
        gain += move(lists, search, variable, 1e30)
        variable = following
    return gain


def improve(const int16_t[::1] children, const int16_t[:, ::1] parents, const double[::1] scores,
            const int64_t[::1] offsets, const int64_t[::1] use_offsets, const int32_t[::1] uses,
            double tolerance, int32_t[::1] order, int32_t[::1] chosen, uint8_t[::1] visited,
            Py_ssize_t trials, uint64_t seed):
    """Descends from `order`, and then again after each of `trials` perturbations, unless that loses.

    `chosen` gets each variable's family, and `visited` marks the families of every local optimum.
    """
    cdef Py_ssize_t variable, size = order.shape[0], state_bytes = 3 * size * sizeof(int32_t)
    cdef int32_t[:, ::1] memory = np.zeros((10, size), np.int32)
    cdef Candidates lists = Candidates(
        size, parents.shape[1], &offsets[0], &children[0], &parents[0, 0], &scores[0], &use_offsets[0],
        &uses[0], tolerance
    )
    cdef Search search = Search(
        &memory[0, 0], &memory[1, 0], &memory[2, 0], &memory[3, 0], &memory[4, 0], &memory[5, 0],
        &memory[6, 0], 0, 0, seed
    )
    cdef int32_t* saved = &memory[7, 0]  # the order, the positions and the families
    cdef double gain
    with nogil:
        for variable in range(size):
            search.order[variable] = order[variable]
            search.position[order[variable]] = <int32_t>variable
        for variable in range(size):
            search.chosen[variable] = first_that_fits(
                &lists, search.position, variable, offsets[variable], search.position[variable]
            )
            enqueue(&lists, &search, order[variable])
        descend(&lists, &search)
        for _ in range(trials):
            memcpy(saved, search.order, state_bytes)
            gain = perturb(&lists, &search)
            gain += descend(&lists, &search)
            for variable in range(size):
                visited[search.chosen[variable]] = True
            if gain < -tolerance:
                memcpy(search.order, saved, state_bytes)
        for variable in range(size):
            order[variable] = search.order[variable]
            chosen[variable] = search.chosen[variable]
            visited[chosen[variable]] = True
