"""A vector for each document, from those of its words."""

from functools import reduce
from itertools import compress, repeat
from operator import iadd
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from .._utils import validation
from .._utils.errors import warn
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.threads import thread_count
from .._utils.types import Doubles, Floats, Key, State
from ..base.constraints import UNCONSTRAINED, require_choice
from ..base.transformer import Transformer
from ..corpus import tokenizer as tokenizers
from ..corpus.corpus import Corpus, read_for_fit, read_for_model, require_equivalent_version, with_layers
from ..corpus.layers import AnyTokenizer, add_layers, can_split_text, taken_apart
from ..corpus.tokenizer import Tokenizer
from ..serialization.arrays import pack_keys, read_array, read_keys
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import get_state, load_from_state
from ..vectors.keyed_vectors import KeyedVectors, get_composer, subwords_of
from .base import DOCUMENT_CONSTRAINTS, DocumentModel, Terms, has_counts, is_matrix
from .count_frames import align_count_frame, is_count_frame
from .terms import document_frequencies
from .tfidf import inverse_frequencies

_SMOOTHING = 1e-3  # SIF's a


class _Counts(NamedTuple):
    """The term counts of some documents."""

    in_vocabulary: Csr  # a column for each key of the vectors
    composed: Csr | None = None  # a column for each other word that subwords give a vector
    composed_words: tuple[Key, ...] = ()
    composed_vectors: Floats | None = None

    @property
    def matrices(self) -> list[Csr]:
        return [self.in_vocabulary] if self.composed is None else [self.in_vocabulary, self.composed]


