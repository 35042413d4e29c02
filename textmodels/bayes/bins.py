"""Bins of a numeric variable. Its states' names hold the cuts, so other tools' formats keep them too."""

import numbers
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.types import Doubles
from .variable import Label

_NUMBER = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)\s*", re.ASCII | re.IGNORECASE)
_BIN_NAME = re.compile(r"under_(?P<first>[^_]+)|from_(?P<lower>[^_]+)(_to_(?P<upper>[^_]+))?")


def bin_names(cuts: Sequence[float]) -> tuple[str, ...]:
    """Such as under_30, from_30_to_50 and from_50. A number at a cut belongs to the bin above it."""
    texts = [np.format_float_positional(cut + 0.0, trim="-") for cut in cuts]
    return f"under_{texts[0]}", *(f"from_{a}_to_{b}" for a, b in pairwise(texts)), f"from_{texts[-1]}"


@lru_cache(maxsize=4096)
def cuts_of(states: tuple[Label, ...]) -> tuple[float, ...]:
    """Empty unless the states are just what `bin_names` gives."""
    cuts = tuple(number_of(str(state).removeprefix("from_").partition("_")[0]) for state in states[1:])
    return cuts if cuts and all(a < b for a, b in pairwise(cuts)) and bin_names(cuts) == states else ()


def parse_bin_edges(state: Label) -> tuple[float, float] | None:
    """Return the lower and upper edge of a state that is named as by `bin_names`, or None for another."""
    if not (match := _BIN_NAME.fullmatch(str(state))):
        return None
    lower, upper = number_of(match["lower"] or "-inf"), number_of(match["upper"] or match["first"] or "inf")
    return (lower, upper) if lower < upper else None


def number_of(cell: object) -> float:
    """NaN for what is neither a number nor the text of one."""
    if isinstance(cell, str):
        return float(cell) if _NUMBER.fullmatch(cell) else np.nan
    if isinstance(cell, bool) or not isinstance(cell, numbers.Number):
        return np.nan
    return float(cell) if isinstance(cell, float) else number_of(str(cell))  # A float32 is its digits.


def bins_of(cuts: Sequence[float], values: Doubles | float) -> NDArray[np.intp]:
    return np.searchsorted(cuts, values, side="right")


def equal_frequency_cuts(values: Doubles, counts: NDArray[Any], bins: int) -> list[float]:
    """`values` are distinct and rising. After a very common one, the other bins share the rest equally."""
    ends, cuts, start = counts.cumsum(), [], 0
    for left in range(bins, 1, -1):
        if start == len(values) - 1:
            break
        taken = ends[start - 1] if start else 0
        start += 1 + int(np.abs(ends[start:-1] - taken - (ends[-1] - taken) / left).argmin())
        cuts.append(_shortest_number(float(values[start - 1]), float(values[start])))
    return [cut for cut in cuts if np.isfinite(cut)]


def _shortest_number(low: float, high: float) -> float:
    """Above `low` and at most `high`."""
    rounded = (float(f"{near:.{digits}g}") for digits in range(1, 18) for near in (high, low / 2 + high / 2))
    return next(number for number in rounded if low < number <= high)
