"""The models that only count: each is a map over the text and a sum."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import weighted_spans
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.progress import Progress, progress_bar
from .._utils.spill_arrays import Budget
from ..corpus.encoded import count_occurrences
from ..documents.labels import united
from ..documents.naive_bayes import ClassCounts, NaiveBayesFit, class_counts, require_model_memory
from ..documents.terms import count_ids
from ..documents.tfidf import TfIdfFit, inverse_frequencies, weigh
from ..embeddings.cooccurrence import CooccurrenceFit, MatrixKeys
from ..embeddings.counting import PairCounter, Window
from ..embeddings.validation import select_training_vocabulary
from .reading import Part, Shard
from .tasks import Future
from .text import SharedText

_CELLS_PER_MESSAGE = 1 << 23


def fit_cooccurrence(fit: CooccurrenceFit, text: SharedText) -> None:
    words = select_training_vocabulary(text, *fit.limits)
    max_cells = np.minimum(words.counts * (2.0 * fit.window.size), len(words)).astype(np.int64)
    runs = list(weighted_spans(max_cells, _CELLS_PER_MESSAGE))
    blocks = text.cluster.each(cooccurrence_rows(text, fit.window, fit.memory, runs))
    matrix = _stacked(blocks, len(words), len(words), Budget(fit.memory), fit.progress)
    fit.publish(MatrixKeys.of(words, text.tokenizer), matrix)


def cooccurrence_rows(
    text: SharedText, window: Window, memory: int, which: Sequence[slice]
) -> Iterator[Future]:
    """Those rows of the matrix, each set summed where it is needed. No process holds them all."""
    cluster = text.cluster
    job = {"n_words": len(text.vocabulary), "window": window, "memory": memory, "threads": cluster.threads}
    partial_counts = [cluster.submit(_count_pairs, part, **job) for part in text.parts(cluster.size)]
    for rows in which:
        yield cluster.reduce(_sum, [cluster.submit(_rows_of, counts, rows=rows) for counts in partial_counts])


def fit_tfidf(fit: TfIdfFit, text: SharedText) -> None:
    cluster = text.cluster
    terms, frequencies = text.choose_terms(fit.limits)
    idf = inverse_frequencies(frequencies, text.n_documents, fit.formula)
    counts = (cluster.submit(term_counts, part, n_terms=len(idf)) for _, part in text.on_shards())
    blocks = (weigh(block, idf, *fit.weighting) for block in cluster.each(counts))
    fit.publish(terms, (idf, _stacked(blocks, text.n_documents, len(idf), Budget(), fit.progress)))


def fit_naive_bayes(fit: NaiveBayesFit, text: SharedText) -> None:
    cluster = text.cluster
    terms, _ = text.choose_terms(fit.limits)
    classes = reduce(united, cluster.each(cluster.submit(_classes_in, shard) for shard in text.shards))
    require_model_memory(len(terms.words), len(classes))
    job = {"n_terms": len(terms.words), "classes": classes, "kind": fit.kind}
    tables = [cluster.submit(_count_classes, shard, part, **job) for shard, part in text.on_shards()]
    table = cluster.gather(cluster.reduce(_sum, tables)).toarray()
    fit.publish(terms, ClassCounts(classes, table[:-1], table[-1]))


def term_counts(part: Part, n_terms: int) -> Csr:
    column_of = np.append(np.arange(n_terms), -1).astype(np.int32)
    return count_ids(part.ids, part.offsets, column_of, n_terms, 1)


def _count_pairs(part: Part, n_words: int, window: Window, memory: int, threads: int) -> Csr:
    from scipy.sparse import csr_matrix

    counts, budget = count_occurrences(part.ids, n_words + 1, threads)[:-1], Budget(memory)
    if not counts.any() or np.diff(part.offsets).max() < 2:
        return csr_matrix((n_words, n_words))
    rows = PairCounter(part.encoded(), counts, window, budget, threads).rows(Progress())
    return sparse.collect(rows, n_words, np.float64, budget)


def _classes_in(shard: Shard) -> NDArray[Any]:
    assert shard.labels is not None
    return np.unique(shard.labels)


def _count_classes(shard: Shard, part: Part, n_terms: int, classes: NDArray[Any], kind: str) -> Csr:
    """Words by classes, and in a last row the documents."""
    from scipy.sparse import csr_matrix

    assert shard.labels is not None
    own = np.searchsorted(classes, shard.labels.astype(classes.dtype))
    return csr_matrix(np.vstack(class_counts(term_counts(part, n_terms), own, len(classes), kind)))


def _rows_of(matrix: Csr, rows: slice) -> Csr:
    return matrix[np.arange(matrix.shape[0])[rows]]


def _sum(*matrices: Csr) -> Csr:
    return reduce(add, matrices)


def _stacked(
    blocks: Iterator[Csr], n_rows: int, n_columns: int, budget: Budget, progress: bool | None
) -> Csr:
    def rows(bar: Progress) -> Iterator[sparse.SparseRows]:
        for block in blocks:
            yield from (some for _, some in sparse.row_blocks(block))
            bar.advance(block.shape[0])

    with progress_bar(progress, "Counting", "rows", n_rows) as bar:
        return sparse.collect(rows(bar), n_columns, np.float64, budget)
