"""One run of word2vec: its matrices, its threads, the order of the text and the learning rate."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._ext.common import alias
from ..._ext.word2vec import sgd as kernels
from ..._ext.word2vec.plan import SharingMode
from ..._utils.arrays import aligned_rows, spans
from ..._utils.threads import thread_count
from ..._utils.types import Doubles, Ids, Longs
from ...base.epochs import Slice
from .base_trainer import BaseTrainer
from .data import Examples, GivenPairs
from .layout import RowLayout
from .plan import Plan, Profile, make_plan, make_sharing_plan
from .sampling import keep_thresholds, kept_counts, noise_weights, simpson
from .settings import Word2VecSettings

# Threads learn of each other's changes late. Short texts and small vocabularies suffer, so get fewer.
_TOKENS_PER_THREAD, _WORDS_PER_THREAD = 200_000, 32
_COST_PER_SLICE = 2.5e9  # for each core, in the units of token_cost
_REGION, _REGIONS_AT_ONCE = 1024, 64  # in chunks
NOTHING_SCORED = Slice(0, math.log(2), 1)  # Subsampling left no pair. That must not read as a perfect fit.


class Word2VecTrainer(BaseTrainer):
    """Stochastic gradient descent in the kernel, for every objective but the exact softmax."""

    unit = "tokens"

    def __init__(
        self,
        settings: Word2VecSettings,
        data: Examples,
        layout: RowLayout,
        rng: np.random.Generator,
        threads: int,
    ) -> None:
        paths = layout.paths()
        self.work_per_epoch = len(data.ids)
        n_words, n_inputs = len(data.word_counts), len(data.input_counts)
        seen = _seen_contexts(data, threads) if settings.true_negatives else None
        fewest = min(n_words, len(data.context_counts))
        useful = min(len(data.ids) // _TOKENS_PER_THREAD, 2 + fewest // _WORDS_PER_THREAD)
        if settings.deterministic and settings.true_negatives:  # Its noise cannot be claimed beforehand.
            useful = 1
        self.threads = threads = max(1, min(threads, useful))
        noise = noise_weights(data.context_counts, settings.ns_exponent)
        self._plan = plan = self._make_plan(settings, _profile(settings, data, noise, paths))
        job, self.n_chunks = plan.chunk * plan.chunks_per_job, -(-len(data.ids) // plan.chunk)
        jobs = _COST_PER_SLICE * min(threads, thread_count()) / (job * plan.token_cost)
        self._chunks_per_slice = plan.chunks_per_job * threads * math.ceil(jobs / threads)

        self._sharing = sharing = make_sharing_plan(settings, plan, data, threads)
        private = min(n_inputs, 2 * job) if sharing.mode == SharingMode.ROUNDS else 2 * sharing.n_hot_nodes
        super().__init__(settings, data, layout, rng, threads, copies=1 + threads * private / n_inputs)
        if plan.noise.nce:
            chances = np.maximum(noise / noise.sum(), 1e-30)
            self.outputs[:, plan.bias_column + 1] = -np.log(settings.negative * chances)
        self.nodes = self.outputs
        if layout.second_loss:
            self.nodes = aligned_rows(len(layout.second_loss.nodes), settings.columns, threads)
            self.nodes[:, : settings.vector_size] = layout.second_loss.nodes
        text = data.ids, data.offsets, keep_thresholds(data.word_counts, settings.sample)
        self._arrays: dict[str, Any] = {"text": text, "inputs": self.inputs}
        if plan.by_noise:
            self._arrays["noise"] = self.outputs, alias.build_table(noise), seen
        if plan.by_tree:
            self._arrays["tree"] = self.nodes, paths
        self._kernels = self._make_kernels()

    def input_uses(self) -> Doubles:
        """How often each input row is trained in an epoch."""
        return kept_counts(self._data.word_counts, self._settings.sample)

    def _make_plan(self, settings: Word2VecSettings, profile: Profile) -> Plan:
        return make_plan(settings, profile, self.threads)

    def _make_kernels(self) -> list[kernels.Kernel]:
        """They take each slice of the text in turn."""
        return [self._kernel_for(self._plan)]

    def _kernel_for(self, plan: Plan, **arrays: Any) -> kernels.Kernel:
        return kernels.Kernel(plan, self._sharing, **self._arrays | arrays)

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        done, any_pair = (epoch - 1) * self.n_chunks, False
        for chunks, seed in self._batches(epoch):
            for part in self.train(chunks, done, seed):
                any_pair = any_pair or part.loss_terms > 0
                yield part
            done += len(chunks)
        if not any_pair:
            yield NOTHING_SCORED

    def _batches(self, epoch: int) -> Iterator[tuple[Longs, int]]:
        """The chunks of an epoch, some at a time, with the seed of their subsampling."""
        self._data.shuffle(seed := int(self._rng.integers(2**63)))
        for chunks in shuffled_chunks(-(-len(self._data.ids) // self._plan.chunk), self._rng):
            yield chunks, seed

    def train(self, chunks: Longs, done: int, seed: int) -> Iterator[Slice]:
        """`done` counts the chunks before these, in all epochs."""
        chunk = self._plan.chunk
        for part in spans(len(chunks), self._chunks_per_slice):
            starts = chunks[part] * chunk
            rates = self.rate_at((done + np.arange(part.start, part.stop)) / (self.epochs * self.n_chunks))
            results = [kernel.train(starts, rates.astype(np.float32), seed) for kernel in self._kernels]
            losses, term_counts, teams = zip(*results, strict=True)
            loss, terms = sum(losses), sum(term_counts)
            self.loss_sum += loss
            self.has_learned |= terms > 0
            yield Slice(int(np.minimum(len(self._data.ids) - starts, chunk).sum()), loss, terms, max(teams))


def _profile(
    settings: Word2VecSettings, data: Examples, noise: Doubles, paths: tuple[Longs, Ids] | None
) -> Profile:
    kept = kept_counts(data.word_counts, settings.sample)
    return Profile(
        longest_document=data.longest,
        is_pairs=isinstance(data, GivenPairs),
        longest_path=int(np.diff(paths[0][::2]).max()) if paths else 0,
        concentration=math.sqrt(simpson(kept) * simpson(noise)),
        repeats=data.repeats(),
    )


def _seen_contexts(data: Examples, threads: int) -> tuple[Longs, Ids]:
    counts = data.pair_counts(threads, whole=True)
    return counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False)


def shuffled_chunks(n_chunks: int, rng: np.random.Generator) -> Iterator[Longs]:
    """Every chunk once, in random order; from a few large regions at a time, in case they are on disk."""
    regions = rng.permutation(-(-n_chunks // _REGION))
    for some in spans(len(regions), _REGIONS_AT_ONCE):
        chunks = (regions[some, None] * _REGION + np.arange(_REGION)).ravel()
        yield rng.permutation(chunks[chunks < n_chunks])
