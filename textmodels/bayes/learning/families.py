"""The cache of scored families, from which the search picks each variable's parents.

Extending a family scores it with each other variable as one more parent. Those that gain become candidates.
A family is known by the sum of a random number for its child and one for each parent (Zobrist hashing).
"""

import itertools
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._ext.bayes import scores as kernels
from ..._utils.arrays import BLOCK, offsets_of, spans
from ..._utils.memory import require_memory
from ..._utils.progress import Progress
from ..._utils.threads import log_threads
from ..._utils.types import Doubles, Ids, Longs
from .constraints import MAX_CELLS, Constraints
from .interventions import Mask
from .variables import States

END = -1  # fills a row of parents
_BEST_EXTENSIONS = 48  # that are kept of a family
_EXHAUSTIVE = 500  # So many of the smallest families are extended whether or not they gain.
_BYTES_AT_ONCE = 300_000_000  # about 0.1 s of a thread, after which Python sees Ctrl-C


class Families(NamedTuple):
    children: NDArray[np.int16]
    parents: NDArray[np.int16]  # a row for each family, which ends in END

    @classmethod
    def of(cls, families: list[tuple[int, list[int]]], width: int) -> Self:
        rows = [[*parents, *[END] * (width - len(parents))] for _, parents in families]
        return cls(np.array([child for child, _ in families], np.int16), np.array(rows, np.int16))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: NDArray[np.integer] | slice) -> Self:
        return type(self)(self.children[rows], self.parents[rows])


