"""Word vectors from the truncated SVD of positive PMI (Levy, Goldberg and Dagan, 2015)."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import strip_padding
from .._utils.linalg.sparse import Csr
from .._utils.linalg.svd import truncated_svd
from .._utils.threads import thread_count
from .._utils.types import Floats, State
from ..base.constraints import POSITIVE_FLOAT, SEED, require_float, require_integer
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..vectors.keyed_vectors import keyed
from .base import Embedding
from .cooccurrence import COUNTING_CONSTRAINTS, counts_of


@stored_as("PMIEmbedding")
class PMIEmbedding(Embedding):
    """With positive PMI close to U S V', a word's vector is its row of U S^eigenvalue_power.

    Parameters
    ----------
    vector_size : the number of dimensions. Those past the matrix's rank are zero.
    window, min_count, max_vocab, memory : as in `Cooccurrence`. A ready count is taken as it is.
    shift, smoothing : as in `Cooccurrence.pmi`.
    eigenvalue_power : from 0, which weighs all dimensions alike, to 1, which keeps the rows' own cosines.
    seed, workers : together they fix the result.
    progress : True or False to force or hide the bar; None shows it in a terminal or notebook.

    Attributes
    ----------
    wv : the words' `KeyedVectors`.
    singular_values_ : S, largest first.
    tokenizer_ : what split the text; None if it came as tokens or as a matrix.
    """

    singular_values_: Floats

    _parameter_constraints: ClassVar = {
        **COUNTING_CONSTRAINTS,
        "vector_size": require_integer(),
        "shift": POSITIVE_FLOAT,
        "smoothing": require_float(0, 1),
        "eigenvalue_power": require_float(0, 2),
        "seed": SEED,
    }

    def __init__(
        self,
        vector_size: int = 100,
        *,
        window: int = 5,
        min_count: int = 5,
        max_vocab: int | None = None,
        shift: float = 1,
        smoothing: float = 0.75,
        eigenvalue_power: float = 0.5,
        memory: str | int = "2GB",
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.shift = shift
        self.smoothing = smoothing
        self.eigenvalue_power = eigenvalue_power
        self.memory = memory
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Train afresh on a `Cooccurrence`, or on anything that `Corpus` reads. `y` is ignored."""
        params = self._checked()
        size, shift = params.vector_size, params.shift
        rng, threads = validation.generator(self.seed), thread_count(self.workers)
        counted = counts_of(X, self)
        words, counts, tokenizer = counted.words_, counted._word_counts, counted.tokenizer_
        matrix = counted._pmi(shift, params.smoothing, True, np.float32)
        del counted
        if not matrix.nnz:
            raise ValueError(f"No pair has a PMI above log(shift={shift:g}): there is nothing to train on.")
        left, values, _ = truncated_svd(matrix, size, rng, threads, self.progress)
        left = strip_padding(left, size)
        left[_outside(matrix, left, values)] = 0
        left *= values**params.eigenvalue_power
        self.wv = keyed(words, left, counts, tokenizer=tokenizer)
        self.singular_values_ = values
        self.tokenizer_ = tokenizer
        return self

    def _learned_state(self) -> State:
        return {**super()._learned_state(), "singular_values": self.singular_values_}

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.singular_values_ = read_array(state, "singular_values", np.float32, None)


def _outside(matrix: Csr, left: Floats, values: Floats) -> NDArray[np.bool_]:
    """The rows that lie outside the kept dimensions, such as a small component's. They hold only noise."""
    kept = np.einsum("ij,ij,j->i", left, left, values**2)
    return np.asarray(kept < 4e-6 * (matrix.power(2) @ np.ones(matrix.shape[1], np.float32)))
