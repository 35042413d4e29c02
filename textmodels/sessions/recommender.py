"""p(next item | history), as a blend of simple predictors whose weights are learned on held-out items.

That is deleted interpolation (Jelinek and Mercer, 1980). docs/sessions.md describes each predictor.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._ext.sessions import softmax as kernels
from .._utils.arrays import select_top_k
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Floats, Longs
from .repeats import REPEAT_KIND_COUNT, split_repeats

PREDICTORS = "follows", "precedes", "follows earlier", "precedes earlier", "repeats", "embedding", "popular"
FIRST_BLEND = np.array([0.3, 0.1, 0.1, 0.05, 0.1, 0.3, 0.05])
MAX_HISTORY = 500  # items that can be repeated

_EARLIER = 0.6 ** np.arange(5)  # the weights of the items before the last, for their counts
_RECENT = 0.5 ** np.arange(10)  # of the last items, in the embedding's hidden vector
_REPEATED = 0.99 ** np.arange(MAX_HISTORY)
_SHARPNESS = 1.5  # The embedding predicts a whole window, which is vaguer than the next item.
_PRIOR_EVENTS, _EM_ROUNDS = 20, 100
_NUMBERS_PER_THREAD = 1 << 18  # Fewer are not worth waking one for.
_NEW_ITEM, _ITEM_KIND_COUNT = REPEAT_KIND_COUNT, REPEAT_KIND_COUNT + 1  # after the kinds of repeat


class _Entries(NamedTuple):
    """Probabilities of a few items, which may repeat."""

    items: Longs
    chances: Doubles


class Embedding(NamedTuple):
    inputs: Floats
    outputs: Floats
    threads: int


class EventScores(NamedTuple):
    likelihoods: Doubles  # by event and predictor: the probability of the next item
    masses: Doubles  # by event, predictor and kind of item: the total probability
    repeat_counts: Doubles  # by kind of repeat: the events whose next item is one

    def fit_blend(self, prior: Doubles) -> Doubles:
        """Return the predictors' weights, by EM."""
        blend = prior
        for _ in range(_EM_ROUNDS):
            shares = self.likelihoods * blend / (self.likelihoods @ blend)[:, None]
            blend = (shares.sum(axis=0) + _PRIOR_EVENTS * prior) / (len(shares) + _PRIOR_EVENTS)
        return blend

    def predict_repeats(self, blend: Doubles) -> Doubles:
        """Return each event's probability of each kind of repeat."""
        masses: Doubles = blend @ self.masses
        masses /= masses.sum(axis=1, keepdims=True)
        return masses[:, :_NEW_ITEM]


class Transitions:
    """How often each item came right after, or right before, each other."""

    def __init__(self, counts: Csr) -> None:
        self._starts, self._items = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
        self.totals = np.asarray(counts.sum(axis=1)).ravel()
        self._chances = counts.data / np.repeat(self.totals, np.diff(self._starts))

    def of(self, item: int) -> _Entries:
        own = slice(self._starts[item], self._starts[item + 1])
        return _Entries(self._items[own], self._chances[own])