class Scorer:
    """BIC (Schwarz, 1978) or, with a `prior` above 0, BDeu (Buntine, 1991), in natural logarithms."""

    def __init__(
        self, states: States, sizes: list[int], was_set: Mask | None, prior: float, threads: int
    ) -> None:
        self.sizes = np.array(
            [*sizes, 1], np.int64
        )  # A last, constant variable stands for no further parent.
        variables, self.rows = states.shape
        row_bytes = sum(sizes) // 2 + 32
        require_memory(
            self.rows * (row_bytes + 3 * variables + 8 * threads), "The search", "Learn from fewer rows."
        )
        columns = np.zeros((variables + 1, self.rows), np.uint8)
        columns[:-1] = states
        flags = None if was_set is None else np.ascontiguousarray(was_set).view(np.uint8)
        self._kernel = kernels.Scorer(columns, flags, offsets_of(self.sizes), prior, MAX_CELLS, threads)
        self.at_once = threads * max(
            1, min(_BYTES_AT_ONCE // (self.rows * (row_bytes + 64)), BLOCK // row_bytes)
        )

    def extended(self, families: Families) -> Doubles:
        """[i, z] is the score of family i with the further parent z. The last column is its own score."""
        scores = np.empty((len(families.children), len(self.sizes)))
        log_threads("Scoring families", self._kernel.extend(families.children, families.parents, scores))
        return scores


class Candidates:
    """Sorted by child, and best first. Each variable has at least the family of its required parents."""

    def __init__(self, scorer: Scorer, constraints: Constraints, bar: Progress) -> None:
        self._scorer, self._constraints, self._bar = scorer, constraints, bar
        self._size, width = len(constraints.required), constraints.max_parents + 1
        self.tolerance = 1e-9 + 1e-12 * scorer.rows * math.log(scorer.rows + 1)  # above any rounding error
        self._child_keys, self._parent_keys = np.random.default_rng(0).integers(
            2**63, size=(2, self._size + 1)
        )
        self._parent_keys[END] = 0
        self._is_required = np.zeros((self._size, self._size + 1), bool)
        for child, parents in enumerate(constraints.required.parents):
            self._is_required[child, parents] = True
        self.families = Families(np.empty(0, np.int16), np.empty((0, width), np.int16))
        self.scores, self._extended = np.empty(0), np.empty(0, np.int64)
        self.extend(Families.of(self._smallest_families(), width))

    def extend(self, families: Families) -> None:
        """Those of them that have not been extended before."""
        fresh = _new_among(keys := self._keys(families), self._extended)
        if not len(fresh):
            return
        self._extended = np.concatenate([self._extended, keys[fresh]])
        parts = [
            self._extensions(families.take(fresh[part])) for part in spans(len(fresh), self._scorer.at_once)
        ]
        found = Families.joined([part for part, _ in parts])
        scores = np.concatenate([part for _, part in parts])
        new = _new_among(self._keys(found), self._keys(self.families))
        found, scores = (
            Families.joined([self.families, found.take(new)]),
            np.concatenate([self.scores, scores[new]]),
        )
        order = np.argsort(-scores, kind="stable")
        order = order[np.argsort(found.children[order], kind="stable")]
        self.families, self.scores = found.take(order), scores[order]

    def without_one_parent(self, families: Families) -> Families:
        """Extending these tries each way to drop a parent or to swap one."""
        rows, places = np.nonzero(
            (families.parents != END) & ~self._is_required[families.children[:, None], families.parents]
        )
        columns = np.arange(width := families.parents.shape[1])
        columns = np.minimum(columns + (columns >= places[:, None]), width - 1)
        return Families(families.children[rows], families.parents[rows[:, None], columns])

    def index(self) -> tuple[Longs, Longs, Ids]:
        """The offsets of each child's families; and for each parent, the offsets and numbers of its."""
        children, parents = self.families
        rows, places = np.nonzero(parents != END)
        used = parents[rows, places]
        offsets = (offsets_of(np.bincount(each, minlength=self._size)) for each in (children, used))
        return (
            next(offsets),
            next(offsets),
            np.append(rows[np.argsort(used, kind="stable")], 0).astype(np.int32),
        )

    def _keys(self, families: Families) -> Longs:
        keys: Longs = self._child_keys[families.children] + self._parent_keys[families.parents].sum(axis=1)
        return keys

    def _smallest_families(self) -> list[tuple[int, list[int]]]:
        """With few variables this is all families, so parents that matter only together are found too."""
        required, allowed, max_parents = self._constraints
        families = list(enumerate(required.parents))
        for more in range(1, max_parents):
            if len(families) + self._size * math.comb(self._size - 1, more) > _EXHAUSTIVE:
                break
            for child, parents in enumerate(required.parents):
                free = np.flatnonzero(allowed[child] & ~self._is_required[child, :-1]).tolist()
                for added in itertools.combinations(free, more) if len(parents) + more < max_parents else ():
                    if math.prod(required.sizes[v] for v in (child, *parents, *added)) <= MAX_CELLS:
                        families.append((child, [*parents, *added]))
        return families

    def _extensions(self, families: Families) -> tuple[Families, Doubles]:
        """The families themselves, and their best extensions."""
        (children, parents), sizes = families, self._scorer.sizes
        scores = self._scorer.extended(families)
        own, counts = scores[:, -1].copy(), (parents != END).sum(axis=1)
        cells = sizes[children] * sizes[parents].prod(axis=1)
        np.put_along_axis(scores, parents, -np.inf, axis=1)
        others = scores[:, :-1]
        others[~self._constraints.allowed[children] | (cells[:, None] * sizes[:-1] > MAX_CELLS)] = -np.inf
        others[counts == self._constraints.max_parents] = -np.inf
        is_kept = others > own[:, None] + self.tolerance
        if self._size > _BEST_EXTENSIONS:
            is_kept &= others >= np.partition(others, -_BEST_EXTENSIONS, axis=1)[:, -_BEST_EXTENSIONS, None]
        rows, added = np.nonzero(is_kept)
        larger = families.take(rows)
        larger.parents[np.arange(len(rows)), counts[rows]] = added
        self._bar.advance(others.size)
        return Families.joined([families, larger]), np.concatenate([own, others[rows, added]])


def _new_among(keys: Longs, known: Longs) -> NDArray[np.intp]:
    """The first position of each key that is not known."""
    distinct, firsts = np.unique(keys, return_index=True)
    return firsts[~np.isin(distinct, known, assume_unique=True)]
