"""How far correlated draws can be trusted: R-hat and effective sample size.

Each chain is split in two, so that one that drifts disagrees with itself (Gelman et al., Bayesian Data
Analysis, third edition, sections 11.4 and 11.5).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._utils.types import Doubles


def rhat(shares: Doubles, length: int) -> Doubles:
    """For each column: a state's share of the `length` draws in each half chain, one a row."""
    if length < 2:
        return np.full(shares.shape[1], np.nan)
    within = (shares * (1 - shares)).mean(axis=0) * length / (length - 1)
    pooled = within * (length - 1) / length + shares.var(axis=0, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(pooled > 0, np.sqrt(pooled / within), 1.0)


def effective_size(draws: NDArray[Any]) -> float:
    """Of (chains, samples) numbers, by Geyer's initial monotone sequence. NaN if they never vary."""
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, draws.shape[1] - length :]]).astype(np.float64)
    if length < 2 or halves.min() == halves.max():
        return math.nan
    means = halves.mean(axis=1, keepdims=True)
    spectrum = np.fft.rfft(halves - means, 1 << (2 * length - 1).bit_length())
    covariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=0))[:length] / length
    within = covariance[0] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[0] + means.var(ddof=1))
    correlation[0] = 1
    pairs = np.minimum.accumulate(correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    return float(halves.size / max(2 * pairs[pairs > 0].sum() - 1, 1 / math.log10(halves.size + 10)))
