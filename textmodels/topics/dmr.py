"""Dirichlet-multinomial regression (Mimno and McCallum, 2008): topics whose prior follows the metadata."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.errors import warn
from .._utils.memory import require_memory
from .._utils.types import Doubles, Key, PathLike, State
from ..base.constraints import UNCONSTRAINED, require_integer, validate_params
from ..base.epochs import Callback
from ..corpus.corpus import Corpus
from ..corpus.layers import AnyTokenizer
from ..documents.base import Terms
from ..documents.vocabulary_pruning import Limits
from ..serialization.arrays import read_array
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..stats.circularity import Supervision
from ..stats.groups import grouped, make_missing_column_error, reject_identifier
from ..tables.table import Table
from .base import MAX_TOPICS, TOPIC_CONSTRAINTS, TopicModel, make_settings
from .document_priors import DocumentPriors, regressed
from .fitting import LDAFit
from .gibbs.sampler import FIRST_TUNING, LDASettings, TopicCounts

_MAX_LEVELS = 1000


@stored_as("Covariate", keys=["name", "levels", "mean", "deviation"])
class _Covariate(NamedTuple):
    """Numbers are standardised. Anything else has a feature for each of its `levels`."""

    name: Key
    levels: list[Any] | None
    mean: float = 0
    deviation: float = 1

    @classmethod
    def of(cls, name: Key, column: NDArray[Any]) -> Self:
        if column.dtype.kind in "if":
            if not np.ptp(numbers := _finite(name, column)):  # Their deviation would be rounding error.
                return cls(name, None, float(numbers[0]))
            return cls(name, None, float(np.mean(numbers)), float(np.std(numbers)) or 1)
        if len(levels := grouped(name, column)[0]) > _MAX_LEVELS:
            raise ValueError(
                f"The covariate {name!r} has {len(levels):,} values, and DMR takes {_MAX_LEVELS:,}."
            )
        reject_identifier(name, len(levels), len(column))
        return cls(name, levels)

    def terms(self) -> list[str]:
        return [str(self.name)] if self.levels is None else [f"{self.name}[{level}]" for level in self.levels]

    def values(self, column: NDArray[Any]) -> Doubles:
        """Standardised, or the number of the level, which is -1 for a new one."""
        if self.levels is None:
            return (_finite(self.name, column) - self.mean) / self.deviation
        levels, codes = grouped(self.name, column)
        if (codes < 0).any():
            raise _missing(self.name, int(np.argmin(codes)))
        numbers = {level: number for number, level in enumerate(self.levels)}
        if new := [level for level in levels if level not in numbers]:
            warn(f"The model has not seen {new[0]!r} as {self.name!r}, so that has no effect on the prior.")
        return np.array([numbers.get(level, -1) for level in levels], np.float64)[codes]

    def features(self, values: Doubles) -> NDArray[Any]:
        return values[:, None] if self.levels is None else values[:, None] == np.arange(len(self.levels))


@stored_as("DMR")
class DMR(TopicModel):
    """As `LDA`, but the log of a document's prior for each topic is linear in its covariates.

    Later documents get their own prior if they come as a `Corpus` with those columns, and otherwise `alpha_`.

    Parameters
    ----------
    covariates : columns of the corpus's metadata. Numbers act linearly, and anything else as categories.
    alpha, eta : where the priors start. Both are learned, from the twentieth sweep on.
    num_topics, epochs, min_df, max_df, max_vocab, seed, tokenizer, workers, progress : as for `LDA`.

    Attributes
    ----------
    alpha_ : the mean prior of the fitted documents.
    eta_, log_likelihood_, words_, tokenizer_ : as for `LDA`.
    """

    _covariates: list[_Covariate] = stored_field("covariates")
    _weights: Doubles = stored_field("weights")

    _parameter_constraints: ClassVar = {
        "num_topics": require_integer(1, MAX_TOPICS),
        "covariates": UNCONSTRAINED,
        **TOPIC_CONSTRAINTS,
    }

    def __init__(
        self,
        num_topics: int = 20,
        *,
        covariates: Key | Sequence[Key],
        alpha: float | Sequence[float] = 0.1,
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
        self.num_topics = num_topics
        self.covariates = covariates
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
        X: Corpus,
        y: object = None,
        *,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh on a `Corpus` that has the covariates. The rest is as for `LDA.fit`."""
        fit = LDAFit(self, callback, checkpoint)
        if not isinstance(X, Corpus) or not len(X):
            raise TypeError(
                f"DMR needs documents with metadata: Corpus(table, field=..., keep={self._names()})."
            )
        covariates = [_Covariate.of(name, _get_covariate(X, name)) for name in self._names()]
        features, rows = _features(covariates, X, len(fit.settings.alpha))
        weights = np.zeros((features.shape[1], len(fit.settings.alpha)))
        weights[0] = np.log(fit.settings.alpha)
        priors = DocumentPriors(regressed(features, weights), rows, features, weights)
        fit.extras = {"_covariates": covariates}
        fit.train(X, None, priors, rows, features.astype(np.float32))
        return self

    def fit_transform(self, X: Corpus, y: object = None) -> Doubles:
        """`doc_topic_`."""
        return self._framed(self.fit(X).doc_topic_.copy(), X)

    @property
    def coefficients_(self) -> Table:
        """What each term adds to the log of each topic's prior; a number, for each unit above its mean."""
        self._require_fitted()
        if (sweep_count := len(self.log_likelihood_)) < FIRST_TUNING:
            raise ValueError(
                f"The coefficients are first estimated after sweep {FIRST_TUNING}, and this model has had "
                f"{sweep_count}. Fit it with more epochs."
            )
        terms = [
            ("Intercept", 1.0),
            *((term, one.deviation) for one in self._covariates for term in one.terms()),
        ]
        names, units = zip(*terms, strict=True)
        topics = np.repeat(np.arange(len(self.alpha_)), len(terms))
        return Table(
            {"topic": topics, "term": names * len(self.alpha_), "estimate": (self._weights.T / units).ravel()}
        )

    def _adopt(self, terms: Terms, counts: TopicCounts, metadata: Table, extras: State) -> None:
        super()._adopt(terms, counts, metadata, extras)
        assert counts.document_priors is not None and counts.document_priors.weights is not None
        self._weights = counts.document_priors.weights

    def _get_supervision(self) -> Supervision:
        priors = self._document_priors
        assert priors is not None
        return Supervision(
            [covariate.name for covariate in self._covariates], np.log(priors.table), priors.rows
        )

    def _priors_for(self, X: Any) -> Doubles:
        if not (isinstance(X, Corpus) and len(X) and any(one.name in X.metadata for one in self._covariates)):
            return self.alpha_
        features, rows = _features(self._covariates, X, len(self.alpha_))
        return regressed(features, self._weights)[rows]

    def _names(self) -> list[Key]:
        given = self.covariates
        names = validation.distinct_keys("covariates", [given] if isinstance(given, str | int) else given)
        if not names:
            raise ValueError("covariates must name at least one column. Without any, use LDA.")
        return names

    def _checked(self) -> tuple[LDASettings, Limits]:
        self._names()
        params = validate_params(self)
        return make_settings(params, params.num_topics, optimize_priors=True)

    def _learned_state(self) -> State:
        return {
            **super()._learned_state(),
            "covariates": list(map(list, self._covariates)),
            "weights": self._weights,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self._covariates = [
            _Covariate(
                validation.key(name),
                levels and list(levels),
                validation.real("mean", mean),
                validation.positive("deviation", deviation),
            )
            for name, levels, mean, deviation in state["covariates"]
        ]
        n_features = 1 + sum(len(one.terms()) for one in self._covariates)
        self._weights = read_array(state, "weights", np.float64, n_features, len(self.alpha_))


def _get_covariate(corpus: Corpus, name: Key) -> NDArray[Any]:
    if name not in corpus.metadata:
        raise make_missing_column_error(name, corpus.metadata, f" Read it with Corpus(..., keep=[{name!r}]).")
    return corpus.metadata[name]


def _features(
    covariates: list[_Covariate], corpus: Corpus, n_topics: int
) -> tuple[Doubles, NDArray[np.int64]]:
    """A row for each distinct combination of the covariates, and each document's row."""
    values = [one.values(_get_covariate(corpus, one.name)) for one in covariates]
    distinct, rows = np.unique(np.column_stack(values), axis=0, return_inverse=True)
    width = 4 * n_topics + 2 * sum(len(one.terms()) for one in covariates)
    require_memory(
        8 * len(distinct) * width, f"{len(distinct):,} combinations of covariates", "Round the numbers."
    )
    blocks = (one.features(column) for one, column in zip(covariates, distinct.T, strict=True))
    return np.hstack([np.ones((len(distinct), 1)), *blocks]), rows.ravel().astype(np.int64)


def _finite(name: Hashable, column: NDArray[Any]) -> Doubles:
    if column.dtype.kind not in "if":
        raise ValueError(
            f"The covariate {name!r} was a number when the model was fitted, and is {column[0]!r:.40}."
        )
    if not (is_finite := np.isfinite(column)).all():
        raise _missing(name, int(np.argmin(is_finite)))
    return column.astype(np.float64)


def _missing(name: Hashable, document: int) -> ValueError:
    return ValueError(f"Document {document} has no {name!r}. Fill that in, or leave the document out.")
