"""Validation of per-document values, such as labels, against the pandas index of the documents."""

from typing import Any

import numpy as np


def require_same_index(X: Any, y: Any, name: str = "y") -> None:
    """Raise ValueError if `X` and the argument `name` are pandas objects whose indexes contradict.

    A default index, from 0 in order, contradicts only a reordering of itself: it may come from reset_index.
    """
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or len(X) != len(y) or X.index.equals(y.index):
        return
    positions = np.arange(len(X))
    has_default_index = any(np.array_equal(index, positions) for index in (X.index, y.index))
    if not has_default_index or set(X.index) == set(y.index):
        raise ValueError(
            f"X and {name} have different pandas indexes. To match them by index, pass {name}.loc[X.index]; "
            f"to match them by position, pass {name}.to_numpy()."
        )
