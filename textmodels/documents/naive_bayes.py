"""Naive Bayes classifiers: multinomial, Bernoulli, and complement (Rennie et al., 2003)."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.caching import cached_property
from .._utils.linalg.sparse import Csr
from .._utils.memory import require_memory
from .._utils.types import Doubles, Key, Longs, State
from ..base.constraints import POSITIVE_FLOAT, require_choice, validate_params
from ..base.fitting import Fit
from ..corpus.column_names import validate_column_names
from ..corpus.layers import AnyTokenizer
from ..corpus.pandas_index import require_same_index
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from .base import DOCUMENT_CONSTRAINTS, DocumentModel, Ranking, Terms, is_matrix, term_counts
from .count_frames import align_count_frame, is_count_frame
from .labels import label_array, united
from .vocabulary_pruning import Limits

_KINDS = ["multinomial", "bernoulli", "complement"]


class ClassCounts(NamedTuple):
    classes: NDArray[Any]
    seen: Doubles  # words by classes
    sizes: Doubles  # the documents in each class


@stored_as("NaiveBayes")
class NaiveBayes(DocumentModel):
    """Picks the class under which a document's words are most probable.

    Parameters
    ----------
    alpha : a pseudo-count for each word in each class.
    kind : "multinomial" models counts; "bernoulli" which words are present and absent; "complement" picks
        the class whose rivals explain the counts worst, which suits unequal classes.
    tokenizer : splits raw text, as for `Corpus`.
    workers, progress : as for `Word2Vec`.

    Attributes
    ----------
    classes_ : the labels, sorted, in the order of the columns of `predict_proba`.
    words_, tokenizer_ : as for `TfIdf`.
    """

    _estimator_type = "classifier"
    classes_: NDArray[Any]
    _seen: Doubles = stored_field("seen")  # words by classes: counts, or for "bernoulli" numbers of documents
    _sizes: Doubles = stored_field("sizes")  # the documents in each class
    _kind_fitted: str = stored_field("kind")
    _alpha: float = stored_field("alpha")

    _parameter_constraints: ClassVar = {
        "alpha": POSITIVE_FLOAT,
        "kind": require_choice(*_KINDS),
        **DOCUMENT_CONSTRAINTS,
    }

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        kind: Literal["multinomial", "bernoulli", "complement"] = "multinomial",
        tokenizer: "AnyTokenizer | None" = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.alpha = alpha
        self.kind = kind
        self.tokenizer = tokenizer
        self.workers = workers
        self.progress = progress

    def fit(self, X: Any, y: Any, *, words: Iterable[Key] | None = None) -> Self:
        """Learn afresh from documents and their labels. `words` names a matrix's columns."""
        return self._learn(X, y, words, (), afresh=True)

    def partial_fit(
        self, X: Any, y: Any, *, classes: Iterable[Any] = (), words: Iterable[Key] | None = None
    ) -> Self:
        """Learn from more documents, as if `fit` had seen them too. New words and classes are added.

        `classes` may name some before their first document.
        """
        return self._learn(X, y, words, classes, afresh=not self.__sklearn_is_fitted__())

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each document."""
        best = [scores.argmax(axis=1) for _, scores in self._iter_log_scores(self._counts(X))]
        labels: NDArray[Any] = self.classes_[np.concatenate([np.empty(0, np.intp), *best])]
        return labels

    def predict_log_proba(self, X: Any) -> Doubles:
        """The logarithm of `predict_proba`, which cannot underflow."""
        from scipy.special import log_softmax

        counts = self._counts(X)
        n_documents, n_classes = counts.shape[0], len(self.classes_)
        require_memory(
            8 * n_documents * n_classes,
            f"The probability matrix of {n_documents:,} documents and {n_classes:,} classes",
            "Use predict, or pass fewer documents in each call.",
        )
        log_probabilities = np.empty((n_documents, n_classes))
        for rows, scores in self._iter_log_scores(counts):
            log_probabilities[rows] = log_softmax(scores, axis=1)
        return log_probabilities

    def predict_proba(self, X: Any) -> Doubles:
        """One row a document, one column a class."""
        log_probabilities = self.predict_log_proba(X)
        return np.exp(log_probabilities, out=log_probabilities)

    def score(self, X: Any, y: Any) -> float:
        """The share of documents whose label is predicted."""
        require_same_index(X, y)
        predicted = self.predict(X)
        labels = label_array(y, len(predicted))
        united(self.classes_, labels)  # Strings against numbers would quietly score 0.
        if not len(labels):
            raise ValueError("There are no documents to score.")
        return float(np.mean(predicted == labels))

    def top_words(self, topn: int = 10) -> dict[Any, Ranking]:
        """For each class, the words with the largest log ratio of their rate in it to that in the others."""

        def log_rates(counts: Doubles, n_documents: Doubles) -> Doubles:
            if self._kind_fitted == "bernoulli":
                return np.asarray(np.log((counts + self._alpha) / (n_documents + 2 * self._alpha)))
            return _log_shares(counts + self._alpha)

        self._require_fitted()
        seen, sizes = self._seen, self._sizes
        ratios = log_rates(seen, sizes) - log_rates(_of_the_others(seen), sizes.sum() - sizes)
        return {label: self._ranking(ratios[:, i], topn) for i, label in enumerate(self.classes_.tolist())}

    def _learn(self, X: Any, y: Any, words: Iterable[Key] | None, named: Iterable[Any], afresh: bool) -> Self:
        fit = NaiveBayesFit(self)
        require_same_index(X, y)
        if afresh:
            counts, terms, _ = term_counts(X, words, fit.limits, self)
            known, seen, sizes = np.empty(0), np.empty((0, 0)), np.empty(0)
        elif fit.kind != self._kind_fitted:
            raise ValueError(f"This model was fitted with kind={self._kind_fitted!r}. Call fit to change it.")
        else:
            counts, terms = self._further_counts(X, words)
            known, seen, sizes = self.classes_, self._seen, self._sizes
        labels = label_array(y, counts.shape[0])
        classes = united(united(known, labels), label_array(named))
        require_model_memory(counts.shape[1], len(classes))
        own, old = np.searchsorted(classes, labels), np.searchsorted(classes, known.astype(classes.dtype))
        all_seen, all_sizes = class_counts(counts, own, len(classes), fit.kind)
        all_seen[: len(seen), old] += seen
        all_sizes[old] += sizes
        fit.publish(terms, ClassCounts(classes, all_seen, all_sizes))
        return self

    def _further_counts(self, X: Any, words: Iterable[Key] | None) -> tuple[Csr, Terms]:
        terms = Terms(self.words_, self.tokenizer_, self._kept, self._n_given)
        if words is not None and validate_column_names("words", words) != self.words_:
            raise ValueError("words must be the same in every call of partial_fit.")
        if is_count_frame(X):
            grown = [*self.words_, *filterfalse(self._column_of.__contains__, map(validation.key, X.columns))]
            counts = align_count_frame(X, {word: column for column, word in enumerate(grown)})
            return counts, terms if len(grown) == len(self.words_) else Terms(grown, self.tokenizer_)
        if is_matrix(X):
            return self._counts(X), terms
        corpus = self._corpus(X, is_query=False)
        known = self._column_of
        grown = [*self.words_, *(word for word in corpus.vocabulary if word not in known)]
        counts = self._counts_in(corpus, {word: column for column, word in enumerate(grown)}, len(grown))
        return counts, Terms(grown, self.tokenizer_)

    @cached_property
    def _linear(self) -> tuple[Doubles, Doubles]:
        """The log score of each class is a document's counts times the first, plus the second."""
        seen, sizes, alpha = self._seen, self._sizes, self._alpha
        with np.errstate(divide="ignore"):  # A class that has no document yet is impossible.
            prior = np.log(sizes / sizes.sum())
        if self._kind_fitted == "multinomial":
            return _log_shares(seen + alpha), prior
        if self._kind_fitted == "complement":
            return -_log_shares(_of_the_others(seen) + alpha), np.where(sizes, 0, -np.inf)
        present, absent = (np.log((counts + alpha) / (sizes + 2 * alpha)) for counts in (seen, sizes - seen))
        return present - absent, prior + absent.sum(axis=0)

    def _iter_log_scores(self, counts: Csr) -> Iterator[tuple[slice, Doubles]]:
        """Yield row slices of `counts` with their log scores, so that memory does not grow with the rows."""
        if self._kind_fitted == "bernoulli":
            counts.data[:] = 1
        weights, intercepts = self._linear
        block_size = BLOCK // len(intercepts)
        for rows in spans(counts.shape[0], block_size):
            scores = (counts[rows] if counts.shape[0] > block_size else counts) @ weights
            scores += intercepts
            yield rows, scores

    @property
    def _n_words(self) -> int:
        return len(self._seen)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        tags.target_tags.required = True
        return tags

    def _learned_state(self) -> State:
        return {
            **super()._learned_state(),
            "classes": self.classes_.tolist(),
            "alpha": self._alpha,
            "kind": self._kind_fitted,
            "seen": self._seen,
            "sizes": self._sizes,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.classes_ = label_array(state["classes"])
        self._alpha = validation.positive("alpha", state["alpha"])
        self._kind_fitted = validation.choice("kind", state["kind"], _KINDS)
        self._seen = read_array(state, "seen", np.float64, len(self.words_), len(self.classes_))
        self._sizes = read_array(state, "sizes", np.float64, len(self.classes_))


class NaiveBayesFit(Fit[Terms, ClassCounts]):
    limits = Limits(min_df=0)

    def __init__(self, model: NaiveBayes) -> None:
        self._model, params = model, validate_params(model)
        self.alpha, self.kind = params.alpha, params.kind
        super().__init__(model)

    def publish(self, source: Terms, learned: ClassCounts) -> None:
        model = self._model
        model._begin(source)
        model.classes_, model._seen, model._sizes = learned
        model._alpha, model._kind_fitted = self.alpha, self.kind


def predict_with_probability(model: NaiveBayes, X: Any) -> tuple[NDArray[Any], Doubles]:
    """Return `model.predict(X)` and each label's probability, without the matrix of all probabilities."""
    counts = model._counts(X)
    best, probabilities = np.empty(counts.shape[0], np.intp), np.empty(counts.shape[0])
    for rows, scores in model._iter_log_scores(counts):
        best[rows] = scores.argmax(axis=1)
        probabilities[rows] = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
    return model.classes_[best], probabilities


def require_model_memory(n_words: int, n_classes: int) -> None:
    what = f"{n_classes:,} classes of {n_words:,} words"
    require_memory(32 * n_words * n_classes, what, "Is y the right column?")


def class_counts(counts: Csr, classes: Longs, n_classes: int, kind: str) -> tuple[Doubles, Doubles]:
    """Words by classes, and each class's number of documents. `classes` has each document's."""
    cells = counts.indices.astype(np.int64) * n_classes + np.repeat(classes, np.diff(counts.indptr))
    seen = np.bincount(cells, None if kind == "bernoulli" else counts.data, counts.shape[1] * n_classes)
    sizes = np.bincount(classes, minlength=n_classes)
    return seen.astype(np.float64, copy=False).reshape(-1, n_classes), sizes.astype(np.float64)


def _log_shares(counts: Doubles) -> Doubles:
    shares: Doubles = np.log(counts / counts.sum(axis=0))
    return shares


def _of_the_others(seen: Doubles) -> Doubles:
    """Each word's count in all classes but the column's."""
    others: Doubles = np.maximum(seen.sum(axis=1, keepdims=True) - seen, 0)
    return others
