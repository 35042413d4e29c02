"""Statistics over late sweeps: the documents' mean counts, and the variance of the topics' sizes."""

import numpy as np

from ..._utils import validation
from ..._utils.linalg.sparse import Csr
from ..._utils.types import Doubles, Longs, State
from ...serialization.arrays import pack_csr, read_array, read_csr

_SAMPLES = 10


def is_averaged(epoch: int, epochs: int) -> bool:
    """Up to nine sweeps, evenly spread over the last third. The state at the end is the tenth sample.

    The step is odd, since a token with two equally likely topics moves in nearly every sweep.
    """
    step = max(2, epochs // (3 * _SAMPLES) - 1) | 1
    return (epochs - epoch) % step == 0 and 0 < epochs - epoch < min(_SAMPLES * step, epochs / 3)


class SizeMoments:
    """The running variance (Welford, 1962) of each topic's token count, over the second half of a run."""

    def __init__(self, n_topics: int, epochs: int) -> None:
        self._epochs, self._moments = epochs, np.zeros((3, n_topics))

    def add_sweep(self, epoch: int, topic_sizes: Longs) -> None:
        if 2 * epoch > self._epochs:
            count, mean, squared_deviations = self._moments
            deviations = topic_sizes - mean
            count += 1
            mean += deviations / count
            squared_deviations += deviations * (topic_sizes - mean)

    def compute_variances(self) -> Doubles:
        return np.asarray(self._moments[2] / np.maximum(self._moments[0] - 1, 1))

    def snapshot(self) -> State:
        return {"size_moments": self._moments.copy()} if self._moments.any() else {}

    def resume(self, snapshot: State) -> None:
        self._moments[:] = 0
        if "size_moments" in snapshot:
            self._moments[:] = read_array(snapshot, "size_moments", np.float64, *self._moments.shape)


class Average:
    """Of the documents' counts, since one sample is noisy for a short document."""

    def __init__(self) -> None:
        self._sum: Csr | None = None
        self._samples = 0

    def add(self, counts: Csr) -> None:
        self._sum, self._samples = counts if self._sum is None else self._sum + counts, self._samples + 1

    def including(self, counts: Csr) -> Csr:
        return counts if self._sum is None else (self._sum + counts) / (self._samples + 1)

    def snapshot(self) -> State:
        return {} if self._sum is None else {"averaged": pack_csr(self._sum), "samples": self._samples}

    def resume(self, snapshot: State, shape: tuple[int, int]) -> None:
        self._sum, self._samples = None, 0
        if "averaged" in snapshot:
            self._sum = read_csr(snapshot["averaged"], *shape, np.float64).copy()
            self._samples = validation.integer("samples", snapshot["samples"])
