"""The vectors of new documents: training, in which only they move.

Every document starts from zeros, and gets the same random numbers. So its vector depends on nothing but its
words, and the chance in two documents' vectors is mostly the same chance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._ext.common import alias
from ..._ext.word2vec import sgd as kernels
from ..._utils.arrays import aligned_rows, all_finite, strip_padding, weighted_spans
from ..._utils.errors import Diverged
from ..._utils.progress import progress_bar
from ..._utils.spill_arrays import writable_copy
from ..._utils.threads import log_threads
from ..._utils.types import Floats, Longs
from ...corpus.corpus import corpus_from, encoded
from ...corpus.encoded import Encoded
from ...vectors.keyed_vectors import KeyedVectors
from ...vectors.lookup import find_rows
from ..word2vec.plan import DEFAULT_SHARING, Plan, Profile, make_plan
from ..word2vec.sampling import keep_chances, noise_weights, simpson
from ..word2vec.settings import Word2VecSettings

_NOISE_DRAWS = 4096
_COST_PER_CALL = 2e9  # for each thread, in the units of token_cost


class Sampling(NamedTuple):
    """What inference needs of the counts. Its noise is a systematic sample of words, which fits the cache."""

    noise_rows: Longs
    noise_table: NDArray[np.uint32]
    keep: NDArray[np.uint32]  # each word's chance to survive, out of 2^31
    plan: Plan

    @classmethod
    def of(cls, counts: Longs, settings: Word2VecSettings) -> "Sampling":
        noise, chances = noise_weights(counts, settings.ns_exponent), keep_chances(counts, settings.sample)
        marks = (np.arange(_NOISE_DRAWS) + 0.5) * (noise.sum() / _NOISE_DRAWS)
        rows, draws = np.unique(np.searchsorted(noise.cumsum(), marks), return_counts=True)
        concentration = (simpson(counts * chances) * simpson(noise)) ** 0.5
        plan = make_plan(settings, Profile(2**31, concentration=concentration, max_tags=1))
        keep = np.ceil(chances * 2**31).astype(np.uint32)
        return cls(rows, alias.build_table(draws.astype(float)), keep, plan.replace(frozen=True))


class Inference(NamedTuple):
    words: KeyedVectors
    outputs: Floats
    sampling: Sampling
    settings: Word2VecSettings
    seed: int
    threads: int

    def vectors(self, text: Encoded, progress: bool | None) -> Floats:
        text = text.only(self.words.key_to_index, self.threads)
        vectors, lengths = self._trained(text, self.sampling.keep, progress), np.diff(text.offsets)
        if len(emptied := np.flatnonzero((lengths > 0) & ~vectors.any(axis=1))):  # by subsampling
            keep_all = np.full_like(self.sampling.keep, 2**31)
            vectors[emptied] = self._trained(encoded(corpus_from(text, None)[emptied]), keep_all, False)
        return vectors

    def _trained(self, text: Encoded, keep: NDArray[np.uint32], progress: bool | None) -> Floats:
        size, epochs, rate = self.settings.vector_size, self.settings.epochs, self.settings.learning_rate
        vectors, lengths = aligned_rows(text.n_documents, size, self.threads), np.diff(text.offsets)
        if not text.n_tokens:
            return strip_padding(vectors, size)
        plan = self.sampling.plan.replace(reach=min(self.sampling.plan.reach, int(lengths.max())))
        kernel, at_once, n_threads = self._kernel(plan, text, keep, vectors), kernels.INFERRED_AT_ONCE, 1
        n_chunks = epochs * -(-lengths // plan.chunk)
        costs = np.minimum(epochs * (lengths + 8), at_once * plan.chunk) * plan.token_cost
        with progress_bar(progress, "Inferring", "tokens", text.n_tokens) as bar:
            for part in weighted_spans(costs, int(self.threads * _COST_PER_CALL)):
                for done in range(0, n_chunks[part].max(), at_once):
                    n_threads = max(
                        n_threads, kernel.infer(part.start, part.stop, done, epochs, rate, self.seed)
                    )
                bar.advance(int(lengths[part].sum()))
        log_threads("Doc2Vec", n_threads)
        if not all_finite(vectors):
            raise Diverged("Doc2Vec diverged in inference. Lower learning_rate.")
        return strip_padding(vectors, size)

    def _kernel(self, plan: Plan, text: Encoded, keep: NDArray[np.uint32], vectors: Floats) -> kernels.Kernel:
        """It is given only the rows that it needs: the noise's, and then those of the text's words."""
        rows = np.append(self.sampling.noise_rows, find_rows(self.words.key_to_index, text.vocabulary))
        ids, outputs = writable_copy(text.ids), _padded(self.outputs, rows)
        ids += len(self.sampling.noise_rows)
        return kernels.Kernel(
            plan,
            DEFAULT_SHARING.replace(threads=min(self.threads, text.n_documents)),
            (ids, text.offsets, keep[rows]),
            outputs if self.settings.sg else _padded(self.words.vectors, rows, len(self.sampling.noise_rows)),
            tags=(vectors, None),
            noise=(outputs, self.sampling.noise_table, None),
        )


def _padded(matrix: Floats, rows: Longs, n_unused: int = 0) -> Floats:
    """The first `n_unused` stay zeros."""
    padded = aligned_rows(len(rows), matrix.shape[1])
    padded[n_unused:, : matrix.shape[1]] = matrix[rows[n_unused:]]
    return padded
