"""One step of logistic regression, of a few hidden vectors against a few rows.

Each pair of a row u and a hidden vector h has a signed weight s: above 0 if u is to be predicted, below 0 if
it is noise, and 0 if the two have nothing to do with each other. The loss is the sum over all pairs of

    -|s| log sigmoid(sign(s) h.u)

and its slope in h.u is -gain, where gain = max(s, 0) - |s| sigmoid(h.u). So scores and both updates are small
matrix products, as in HogBatch (Ji et al., 2016), and a row is loaded once for all the hidden vectors.
`n_hidden` is 1 or BLOCK, and is a constant wherever these functions are inlined.
"""

from textmodels._ext.common.bits cimport prefetch, prefetch_to_write
from textmodels._ext.common.simd cimport LINE
from textmodels._ext.common.wide cimport (
    MAX_WIDTH, WIDTH, add, fma, load, load_once, maximum, multiply, sigmoid, softplus, splat, store, subtract,
    total, totals, wide
)
from textmodels._ext.word2vec.baseline cimport Baseline, use_baseline
from textmodels._ext.word2vec.plan cimport BLOCK


cdef enum:
    SURPRISE = 16  # in nats: the loss that a rare but true event can add to a step, which must not shorten it

ctypedef struct Step:
    float* hidden[BLOCK]
    float** rows  # the targets, then the noise
    int n_rows
    int n_targets
    bint has_own  # Then the first row is another for each hidden vector:
    float* own[BLOCK]
    Baseline baseline
    float* weights  # of row r and hidden vector h at r * n_hidden + h
    float* gains  # laid out alike; they are scores at first
    float** coming  # rows of later steps, which this one prefetches a line at a time
    int n_coming
    float* zeros  # a row that fills up the last vector of scores, or a block
    float rate
    Py_ssize_t width  # a multiple of WIDTH


cdef inline void score(Step* step, int n_hidden) noexcept nogil:
    """Set the gains to the scores."""
    cdef int tile = WIDTH // n_hidden, n_rows = step.n_rows, first = 0, r
    for r in range(tile):
        step.rows[n_rows + r] = step.zeros
    store(step.weights + n_rows * n_hidden, splat(0))
    if step.has_own:
        score_tile(step, n_hidden, 0, True)
        first = tile
    while first < n_rows:
        score_tile(step, n_hidden, first, False)
        first += tile


