"""Which words a model keeps, by gensim's rules."""

from collections.abc import Callable, Container

import numpy as np

from .._utils.types import Key
from ..corpus.vocabulary import Vocabulary
from .utils import RULE_DISCARD, RULE_KEEP

TrimRule = Callable[[Key, int, int], int | None]


def chosen_words(
    seen: Vocabulary, least: int, max_words: int | None, rule: TrimRule | None, known: Container[Key] | None
) -> tuple[Vocabulary, int]:
    """With the least count that a word needed. `known` words are counted however rare they are here."""
    if max_words is not None and max_words < len(seen):
        least = max(least, int(seen.counts[max_words]) + 1)  # Words that tie all go.
    kept = seen.counts >= least
    for row, word in enumerate(seen) if rule or known else ():
        verdict = rule(word, int(seen.counts[row]), least) if rule else None
        is_known = known is not None and word in known
        kept[row] = is_known or verdict == RULE_KEEP or (kept[row] and verdict != RULE_DISCARD)
    if known is None and not kept.any():
        raise RuntimeError(
            f"No word reaches min_count={least}: the largest count is {seen.counts.max(initial=0)}."
        )
    return Vocabulary([seen.words[i] for i in np.flatnonzero(kept)], seen.counts[kept]), least
