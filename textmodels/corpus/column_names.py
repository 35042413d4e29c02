"""Validation of the names that a caller gives for the rows or columns of a matrix."""

from collections.abc import Iterable, KeysView, Set, ValuesView
from typing import Any

import numpy as np

from .._utils import validation
from .._utils.types import Key


def validate_column_names(name: str, words: Any) -> list[Key]:
    """Return the argument `name` as a list of distinct keys in column order.

    A view of a mapping between words and column indices is ordered by those indices, not by insertion.
    """
    if isinstance(words, ValuesView):
        indices = list(getattr(words, "mapping", None) or getattr(words, "_mapping", ()))
        if indices and _is_permutation(indices):
            words = [word for _, word in sorted(zip(indices, words, strict=True))]
    elif isinstance(words, Set) and not isinstance(words, KeysView):
        raise TypeError(
            f"{name} must be a sequence in the order of the matrix, not a {type(words).__name__}."
        )
    elif hasattr(words, "iloc") and words.ndim == 1:
        _validate_series(name, words)
    return validation.distinct_keys(name, words)


def _validate_series(name: str, words: Any) -> None:
    """Raise ValueError if the index of a pandas Series contradicts its use by position."""
    if words.dtype.kind in "iu" and any(isinstance(label, str) for label in words.index):
        raise ValueError(
            f"{name} is a Series of integers with the words in its index. If the integers are column "
            f"indices, pass {name}.sort_values().index; otherwise pass {name}.index."
        )
    if not words.index.is_monotonic_increasing and _is_permutation(words.index):
        raise ValueError(
            f"{name} is a Series whose index is not in order. If the index gives each word's column, pass "
            f"{name}.sort_index(); if the position does, pass {name}.tolist()."
        )


def _is_permutation(values: Iterable[object]) -> bool:
    """Return whether `values` are the integers from 0, in any order."""
    indices: list[Any] = list(values)
    is_integer = all(isinstance(index, int | np.integer) for index in indices)
    return is_integer and sorted(indices) == list(range(len(indices)))
