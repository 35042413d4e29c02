"""How a sweep is cut up: documents into pieces, pieces into batches, and a batch into parts for threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._utils.arrays import offsets_of
from ..._utils.types import Longs

_MIN_BATCHES = 16
_MAX_BATCH_TOKENS = 1 << 20  # on average
_EXACT_UP_TO = 2000  # tokens in all. Then each document is a batch.
_PIECE_TOKENS = 64  # at least, unless the document is shorter
_MIN_PART_TOKENS, _MAX_PART_TOKENS = 1 << 10, 1 << 14
_LANES = 16  # of the widest vector


class Batches(NamedTuple):
    """No batch has two pieces of one document. Only `parts` and `token_offsets` depend on the threads."""

    pieces: Longs  # a row each, as the Piece of _ext/topics/chain.pxd
    parts: Longs  # for each batch, the offsets of its parts among the pieces
    token_offsets: Longs  # the same among the tokens of the batch
    cached_documents: Longs  # those whose counts are kept between batches, since they are long or in pieces
    threads: int


def batches_of(
    offsets: Longs, n_topics: int, threads: int, alpha_rows: Longs | None = None, longest_in_lanes: int = 0
) -> Batches:
    """`alpha_rows` has the row of each document's prior, or -1 for a document that is not to be sampled."""
    lengths, n_tokens = np.diff(offsets), int(offsets[-1])
    is_exact = n_tokens <= _EXACT_UP_TO
    n_batches = len(lengths) if is_exact else max(_MIN_BATCHES, n_tokens // _MAX_BATCH_TOKENS)
    piece_tokens = max(_PIECE_TOKENS, n_topics // 4)  # Opening a piece costs a pass over the topics.
    n_pieces = np.minimum(lengths, np.clip(lengths // piece_tokens, 1, 1 if is_exact else n_batches))
    alpha_rows = np.zeros(len(lengths), np.int64) if alpha_rows is None else alpha_rows
    n_pieces[alpha_rows < 0] = 0
    documents = np.repeat(np.arange(len(lengths)), n_pieces)
    numbers = np.arange(len(documents)) - offsets_of(n_pieces)[documents]
    starts = offsets[documents] + lengths[documents] * numbers // n_pieces[documents]
    is_cached = (n_pieces > 1) | ((lengths >= max(32, n_topics)) & (n_pieces > 0))
    counts_rows = np.where(is_cached, np.cumsum(is_cached) - 1, -1)
    stops = offsets[documents] + lengths[documents] * (numbers + 1) // n_pieces[documents]
    pieces = np.column_stack([starts, stops, counts_rows[documents], alpha_rows[documents]])

    first_batches = np.arange(len(lengths)) if is_exact else _scrambled(offsets[:-1] // _PIECE_TOKENS)
    batches = (first_batches[documents] + numbers) % max(1, n_batches)
    # Within a batch the longest come first, so that pieces which are sampled side by side end together.
    pieces = pieces[np.lexsort((pieces[:, 0] - pieces[:, 1], batches))]
    sizes = np.bincount(batches)
    batch_offsets = offsets_of(sizes[sizes > 0])

    batch_tokens = int(lengths[n_pieces > 0].sum()) // max(1, n_batches)
    threads = max(1, min(threads, batch_tokens // _MIN_PART_TOKENS, int(sizes.max(initial=0))))
    n_parts = threads * max(
        1, min(batch_tokens // _MAX_PART_TOKENS, int(sizes.max(initial=0)) // 32) // threads
    )
    before = offsets_of(pieces[:, 1] - pieces[:, 0])
    cuts = np.linspace(before[batch_offsets[:-1]], before[batch_offsets[1:]], n_parts + 1, axis=1)
    parts = np.ascontiguousarray(np.searchsorted(before, cuts))
    _fill_lanes(parts, np.diff(before, append=before[-1]) <= longest_in_lanes)
    return Batches(pieces, parts, before[parts] - before[parts[:, :1]], np.flatnonzero(is_cached), threads)


def _fill_lanes(parts: Longs, is_short: NDArray[np.bool_]) -> None:
    """Move the cuts among short pieces, so that each part has whole vectors of them."""
    cuts, ends = parts[:, 1:], parts[:, -1:]
    cuts[:] = np.where(is_short[cuts], ends - (ends - cuts + _LANES // 2) // _LANES * _LANES, cuts)
    np.maximum.accumulate(parts, axis=1, out=parts)


def _scrambled(numbers: Longs) -> Longs:
    """By Fibonacci hashing, so that no pattern in the documents' lengths lines their pieces up."""
    return (numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)).astype(np.int64)
