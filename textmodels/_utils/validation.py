"""Argument checks. Each returns the value as a plain Python object or names what is wrong."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, KeysView, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from .types import Key


def integer(name: str, value: object, minimum: int = 1, maximum: int = 2**63 - 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}.")
    if int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}, not {value}.")
    return int(value)


def optional_integer(name: str, value: object, minimum: int = 1) -> int | None:
    return None if value is None else integer(name, value, minimum)


def real(name: str, value: object, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {value}.")
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, not {value}.")
    if number > maximum:
        raise ValueError(f"{name} must be at most {maximum:g}, not {value}.")
    return number


def positive(name: str, value: object) -> float:
    number = real(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, not {value}.")
    return number


def level(value: object) -> float:
    """Of an interval."""
    if not 0 < (share := real("level", value)) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {value}.")
    return share


def flag(name: str, value: object) -> bool:
    """A bool, or 0 or 1 as in gensim's `sg=1`."""
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def choice(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def count_or_share(name: str, value: object) -> float:
    """Of documents, as `min_df` and `max_df` are: an int is a count, and a float a share."""
    return integer(name, value, 0) if isinstance(value, numbers.Integral) else real(name, value, 0, 1)


def documents(name: str, value: object, n_documents: int) -> float:
    """A count or a share, as a number of documents."""
    bound = count_or_share(name, value)
    return bound if isinstance(bound, int) else bound * n_documents


def ngram_range(value: object) -> tuple[int, int]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise TypeError(f"ngram_range must be a pair, such as (1, 2) for words and bigrams, not {value!r}.")
    shortest = integer("The first of ngram_range", value[0], 1, 32)
    return shortest, integer("The second of ngram_range", value[1], shortest, 32)


def vocabulary_limits(min_count: object, max_vocab: object) -> tuple[int, int | None]:
    return integer("min_count", min_count, minimum=0), optional_integer("max_vocab", max_vocab)


def generator(seed: object) -> np.random.Generator:
    """A private generator. `None` asks for fresh entropy."""
    return np.random.default_rng(optional_integer("seed", seed, minimum=0))


def is_key(value: object) -> TypeGuard[str | int | np.integer[Any]]:
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def key(value: object) -> Key:
    """A `str` or `int`, also from NumPy's scalar types."""
    if not is_key(value):
        raise TypeError(f"keys and tokens must be str or int, not {value!r:.40} ({type(value).__name__}).")
    return str.__str__(value) if isinstance(value, str) else int(value)


def distinct_keys(name: str, values: Iterable[object]) -> list[Key]:
    if isinstance(values, Mapping):
        by_position = all(isinstance(position, int) for position in values)  # as in gensim's Dictionary
        way_out = "[d[i] for i in range(len(d))]" if by_position else "sorted(d, key=d.get)"
        raise TypeError(f"{name} must be a list in the order of the matrix. For a mapping d, pass {way_out}.")
    if isinstance(values, str | set | frozenset):
        raise TypeError(
            f"{name} must be a sequence in the order of the matrix, not a {type(values).__name__}."
        )
    # A dict's keys view is in insertion order. If the dict maps each key to its index, that order applies.
    mapping = getattr(values, "mapping", None) if isinstance(values, KeysView) else None
    if mapping and all(map(is_key, mapping.values())) and set(mapping.values()) == set(range(len(mapping))):
        values = sorted(mapping, key=mapping.get)
    keys = list(map(key, values))
    if len(set(keys)) < len(keys):
        raise ValueError(f"In {name}, {Counter(keys).most_common(1)[0][0]!r} is given twice.")
    return keys
