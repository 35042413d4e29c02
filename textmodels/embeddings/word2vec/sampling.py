"""The subsampling of frequent words, and the distribution of noise words."""

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Longs


def keep_chances(counts: Longs, sample: float) -> Doubles:
    """By the original tool's rule, a word with share f survives with probability sqrt(t / f) + t / f."""
    rarity = (sample or 1) * float(counts.sum()) / counts
    return np.asarray(np.minimum(np.sqrt(rarity) + rarity, 1))


def kept_counts(counts: Longs, sample: float) -> Doubles:
    """How many of each word's tokens survive subsampling, on average."""
    return counts * keep_chances(counts, sample)


def keep_thresholds(counts: Longs, sample: float) -> NDArray[np.uint32]:
    """The chances out of 2^31 up to the last word that is thinned, and one more entry for all the rest."""
    chances = keep_chances(counts, sample)
    n_thinned = np.flatnonzero(chances < 1).max(initial=-1) + 1
    return np.array(np.ceil(np.append(chances[:n_thinned], 1) * 2**31), np.uint32)


def noise_weights(counts: Longs, exponent: float) -> Doubles:
    """In proportion to count^exponent, the largest being 1 so that no power overflows."""
    weights: Doubles = (counts / (counts.max() if exponent > 0 else counts.min())) ** exponent
    return weights


def simpson(weights: Doubles) -> float:
    """Simpson's index: the chance that two draws by these weights give the same word."""
    return float(np.square(weights / weights.sum()).sum())
