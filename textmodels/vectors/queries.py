"""What a query may be made of: keys, unseen words that subwords can compose, and vectors."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.errors import warn
from .._utils.key_errors import UnknownKey, position_of
from .._utils.types import Floats, Key, Longs
from .composition import Composer
from .lookup import find_rows, report_nonfinite_key, to_key_list
from .search import unit_rows

QueryTerm: TypeAlias = Key | NDArray[np.floating[Any]]  # a key, or a vector of its own
QueryTerms: TypeAlias = QueryTerm | Iterable[QueryTerm | tuple[QueryTerm, float]] | None


def is_vector(term: object) -> bool:
    """Floats are a vector. Integers, in a list or an array, are keys."""
    if isinstance(term, np.ndarray):
        return bool(term.dtype.kind == "f")
    return isinstance(term, list) and bool(term) and all(isinstance(x, float | np.floating) for x in term)


def weighted_terms(terms: Any, sign: int) -> Iterator[tuple[QueryTerm, float]]:
    if terms is None:
        return
    is_one = (
        isinstance(terms, str)
        or not isinstance(terms, Iterable)
        or (is_vector(terms) and getattr(terms, "ndim", 1) == 1)
    )
    for term in [terms] if is_one else terms:
        if isinstance(term, tuple) and len(term) == 2:
            yield term[0], sign * validation.real("A weight", term[1])
        else:
            yield term, sign


def validate_query(query: Any, ndim: int, vector_size: int) -> NDArray[Any]:
    array = np.asarray(query)
    if array.ndim != ndim or array.shape[-1] != vector_size:
        expected = f"(queries, {vector_size})" if ndim == 2 else f"({vector_size},)"
        raise ValueError(f"The query has shape {array.shape}, where {expected} is needed.")
    if not np.isfinite(array).all():
        raise ValueError("The query holds NaN or infinity.")
    return array


class KeyResolver(NamedTuple):
    """Maps the terms of a query to rows and vectors."""

    key_to_index: dict[Key, int]
    vectors: Floats
    get_composer: Callable[[], Composer] | None  # None without subwords

    def resolve_term(self, term: Any) -> tuple[int, NDArray[Any]]:
        """Return the row of `term`, or -1 if it is not a key, and its vector."""
        if is_vector(term):
            return -1, validate_query(term, 1, self.vectors.shape[1])
        if self.get_composer is None or validation.key(term) in self.key_to_index:
            return (row := position_of(term, self.key_to_index)), self.vectors[row]
        rows, vectors = self.resolve_keys([term])
        return int(rows[0]), vectors[0]

    def resolve_keys(self, keys: Iterable[object], require_trained: bool = True) -> tuple[Longs, Floats]:
        """Return each key's row and vector. A string that subwords compose has row -1.

        An unknown integer raises KeyError. With `require_trained`, so does a string without a trained n-gram.
        """
        if self.get_composer is None:
            return (rows := find_rows(self.key_to_index, keys)), self.vectors[rows]
        key_list = [key if type(key) is str else validation.key(key) for key in to_key_list(keys)]
        rows = np.array([self.key_to_index.get(key, -1) for key in key_list], np.int64)
        vectors, unseen = np.empty((len(rows), self.vectors.shape[1]), np.float32), np.flatnonzero(rows < 0)
        vectors[rows >= 0] = self.vectors[rows[rows >= 0]]
        if integers := [key_list[index] for index in unseen if isinstance(key_list[index], int)]:
            raise UnknownKey(integers[0], self.key_to_index)
        if strings := [str(key_list[index]) for index in unseen]:
            rows[unseen], vectors[unseen] = self.get_composer().compose_strings(strings, require_trained)
        return rows, vectors

    def resolve_word_sets(self, **sets: Iterable[Key]) -> list[Floats]:
        """Return the unit vectors of WEAT's sets x, y, a and b."""
        keys = {name: validation.distinct_keys(name, to_key_list(words)) for name, words in sets.items()}
        if empty := [name for name in keys if not keys[name]]:
            raise ValueError(f"{empty[0]} has no words.")
        for first, second in "xy", "ab":
            if both := [key for key in keys[first] if key in keys[second]]:
                raise ValueError(f"{both[0]!r} is in both {first} and {second}. Keep it in one.")
        with report_nonfinite_key(self.key_to_index, self.vectors):
            return [unit_rows(self.resolve_keys(words)[1]) for words in keys.values()]


def warn_if_composed(vocabularies: Sequence[Container[Key]], keys: Iterable[Key]) -> None:
    """In a study, a misspelt word must not pass for one that was in the text."""
    if unseen := [key for key in keys if any(key not in vocabulary for vocabulary in vocabularies)]:
        where = "the vocabulary" if len(vocabularies) == 1 else "the vocabulary of every run"
        warn(f"Not in {where}, and so composed from character n-grams: {', '.join(map(repr, unseen))}.")