@stored_as("DocumentEmbedding")
class DocumentEmbedding(DocumentModel, Transformer):
    """The weighted mean of each document's word vectors.

    An unknown word is composed from subwords if the vectors have them, and is otherwise left out.

    Parameters
    ----------
    vectors : `KeyedVectors`, such as a model's `wv`.
    method : "mean"; "tfidf", which weighs a word by its idf; or "sif" (Arora, Liang and Ma, 2017), which
        weighs it by a / (a + its probability), and removes the direction that the documents share.
    tokenizer : splits raw text, as for `Corpus`. The default is `vectors.tokenizer`, with its phrases.
    workers, progress : as for `Word2Vec`.

    Attributes
    ----------
    words_, weights_ : the keys of `vectors`, and the weight of each.
    component_ : the direction that is removed; zeros unless the method is "sif".
    tokenizer_ : what splits the text.

    Examples
    --------
    >>> vectors = tm.KeyedVectors(["fox", "jay"], [[1, 0], [0, 1]])
    >>> tm.DocumentEmbedding(vectors, method="mean").fit_transform(["Fox and jay"]).tolist()
    [[0.5, 0.5]]
    """

    weights_: Doubles
    component_: Floats
    _space: KeyedVectors = stored_field("vectors")
    _method: str = stored_field("method")
    # The weight of a word that is composed from subwords; None if no word is composed.
    _default_weight: float | None = stored_field("default_weight")
    # The exceptions: composed words whose weight depends on their counts in the fitted documents.
    _composed_weights: dict[Key, float] = stored_field("composed_weights")

    _parameter_constraints: ClassVar = {
        "vectors": UNCONSTRAINED,  # `fit_transform` validates it.
        "method": require_choice("sif", "mean", "tfidf"),
        **DOCUMENT_CONSTRAINTS,
    }

    def __init__(
        self,
        vectors: KeyedVectors,
        *,
        method: Literal["sif", "mean", "tfidf"] = "sif",
        tokenizer: "AnyTokenizer | None" = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vectors = vectors
        self.method = method
        self.tokenizer = tokenizer
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the weights. SIF takes probabilities from the vectors' counts, or without those from `X`."""
        self.fit_transform(X)
        return self

    def transform(self, X: Any) -> Floats:
        """One row a document. One without a known word gets zeros."""
        self._require_whole()
        if self._default_weight is None or has_counts(X):
            counts = _Counts(self._counts(X))
        else:
            counts = self._count_words(self._corpus(X), self._space, self._column_of)
        return self._framed(self._without_component(self._means(counts)), X)

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """`fit` and then `transform`, reading the text once."""
        method, space = self._checked().method, self.vectors
        if not isinstance(space, KeyedVectors):
            raise TypeError(
                f"vectors must be KeyedVectors, such as a model's wv, not {space!r:.60}."
                + " Call its to_native()." * hasattr(space, "to_native")
            )
        counts, tokenizer = self._read_for_fit(X, space)
        weights, composed_weights, default_weight = _compute_weights(method, counts, space)
        self._begin(Terms(space.index_to_key, tokenizer))
        self._space, self._method, self.weights_ = space, method, weights
        self._default_weight = None if subwords_of(space) is None else default_weight
        self._composed_weights = {
            word: weight
            for word, weight in zip(counts.composed_words, composed_weights.tolist(), strict=True)
            if weight != default_weight
        }
        self.component_ = np.zeros(space.vector_size, np.float32)
        means = self._means(counts)
        if method == "sif" and np.count_nonzero(means.any(axis=1)) > 1:
            self.component_[:] = np.linalg.eigh((means.T @ means).astype(np.float64))[1][:, -1]
        return self._framed(self._without_component(means), X)

    def _column_names(self) -> list[str]:
        return self._numbered("documentembedding", self._space.vector_size)

    @property
    def _n_words(self) -> int:
        return len(self._space.vectors)

    def _read_for_fit(self, X: Any, space: KeyedVectors) -> tuple[_Counts, "AnyTokenizer | None"]:
        """Return the counts of `X`, and the tokenizer for later documents."""
        tokenizer, n_tokens = space.tokenizer if self.tokenizer is None else None, 0
        if is_count_frame(X):
            counts = _Counts(align_count_frame(X, space.key_to_index))
        elif is_matrix(X):
            if X.shape[-1] != len(space):
                raise ValueError(f"The matrix has {X.shape[-1]:,} columns for {len(space):,} vectors.")
            counts = _Counts(sparse.of_counts(X))
        else:
            threads = thread_count(self.workers)
            if tokenizer is None:
                corpus = read_for_fit(X, self.tokenizer, threads, self.progress)
            else:
                corpus = _read_like_vectors(X, space, threads, self.progress)
            counts, n_tokens = self._count_words(corpus, space, space.key_to_index), corpus.n_tokens
            base, layers = taken_apart(corpus.tokenizer)
            tokenizer = add_layers(taken_apart(tokenizer)[0] if base is None else base, layers)
        hint = "Pass the tokenizer of the vectors' training text as tokenizer=."
        embedded_count = sum(matrix.sum() for matrix in counts.matrices)
        if not embedded_count:
            raise ValueError(f"No word of the documents has a vector. {hint}")
        if embedded_count < n_tokens / 2:
            warn(f"Only {embedded_count / n_tokens:.0%} of the tokens have a vector. {hint}")
        return counts, tokenizer

    def _count_words(self, corpus: Corpus, space: KeyedVectors, word_to_row: dict[Key, int]) -> _Counts:
        counts = _Counts(self._counts_in(corpus, word_to_row, len(space)))
        if subwords_of(space) is None:
            return counts
        unknown_words = [
            word for word in corpus.vocabulary if isinstance(word, str) and word not in word_to_row
        ]
        if not unknown_words:
            return counts
        vectors = get_composer(space).compose_tokens(unknown_words)
        if not (has_vector := np.asarray(vectors.any(axis=1))).any():
            return counts
        words = tuple(compress(unknown_words, has_vector))
        composed = self._counts_in(corpus, {word: column for column, word in enumerate(words)}, len(words))
        return _Counts(counts.in_vocabulary, composed, words, vectors[has_vector])

    def _means(self, counts: _Counts) -> Floats:
        """SIF divides by the number of tokens, as its authors do, and the others by the total weight."""
        blocks = [(counts.in_vocabulary, self.weights_, self._space.vectors)]
        if counts.composed is not None and counts.composed_vectors is not None:
            weights = map(self._composed_weights.get, counts.composed_words, repeat(self._default_weight))
            blocks.append((counts.composed, np.fromiter(weights, np.float64), counts.composed_vectors))
        totals = sum(
            matrix @ (np.ones(len(weights)) if self._method == "sif" else weights)
            for matrix, weights, _ in blocks
        )
        means: Floats = reduce(
            iadd, (_sum_weighted_vectors(*block, totals + (totals == 0)) for block in blocks)
        )
        if not np.isfinite(means).all():
            self._space.get_normed_vectors()  # which names the key
        return means

    def _without_component(self, means: Floats) -> Floats:
        means -= np.einsum("ij,j->i", means, self.component_)[:, None] * self.component_
        return means

    def _state(self) -> State:
        state = super()._state()
        return state | {"params": state["params"] | {"vectors": None}}

    def _learned_state(self) -> State:
        learned = {"method": self._method, "weights": self.weights_, "component": self.component_}
        return {
            **learned,
            "default_weight": self._default_weight,
            "composed_words": pack_keys(list(self._composed_weights)),
            "composed_weights": np.array(list(self._composed_weights.values()), np.float64),
            "vectors": get_state(self._space),
            "tokenizer": tokenizers.to_state(self.tokenizer_),
        }

    def _restore_learned(self, state: State) -> None:
        self.vectors = self._space = space = load_from_state(KeyedVectors, state["vectors"])
        self._begin(Terms(space.index_to_key, tokenizers.from_state(state["tokenizer"])))
        self._method = self._parameter_constraints["method"].validate_value("method", state["method"])
        self.weights_ = read_array(state, "weights", np.float64, len(space))
        self.component_ = read_array(state, "component", np.float32, space.vector_size)
        self._default_weight, self._composed_weights = None, {}
        if state["default_weight"] is not None:
            self._default_weight = validation.positive("default_weight", state["default_weight"])
            words = read_keys(state, "composed_words")
            weights = read_array(state, "composed_weights", np.float64, len(words))
            self._composed_weights = dict(zip(words, weights.tolist(), strict=True))


def _read_like_vectors(X: Any, space: KeyedVectors, threads: int, progress: bool | None) -> Corpus:
    """Return `X` preprocessed as the training text of `space` was. A `Corpus` may drop further words."""
    base, layers = taken_apart(space.tokenizer)
    if not isinstance(X, Corpus):
        return read_for_model(X, add_layers(tokenizers.resolve(base), layers), threads, progress)
    corpus_base, corpus_layers = taken_apart(X.tokenizer)
    if base is not None and can_split_text(X.tokenizer):
        if not _have_same_word_forms(base, corpus_base):
            raise ValueError(
                f"This Corpus was split by {corpus_base!r}, and the vectors' training text by {base!r}. Read "
                "it with tokenizer=vectors.tokenizer, or use DocumentEmbedding(tokenizer=corpus.tokenizer)."
            )
        require_equivalent_version(X, base, space)
    missing_layers = [layer for layer in layers if layer not in corpus_layers]
    return with_layers(X, missing_layers, threads, may_be_joined=True) if missing_layers else X


def _have_same_word_forms(left: object, right: object) -> bool:
    """Return whether two tokenizers differ at most in which tokens they drop."""
    if type(left) is Tokenizer and type(right) is Tokenizer:
        options = "lowercase", "pattern", "stem", "lemmatize"
        return all(getattr(left, option) == getattr(right, option) for option in options)
    return left == right


def _compute_weights(method: str, counts: _Counts, space: KeyedVectors) -> tuple[Doubles, Doubles, float]:
    """Return the weights of the keys, of `counts.composed_words`, and of a word that never occurred."""
    weights = np.ones(len(space) + len(counts.composed_words) + 1)
    if method == "tfidf":
        frequencies = np.concatenate([*map(document_frequencies, counts.matrices), [0]])
        weights = inverse_frequencies(frequencies, counts.in_vocabulary.shape[0], "smooth")
    elif method == "sif":
        totals: Any = space.counts
        if totals is None:
            totals = np.concatenate(list(map(sparse.column_totals, counts.matrices)))
        weights[: len(totals)] = _SMOOTHING / (_SMOOTHING + totals / totals.sum())
    return weights[: len(space)], weights[len(space) : -1], float(weights[-1])


def _sum_weighted_vectors(counts: Csr, weights: Doubles, vectors: Floats, divisors: Any) -> Floats:
    """Return `(counts * weights) @ vectors`, with each row divided by its divisor."""
    coefficients = counts.data * weights[counts.indices] / np.repeat(divisors, np.diff(counts.indptr))
    sums: Floats = (
        sparse.wrap(counts.indptr, counts.indices, coefficients.astype(np.float32), len(vectors)) @ vectors
    )
    return sums