cdef inline void score_tile(Step* step, int n_hidden, int first, bint has_own) noexcept nogil:
    """As many rows as fill one vector with scores. Their sums stay in registers."""
    cdef Py_ssize_t width = step.width, at, r, h
    cdef wide[MAX_WIDTH] sums
    cdef wide[BLOCK] hidden
    cdef wide row
    cdef float** rows = step.rows + first
    for r in range(WIDTH):
        sums[r] = splat(0)
    for at from 0 <= at < width by WIDTH:
        for h in range(n_hidden):
            hidden[h] = load_once(step.hidden[h] + at)
            if has_own:
                sums[h] = fma(hidden[h], load(step.own[h] + at), sums[h])
        for r in range(has_own, WIDTH // n_hidden):
            row = load_once(rows[r] + at) if n_hidden > 1 else load(rows[r] + at)
            for h in range(n_hidden):
                sums[r * n_hidden + h] = fma(hidden[h], row, sums[r * n_hidden + h])
    store(step.gains + first * n_hidden, totals(sums))


cdef inline float weigh(Step* step, int n_hidden, bint has_noise, float max_loss) noexcept nogil:
    """Turn the scores into gains, times the rate. Returns the loss."""
    cdef wide losses = splat(0), sizes = splat(0), noise_chances = splat(0)
    cdef wide rate = splat(step.rate), baseline = splat(step.baseline.chance)
    cdef wide scores, weights, label, size, as_noise, chances, gains
    cdef Py_ssize_t n_pairs = step.n_rows * n_hidden, at
    for at from 0 <= at < n_pairs by WIDTH:
        scores, weights = load(step.gains + at), load(step.weights + at)
        label = maximum(weights, splat(0))
        as_noise = subtract(label, weights)
        size, chances = add(label, as_noise), sigmoid(scores)
        losses = add(losses, subtract(multiply(size, softplus(scores, chances)), multiply(label, scores)))
        sizes, gains = add(sizes, size), subtract(label, multiply(size, chances))
        if has_noise:
            gains = fma(as_noise, baseline, gains)
            noise_chances = fma(as_noise, chances, noise_chances)
        store(step.gains + at, multiply(rate, gains))
    if has_noise:
        step.baseline.last_chance = total(noise_chances)
        step.baseline.chance_sum += step.baseline.last_chance
    cdef float loss = total(losses), limit = max_loss * total(sizes) + SURPRISE
    if loss > limit:
        shorten(step, n_hidden, limit / loss)
    return loss


cdef inline void shorten(Step* step, int n_hidden, float share) noexcept nogil:
    """A loss far above chance means that earlier steps overshot, as they do where a few words repeat.

    A full step back would overshoot further. As with Polyak's step size, the higher the loss the shorter.
    """
    cdef int i
    for i in range(step.n_rows * n_hidden):
        step.gains[i] *= share
    for i in range(n_hidden):
        step.baseline.hidden_gains[i] *= share
    step.baseline.row_gain *= share


cdef inline void descend(Step* step, int n_hidden, bint has_noise, bint moves_rows) noexcept nogil:
    """Move each hidden vector by the sum of gain * row and, if `moves_rows`, each row by gain * hidden."""
    cdef int n_vectors = 4 if n_hidden == 1 else 2 if WIDTH == 16 else 1  # as many as the registers allow
    cdef Py_ssize_t width = step.width, in_groups = width - width % (n_vectors * WIDTH), at
    for at from 0 <= at < in_groups by n_vectors * WIDTH:
        descend_columns(step, n_hidden, has_noise, moves_rows, at, n_vectors)
    if n_vectors > 2 and width - in_groups >= 2 * WIDTH:
        descend_columns(step, n_hidden, has_noise, moves_rows, in_groups, 2)
    if n_vectors > 1 and (width - in_groups) % (2 * WIDTH):
        descend_columns(step, n_hidden, has_noise, moves_rows, width - WIDTH, 1)
    step.n_coming = 0


cdef inline void descend_columns(Step* step, int n_hidden, bint has_noise, bint moves_rows, Py_ssize_t first,
                                 int n_vectors) noexcept nogil:
    cdef wide[2 * BLOCK] hidden, changes  # vector v of hidden vector h at v * n_hidden + h
    cdef wide[4] drifts
    cdef float** rows = step.rows
    cdef float* gains = step.gains
    cdef Py_ssize_t n_rows = step.n_rows, n_plain = step.n_targets if has_noise else n_rows, at, r, h, v
    for v in range(n_vectors):
        at = first + v * WIDTH
        if at % LINE == 0:
            for r in range(step.n_coming):
                if moves_rows:
                    prefetch_to_write(step.coming[r] + at)
                else:
                    prefetch(step.coming[r] + at)
        for h in range(n_hidden):
            hidden[v * n_hidden + h], changes[v * n_hidden + h] = load(step.hidden[h] + at), splat(0)
        if has_noise:
            drifts[v] = use_baseline(&step.baseline, hidden + v * n_hidden, changes + v * n_hidden, n_hidden,
                                     rows[n_rows - 1], at)
    if step.has_own:
        for h in range(n_hidden):
            move_own_row(step.own[h] + first, gains[h], hidden + h, changes + h, moves_rows, n_hidden,
                         n_vectors)
    for r in range(step.has_own, n_plain):
        move_row(rows[r] + first, gains + r * n_hidden, hidden, changes, NULL, moves_rows, n_hidden,
                 n_vectors)
    for r in range(n_plain, n_rows):
        move_row(rows[r] + first, gains + r * n_hidden, hidden, changes, drifts, moves_rows, n_hidden,
                 n_vectors)
    for v in range(n_vectors):
        for h in range(n_hidden):
            add_to(step.hidden[h] + first + v * WIDTH, changes[v * n_hidden + h])


cdef inline void move_row(float* row, const float* gains, const wide* hidden, wide* changes,
                          const wide* drifts, bint moves, int n_hidden, int n_vectors) noexcept nogil:
    cdef wide[BLOCK] gain
    cdef wide old, new
    cdef int h, v
    for h in range(n_hidden):
        gain[h] = splat(gains[h])
    for v in range(n_vectors):
        old = load_once(row + v * WIDTH)
        new = add(old, drifts[v]) if drifts else old
        for h in range(n_hidden):
            changes[v * n_hidden + h] = fma(gain[h], old, changes[v * n_hidden + h])
            new = fma(gain[h], hidden[v * n_hidden + h], new)
        if moves:
            store(row + v * WIDTH, new)


cdef inline void move_own_row(float* row, float gain, const wide* hidden, wide* changes, bint moves,
                              int n_hidden, int n_vectors) noexcept nogil:
    cdef wide old
    cdef int v
    for v in range(n_vectors):
        old = load_once(row + v * WIDTH)
        changes[v * n_hidden] = fma(splat(gain), old, changes[v * n_hidden])
        if moves:
            store(row + v * WIDTH, fma(splat(gain), hidden[v * n_hidden], old))


cdef inline void add_to(float* target, wide change) noexcept nogil:
    store(target, add(load(target), change))
