"""A control variate for the gradient of the noise, with which a few noise rows do the work of many.

A noise row u and a hidden vector h push each other by sigmoid(h.u) * h and sigmoid(h.u) * u. The sigmoid is
mostly near its mean b, so most of each push is b times a random vector, and that is pure variance. A step
therefore uses

    (sigmoid(h.u) - b) * h + b * mean(h)    and    (sigmoid(h.u) - b) * u + b * mean(u).

Noise is drawn without regard to the text, so the expectation is the same. The means are moving averages.

In a long run of one word, the sigmoids fall to 0. Then the terms in b are pure variance, and that word and
the noise rows drive each other without bound. So b is never far above the mean sigmoid of the step before.
Where one long run follows another, as in a sorted document, mean(h) lags too, so such a chunk has b = 0.
"""

from libc.string cimport memset

from textmodels._ext.common.wide cimport fma, load, multiply, splat, store, wide
from textmodels._ext.word2vec.plan cimport BASELINE_MEMORY, BLOCK


cdef enum:
    WARM_UP = 64  # steps over which b is phased in, while the means are still rough
    HEADROOM = 4  # b is at most so many times the mean sigmoid of the step before

ctypedef struct Baseline:
    float* mean_hidden
    float* mean_noise
    float chance  # b
    float max_chance  # the upper bound of b in the current chunk
    float n_steps
    float weight_sum  # the moving sums of the noise's weights, and of its weighted sigmoids
    float chance_sum
    float last_weight  # the same of the latest step alone
    float last_chance
    # The rest is for the current step.
    float hidden_kept
    float[BLOCK] hidden_shares  # of each hidden vector in the new mean
    float noise_share  # of the newest noise row in the new mean
    float row_gain  # of mean_hidden, for each noise row
    float[BLOCK] hidden_gains  # of mean_noise, for each hidden vector


cdef inline void reset_baseline(Baseline* baseline, Py_ssize_t width) noexcept nogil:
    memset(baseline.mean_hidden, 0, width * sizeof(float))
    memset(baseline.mean_noise, 0, width * sizeof(float))
    baseline.n_steps = baseline.weight_sum = baseline.chance_sum = 0


cdef inline void plan_baseline(Baseline* baseline, const float* weights, int n_hidden, int n_noise,
                               float rate) noexcept nogil:
    """For a step in which each of the noise rows weighs weights[h] for hidden vector h."""
    cdef float decay = 1 - <float>1 / BASELINE_MEMORY, weight = 0
    cdef int h
    baseline.chance = 0
    if baseline.n_steps:
        baseline.chance = min(baseline.chance_sum / baseline.weight_sum, baseline.max_chance)
        baseline.chance = min(baseline.chance, HEADROOM * baseline.last_chance / baseline.last_weight)
        baseline.chance *= min(baseline.n_steps / WARM_UP, <float>1)
    for h in range(n_hidden):
        weight += weights[h]
    baseline.n_steps = min(baseline.n_steps + 1, <float>BASELINE_MEMORY)
    baseline.chance_sum *= decay
    baseline.last_weight = n_noise * weight
    baseline.weight_sum = decay * baseline.weight_sum + n_noise * weight
    baseline.hidden_kept = 1 - weight * (n_noise / baseline.weight_sum)
    baseline.noise_share = 1 / baseline.n_steps
    baseline.row_gain = -rate * baseline.chance * weight
    for h in range(n_hidden):
        baseline.hidden_shares[h] = weights[h] * (n_noise / baseline.weight_sum)
        baseline.hidden_gains[h] = weights[h] * (-rate * baseline.chance * n_noise)


cdef inline wide use_baseline(Baseline* baseline, const wide* hidden, wide* changes, int n_hidden,
                              const float* newest_noise, Py_ssize_t at) noexcept nogil:
    """For one vector of columns: move the means, and start `changes`. Returns each noise row's change."""
    cdef wide mean_hidden = load(baseline.mean_hidden + at), mean_noise = load(baseline.mean_noise + at)
    cdef wide moved = multiply(splat(baseline.hidden_kept), mean_hidden)
    cdef int h
    for h in range(n_hidden):
        changes[h] = multiply(splat(baseline.hidden_gains[h]), mean_noise)
        moved = fma(splat(baseline.hidden_shares[h]), hidden[h], moved)
    store(baseline.mean_hidden + at, moved)
    moved = multiply(splat(1 - baseline.noise_share), mean_noise)
    store(baseline.mean_noise + at, fma(splat(baseline.noise_share), load(newest_noise + at), moved))
    return multiply(splat(baseline.row_gain), mean_hidden)
