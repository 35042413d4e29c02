"""The inputs of `prevalence`, `effects` and the report, from a topic model's fitted arrays."""

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import weighted_spans
from .._utils.linalg.sparse import Csr
from .._utils.memory import require_memory
from .._utils.types import Doubles, Ids, Longs
from ..tables.table import Table
from . import proportions
from .circularity import Supervision
from .effects import Observations

_MAX_STORED_TOPICS, _MAX_STORED_CELLS, _MAX_CELLS_PER_TOKEN = 256, 1 << 25, 2
_TOKENS_PER_BLOCK = 1 << 18


def should_store_responsibilities(n_documents: int, word_counts: Csr, n_tokens: int) -> bool:
    """Return whether the dense tables cost little time and memory beside the training."""
    n_words, n_topics = map(int, word_counts.shape)
    max_cells = max(_MAX_STORED_CELLS, _MAX_CELLS_PER_TOKEN * n_tokens)
    return n_topics <= _MAX_STORED_TOPICS and max(n_documents, n_words) * n_topics <= max_cells


def compute_responsibilities(word_ids: Ids, document_offsets: Longs, word_counts: Csr) -> NDArray[np.float32]:
    """Return each document's mean p(topic | word), as documents by topics."""
    from scipy.sparse import csr_matrix

    word_responsibilities = proportions.compute_word_responsibilities(word_counts)
    n_words, n_topics = word_counts.shape
    responsibilities = np.empty((len(document_offsets) - 1, n_topics), np.float32)
    for rows in weighted_spans(np.diff(document_offsets) + n_topics, _TOKENS_PER_BLOCK):
        offsets = document_offsets[rows.start : rows.stop + 1]
        words = word_ids[offsets[0] : offsets[-1]]
        counts = csr_matrix((np.ones(len(words)), words, offsets - offsets[0]), (len(offsets) - 1, n_words))
        responsibilities[rows] = proportions.average_responsibilities(counts, word_responsibilities)
    return responsibilities


def make_observations(
    word_counts: Csr,
    lengths: Doubles,
    responsibilities: NDArray[np.float32] | None,
    size_variances: Doubles | None,
    term_counts: Csr | None,
    metadata: Table,
    supervision: Supervision | None,
) -> Observations:
    """`responsibilities` or `term_counts` is required. If both are given, they must agree."""
    n_words, n_topics = word_counts.shape
    require_memory(
        8 * n_topics * (5 * len(lengths) + n_words + 4 * n_topics),
        f"Estimating {n_topics:,} topics in {len(lengths):,} documents",
        "Fit fewer topics, or a sample of the documents.",
    )
    if term_counts is not None:
        word_responsibilities = proportions.compute_word_responsibilities(word_counts)
        recomputed = proportions.average_responsibilities(term_counts, word_responsibilities)
        if responsibilities is None:
            responsibilities = recomputed
        require_same_documents(np.abs(recomputed - responsibilities).max(axis=1) < 1e-5)
    assert responsibilities is not None
    # The fitted topics are one posterior sample, whose squared error is twice the posterior variance.
    topic_sizes = np.maximum(np.ones(n_words) @ word_counts, 1)
    return Observations(
        proportions.estimate_proportions(responsibilities, word_counts),
        2 * (0 if size_variances is None else size_variances) / topic_sizes**2,
        lengths > 0,
        metadata,
        supervision,
    )


def require_same_documents(is_same: NDArray[np.bool_]) -> None:
    if not is_same.all():
        raise ValueError(
            f"Document {np.argmin(is_same)} of corpus is not the one that the model was fitted on. "
            "Pass the same documents in the same order, read with tokenizer=model.tokenizer_."
        )
