"""Confidence intervals that several models report."""

import math
from statistics import NormalDist


def wilson_interval(share: float, size: float, level: float) -> tuple[float, float]:
    """For a share of `size` independent draws. It keeps a width at 0 and 1."""
    spread = NormalDist().inv_cdf((1 + level) / 2) ** 2 / size
    middle = (share + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return min(share, max(0.0, middle - reach)), max(share, min(1.0, middle + reach))
