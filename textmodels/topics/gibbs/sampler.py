"""One run of collapsed Gibbs sampling: the tokens, their topics, and the counts of those."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..._ext import ISA
from ..._ext.topics import gibbs as kernels
from ..._ext.topics import tally
from ..._utils import validation
from ..._utils.arrays import aligned_rows, weighted_spans
from ..._utils.linalg import sparse
from ..._utils.linalg.sparse import Csr
from ..._utils.spill_arrays import Budget
from ..._utils.threads import thread_count
from ..._utils.types import Doubles, Ids, Longs, State
from ...base.epochs import Slice
from ...corpus.encoded import count_occurrences
from ...documents.terms import count_ids
from ...serialization.arrays import read_array, read_arrays_into
from .. import priors
from ..document_priors import DocumentPriors
from ..seeds import evidence_of_seeds, start_from_seeds
from . import histograms
from .averaging import Average, SizeMoments, is_averaged
from .batches import batches_of
from .changes import SharedTable
from .tables import DenseTable, SparseTable, padded
from .tokens import TokenArrays

_MAX_DENSE_TOPICS = 256 if kernels.VECTOR > 8 else 160
_MAX_LANE_TOPICS = {"avx512": 48, "avx2": 24}.get(ISA, 0)  # The others have no quick way to transpose.
_TOKENS_PER_CALL = 1 << 21  # for each thread
FIRST_TUNING, _TUNE_EVERY = 20, 10  # sweeps


class LDASettings(NamedTuple):
    alpha: Doubles  # one for each topic
    eta: float
    epochs: int
    optimize_priors: bool
    fixed: str | None = None  # "alpha" or "eta", if only the other is optimised

    def tunes_after(self, epoch: int) -> bool:
        return self.optimize_priors and epoch >= FIRST_TUNING and epoch % _TUNE_EVERY == 0


class TopicCounts(NamedTuple):
    """The priors and the counts of one state of the chain."""

    alpha: Doubles
    eta: float
    words: Csr  # by topics
    documents: Csr  # by topics, averaged over late sweeps
    size_variances: Doubles  # of each topic's token count, over late sweeps
    document_priors: DocumentPriors | None = None  # `alpha` is then their mean


class LDASampler:
    """Within a batch, documents do not see each other's changes: see _ext/topics/gibbs.pyx."""

    unit, measure = "tokens", "log-likelihood"

    def __init__(
        self,
        settings: LDASettings,
        tokens: TokenArrays,
        rng: np.random.Generator,
        threads: int,
        seeds: Csr | None = None,
        document_priors: DocumentPriors | None = None,
        upgrade_snapshot: Callable[[State], State] = dict,
    ) -> None:
        """`seeds`, words by topics, are integers to add to eta. They act as tokens that never move.

        `resume` first passes its snapshot through `upgrade_snapshot`.
        """
        if seeds is not None:
            tokens = tokens._replace(
                frequencies=tokens.frequencies + sparse.column_totals(seeds.T.tocsr()).astype(np.int64)
            )
        self._seeds, self._priors, self._average = seeds, document_priors, Average()
        self.epochs, self.alpha, self.eta = settings.epochs, settings.alpha, settings.eta
        self.tokens, self.work_per_epoch = tokens, len(tokens.words)
        self._settings, self._rng, self._upgrade_snapshot = settings, rng, upgrade_snapshot
        self._n_words, self._n_topics = len(tokens.frequencies), len(settings.alpha)
        self._size_moments = SizeMoments(self._n_topics, settings.epochs)
        self.topics: Ids
        if document_priors is None:
            self.topics, rows = rng.integers(self._n_topics, size=len(tokens.words), dtype=np.int32), None
        else:
            self.topics = document_priors.random_topics(tokens.offsets, rng)
            rows = document_priors.sampled_rows()
        if seeds is not None:
            start_from_seeds(self.topics, tokens, seeds, rng)
        in_lanes = (
            kernels.LONGEST_IN_LANES if self._n_topics <= min(_MAX_LANE_TOPICS, _MAX_DENSE_TOPICS) else 0
        )
        self._batches = batches = batches_of(tokens.offsets, self._n_topics, threads, rows, in_lanes)
        self._kernel = kernels.Kernel(
            batches.pieces, batches.parts, batches.token_offsets, self._n_topics, batches.threads, in_lanes
        )
        self.count_topics()
        self._evidence = self._counted_evidence()

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        yield from self.sweep(self._rng)
        if self._settings.tunes_after(epoch):
            self._evidence = self._counted_evidence(tune=True)
        if is_averaged(epoch, self.epochs):
            self._average.add(self.document_counts())
        self._size_moments.add_sweep(epoch, self._totals)
        evidence = self._evidence + priors.row_evidence(self._totals, self._n_words * self.eta)
        if self._seeds is not None:
            evidence -= evidence_of_seeds(self._seeds, self.eta)
        unsampled = self.work_per_epoch - int(self._batches.token_offsets[:, -1].sum())
        yield Slice(unsampled, evidence, self.work_per_epoch)

    def sweep(self, rng: np.random.Generator) -> Iterator[Slice]:
        rows = self.alpha[None] if self._priors is None else self._priors.table
        alpha = np.zeros((len(rows), padded(self._n_topics)), np.float32)
        alpha[:, : self._n_topics] = rows
        table, seed, sizes = self._table, int(rng.integers(2**63)), self._batches.token_offsets[:, -1]
        for some in weighted_spans(sizes, _TOKENS_PER_CALL * min(self._batches.threads, thread_count())):
            growth, threads = self._kernel.sample(
                some.start, some.stop, self.tokens.words, self.topics, self._cached_counts, table.cells,
                table.word_offsets, table.sizes, self._totals, alpha, self.eta, self._n_words * self.eta,
                seed,
            )  # fmt: skip
            self._evidence += growth
            yield Slice(int(sizes[some].sum()), 0, 0, threads)

    def has_diverged(self, losses: list[float]) -> bool:
        return False  # Counts are always finite.

    def snapshot(self) -> State:
        order = {"order": self._table.order()} if isinstance(self._table, SparseTable) else {}
        return {
            "topics": self.topics,
            "alpha": self.alpha,
            "eta": self.eta,
            "evidence": self._evidence,
            "weights": None if self._priors is None else self._priors.weights,
            **order,
            **self._average.snapshot(),
            **self._size_moments.snapshot(),
        }

    def resume(self, snapshot: State) -> None:
        snapshot = self._upgrade_snapshot(snapshot)
        self.alpha, self.eta = self.alpha.copy(), validation.positive("eta", snapshot["eta"])
        self._evidence = validation.real("evidence", snapshot["evidence"])
        read_arrays_into(snapshot, {"topics": self.topics, "alpha": self.alpha})
        if self.topics.min() < 0 or self.topics.max() >= self._n_topics or not 0 < self.alpha.min() < np.inf:
            raise ValueError("a topic or a prior is out of range.")
        if self._priors is not None and self._priors.weights is not None:
            weights = read_array(snapshot, "weights", np.float64, *self._priors.weights.shape)
            self._priors = self._priors.with_weights(np.array(weights))
        self._size_moments.resume(snapshot)
        self._average.resume(snapshot, (len(self.tokens.offsets) - 1, self._n_topics))
        self.count_topics()
        if isinstance(self._table, SparseTable) and "order" in snapshot:
            self._table.reorder(read_array(snapshot, "order", np.int32, self._table.sizes.sum()))

    def learned(self, is_last: bool) -> TopicCounts:
        words = self.word_counts() if self._seeds is None else self.word_counts() - self._seeds
        alpha = self.alpha if self._priors is None else self._priors.mean()
        documents = self._average.including(self.document_counts())
        size_variances = self._size_moments.compute_variances()
        return TopicCounts(alpha, self.eta, words, documents, size_variances, self._priors)

    @property
    def topic_sizes(self) -> Longs:
        """The number of tokens in each topic."""
        return self._totals

    def document_counts(self) -> Csr:
        """Documents by topics."""
        same = np.arange(self._n_topics, dtype=np.int32)
        return count_ids(self.topics, self.tokens.offsets, same, self._n_topics, self._batches.threads)

    def word_counts(self) -> Csr:
        """The matrix's own columns by topics."""
        return sparse.collect(self._table.rows(), self._n_topics, np.float64, Budget())

    def document_histogram(self) -> priors.CountHistogram:
        cached, batches = self._cached_counts[:, : self._n_topics], self._batches
        return histograms.of_documents(
            self.topics, self.tokens.offsets, cached, batches.cached_documents, batches.threads
        )

    def word_histogram(self, words: slice = slice(None)) -> priors.CountHistogram:
        frequencies, threads = self.tokens.frequencies, self._batches.threads
        return histograms.of_words(self._table, words, frequencies, self._totals, threads)

    def shared_table(self) -> SharedTable:
        """For a run whose other tokens are on other machines. It holds until `count_topics`."""
        return SharedTable(self._table, self._n_words, self._n_topics, len(self.topics), self._totals)

    def count_topics(self) -> None:
        """Rebuild all counts from `topics`."""
        offsets, cached, threads = self.tokens.offsets, self._batches.cached_documents, self._batches.threads
        self._totals = count_occurrences(self.topics, self._n_topics, threads)
        self._cached_counts = aligned_rows(max(1, len(cached)), self._n_topics, threads).view(np.int32)
        tally.count_documents(self.topics, offsets[cached], offsets[cached + 1], self._cached_counts, threads)
        layout = DenseTable if self._n_topics <= _MAX_DENSE_TOPICS else SparseTable
        self._table: DenseTable | SparseTable = layout(self.tokens, self.topics, self._n_topics)
        if self._seeds is not None:
            with_seeds = self.word_counts() + self._seeds
            self._totals = sparse.column_totals(with_seeds).astype(np.int64)
            self._table.fill(with_seeds)

    def _counted_evidence(self, tune: bool = False) -> float:
        """log p(words, topics), less the terms in the totals. With `tune`, the priors are improved first."""
        words = self.word_histogram()
        if self._priors is None:
            documents = self.document_histogram()
            if tune:
                alpha, eta = priors.tuned(self.alpha, self.eta, documents, words, self._n_words)
                self.alpha = self.alpha if self._settings.fixed == "alpha" else alpha
                self.eta = self.eta if self._settings.fixed == "eta" else eta
            return priors.evidence(documents, words, self.alpha, self.eta)
        counts = self.document_counts()
        if tune:
            self._priors = self._priors.tuned(counts)
            self.eta = priors.tuned_eta(self.eta, words, self._n_words)
        return self._priors.evidence(counts) + priors.cell_evidence(words, np.array([self.eta]))
