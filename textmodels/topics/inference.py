"""The topics of new documents, and how well they predict words that were held back."""

import numpy as np

from .._ext.topics import cvb0 as kernels
from .._utils.arrays import BLOCK, aligned_rows, offsets_of, spans
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.progress import progress_bar
from .._utils.types import Doubles

_MAX_PASSES, _TOLERANCE = 100, 1e-3
_SHARES_PER_THREAD = 1 << 22  # in one call of the kernel


def infer(counts: Csr, topic_word: Doubles, alpha: Doubles, threads: int, progress: bool | None) -> Doubles:
    """The expected share of each topic in each document. `alpha` is one prior, or a row for each document."""
    n_topics, used = len(topic_word), np.bincount(counts.indices, minlength=counts.shape[1]) > 0
    words, row_of = np.flatnonzero(used), (used.cumsum() - 1).astype(np.int32)
    rows = aligned_rows(len(words), n_topics)
    for part in spans(len(words), BLOCK // n_topics):
        chances = topic_word[:, words[part]].T + 1e-300
        chances /= chances.max(axis=1, keepdims=True)
        rows[part, :n_topics] = np.maximum(chances, 1e-15)  # Less would make slow denormal numbers.
    shares = np.broadcast_to(alpha, (counts.shape[0], n_topics)).copy()
    cells_per_call = threads * _SHARES_PER_THREAD // rows.shape[1]
    with progress_bar(progress, "Inferring", "documents", counts.shape[0]) as bar:
        for some, (sizes, columns, values) in sparse.row_blocks(counts, cells_per_call):
            if len(values):
                offsets, sums = offsets_of(sizes), aligned_rows(len(sizes), n_topics)
                padded_alpha = aligned_rows(len(sizes) if alpha.ndim == 2 else 1, n_topics)
                padded_alpha[:, :n_topics] = alpha[some] if alpha.ndim == 2 else alpha
                kernels.infer(
                    offsets,
                    row_of[columns],
                    values,
                    rows,
                    padded_alpha,
                    _MAX_PASSES,
                    _TOLERANCE,
                    sums,
                    min(threads, len(sizes)),
                )
                shares[some] += np.maximum(sums[:, :n_topics], 0)
            bar.advance(len(sizes))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def halves(counts: Csr) -> tuple[Csr, Csr]:
    """Each token goes to the first or the second by a coin that is the same in every call."""
    seen, hidden = counts.copy(), counts.copy()
    seen.data = np.random.default_rng(0).binomial(counts.data.astype(np.int64), 0.5).astype(np.float64)
    hidden.data -= seen.data
    seen.eliminate_zeros()
    hidden.eliminate_zeros()
    return seen, hidden


def log_likelihood(counts: Csr, doc_topic: Doubles, topic_word: Doubles) -> float:
    """The mean over the tokens of log p(word | the document's topics)."""
    documents, total = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)), 0.0
    for part in spans(counts.nnz, BLOCK // len(topic_word)):
        chances = np.einsum("ik,ki->i", doc_topic[documents[part]], topic_word[:, counts.indices[part]])
        total += float(np.sum(counts.data[part] * np.log(chances)))
    return total / float(counts.data.sum())