class Recommender:
    """A history is the rows of its items, the last one first, with -1 for an unknown item."""

    def __init__(self, follows: Csr, counts: Longs, ns_exponent: float) -> None:
        self.follows, self._precedes = Transitions(follows), Transitions(follows.T.tocsr())
        self.popular: Floats = (counts / counts.sum()).astype(np.float32)
        self._log_noise = (ns_exponent * np.log(counts)).astype(np.float32)

    def chances(self, history: Longs, embedding: Embedding, blend: Doubles) -> Floats:
        """Of every item. A predictor that has nothing to say leaves its weight to the others."""
        if not len(history := history[history >= 0]):
            return self.popular.copy()
        *weights, of_embedding, of_popular = blend.tolist()
        parts = [
            (weights[which] * share, own) for which, share, own in self._sparse(history) if len(own.items)
        ]
        total = of_embedding + of_popular + sum(weight for weight, _ in parts)
        chances = self._dense(history, embedding, of_embedding / total, of_popular / total)
        if parts:
            added = np.concatenate(
                [own.chances * (weight / total) for weight, own in parts], dtype=np.float32
            )
            np.add.at(chances, np.concatenate([own.items for _, own in parts]), added)
        return chances

    def score_events(self, events: Sequence[tuple[Longs, int]], embedding: Embedding) -> EventScores:
        """Apply each predictor to held-out events, which neither the counts nor the embedding have seen."""
        likelihoods = np.zeros((len(events), len(PREDICTORS)))
        masses = np.zeros((len(events), len(PREDICTORS), _ITEM_KIND_COUNT))
        item_kinds = np.full(len(self.popular), _NEW_ITEM)
        observed_counts = np.zeros(_ITEM_KIND_COUNT)
        for index, (history, item) in enumerate(events):
            repeats, known = split_repeats(history), history[history >= 0]
            dense = self._dense(known, embedding, 1, 0)
            for kind, rows in enumerate(repeats):
                item_kinds[rows] = kind
                masses[index, -2:, kind] = dense[rows].sum(), self.popular[rows].sum()
            predictors, shares, entries = zip(*self._sparse(known), strict=True)
            items, chances = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
            sizes = [len(each.items) for each in entries]
            chances *= np.array(shares).repeat(sizes)
            predictor_ids, is_hit = np.array(predictors).repeat(sizes), items == item
            likelihoods[index] = np.bincount(predictor_ids[is_hit], chances[is_hit], len(PREDICTORS))
            likelihoods[index, -2:] = dense[item], self.popular[item]
            cells = predictor_ids * _ITEM_KIND_COUNT + item_kinds[items]
            masses[index] += np.bincount(cells, chances, masses[index].size).reshape(masses.shape[1:])
            observed_counts[item_kinds[item]] += 1
            item_kinds[known] = _NEW_ITEM
        masses[:, -2:, _NEW_ITEM] = 1 - masses[:, -2:].sum(axis=-1)
        return EventScores(likelihoods, masses, observed_counts[:_NEW_ITEM])

    def _sparse(self, history: Longs) -> Iterable[tuple[int, float, _Entries]]:
        """Parts of the first five predictors: which one, the part's share in it, and its entries."""
        last, *earlier = history[: 1 + len(_EARLIER)].tolist()
        shares = _EARLIER[: len(earlier)] / _EARLIER[: len(earlier)].sum() if earlier else _EARLIER[:0]
        for predictor, transitions in enumerate([self.follows, self._precedes]):
            yield predictor, 1, transitions.of(last)
            for item, share in zip(earlier, shares.tolist(), strict=True):
                yield 2 + predictor, share, transitions.of(item)
        if earlier:
            recency = _REPEATED[: len(history) - 1]
            yield 4, 1, _Entries(history[1 : 1 + MAX_HISTORY], recency / recency.sum())

    def _dense(self, history: Longs, embedding: Embedding, weight: float, of_popular: float) -> Floats:
        """Negative sampling learns scores for which p is in proportion to the noise times exp(score)."""
        inputs, outputs, threads = embedding
        if outputs.shape != inputs.shape or len(outputs) != len(self.popular):
            raise ValueError("The shape of the vectors was changed, so the model is no longer whole.")
        recency, chances = _RECENT[: len(history)], np.empty_like(self.popular)
        hidden = ((_SHARPNESS / recency.sum() * recency) @ inputs[history[: len(recency)]]).astype(np.float32)
        threads = max(1, min(threads, outputs.size // _NUMBERS_PER_THREAD))
        if not kernels.blend(
            outputs, hidden, self._log_noise, weight, self.popular, of_popular, chances, threads
        ):
            raise ValueError("The model's vectors hold NaN or infinity.")
        return chances


def best_rows(scores: Floats, topn: int) -> Longs:
    """Of those that are not negative, the `topn` largest; of equals, the earlier first."""
    if not (topn := min(topn, len(scores))):
        return np.empty(0, np.int64)
    sample = scores[:: max(1, len(scores) // (256 * topn))]  # Its best bound those of all, at less cost.
    rows = np.flatnonzero(scores >= max(0, np.partition(sample, -topn)[-topn]))
    return rows[select_top_k(scores[rows], topn)]
