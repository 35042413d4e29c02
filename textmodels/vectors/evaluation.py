"""Scores vectors on analogy questions and on people's ratings of word pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .._utils.errors import warn
from .._utils.types import Doubles, Floats, Key, Longs, PathLike
from ..serialization.pickling import stored_as
from .evaluation_files import read_questions, read_ratings
from .search import nearest_rows, unit_rows


@stored_as("AnalogyScore", keys=["correct", "answered", "total", "sections"])
@dataclass(frozen=True)
class AnalogyScore:
    correct: int
    answered: int
    """The questions whose four words are all known."""
    total: int
    sections: dict[str, "AnalogyScore"] = field(default_factory=dict, repr=False)

    @property
    def accuracy(self) -> float:
        """Among the answered questions; NaN if there are none."""
        return self.correct / self.answered if self.answered else math.nan

    @property
    def coverage(self) -> float:
        return self.answered / self.total

    def __repr__(self) -> str:
        return f"AnalogyScore(accuracy={self.accuracy:.4f}, coverage={self.coverage:.4f}, total={self.total})"


@stored_as("SimilarityScore", keys=["spearman", "pearson", "coverage"])
@dataclass(frozen=True)
class SimilarityScore:
    spearman: float
    pearson: float
    coverage: float
    """The share of pairs whose two words are known. The others are left out."""


def answered_questions(
    keys: Sequence[Key], vectors: Floats, path: PathLike
) -> list[tuple[str, list[str], bool | None]]:
    """Each question's section, its words, and whether the answer was right; None if a word is unknown."""
    sections, questions = read_questions(path)
    index, first_variant = _caseless(keys)
    rows = np.array([[index.get(_folded(word), -1) for word in question] for question in questions])
    answered = rows.min(axis=1) >= 0
    correct = np.zeros(len(rows), bool)
    if answered.any():
        a, b, c, d = rows[answered].T
        queries = unit_rows(unit_rows(vectors[b]) - unit_rows(vectors[a]) + unit_rows(vectors[c]))
        # Enough neighbours to get past the question's own words, in all their spellings.
        found = first_variant[nearest_rows(vectors, queries, 3 * np.bincount(first_variant).max() + 1)[0]]
        is_new = (found != a[:, None]) & (found != b[:, None]) & (found != c[:, None])
        correct[answered] = is_new.any(axis=1) & (found[np.arange(len(d)), is_new.argmax(axis=1)] == d)
    else:
        warn(f"No question in {path} has all four words among the first {len(keys):,} keys.")
    verdicts = [bool(right) if known else None for right, known in zip(correct, answered, strict=True)]
    return list(zip(sections, questions, verdicts, strict=True))


def score_analogies(keys: Sequence[Key], vectors: Floats, path: PathLike) -> AnalogyScore:
    def score(verdicts: list[bool | None]) -> tuple[int, int, int]:
        return verdicts.count(True), len(verdicts) - verdicts.count(None), len(verdicts)

    questions = answered_questions(keys, vectors, path)
    names = dict.fromkeys(name for name, _, _ in questions if name)
    sections = {
        name: AnalogyScore(*score([right for own, _, right in questions if own == name])) for name in names
    }
    return AnalogyScore(*score([right for _, _, right in questions]), sections)


def rated_cosines(
    keys: Sequence[Key],
    vectors: Floats,
    path: PathLike,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> tuple[Doubles, Doubles]:
    """Each pair's rating, and its cosine; NaN if a word is unknown."""
    pairs, ratings = read_ratings(path, delimiter, encoding)
    index, _ = _caseless(keys)
    rows = np.array([[index.get(_folded(word), -1) for word in pair] for pair in pairs])
    known, cosines = (rows >= 0).all(axis=1), np.full(len(pairs), np.nan)
    first, second = (unit_rows(vectors[column]) for column in rows[known].T)
    cosines[known] = (first * second).sum(axis=1)
    return np.array(ratings), cosines


def score_similarity(keys: Sequence[Key], vectors: Floats, path: PathLike) -> SimilarityScore:
    from scipy.stats import rankdata  # slow to import

    ratings, cosines = rated_cosines(keys, vectors, path)
    known = ~np.isnan(cosines)
    both = np.array([ratings[known], cosines[known]])
    if known.sum() < 2 or not np.ptp(both, axis=1).all():
        warn(f"{known.sum()} of the {len(known)} pairs in {path} are known, which gives no correlation.")
        return SimilarityScore(math.nan, math.nan, float(known.mean()))
    spearman, pearson = np.corrcoef(rankdata(both, axis=1))[0, 1], np.corrcoef(both)[0, 1]
    return SimilarityScore(float(spearman), float(pearson), float(known.mean()))


def _folded(key: Key) -> str:
    return str(key).casefold()


def _caseless(keys: Sequence[Key]) -> tuple[dict[str, int], Longs]:
    """The first row for each spelling without case, and that row for each key."""
    index: dict[str, int] = {}
    return index, np.array([index.setdefault(_folded(key), row) for row, key in enumerate(keys)], np.int64)
