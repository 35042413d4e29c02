"""The exact softmax: Adam (Kingma and Ba, 2015) on batches whose scores are one matrix product."""

import math
from collections.abc import Iterator

import numpy as np

from ..._utils.arrays import BLOCK
from ..._utils.linalg.sparse import Csr
from ..._utils.threads import blas_threads
from ..._utils.types import Floats, State
from ...base.epochs import Slice
from .base_trainer import BaseTrainer
from .data import Examples, TextWindows
from .layout import RowLayout
from .sampling import keep_chances
from .settings import Word2VecSettings

_BATCH, _MIN_STEPS = 512, 200
_VISITS = 10  # of a word in an epoch of skip-gram, on average
_DECAYS = 0.9, 0.99  # of Adam's two means


class SoftmaxTrainer(BaseTrainer):
    """Skip-gram counts its pairs first, so that a batch holds words with all their contexts, and the time
    does not depend on the length of the text. A batch of CBOW holds tokens."""

    unit = "steps"

    def __init__(
        self,
        settings: Word2VecSettings,
        data: Examples,
        layout: RowLayout,
        rng: np.random.Generator,
        threads: int,
    ) -> None:
        super().__init__(settings, data, layout, rng, copies=5)
        self._threads = threads
        self._batch = max(1, min(_BATCH, 16 * BLOCK // len(data.context_counts)))
        self._matrices = [self.inputs] if settings.tied else [self.inputs, self.outputs]
        self._means = [np.zeros((2, *matrix.shape), np.float32) for matrix in self._matrices]
        self._keep = keep_chances(data.word_counts, settings.sample if isinstance(data, TextWindows) else 0)
        data.shuffle(int(rng.integers(2**63)))
        if isinstance(data, TextWindows) and not settings.sg:
            examples = self._keep[data.kept[0]].sum()
        else:
            self._pairs = data.pair_counts(threads, settings.shrink_windows)
            if isinstance(data, TextWindows):  # Subsampling thins a pair as it would each of its words.
                self._pairs.data *= self._keep[self._pairs.indices] * np.repeat(
                    self._keep, np.diff(self._pairs.indptr)
                )
            roots = np.sqrt(self._pairs @ np.ones(self._pairs.shape[1]))
            self._chances, examples = roots / roots.sum(), _VISITS * np.count_nonzero(roots)
        self.work_per_epoch = max(_MIN_STEPS, math.ceil(examples / self._batch))

    def run_epoch(self, epoch: int) -> Iterator[Slice]:
        for step in range((epoch - 1) * self.work_per_epoch, epoch * self.work_per_epoch):
            if (batch := self._draw_batch())[1].sum():
                with blas_threads(self._threads):
                    loss, slopes = self.gradients(*batch)
                rate = float(self.rate_at(step / (self.epochs * self.work_per_epoch)))
                self._descend(slopes, step + 1, rate)
                self.has_learned = True
                yield Slice(1, loss, 1)

    def gradients(self, mixtures: Csr, targets: Csr) -> tuple[float, list[Floats]]:
        """The mean of -log p over `targets`, given the hidden vectors mixtures @ inputs, and its slopes."""
        size, shares = self._settings.vector_size, (targets.data / targets.data.sum()).astype(np.float32)
        rows = np.repeat(np.arange(targets.shape[0]), np.diff(targets.indptr))
        hidden = mixtures @ self.inputs
        hidden[:, size : size + 1] = self._settings.bias
        scores = hidden @ self.outputs.T
        scores -= scores.max(axis=1, keepdims=True)
        hits = scores[rows, targets.indices]
        errors = np.exp(np.maximum(scores, -50, out=scores), out=scores)  # Denormal numbers would be slow.
        sums = errors.sum(axis=1)
        errors *= (np.bincount(rows, shares, len(sums)) / sums).astype(np.float32)[:, None]
        errors[rows, targets.indices] -= shares
        on_hidden = errors @ self.outputs
        on_hidden[:, size:] = 0
        slopes = [mixtures.T @ on_hidden, errors.T @ hidden]
        loss = float(shares @ (np.log(sums)[rows] - hits))
        return loss, [slopes[0] + slopes[1]] if self._settings.tied else slopes

    def snapshot(self) -> State:
        return super().snapshot() | {f"means{i}": means for i, means in enumerate(self._means)}

    def _draw_batch(self) -> tuple[Csr, Csr]:
        from scipy.sparse import csr_matrix

        rng, data, n_words = self._rng, self._data, len(self.inputs)
        if isinstance(data, TextWindows) and not self._settings.sg:
            positions = rng.integers(len(data.kept[0]), size=50 * self._batch)
            positions = positions[rng.random(len(positions)) < self._keep[data.kept[0][positions]]][
                : self._batch
            ]
            return data.context_means(positions, self._settings.shrink_windows, self._keep)
        words, weights = np.arange(n_words), np.ones(n_words)
        if n_words > self._batch:  # Frequent words come more often, and weigh the less for it.
            words = rng.choice(n_words, self._batch, p=self._chances)
            weights = 1 / self._chances[words]
        targets = self._pairs[words]
        targets.data = targets.data * np.repeat(weights, np.diff(targets.indptr))
        ones = np.ones(len(words), np.float32)
        return csr_matrix((ones, words, np.arange(len(words) + 1)), (len(words), n_words)), targets

    def _descend(self, slopes: list[Floats], step: int, rate: float) -> None:
        early, late = (1 - decay**step for decay in _DECAYS)
        for matrix, slope, (mean, square) in zip(self._matrices, slopes, self._means, strict=True):
            slope += 1e-15 * (slope == 0) * (matrix != 0)  # which keeps the means of idle rows from denormals
            mean += (1 - _DECAYS[0]) * (slope - mean)
            square += (1 - _DECAYS[1]) * (slope * slope - square)
            matrix -= rate * math.sqrt(late) / early * mean / (np.sqrt(square) + 1e-9)
