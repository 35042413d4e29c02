"""Whether, and how often, the next item of a session is one that the session already has.

Arrays have an entry for each kind of repeat: of the last item, and of an earlier item that is not the last.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.types import Doubles, Floats, Longs
from ..corpus.encoded import Encoded

REPEAT_KIND_COUNT = 2
_MIN_REPEAT_RATE = 0.001  # Excluding a rarer kind of repeat lowers the hit rate by at most this.
_EPSILON = 1e-7
_Z_SCORE, _SCALING_ROUNDS = 2, 30
_MIN_PRIOR_WEIGHT = 0.01  # for a kind of repeat that was excluded so far


class RepeatRule(NamedTuple):
    rates: Doubles  # the fractions of the fitted transitions that are such repeats
    weights: Doubles  # factors on the probabilities of such items, before they are normalized

    def reweight(self, probabilities: Floats, repeats: list[Longs]) -> None:
        """Apply `weights` in place. `repeats` is the result of `split_repeats`."""
        (last_rows, earlier_rows), (last_weight, earlier_weight) = repeats, self.weights.tolist()
        last, earlier = probabilities.take(last_rows), probabilities.take(earlier_rows)
        total = 1 + (last_weight - 1) * sum(last.tolist()) + (earlier_weight - 1) * sum(earlier.tolist())
        probabilities[last_rows], probabilities[earlier_rows] = last * last_weight, earlier * earlier_weight
        if total > 0:
            probabilities *= 1 / total

    def mask(self, scores: NDArray[Any], repeats: list[Longs]) -> None:
        """Set the scores of the items that may not recur to -1."""
        for rows, rate in zip(repeats, self.rates.tolist(), strict=True):
            if rate < _MIN_REPEAT_RATE:
                scores[rows] = -1


def split_repeats(history: Longs) -> list[Longs]:
    """Return the distinct rows of each kind. `history` has the last item first, and -1 for an unknown one."""
    distinct = dict.fromkeys(rows := history.tolist())
    distinct.pop(-1, None)
    last_count, array = int(bool(rows) and rows[0] >= 0), np.fromiter(distinct, np.int64, len(distinct))
    return [array[:last_count], array[last_count:]]


def measure_repeat_rates(text: Encoded) -> Doubles:
    """Return the fraction of the transitions in `text` that are repeats of each kind."""
    counts = np.zeros(REPEAT_KIND_COUNT)
    for batch in text.batches():
        offsets = text.offsets[batch.start : batch.stop + 1]
        sessions = np.repeat(np.arange(len(offsets) - 1, dtype=np.int64), np.diff(offsets))
        events = sessions * len(text.vocabulary) + text.ids[offsets[0] : offsets[-1]]
        immediate_count = np.count_nonzero(events[1:] == events[:-1])
        events.sort()
        counts += immediate_count, np.count_nonzero(events[1:] == events[:-1]) - immediate_count
    return counts / max(1, text.n_tokens - int(np.count_nonzero(np.diff(text.offsets))))


def fit_repeat_weights(
    rates: Doubles, predicted: Doubles, observed_counts: Doubles, prior_weights: Doubles
) -> Doubles:
    """Adjust `prior_weights` by iterative scaling, until each kind is predicted about as often as it occurs.

    `predicted` has a row for each held-out event, with the total probability of each kind of repeat. A weight
    moves only until its expected count is in the Poisson score interval of `observed_counts`.
    """
    weights = start = np.maximum(prior_weights, _MIN_PRIOR_WEIGHT) * (is_allowed := rates >= _MIN_REPEAT_RATE)
    centers, radii = observed_counts + _Z_SCORE**2 / 2, _Z_SCORE * np.sqrt(observed_counts + _Z_SCORE**2 / 4)
    for _ in range(_SCALING_ROUNDS):
        totals = np.maximum(1 + predicted @ (weights - 1), _EPSILON)
        exposures = np.maximum((1 / totals) @ predicted, _EPSILON)
        weights = np.clip(start, (centers - radii) / exposures, (centers + radii) / exposures) * is_allowed
    return weights
