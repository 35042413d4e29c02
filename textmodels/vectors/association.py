"""The word embedding association test, WEAT (Caliskan, Bryson and Narayanan, 2017)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .._utils.arrays import BLOCK, spans
from .._utils.types import Doubles, Floats
from ..serialization.pickling import stored_as

_MAX_PARTITIONS = 100_000


@stored_as("Association", keys=["effect_size", "p_value"])
@dataclass(frozen=True)
class Association:
    effect_size: float
    """How much more X than Y leans to A rather than B, in sample standard deviations of all those words."""
    p_value: float
    """One-sided: the share of ways to split the words of X and Y that lean so at least as much."""


def association(x: Floats, y: Floats, a: Floats, b: Floats) -> Association:
    """Of four sets of unit vectors."""
    leanings = leanings_of(x, y, a, b)
    return Association(effect_size(leanings, len(x)), _p_value(leanings, len(x)))


def leanings_of(x: Floats, y: Floats, a: Floats, b: Floats) -> Doubles:
    """For the words of X and then of Y: the mean cosine with A, less that with B."""
    leanings: Doubles = np.vstack([x, y]) @ (a.mean(axis=0, dtype=float) - b.mean(axis=0, dtype=float))
    return leanings


def effect_size(leanings: Doubles, n_first: int) -> float:
    if not np.ptp(leanings):
        raise ValueError("Every word of x and y is equally near to a and b, so there is no effect size.")
    return float((leanings[:n_first].mean() - leanings[n_first:].mean()) / leanings.std(ddof=1))


def _p_value(leanings: Doubles, n_first: int) -> float:
    """Exact up to 100,000 partitions, and from a fixed sample of as many beyond."""
    if 2 * n_first > len(leanings):
        return _p_value(-leanings[::-1], len(leanings) - n_first)
    observed = leanings[:n_first].sum() - 1e-12
    if math.comb(len(leanings), n_first) <= _MAX_PARTITIONS:
        return float(np.mean([sum(some) >= observed for some in combinations(leanings.tolist(), n_first)]))
    rng, n_as_large = np.random.default_rng(0), 1  # The observed partition counts too.
    for part in spans(_MAX_PARTITIONS - 1, BLOCK // len(leanings)):
        shuffled = rng.permuted(np.tile(leanings, (part.stop - part.start, 1)), axis=1)
        n_as_large += int(np.count_nonzero(shuffled[:, :n_first].sum(axis=1) >= observed))
    return n_as_large / _MAX_PARTITIONS
