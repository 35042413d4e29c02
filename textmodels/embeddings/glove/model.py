"""GloVe: vectors whose products fit the logarithms of co-occurrence counts."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.arrays import BLOCK
from ..._utils.linalg.sparse import Csr, row_blocks
from ..._utils.spill_arrays import Budget, is_mapped
from ..._utils.types import Doubles, Floats, PathLike, State
from ...base.constraints import (
    BOOLEAN,
    POSITIVE_FLOAT,
    SEED,
    Constraint,
    require_choice,
    require_float,
    require_integer,
    validate_params,
)
from ...base.epochs import Callback, Trainer
from ...base.fitting import EpochFit
from ...corpus.encoded import count_occurrences
from ...serialization.arrays import read_array
from ...serialization.migrations.glove import get_tile_layout
from ...serialization.pickling import stored_as
from ...serialization.saveable import get_state, load_from_state
from ...vectors.keyed_vectors import KeyedVectors, keyed, with_vectors
from ..base import EpochEmbedding
from ..cooccurrence import COUNTING_CONSTRAINTS, CooccurrenceFit, MatrixKeys, counter_for, counts_of
from .objective import FoldedRows, GloVeSettings
from .tiles import Tiles, group_count
from .trainers import FullGradientTrainer, StochasticTrainer


def _validate_cell_weight(name: str, value: object) -> object:
    return value if callable(value) else validation.choice(name, value, ["glove", "indicator"])


@stored_as("GloVe")
class GloVe(EpochEmbedding):
    """Minimises the sum of f(n) * (x_word . y_context + b_word + c_context - log n)^2 over counts n > 0.

    Parameters
    ----------
    vector_size : the number of dimensions.
    window, min_count, max_vocab : for counting text, as in `Cooccurrence`. A ready count is taken as it is.
    x_max, weight_exponent : f(n) = min(1, (n / x_max) ** weight_exponent).
    cell_weight : "glove" for that f; "indicator" for f = 1; or a function from an array of counts to weights.
    optimizer : "adagrad"; "sgd"; or "gd", the full gradient once an epoch, for small matrices.
    bias : whether b and c are learned. Otherwise they are 0.
    epochs : passes over the cells.
    learning_rate : None lets each optimizer choose; docs/glove.md says how.
    memory : a size such as "2GB" for the counts. What does not fit in it goes to mapped temporary files.
    seed, workers : together they fix the result.
    progress : True or False to force or hide the bar; None shows it in a terminal or notebook.

    Attributes
    ----------
    wv : word plus context vectors; the word vectors alone if the contexts are not the words.
    word_vectors_, context_vectors_ : `KeyedVectors` of x and of y.
    word_bias_, context_bias_ : arrays of b and of c, in the order of those.
    loss_ : for each epoch, the mean of the objective's terms.
    tokenizer_ : what split the text; None if it came as tokens or as a matrix.
    """

    word_vectors_: KeyedVectors
    context_vectors_: KeyedVectors
    word_bias_: Floats
    context_bias_: Floats

    _parameter_constraints: ClassVar = {
        **COUNTING_CONSTRAINTS,
        "vector_size": require_integer(),
        "x_max": POSITIVE_FLOAT,
        "weight_exponent": require_float(0, 100),
        "cell_weight": Constraint(_validate_cell_weight, str),
        "optimizer": require_choice("adagrad", "sgd", "gd"),
        "bias": BOOLEAN,
        "epochs": require_integer(),
        "learning_rate": POSITIVE_FLOAT.allow_literals(None),
        "seed": SEED,
    }

    def __init__(
        self,
        vector_size: int = 100,
        *,
        window: int = 10,
        min_count: int = 5,
        max_vocab: int | None = None,
        x_max: float = 10,
        weight_exponent: float = 0.75,
        cell_weight: Literal["glove", "indicator"] | Callable[[Doubles], Any] = "glove",
        optimizer: Literal["adagrad", "sgd", "gd"] = "adagrad",
        bias: bool = True,
        epochs: int = 15,
        learning_rate: float | None = None,
        memory: str | int = "2GB",
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.x_max = x_max
        self.weight_exponent = weight_exponent
        self.cell_weight = cell_weight
        self.optimizer = optimizer
        self.bias = bias
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.memory = memory
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh on a `Cooccurrence`, or on anything that `Corpus` reads. `y` is ignored.

        `callback(model, epoch)` runs after each epoch, counted from 1, and stops training by returning true.
        With `checkpoint`, the same call after a crash goes on from the last finished epoch.
        """
        fit = GloVeFit(self, callback, checkpoint)
        fit.run(*fit.make_trainer(X))
        return self

    def _checked(self) -> GloVeSettings:
        params = vars(validate_params(self))
        params["weight_function"] = self.cell_weight if callable(self.cell_weight) else None
        if self.cell_weight == "indicator":
            params["weight_exponent"] = 0
        return GloVeSettings(*(params[name] for name in GloVeSettings._fields))

    def _state(self) -> State:
        state = super()._state()
        if callable(self.cell_weight):  # It cannot be saved. The loaded model needs it again to `fit`.
            state["params"]["cell_weight"] = "function"
        return state

    def _learned_state(self) -> State:
        return {
            **super()._learned_state(),
            "words": self.word_vectors_.vectors,
            "contexts": get_state(self.context_vectors_),
            "word_bias": self.word_bias_,
            "context_bias": self.context_bias_,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.word_vectors_ = with_vectors(self.wv, read_array(state, "words", np.float32, len(self.wv), None))
        self.context_vectors_ = load_from_state(KeyedVectors, state["contexts"])
        self.word_bias_ = read_array(state, "word_bias", np.float32, len(self.wv))
        self.context_bias_ = read_array(state, "context_bias", np.float32, len(self.context_vectors_))


class CountedWords(NamedTuple):
    keys: MatrixKeys
    empty_words: NDArray[np.bool_]  # the rows of the matrix that have no count
    empty_contexts: NDArray[np.bool_]


class GloVeFit(EpochFit[CountedWords, FoldedRows]):
    def __init__(
        self, model: GloVe, callback: Callback | None, checkpoint: PathLike | None, on_cluster: bool = False
    ) -> None:
        self._model, self.settings = model, model._checked()
        self.counting = CooccurrenceFit(counter_for(model))
        super().__init__(model, callback, checkpoint, on_cluster)

    def check_counts(self, largest: float) -> None:
        if self._model.cell_weight == "glove" and largest < min(1, self.settings.x_max / 50):
            raise ValueError(
                f"The largest count is {largest:g}, far below x_max={self.settings.x_max:g}, so a few "
                "cells would outweigh the rest. Pass counts instead of proportions, or lower x_max."
            )

    def make_trainer(self, X: Any) -> tuple[CountedWords, Trainer[FoldedRows]]:
        """For one machine, from text or from a `Cooccurrence`."""
        settings, budget = self.settings, Budget(self.counting.memory)
        counted = counts_of(X, self._model, self.checkpoint.start_version)
        keys, is_given = counted._keys(), counted is X
        matrix = counted._trainable_matrix() if is_given else counted.matrix_
        self.check_counts(matrix.data.max())
        weights = settings.weights(matrix.data[:: 1 + matrix.nnz // 1000])  # to tell functions apart
        rng = self.checkpoint.begin(
            keys.words, keys.contexts, matrix.indptr, matrix.indices, matrix.data, probe=weights
        )
        empty_words = np.diff(matrix.indptr) == 0
        empty_contexts = empty_words  # Our counts are symmetric.
        if is_given:
            empty_contexts = _is_empty_column(matrix, self.threads)
        source = CountedWords(keys, empty_words, empty_contexts)
        if settings.optimizer == "gd":
            return source, FullGradientTrainer(settings, matrix, rng)
        if not is_given and not is_mapped(matrix.data):
            budget.spend(matrix.data.nbytes + matrix.indices.nbytes)
        tiles = Tiles(matrix, self._group_count(matrix), settings, budget, rng, self.threads)
        del counted, matrix  # The tiles hold all that is needed of them.
        return source, StochasticTrainer(settings, tiles, rng, self.threads)

    def _group_count(self, matrix: Csr) -> int:
        """A checkpoint's rows lie by group, so a run keeps the number that it began with."""
        layout = get_tile_layout(self.checkpoint.saved_settings, self.checkpoint.start_version, self.threads)
        count = group_count(matrix.nnz, matrix.shape, *layout)
        return self.checkpoint.get_or_store_setting("groups", count)

    def publish(self, source: CountedWords, learned: FoldedRows) -> None:
        model, keys, size, (x, y) = self._model, source.keys, self.settings.vector_size, learned
        x[source.empty_words] = y[source.empty_contexts] = 0  # Their random start would have neighbours.
        model.word_vectors_ = keyed(keys.words, x[:, :size], keys.word_counts, tokenizer=keys.tokenizer)
        model.context_vectors_ = keyed(keys.contexts, y[:, :size], keys.word_counts, tokenizer=keys.tokenizer)
        model.word_bias_ = self._bias(x, size)
        model.context_bias_ = self._bias(y, size + 1)
        model.wv = _summed(model.word_vectors_, model.context_vectors_)
        model.tokenizer_ = keys.tokenizer

    def _bias(self, rows: Floats, column: int) -> Floats:
        return rows[:, column].copy() if self.settings.bias else np.zeros(len(rows), np.float32)


def _is_empty_column(matrix: Csr, threads: int) -> NDArray[np.bool_]:
    is_empty = np.ones(matrix.shape[1], bool)
    for _, block in row_blocks(matrix, 16 * BLOCK):
        is_empty &= count_occurrences(np.ascontiguousarray(block.columns), len(is_empty), threads) == 0
    return is_empty


def _summed(words: KeyedVectors, contexts: KeyedVectors) -> KeyedVectors:
    """Each word's two vectors added, if the contexts are the words. Otherwise a copy of the words."""
    if words.index_to_key == contexts.index_to_key:
        return with_vectors(words, words.vectors + contexts.vectors)
    if words.key_to_index.keys() == contexts.key_to_index.keys():
        return with_vectors(words, words.vectors + contexts[words])
    return with_vectors(words, words.vectors.copy())
