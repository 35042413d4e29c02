"""An orthogonal map between two spaces: Procrustes, refined by CSLS (Conneau et al., 2018)."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from .._utils import validation
from .._utils.arrays import select_top_k
from .._utils.caching import cached_property, forget_caches
from .._utils.errors import warn
from .._utils.key_errors import position_of
from .._utils.types import Floats, Key, Longs, PathLike, State
from ..base.constraints import BOOLEAN
from ..base.estimator import Estimator
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import get_state, load_from_state
from .evaluation_files import read_pairs
from .keyed_vectors import KeyedVectors, vectors_of, with_vectors
from .lookup import Neighbours, find_rows, pair_keys_with_scores
from .search import nearest_rows, unit_rows

_FREQUENT = 10_000  # words of each space, whose vectors are good enough to learn from
_CSLS_NEIGHBOURS = 10  # neighbours that measure how much of a hub a word is
_ROUNDS = 5


@stored_as("Alignment")
class Alignment(Estimator):
    """Rotates a source space onto a target space: two languages, or one language in two corpora.

    Parameters
    ----------
    refine : add pairs of frequent words that are each other's best match, fit again, and repeat.

    Attributes
    ----------
    matrix_ : the map; a source vector times it lies in the target space.
    n_pairs_ : how many of the given pairs were in both spaces.
    """

    matrix_: Floats
    n_pairs_: int
    _source: KeyedVectors = stored_field("source")
    _target: KeyedVectors = stored_field("target")
    _centres: list[Floats] = stored_field("centres")

    _parameter_constraints: ClassVar = {"refine": BOOLEAN}

    def __init__(self, *, refine: bool = True) -> None:
        self.refine = refine

    def fit(
        self,
        source: KeyedVectors,
        target: KeyedVectors,
        pairs: Iterable[tuple[Key, Key]] | Mapping[Key, Key] | PathLike | None = None,
    ) -> Self:
        """`pairs` are source and target keys, or a file of them. None: the keys that both have."""
        refine = self._checked().refine
        source, target = vectors_of(source), vectors_of(target)
        seeds = _rows_of_pairs(source, target, pairs)
        if len(seeds) < min(source.vector_size, target.vector_size):
            warn(f"Only {len(seeds)} pairs are in both spaces. A map needs one for each dimension.")
        source, target = (with_vectors(kv, kv.vectors) for kv in (source, target))
        # The means of the paired words correspond, where those of two whole vocabularies need not.
        units = [kv.get_normed_vectors() for kv in (source, target)]
        centres = [rows[paired].mean(axis=0) for rows, paired in zip(units, seeds.T, strict=True)]
        left, right = map(_centred, units, centres)
        known = left[seeds[:, 0]].T.astype(np.float64) @ right[seeds[:, 1]] + np.outer(*centres)
        matrix, left, right = _nearest_orthogonal(known), left[_frequent(source)], right[_frequent(target)]
        for _ in range(_ROUNDS * refine):
            found_left, found_right = _mutual_matches(unit_rows(left @ matrix), right)
            matrix = _nearest_orthogonal(known + left[found_left].T @ right[found_right])
        self._set(source, target, centres, matrix, len(seeds))
        return self

    def transform(self, source: KeyedVectors) -> KeyedVectors:
        """Vectors of the source space, rotated into the target space."""
        if (source := vectors_of(source)).vector_size != len(self.matrix_):
            raise ValueError(f"The map takes {len(self.matrix_)} dimensions, not {source.vector_size}.")
        return with_vectors(source, source.vectors @ self.matrix_)

    def translate(self, key: Key, topn: int = 5) -> Neighbours:
        """The target keys that best match a source key, with their CSLS scores.

        That is twice the cosine, less each word's mean cosine with its nearest words in the other space. It
        keeps hubs, which are near to everything, from being the translation of everything.
        """
        topn, (left, right) = validation.integer("topn", topn, 0), self._spaces
        cosines = right @ left[position_of(key, self._source.key_to_index)]
        scores = (
            2 * cosines
            - self._hubness
            - np.partition(cosines, -min(_CSLS_NEIGHBOURS, len(right)))[-_CSLS_NEIGHBOURS:].mean()
        )
        best = select_top_k(scores, topn)
        return pair_keys_with_scores(self._target.index_to_key, best, scores[best])

    def drift(self, keys: Iterable[Key] | None = None, *, topn: int = 20) -> Neighbours:
        """The keys whose two vectors differ most, with 1 - cosine.

        Without `keys`, those that both spaces have. Where counts are known, only the 10,000 most frequent of
        each: a rare word's vector is mostly noise, which would pass for drift.
        """
        self._require_fitted()
        topn, source, target = validation.integer("topn", topn, 0), self._source, self._target
        if keys is None:
            in_source, in_target = (
                kv.index_to_key if kv.counts is None else [kv.index_to_key[row] for row in _frequent(kv)]
                for kv in (source, target)
            )
            keys = list(filter(set(in_target).__contains__, in_source))
        rows = find_rows(source.key_to_index, keys)
        others = find_rows(target.key_to_index, [source.index_to_key[row] for row in rows])
        moved, fixed = unit_rows(source.vectors[rows] @ self.matrix_), unit_rows(target.vectors[others])
        distances = (1 - np.einsum("ij,ij->i", moved, fixed)).clip(0, 2)
        order = select_top_k(distances, topn)
        return pair_keys_with_scores(source.index_to_key, rows[order], distances[order])

    @cached_property
    def _spaces(self) -> tuple[Floats, Floats]:
        self._require_fitted()
        units = (kv.get_normed_vectors() for kv in (self._source, self._target))
        left, right = map(_centred, units, self._centres)
        return unit_rows(left @ self.matrix_), right

    @cached_property
    def _hubness(self) -> Floats:
        left, right = self._spaces
        _, cosines = nearest_rows(left, right, _CSLS_NEIGHBOURS, _frequent(self._source, 3 * _FREQUENT))
        return np.asarray(cosines.mean(axis=1))

    def _set(
        self, source: KeyedVectors, target: KeyedVectors, centres: list[Floats], matrix: Floats, n_pairs: int
    ) -> None:
        forget_caches(self)
        self._centres = centres
        self._source, self._target, self.matrix_, self.n_pairs_ = source, target, matrix, n_pairs

    def _learned_state(self) -> State:
        spaces = {"source": get_state(self._source), "target": get_state(self._target)}
        return {
            **spaces,
            "centres": np.concatenate(self._centres),
            "matrix": self.matrix_,
            "n_pairs": self.n_pairs_,
        }

    def _restore_learned(self, state: State) -> None:
        source = load_from_state(KeyedVectors, state["source"])
        target = load_from_state(KeyedVectors, state["target"])
        matrix = read_array(state, "matrix", np.float32, source.vector_size, target.vector_size)
        centres = np.split(read_array(state, "centres", np.float32, sum(matrix.shape)), [len(matrix)])
        self._set(source, target, centres, matrix, validation.integer("n_pairs", state["n_pairs"]))


def _rows_of_pairs(source: KeyedVectors, target: KeyedVectors, pairs: Any) -> Longs:
    """A key that a space lacks may be there in lower case, as dictionaries write names with capitals."""

    in_source, in_target = source.key_to_index, target.key_to_index

    def row(rows: dict[Key, int], key: Key) -> int | None:
        return rows.get(key, rows.get(key.lower() if isinstance(key, str) else key))

    if pairs is None:
        pairs = [(key, key) for key in source if key in in_target]
    elif isinstance(pairs, str | os.PathLike):
        pairs = read_pairs(pairs)
    elif hasattr(pairs, "itertuples"):
        pairs = pairs.itertuples(index=False)
    found = []
    for pair in pairs.items() if isinstance(pairs, Mapping) else pairs:
        if isinstance(pair, str) or not isinstance(pair, Iterable) or len(pair := tuple(pair)) != 2:
            raise TypeError(f"A pair is a source key and a target key, not {pair!r:.60}.")
        found.append((row(in_source, validation.key(pair[0])), row(in_target, validation.key(pair[1]))))
    if not (usable := [rows for rows in dict.fromkeys(found) if None not in rows]):
        raise ValueError(
            "No pair is in both spaces. Pass pairs of a source key and a target key, in that order."
        )
    return np.array(usable, np.int64)


def _centred(units: Floats, centre: Floats) -> Floats:
    """Unit vectors about a mean. What all words share says nothing about which match."""
    return unit_rows(units - centre)


def _frequent(space: KeyedVectors, count: int = _FREQUENT) -> Longs:
    """Without counts, the first rows, which in most files are the most frequent."""
    order = np.arange(len(space)) if space.counts is None else np.argsort(-space.counts, kind="stable")
    return np.sort(order[:count])


def _nearest_orthogonal(matrix: Any) -> Floats:
    """For X'Y, the W that brings XW closest to Y: the solution of Procrustes' problem."""
    u, _, vt = np.linalg.svd(matrix, full_matrices=False)
    return np.ascontiguousarray(u @ vt, np.float32)


def _mutual_matches(left: Floats, right: Floats) -> tuple[Longs, Longs]:
    """The rows that are each other's best by CSLS, among their nearest by cosine."""
    forth, back = nearest_rows(right, left, _CSLS_NEIGHBOURS), nearest_rows(left, right, _CSLS_NEIGHBOURS)
    to_right, to_left = (
        rows[np.arange(len(rows)), np.argmax(2 * cosines - other_cosines.mean(axis=1)[rows], axis=1)]
        for (rows, cosines), (_, other_cosines) in [(forth, back), (back, forth)]
    )
    mutual = np.flatnonzero(to_left[to_right] == np.arange(len(left)))
    return mutual, to_right[mutual]
