"""How often each count occurs among the documents, and among the words."""

import numpy as np

from ..._ext.topics import tally as kernels
from ..._utils.arrays import offsets_of
from ..._utils.types import Ids, Longs
from ..priors import CountHistogram
from .tables import DenseTable, SparseTable


def of_documents(
    topics: Ids, offsets: Longs, cached: Ids, cached_documents: Longs, threads: int
) -> CountHistogram:
    """`cached` has a row of counts for each of `cached_documents`, which spares a pass over their tokens."""
    n_topics, rows = cached.shape[1], np.full(len(offsets) - 1, -1, np.int64)
    rows[cached_documents] = np.arange(len(cached_documents))
    threads = max(1, min(threads, len(topics) // (kernels.SMALL * n_topics)))  # Each has its own histogram.
    small, large = np.zeros((threads, n_topics + 1, kernels.SMALL), np.int64), _list_for(len(topics))
    if len(topics):
        scratch = np.zeros((threads, n_topics + 64), np.int32)
        kernels.tally_documents(topics, offsets, cached, rows, scratch, small, large)
    return _histogram(small.sum(axis=0), large, np.diff(offsets))


def of_words(
    table: DenseTable | SparseTable, words: slice, frequencies: Longs, totals: Longs, threads: int
) -> CountHistogram:
    """The prior is symmetric, so all cells count as column 0."""
    offsets = offsets_of(frequencies[words])
    small, large = np.zeros((threads, 9, kernels.SMALL), np.int64), _list_for(offsets[-1])
    starts, sizes = table.count_ranges()
    kernels.tally_words(table.cells, starts[words], sizes[words], offsets, small, large)
    return _histogram(small.sum(axis=(0, 1))[None], large, totals)


def _list_for(n_tokens: int) -> Longs:
    return np.zeros(n_tokens // kernels.SMALL + 1, np.int64)


def _histogram(small: Longs, large: Longs, lengths: Longs) -> CountHistogram:
    small[:, 0] = 0
    columns, values = np.nonzero(small)
    cells, repeats = np.unique(large[large > 0], return_counts=True)
    return CountHistogram(
        np.append(columns, cells >> 32),
        np.append(values, cells & 0xFFFFFFFF),
        np.append(small[columns, values], repeats),
        *np.unique(lengths, return_counts=True),
    )
