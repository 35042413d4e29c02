"""LDA on a cluster, by AD-LDA (Newman et al., 2009).

Each worker sweeps its own documents against a copy of the word counts, and then all changes are added up.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import offsets_of
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.spill_arrays import Budget, GrowingArray
from .._utils.types import Doubles, Ids, Longs, State
from ..base.epochs import Slice
from ..serialization.arrays import pack_csr, read_array, read_csr
from ..serialization.migrations import topics as migrations
from ..stats.observations import compute_responsibilities, should_store_responsibilities
from ..topics import priors
from ..topics.fitting import LDAFit
from ..topics.gibbs.averaging import SizeMoments
from ..topics.gibbs.sampler import LDASampler, LDASettings, TopicCounts
from ..topics.gibbs.tokens import TokenArrays, tokens_of
from .counts import term_counts
from .group import WorkerGroup
from .peers import Peers
from .reading import Part, checksum_of
from .rounds import Rounds, total
from .tasks import Future
from .text import SharedText

_TOKENS_PER_MESSAGE = 1 << 20


def fit_lda(fit: LDAFit, text: SharedText) -> None:
    cluster = text.cluster
    terms, _ = text.choose_terms(fit.limits)
    filled = [
        cluster.submit(_filled_documents, part, n_terms=len(terms.words)) for _, part in text.on_shards()
    ]
    fit.check_lengths(text.vocabulary.counts.sum(), sum(cluster.gather(filled)))
    checksums, max_states = [], text.n_documents
    if migrations.is_bound_to_workers(fit.checkpoint.start_version):
        max_states = cluster.size
        fit.checkpoint.require_workers(f"{max_states} of {cluster.threads} threads")
        parts = text.parts(max_states)
        checksums.append(np.array(cluster.gather([cluster.submit(checksum_of, part) for part in parts])))
    seed = int(text.begin(fit.checkpoint, *checksums).integers(2**63))
    rounds = _LdaRounds(text, fit.settings, seed, min(max_states, text.n_documents))
    with rounds.serving(fit):
        fit.run(terms, rounds)
    fit.set_responsibilities(rounds.read_responsibilities(rounds.backup))


def _filled_documents(part: Part, n_terms: int) -> int:
    starts = part.offsets[:-1][np.diff(part.offsets) > 0]
    return int(np.count_nonzero(np.minimum.reduceat(part.ids, starts) < n_terms))


class _LdaRounds(Rounds):
    measure = "log-likelihood"

    def __init__(self, text: SharedText, settings: LDASettings, seed: int, max_states: int) -> None:
        super().__init__(text, settings.epochs, max_states)
        self._settings, self._seed = settings, seed
        self._size_moments = SizeMoments(len(settings.alpha), settings.epochs)
        self.work_per_epoch = int(text.vocabulary.counts.sum())

    def bytes_per_state(self, n_states: int) -> float:
        """A word and a topic for each token, and the table twice."""
        cells = np.minimum(self.text.vocabulary.counts, len(self._settings.alpha)).sum()
        return 8 * self.work_per_epoch / n_states + 8 * float(cells)

    def start(self, group: WorkerGroup) -> None:
        text, backup = self.text, self.backup
        self._alpha = backup.get("alpha", self._settings.alpha)
        self._eta = backup.get("eta", self._settings.eta)
        self._size_moments.resume(backup)
        job = {"settings": self._settings, "seed": self._seed, "threads": text.cluster.threads}
        group.create_states(LDAWorkerState, text.parts(group.size), frequencies=text.vocabulary.counts, **job)
        self._lengths = group.gather(group.call_all("length"))
        if backup:
            for (rank, start), topics in self._stretches(backup["topics"]):
                group.gather(group.call(rank, "set_topics", group.send(rank, np.array(topics)), start=start))
        reorder = migrations.get_worker_reordering(backup, text.cluster.threads)
        group.gather(group.call_all("count", reorder=reorder))
        self._ahead: list[Future] = []  # the sweeps of the next epoch, if they have begun

    def train(self, group: WorkerGroup, epoch: int, goes_on: bool) -> Iterator[Slice]:
        sweep = partial(group.call_all, "sweep", alpha=self._alpha, eta=self._eta)
        sweeps, self._ahead = self._ahead or sweep(epoch=epoch), []
        if goes_on and not self._settings.tunes_after(epoch):
            self._ahead = sweep(sweeps, epoch=epoch + 1)
        reports: list[_Report] = group.gather(sweeps)
        self._size_moments.add_sweep(epoch, reports[0].topic_sizes)
        documents = priors.added([report.documents for report in reports])
        words = priors.added([report.words for report in reports])
        words = words._replace(rows=words.rows // group.size)  # Each report has the totals of all words.
        if self._settings.tunes_after(epoch):
            self._alpha, self._eta = priors.tuned(
                self._alpha, self._eta, documents, words, len(self.text.vocabulary)
            )
        evidence = priors.evidence(documents, words, self._alpha, self._eta)
        evidence += priors.row_evidence(words.lengths, len(self.text.vocabulary) * self._eta, words.rows)
        threads = max(report.threads for report in reports)
        yield Slice(self.work_per_epoch, evidence, self.work_per_epoch, threads)

    def is_ahead(self) -> bool:
        return bool(self._ahead)

    def collect(self, group: WorkerGroup) -> State:
        """The tokens' topics go straight to a temporary file."""
        with GrowingArray(np.int32, limit=0) as topics:
            for (rank, start), _ in self._stretches(range(self.work_per_epoch)):
                topics.extend(group.gather(group.call(rank, "topics", start=start)))
            state = {"alpha": self._alpha, "eta": self._eta, "topics": topics.finish(), "order": "by word"}
        blocks = (group.gather(group.call(rank, "document_counts")) for rank in range(group.size))
        rows = (some for block in blocks for _, some in sparse.row_blocks(block))
        documents = sparse.collect(rows, len(self._alpha), np.float64, Budget())
        words = group.gather(group.call(0, "word_counts"))
        if should_store_responsibilities(documents.shape[0], words, self.work_per_epoch):
            state["responsibilities"] = np.vstack(group.gather(group.call_all("compute_responsibilities")))
        state |= self._size_moments.snapshot()
        return state | {"documents": pack_csr(documents), "words": pack_csr(words)}

    def learned(self, is_last: bool) -> TopicCounts:
        size_variances = self._size_moments.compute_variances()
        return TopicCounts(
            self.backup["alpha"], self.backup["eta"], *self.tables(self.backup), size_variances
        )

    def read_responsibilities(self, state: State) -> NDArray[np.float32] | None:
        if "responsibilities" not in state:
            return None
        shape = self.text.n_documents, len(self._settings.alpha)
        return np.array(read_array(state, "responsibilities", np.float32, *shape))

    def tables(self, state: State) -> tuple[Csr, Csr]:
        """The counts of words and of documents, by topics."""
        width = len(self._settings.alpha)
        words = read_csr(state["words"], len(self.text.vocabulary), width, np.float64)
        return words, read_csr(state["documents"], self.text.n_documents, width, np.float64)

    def resume(self, snapshot: State) -> None:
        topics = read_array(snapshot, "topics", np.int32, self.work_per_epoch)
        alpha = np.array(read_array(snapshot, "alpha", np.float64, len(self._settings.alpha)))
        if topics.min() < 0 or topics.max() >= len(alpha) or not 0 < alpha.min() <= alpha.max() < np.inf:
            raise ValueError("a topic or a prior is out of range.")
        self.tables(snapshot)
        self.read_responsibilities(snapshot)
        self._size_moments.resume(snapshot)
        self.backup = snapshot | {"alpha": alpha, "eta": validation.positive("eta", snapshot["eta"])}

    def has_diverged(self, losses: list[float]) -> bool:
        return False  # Counts are always finite.

    def _stretches(self, tokens: Any) -> Iterator[tuple[tuple[int, int], Any]]:
        """The tokens in pieces that fit a message, each with its worker and its offset in that worker."""
        for rank, (first, last) in enumerate(pairwise(offsets_of(np.array(self._lengths)).tolist())):
            for start in range(first, last, _TOKENS_PER_MESSAGE):
                yield (rank, start - first), tokens[start : min(start + _TOKENS_PER_MESSAGE, last)]


