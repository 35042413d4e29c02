"""Detects fitted sessions among those to be evaluated, from a bounded sample of the fitted sessions' hashes.

A held-out session may equal a fitted one by chance. By the Good-Turing estimate (Good, 1953), it equals one
that was fitted exactly once with probability 2 N2 / N, where N2 of the N fitted sessions occur exactly twice.
"""

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import offsets_of
from .._utils.types import Ids, Longs
from ..corpus.encoded import Encoded

_MAX_SAMPLE_SIZE = 1 << 16  # The smallest hashes are kept.
_LENGTH_MASK = 7  # The low bits of a hash hold the session's length, or this if it is longer.
# Deduplicated sessions have N2 = 0, so the chance of a match has a lower bound for each length.
_MIN_MATCH_RATES = 4.0 ** (1 - np.arange(_LENGTH_MASK + 1))
_MATCHES_PER_DUPLICATE = 4
_RATE_MARGIN = 2  # Later sessions are not distributed exactly as the fitted ones.
_MIN_LOG_LIKELIHOOD_RATIO = 14  # By the Chernoff bound, a p-value under 1e-6.


def count_sessions(text: Encoded, rows: Ids | Longs) -> Longs:
    """Return the sorted distinct hashes of the sessions above their counts, in shape (2, n).

    `rows` has the model's row for each id of `text`. Unknown items (-1) are skipped, and so are the sessions
    that have fewer than two known items or end in an unknown one. Such a session is a miss in any case, and
    without its last item it would equal the prefix on which leave-last-out evaluation fits.
    """
    hashes = [np.empty(0, np.int64)]
    for batch in text.batches():
        offsets = text.offsets[batch.start : batch.stop + 1]
        items = rows[text.ids[offsets[0] : offsets[-1]]]
        offsets, is_known = offsets - offsets[0], items >= 0
        is_known &= np.repeat(np.append(False, is_known)[offsets[1:]], np.diff(offsets))
        offsets = offsets_of(is_known)[offsets]
        lengths = np.diff(offsets)
        positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        terms = _mix_bits(((positions + 1 << 32) + items[is_known]).view(np.uint64))
        sums = np.add.reduceat(terms, offsets[:-1][lengths > 0]).view(np.int64)
        lengths = lengths[lengths > 0]
        hashes.append((sums & ~_LENGTH_MASK | np.minimum(lengths, _LENGTH_MASK))[lengths > 1])
    return np.stack(np.unique(np.concatenate(hashes), return_counts=True)).astype(np.int64, copy=False)


def merge_session_counts(*session_counts: Longs) -> Longs:
    """Return a sample of the sum of results of `count_sessions`."""
    hashes, counts = np.hstack([each[:, :_MAX_SAMPLE_SIZE] for each in session_counts])
    hashes, indices = np.unique(hashes, return_inverse=True)
    return np.stack([hashes, np.bincount(indices, counts).astype(np.int64)])[:, :_MAX_SAMPLE_SIZE].copy()


def has_excess_overlap(fitted: Longs, tested: Longs) -> bool:
    """Return whether more of the `tested` sessions are among the `fitted` ones than chance explains."""
    if fitted.shape[1] >= _MAX_SAMPLE_SIZE:
        tested = tested[:, tested[0] <= fitted[0, -1]]
    is_match = np.isin(tested[0], fitted[0, fitted[1] == 1])
    rates = (2 * _sum_by_length(fitted, fitted[1] == 2) + 1) / (_sum_by_length(fitted, fitted[1]) + 1)
    expected = _sum_by_length(tested, tested[1]) * np.maximum(rates, _MIN_MATCH_RATES)
    # A session that was fitted once and is tested twice shows that such matches do occur by chance.
    expected += _MATCHES_PER_DUPLICATE * _sum_by_length(tested, is_match & (tested[1] > 1))
    # Short sessions match by chance most often, so there is one test for each minimum length.
    observed = _sum_by_length(tested, is_match)[::-1].cumsum()
    expected = _RATE_MARGIN * expected[::-1].cumsum()
    observed, expected = observed[observed > expected], expected[observed > expected]
    log_likelihood_ratios = observed * np.log(observed / expected) - observed + expected
    return bool((log_likelihood_ratios > _MIN_LOG_LIKELIHOOD_RATIO).any())


def _sum_by_length(session_counts: Longs, values: NDArray[np.bool_] | Longs) -> NDArray[np.float64]:
    return np.bincount(session_counts[0] & _LENGTH_MASK, values, _LENGTH_MASK + 1).astype(np.float64)


def _mix_bits(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Apply the finalizer of SplitMix64 in place."""
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(multiplier)
    values ^= values >> np.uint64(31)
    return values
