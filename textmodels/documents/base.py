"""What all document models share: text or a matrix in, the model's own columns out."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import select_top_k
from .._utils.caching import cached_property, forget_caches
from .._utils.key_index import KeyIndex
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.threads import thread_count
from .._utils.types import Key, Longs, State
from ..base.constraints import COUNT_OR_FRACTION, MAX_VOCAB, RUNTIME_CONSTRAINTS, Constraint
from ..corpus import tokenizer as tokenizers
from ..corpus.column_names import validate_column_names
from ..corpus.corpus import Corpus, encoded, read_for_fit, read_for_model
from ..corpus.layers import AnyTokenizer
from ..corpus.ngrams import ngrams_of
from ..corpus.text_model import TOKENIZER, TextModel
from ..serialization.arrays import pack_keys, read_array, read_keys
from ..serialization.registry import stored_field
from .count_frames import align_count_frame, is_count_frame, read_count_frame
from .terms import count_ids, document_frequencies
from .vocabulary_pruning import Limits, Spread, repeats_in

Ranking: TypeAlias = list[tuple[Key, float]]

DOCUMENT_CONSTRAINTS = {"tokenizer": TOKENIZER, **RUNTIME_CONSTRAINTS}
PRUNING_CONSTRAINTS = {"min_df": COUNT_OR_FRACTION, "max_df": COUNT_OR_FRACTION, "max_vocab": MAX_VOCAB}
NGRAM_RANGE = Constraint(lambda _, value: validation.ngram_range(value))


class Terms(NamedTuple):
    """A model's columns, and where they came from."""

    words: list[Key]
    tokenizer: "AnyTokenizer | None"
    kept: Longs | None = None  # for a model of a matrix, which of its columns these are
    n_given: int = 0  # and how many it had
    ngram_range: tuple[int, int] = (1, 1)
    dropped: Sequence[Key] = ()  # those that are not rare, the commonest first


class DocumentModel(TextModel):
    """Takes anything that `Corpus` reads, or a SciPy matrix or DataFrame of counts, documents by terms."""

    workers: int | None
    progress: bool | None
    words_: list[Key]
    tokenizer_: "AnyTokenizer | None"
    _kept: Longs | None = stored_field("kept")
    _n_given: int = stored_field("n_given")
    _ngram_range: tuple[int, int] = stored_field("ngram_range")

    def _begin(self, terms: Terms) -> None:
        """Take these terms, and forget what was derived from an earlier fit."""
        forget_caches(self)
        self.words_, self.tokenizer_, self._kept, self._n_given, self._ngram_range, _ = terms

    def _counts(self, X: Any) -> Csr:
        """Later documents, in the model's columns. Words that it does not know are left out."""
        self._require_whole()
        if is_count_frame(X):
            return align_count_frame(X, self._column_of)
        if not is_matrix(X):
            corpus = self._corpus(X)
            return self._counts_in(corpus, self._column_of, len(self.words_), self._ngram_range)
        expected = len(self.words_) if self._kept is None else self._n_given
        if X.shape[-1] != expected:
            raise ValueError(f"The matrix has {X.shape[-1]:,} columns, and this model takes {expected:,}.")
        return sparse.of_counts(X) if self._kept is None else _columns(sparse.of_counts(X), self._kept)

    def _require_whole(self) -> None:
        self._require_fitted()
        if len(self.words_) != self._n_words:
            raise ValueError(f"An edit has left {len(self.words_):,} words_ for {self._n_words:,} columns.")

    @property
    @abstractmethod
    def _n_words(self) -> int:
        """As many as the model has learned weights for."""

    def _corpus(self, X: Any, is_query: bool = True) -> Corpus:
        threads = thread_count(self.workers)
        return read_for_model(X, self.tokenizer_, threads, self.progress, self.words_, is_query)

    def _counts_in(
        self, corpus: Corpus, column_of: dict[Key, int], n_columns: int, ngram_range: tuple[int, int] = (1, 1)
    ) -> Csr:
        ids, offsets, words = ngrams_of(encoded(corpus), *ngram_range, threads := thread_count(self.workers))
        columns = np.fromiter(map(column_of.get, words, repeat(-1)), np.int32, len(words))
        return count_ids(ids, offsets, columns, n_columns, threads)

    @property
    def _column_of(self) -> dict[Key, int]:
        """It follows edits of `words_`, which rename the columns."""
        if not self._index.fits(self.words_):
            self._index = KeyIndex(self.words_)
        return self._index.positions

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.words_)

    def _ranking(self, weights: NDArray[Any], topn: int, by: NDArray[Any] | None = None) -> Ranking:
        columns = select_top_k(weights if by is None else by, topn)
        return [(self.words_[column], float(weights[column])) for column in columns]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags = TransformerTags() if hasattr(self, "transform") else None
        return tags

    def _learned_state(self) -> State:
        self._require_whole()
        terms = {"words": pack_keys(self.words_), "kept": self._kept, "n_given": self._n_given}
        return {**terms, "ngram_range": self._ngram_range, "tokenizer": tokenizers.to_state(self.tokenizer_)}

    def _restore_learned(self, state: State) -> None:
        words, n_given = read_keys(state, "words"), validation.integer("n_given", state["n_given"], 0)
        kept = None if state["kept"] is None else read_array(state, "kept", np.int64, len(words))
        if kept is not None and (np.diff(kept, prepend=-1, append=n_given) < 1).any():
            raise ValueError("a kept column is out of range or out of order.")
        ngram_range = validation.ngram_range(state["ngram_range"])
        self._begin(Terms(words, tokenizers.from_state(state["tokenizer"]), kept, n_given, ngram_range))


