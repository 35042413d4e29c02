"""A matrix of counts as the tokens that LDA samples."""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import offsets_of, spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr, column_totals
from ..._utils.memory import require_memory
from ..._utils.types import Ids, Longs

CELLS_PER_BLOCK = 1 << 16
_READ_AHEAD = 2  # tokens past the last, by the kernel's prefetching


class TokenArrays(NamedTuple):
    words: Ids  # rising within a document
    offsets: Longs
    frequencies: Longs  # of each word


def tokens_of(counts: Csr, corpus_frequencies: Longs | None = None) -> TokenArrays:
    """`corpus_frequencies` are given where these documents are one part of a larger corpus."""
    frequencies = column_totals(counts) if corpus_frequencies is None else corpus_frequencies
    lengths = counts @ np.ones(counts.shape[1])
    if max(frequencies.max(), lengths.max(initial=0)) >= 2**31:
        raise ValueError("LDA takes at most 2,147,483,647 tokens of one word or in one document.")
    offsets = offsets_of(lengths.astype(np.int64))
    n_tokens = int(offsets[-1])
    require_memory(
        20 * n_tokens + 1024 * len(frequencies), f"LDA on {n_tokens:,} tokens", "Train on a sample."
    )
    words = np.zeros(n_tokens + _READ_AHEAD, np.int32)[:n_tokens]
    for rows, block in sparse.row_blocks(counts, CELLS_PER_BLOCK):
        repeats = block.values.astype(np.int64)
        words[offsets[rows.start] : offsets[rows.stop]] = np.repeat(block.columns, repeats)
    return TokenArrays(words, offsets, frequencies.astype(np.int64))


def order_in_rows(sizes: Longs, columns: Ids) -> Longs:
    """What sorts each row's columns."""
    return np.argsort(np.repeat(np.arange(len(sizes), dtype=np.int64) << 32, sizes) | columns)


def whole_counts(counts: Csr) -> Csr:
    for part in spans(counts.nnz, 1 << 16):
        if (fractions := counts.data[part] % 1).any():
            raise ValueError(
                f"LDA takes whole counts, not weights such as {counts.data[part][fractions.argmax()]:g}."
            )
    return counts
