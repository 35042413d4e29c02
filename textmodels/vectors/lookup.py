"""Conversion between keys and row indices."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from .._ext.text import ids as kernels
from .._utils.key_errors import position_of
from .._utils.types import Floats, Key, Longs
from .search import NotFinite

Neighbours: TypeAlias = list[tuple[Key, float]]


def to_key_list(keys: Iterable[object]) -> list[Any]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise TypeError(f"A list of keys is needed, such as [{keys!r:.40}].")
    return list(keys.tolist() if isinstance(keys, np.ndarray) else keys)


def find_rows(key_to_index: dict[Key, int], keys: Iterable[object]) -> Longs:
    """Return the row of each of `keys`. An unknown key raises KeyError."""
    key_list = to_key_list(keys)
    rows = np.empty(len(key_list), np.int64)
    kernels.look_up(key_list, key_to_index, lambda key: position_of(key, key_to_index), rows)
    return rows


def pair_keys_with_scores(index_to_key: Sequence[Key], rows: Longs, scores: Floats) -> Neighbours:
    return list(zip(map(index_to_key.__getitem__, rows.tolist()), scores.tolist(), strict=True))


@contextmanager
def report_nonfinite_key(keys: Iterable[Key], vectors: Floats) -> Iterator[None]:
    """Convert `NotFinite` to a ValueError that names the first key whose vector is not finite."""
    try:
        yield
    except NotFinite:
        nonfinite = (key for key, row in zip(keys, vectors, strict=True) if not np.abs(row).max() < 1e34)
        raise ValueError(
            f"The vector of {next(nonfinite, 'the query')!r} holds NaN, infinity or a number near it."
        ) from None
