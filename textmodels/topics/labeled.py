"""Labeled LDA (Ramage et al., 2009): a topic for each label."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain, pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import offsets_of
from .._utils.memory import require_memory
from .._utils.threads import thread_count
from .._utils.types import Doubles, Key, PathLike, State
from ..base.constraints import require_integer, validate_params
from ..base.epochs import Callback
from ..corpus.corpus import read_for_fit
from ..corpus.layers import AnyTokenizer
from ..corpus.pandas_index import require_same_index
from ..documents.base import has_counts
from ..documents.labels import label_array, united
from ..documents.vocabulary_pruning import Limits
from ..serialization.pickling import stored_as
from ..stats.circularity import Supervision
from .base import MAX_TOPICS, TOPIC_CONSTRAINTS, TopicModel, make_settings
from .document_priors import DocumentPriors
from .fitting import LDAFit
from .gibbs.sampler import LDASettings


@stored_as("LabeledLDA")
class LabeledLDA(TopicModel):
    """Gives each label a topic, which only the documents with that label may use while it is trained.

    `transform` lets a new document use all topics, so its largest shares rank the labels.

    Parameters
    ----------
    extra_topics : how many further topics every document may use. They take up the words of no label.
    alpha : the prior of each topic that a document may use.
    eta : where the prior of a topic's words starts. It is learned.
    epochs, min_df, max_df, max_vocab, seed, tokenizer, workers, progress : as for `LDA`.

    Attributes
    ----------
    classes_ : the labels, sorted. They are the first topics.
    alpha_ : the prior of a new document: alpha times the share of documents that could use each topic.
    eta_, log_likelihood_, words_, tokenizer_ : as for `LDA`.
    """

    classes_: NDArray[Any]

    _parameter_constraints: ClassVar = {
        "extra_topics": require_integer(0, MAX_TOPICS),
        **TOPIC_CONSTRAINTS,
    }

    def __init__(
        self,
        *,
        extra_topics: int = 0,
        alpha: float = 0.1,
        eta: float = 0.01,
        epochs: int = 300,
        min_df: float | None = None,
        max_df: float | None = None,
        max_vocab: int | None = None,
        seed: int | None = 0,
        tokenizer: "AnyTokenizer | None" = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.extra_topics = extra_topics
        self.alpha = alpha
        self.eta = eta
        self.epochs = epochs
        self.min_df = min_df
        self.max_df = max_df
        self.max_vocab = max_vocab
        self.seed = seed
        self.tokenizer = tokenizer
        self.workers = workers
        self.progress = progress

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        words: Iterable[Key] | None = None,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """`y` has a label, or a list of labels, for each document. The rest is as for `LDA.fit`."""
        require_same_index(X, y)
        fit = LDAFit(self, callback, checkpoint)
        classes, priors = _label_priors(y, self.extra_topics, fit.settings.alpha[0])
        fit.settings = fit.settings._replace(alpha=priors.mean())
        fit.extras = {"classes_": classes, "_given_names": (names := list(map(str, classes.tolist())))}
        fit.train(X, words, priors, names, priors.rows, np.flatnonzero(priors.table))
        return self

    def fit_transform(self, X: Any, y: Any, *, words: Iterable[Key] | None = None) -> Doubles:
        """`transform` of the training documents. `doc_topic_` would give their labels away."""
        require_same_index(X, y)
        threads = thread_count(self.workers)
        read = X if has_counts(X) else read_for_fit(X, self.tokenizer, threads, self.progress)
        return self._framed(self.fit(read, y, words=words)._infer(self._counts(read), read), X)

    def _get_supervision(self) -> Supervision:
        priors = self._document_priors
        assert priors is not None
        return Supervision([], (priors.table > 0).astype(np.float64), priors.rows)

    def _checked(self) -> tuple[LDASettings, Limits]:
        return make_settings(validate_params(self), 1, optimize_priors=True)

    def _learned_state(self) -> State:
        return {**super()._learned_state(), "classes": np.asarray(self.classes_).tolist()}

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.classes_ = label_array(state["classes"])


def _label_priors(y: Any, n_extra: int, alpha: float) -> tuple[NDArray[Any], DocumentPriors]:
    if (
        isinstance(y, str | bytes | Mapping | Set)
        or not isinstance(y, Iterable)
        or getattr(y, "ndim", 1) != 1
    ):
        raise TypeError(f"y must have a label, or a list of labels, for each document. It is {y!r:.40}.")
    lists = [list(item) if isinstance(item, list | tuple | Set | np.ndarray) else [item] for item in y]
    labels = label_array(list(chain.from_iterable(lists)))
    if not len(classes := united(labels[:0], labels)):
        raise ValueError("y has no labels. For documents without any, use LDA.")
    if set(classes.tolist()) == {0, 1} and min(map(len, lists)) > 2:
        raise ValueError("y looks like rows of 0 and 1 for each label. List each document's labels instead.")
    if not n_extra and not all(lists):
        raise ValueError(f"Document {lists.index([])} has no label. Leave it out, or set extra_topics.")
    topics, offsets = np.searchsorted(classes, labels).tolist(), offsets_of(np.array(list(map(len, lists))))
    row_of: dict[frozenset[int], int] = {}
    rows = [row_of.setdefault(frozenset(topics[a:b]), len(row_of)) for a, b in pairwise(offsets.tolist())]
    shape = len(row_of), len(classes) + n_extra
    require_memory(
        12 * shape[0] * shape[1], f"{shape[0]:,} sets of {len(classes):,} labels", "Is y the right column?"
    )
    table = np.zeros(shape)
    table[:, len(classes) :] = alpha
    for own, row in row_of.items():
        table[row, list(own)] = alpha
    return classes, DocumentPriors(table, np.array(rows, np.int64))