class _Report(NamedTuple):
    """Of one worker's sweep."""

    documents: priors.CountHistogram
    words: priors.CountHistogram  # of those whose changes it adds up
    threads: int
    topic_sizes: Longs  # on all workers together


class LDAWorkerState:
    def __init__(
        self, part: Part, peers: Peers, frequencies: Longs, settings: LDASettings, seed: int, threads: int
    ) -> None:
        self._peers, self._seed = peers, seed
        tokens = tokens_of(term_counts(part, len(frequencies)), frequencies)
        self._sampler = LDASampler(settings, tokens, np.random.default_rng([seed, peers.rank]), threads)
        cells = np.minimum(frequencies, len(settings.alpha)).cumsum()
        starts = np.searchsorted(cells, cells[-1] * np.arange(peers.size) / peers.size).tolist()
        self._words = [slice(*ends) for ends in pairwise([*starts, len(cells)])]  # that each worker adds up

    def length(self) -> int:
        return len(self._sampler.topics)

    def topics(self, start: int) -> Ids:
        return self._sampler.topics[start : start + _TOKENS_PER_MESSAGE].copy()

    def set_topics(self, topics: Ids, start: int) -> None:
        self._sampler.topics[start : start + len(topics)] = topics

    def count(self, reorder: Callable[[Ids, TokenArrays], Ids] | None) -> None:
        """Count the topics, after `reorder` maps them to the tokens. The counts are the first changes."""
        if reorder:
            self._sampler.topics = reorder(self._sampler.topics, self._sampler.tokens)
        self._sampler.count_topics()
        self._table = self._sampler.shared_table()
        self._share_changes()

    def sweep(self, epoch: int, alpha: Doubles, eta: float) -> _Report:
        sampler, rank = self._sampler, self._peers.rank
        sampler.alpha, sampler.eta = alpha, eta
        done = total(sampler.sweep(np.random.default_rng([self._seed, rank, epoch])), self._peers)
        self._share_changes()
        histograms = sampler.document_histogram(), sampler.word_histogram(self._words[rank])
        return _Report(*histograms, done.threads, sampler.topic_sizes.copy())

    def _share_changes(self) -> None:
        from scipy.sparse import vstack

        changes = self._table.changes()
        summed = reduce(add, self._peers.all_to_all([changes[words] for words in self._words]))
        self._table.agree(vstack(self._peers.all_gather(summed), "csr"))

    def word_counts(self) -> Csr:
        return self._sampler.word_counts()

    def compute_responsibilities(self) -> NDArray[np.float32]:
        tokens = self._sampler.tokens
        return compute_responsibilities(tokens.words, tokens.offsets, self.word_counts())

    def document_counts(self) -> Csr:
        return self._sampler.document_counts()
