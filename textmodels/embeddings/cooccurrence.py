"""How often words stand near each other."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from .._utils import validation
from .._utils.caching import cached_property, forget_caches
from .._utils.key_errors import position_of
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr, SparseRows
from .._utils.progress import progress_bar
from .._utils.spill_arrays import Budget, byte_count
from .._utils.threads import thread_count
from .._utils.types import Key, Longs, State
from ..base.constraints import (
    BOOLEAN,
    RUNTIME_CONSTRAINTS,
    VOCABULARY_CONSTRAINTS,
    Constrained,
    Constraint,
    require_choice,
    require_integer,
    validate_params,
)
from ..base.estimator import Estimator
from ..base.fitting import Fit
from ..corpus import tokenizer as tokenizers
from ..corpus.corpus import Corpus, encoded, read_for_fit
from ..corpus.layers import AnyTokenizer
from ..corpus.vocabulary import Vocabulary
from ..serialization import FORMAT_VERSION
from ..serialization.arrays import pack_csr, pack_keys, read_array, read_csr, read_keys
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .count_matrix import validate_counts
from .counting import PairCounter, Window
from .validation import select_training_vocabulary

# The parameters that a model shares with the `Cooccurrence` that counts its text.
COUNTING_CONSTRAINTS = {
    "window": require_integer(),
    **VOCABULARY_CONSTRAINTS,
    "memory": Constraint(byte_count, str),
    **RUNTIME_CONSTRAINTS,
}


class MatrixKeys(NamedTuple):
    """What the rows and the columns of a co-occurrence matrix stand for."""

    words: list[Key]
    contexts: list[Key]
    word_counts: Longs | None
    tokenizer: "AnyTokenizer | None"

    @classmethod
    def of(cls, vocabulary: Vocabulary, tokenizer: "AnyTokenizer | None") -> Self:
        return cls(vocabulary.words, vocabulary.words, vocabulary.counts, tokenizer)


@stored_as("Cooccurrence")
class Cooccurrence(Estimator):
    """The sparse matrix of how often each word has each context word within a window.

    Parameters
    ----------
    window : how far a context may be. Windows never cross documents.
    weighting : "harmonic" counts a context at distance d as 1 / d, "uniform" as 1.
    symmetric : count both sides; or if False only the contexts to the left of a word.
    min_count, max_vocab : which words to keep. The others are removed before windows are formed.
    memory : a size such as "2GB". What does not fit in it goes to mapped temporary files.
    workers, progress : as for `Word2Vec`. Neither `workers` nor `memory` changes a bit of the result.

    Attributes
    ----------
    matrix_ : SciPy CSR of float64, words by contexts.
    words_, contexts_ : the keys of its rows and columns; from text both are one list, most frequent first.
    tokenizer_ : what split the text; None if it came as tokens or as a matrix.
    """

    matrix_: Csr
    words_: list[Key]
    contexts_: list[Key]
    tokenizer_: "AnyTokenizer | None"
    _word_counts: Longs | None = stored_field("word_counts")

    _parameter_constraints: ClassVar = {
        **COUNTING_CONSTRAINTS,
        "weighting": require_choice("harmonic", "uniform"),
        "symmetric": BOOLEAN,
    }

    def __init__(
        self,
        *,
        window: int = 10,
        weighting: Literal["harmonic", "uniform"] = "harmonic",
        symmetric: bool = True,
        min_count: int = 5,
        max_vocab: int | None = None,
        memory: str | int = "2GB",
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.window = window
        self.weighting = weighting
        self.symmetric = symmetric
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.memory = memory
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Count anything that `Corpus` reads. `y` is ignored."""
        fit = CooccurrenceFit(self)
        corpus = Corpus(X, workers=fit.threads, progress=self.progress)
        text, budget = encoded(corpus), Budget(fit.memory)
        words = select_training_vocabulary(text, *fit.limits)
        with progress_bar(self.progress, "Counting", "tokens", int(words.counts.sum())) as bar:
            rows = PairCounter(text, words.counts, fit.window, budget, fit.threads).rows(bar)
            matrix = sparse.collect(rows, len(words), np.float64, budget, fit.threads)
        fit.publish(MatrixKeys.of(words, corpus.tokenizer), matrix)
        return self

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        words: Iterable[Key] | None = None,
        contexts: Iterable[Key] | None = None,
        *,
        symmetric: bool | None = None,
    ) -> Self:
        """Copy counts from a matrix of words by contexts.

        Parameters
        ----------
        matrix : a sparse matrix, an array or a DataFrame. A DataFrame is aligned by its labels.
        words : the keys of the rows; by default, the index of a DataFrame.
        contexts : the keys of the columns; by default, the columns of a DataFrame, and otherwise `words`.
        symmetric : required for a triangular matrix. True copies each count to its transposed cell, and
            False keeps the counts as they are.

        Examples
        --------
        >>> tm.Cooccurrence.from_matrix([[0, 3], [0, 1]], ["tea", "jam"], symmetric=True)["jam", "tea"]
        3.0
        """
        counts, row_keys, column_keys = validate_counts(matrix, words, contexts, symmetric)
        return cls()._set(MatrixKeys(row_keys, column_keys, None, None), counts)

    def __getitem__(self, pair: tuple[Key, Key]) -> float:
        """The count of (word, context)."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError(f"A Cooccurrence is indexed by a word and a context, not by {pair!r:.40}.")
        self._require_fitted()
        row, column = map(position_of, pair, self._positions)
        return float(self.matrix_[row, column])

    @cached_property
    def _positions(self) -> list[dict[Key, int]]:
        """The index of each word, and of each context."""
        return [{key: index for index, key in enumerate(keys)} for keys in (self.words_, self.contexts_)]

    def __iter__(self) -> NoReturn:
        raise TypeError("A Cooccurrence holds counts, not documents. GloVe and PMIEmbedding can train on it.")

    def pmi(self, *, shift: float = 1, smoothing: float = 1.0, positive: bool = False) -> Csr:
        """log(p(context | word) / q(context)) - log(shift), for the cells that have a count.

        q is the contexts' totals to the power `smoothing`, normalised. `positive` keeps only cells above 0.
        """
        shift, smoothing = validation.positive("shift", shift), validation.real("smoothing", smoothing, 0, 1)
        return self._pmi(shift, smoothing, validation.flag("positive", positive), np.float64)

    def _pmi(self, shift: float, smoothing: float, positive: bool, dtype: DTypeLike) -> Csr:
        matrix = self._sound_matrix()
        word_totals, context_totals = matrix @ np.ones(matrix.shape[1]), sparse.column_totals(matrix)
        noise = np.where(context_totals > 0, context_totals**smoothing, 0)
        noise /= noise.sum() or 1

        def blocks() -> Iterator[SparseRows]:
            for rows, (sizes, columns, counts) in sparse.row_blocks(matrix):
                values = np.log(counts / np.repeat(word_totals[rows], sizes) / noise[columns]) - math.log(
                    shift
                )
                kept = np.flatnonzero(values > 0) if positive else np.arange(len(values))
                yield SparseRows(
                    np.diff(np.searchsorted(kept, sizes.cumsum()), prepend=0), columns[kept], values[kept]
                )

        return sparse.collect(blocks(), matrix.shape[1], dtype, Budget(byte_count("memory", self.memory)))

    def _sound_matrix(self) -> Csr:
        """`matrix_`, checked again since users may change or replace it."""
        matrix = self.matrix_
        if getattr(matrix, "format", None) != "csr" or matrix.dtype != np.float64 or not matrix.data.all():
            matrix = sparse.of_counts(matrix)
        if matrix.shape != (len(self.words_), len(self.contexts_)):
            raise ValueError(f"matrix_ has shape {matrix.shape}, which does not fit words_ and contexts_.")
        sparse.check(matrix)
        return matrix

    def _trainable_matrix(self) -> Csr:
        if not (matrix := self._sound_matrix()).nnz:
            raise ValueError("Every count is zero: there is nothing to train on.")
        return matrix

    def _keys(self) -> MatrixKeys:
        return MatrixKeys(self.words_, self.contexts_, self._word_counts, self.tokenizer_)

    def _set(self, keys: MatrixKeys, matrix: Csr) -> Self:
        self.words_, self.contexts_, self._word_counts, self.tokenizer_ = keys
        forget_caches(self)
        self.matrix_ = matrix
        return self

    def _learned_state(self) -> State:
        return {
            "matrix": pack_csr(self._sound_matrix()),
            "words": pack_keys(self.words_),
            "contexts": None if self.contexts_ == self.words_ else pack_keys(self.contexts_),
            "counts": self._word_counts,
            "tokenizer": tokenizers.to_state(self.tokenizer_),
        }

    def _restore_learned(self, state: State) -> None:
        words = read_keys(state, "words")
        contexts = words if state["contexts"] is None else read_keys(state, "contexts")
        counts = None if state["counts"] is None else read_array(state, "counts", np.int64, len(words))
        matrix = read_csr(state["matrix"], len(words), len(contexts), np.float64)
        self._set(MatrixKeys(words, contexts, counts, tokenizers.from_state(state["tokenizer"])), matrix)


class CooccurrenceFit(Fit[MatrixKeys, Csr]):
    def __init__(self, model: Cooccurrence) -> None:
        self._model, params = model, validate_params(model)
        self.window = Window(params.window, params.weighting == "harmonic", params.symmetric)
        self.limits, self.memory = (params.min_count, params.max_vocab), params.memory
        super().__init__(model)

    def publish(self, source: MatrixKeys, learned: Csr) -> None:
        self._model._set(source, learned)


def counts_of(X: Any, model: Constrained, start_version: int = FORMAT_VERSION) -> Cooccurrence:
    """`X` if it is counted already, or else its text counted with those parameters that `model` has too."""
    is_numeric_frame = hasattr(X, "select_dtypes") and X.select_dtypes("number").shape == X.shape
    if hasattr(X, "tocsr") or is_numeric_frame:
        raise TypeError("X is a matrix of counts. Pass Cooccurrence.from_matrix(X, words) instead.")
    if isinstance(X, Cooccurrence):
        return X
    counter = counter_for(model)
    return counter.fit(read_for_fit(X, None, thread_count(counter.workers), counter.progress, start_version))


def counter_for(model: Constrained) -> Cooccurrence:
    return Cooccurrence(**{name: getattr(model, name) for name in COUNTING_CONSTRAINTS})
