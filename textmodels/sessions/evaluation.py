"""How well the last item of each session is predicted from those before it."""

from collections.abc import Iterator

import numpy as np

from .._utils.types import Doubles, Floats, Ids, Longs
from ..corpus.encoded import Encoded
from ..stats.intervals import wilson_interval
from ..tables.table import Table
from .recommender import Recommender

_LEVEL = 0.95


def last_items(text: Encoded, rows: Ids | Longs, sessions: Longs) -> Iterator[tuple[Longs, int]]:
    """Yield each session's history, as a `Recommender` takes it, and its last item.

    `rows` has the model's row for each id of the text, and -1 for an unknown item.
    """
    for start, stop in zip(text.offsets[sessions].tolist(), text.offsets[sessions + 1].tolist(), strict=True):
        items = rows[text.ids[start:stop]][::-1].astype(np.int64)
        yield items[1:], int(items[0])


def by_counts(recommender: Recommender, previous: int) -> Doubles:
    """What most often came right after that item; of equals, the more popular."""
    scores: Doubles = recommender.popular.astype(np.float64)
    if previous >= 0:
        items, chances = recommender.follows.of(previous)
        scores[items] += np.rint(chances * recommender.follows.totals[previous])
    return scores


def rank_of(scores: Floats | Doubles, item: int) -> float:
    """Return the rank from 1, as in `recommend`: infinite for an unknown item or a negative score."""
    if item < 0 or scores[item] < 0:
        return np.inf
    return 1 + int(
        np.count_nonzero(scores[:item] >= scores[item]) + np.count_nonzero(scores[item:] > scores[item])
    )


def summary(ranks: dict[str, list[float]], topn: int) -> Table:
    found = np.array(list(ranks.values()))
    is_hit = found <= topn
    rates, mrr = is_hit.mean(axis=1), (is_hit / found).mean(axis=1)
    low, high = np.transpose([wilson_interval(rate, found.shape[1], _LEVEL) for rate in rates])
    return Table({"method": list(ranks), "hit_rate": rates, "low": low, "high": high, "mrr": mrr})