def term_counts(
    X: Any, words: Iterable[Key] | None, limits: Limits, model: DocumentModel
) -> tuple[Csr, Terms, Longs]:
    """The counts to fit on, their terms, and how many documents have each term."""
    names: list[Key]
    threads = thread_count(model.workers)
    ngram_range = validation.ngram_range(getattr(model, "ngram_range", (1, 1)))
    if is_count_frame(X):
        if words is not None:
            raise ValueError("words must be None if X is a DataFrame, whose column names are the words.")
        X, words = read_count_frame(X)
    if of_matrix := is_matrix(X):
        if ngram_range != (1, 1) or model.tokenizer is not None:
            raise ValueError("tokenizer and ngram_range apply to text, and this is a matrix of counts.")
        counts, tokenizer = sparse.of_counts(X), None
        names = list(range(counts.shape[1])) if words is None else validate_column_names("words", words)
        if len(names) != counts.shape[1]:
            raise ValueError(f"words has {len(names):,} names for {counts.shape[1]:,} columns.")
        totals = sparse.column_totals(counts)
    elif words is not None:
        raise ValueError("words names the columns of a SciPy matrix, and text has none.")
    else:
        corpus = read_for_fit(X, model.tokenizer, threads, model.progress, limits.start_version)
        ids, offsets, vocabulary = ngrams_of(encoded(corpus), *ngram_range, threads)
        names, tokenizer, totals = vocabulary.words, corpus.tokenizer, vocabulary.counts.astype(np.float64)
        counts = count_ids(ids, offsets, np.arange(len(names), dtype=np.int32), len(names), threads)
    frequencies = document_frequencies(counts, threads)
    spread = Spread(totals, frequencies, repeats_in(counts) if limits.max_df is None else np.empty(0))
    kept, dropped = limits.choose(names, spread, counts.shape[0], tokenizer)
    chosen = list(names) if len(kept) == len(names) else [names[column] for column in kept.tolist()]
    terms = Terms(
        chosen, tokenizer, ngram_range=ngram_range, dropped=[names[column] for column in dropped.tolist()]
    )
    if of_matrix:
        terms = terms._replace(kept=kept, n_given=len(names))
    return _columns(counts, kept), terms, frequencies[kept]


def is_matrix(X: Any) -> bool:
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "fiub":
        raise TypeError(
            "A dense 2-D array could be counts or sequences. Pass scipy.sparse.csr_matrix(array) for counts, "
            "or tm.Corpus(array) for sequences."
        )
    return hasattr(X, "tocsr")


def has_counts(X: Any) -> bool:
    """Return whether `X` is a SciPy matrix or a DataFrame of term counts."""
    return is_matrix(X) or is_count_frame(X)


def _columns(counts: Csr, kept: Longs) -> Csr:
    return counts if len(kept) == counts.shape[1] else counts[:, kept]
