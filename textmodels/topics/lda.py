"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003) by collapsed Gibbs sampling."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from .._utils import validation
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Key, Longs, PathLike, State
from ..base.constraints import (
    BOOLEAN,
    POSITIVE_FLOAT,
    UNCONSTRAINED,
    require_integer,
    validate_params,
)
from ..base.epochs import Callback
from ..corpus.layers import AnyTokenizer
from ..documents.base import Terms
from ..documents.vocabulary_pruning import Limits
from ..serialization.pickling import stored_as
from .base import MAX_TOPICS, TOPIC_CONSTRAINTS, TopicModel, make_settings
from .fitting import LDAFit
from .gibbs.sampler import LDASettings
from .seeds import checked_seeds, seed_counts


@stored_as("LDA")
class LDA(TopicModel):
    """Explains each document as a mixture of topics, and each topic as a distribution over words.

    Parameters
    ----------
    num_topics : how many topics.
    alpha : the Dirichlet prior of a document's topics: one number, or one for each topic.
    eta : the Dirichlet prior of a topic's words.
    epochs : Gibbs sweeps over all tokens.
    optimize_priors : learn alpha, for each topic, and eta, starting from those given.
    min_df, max_df, max_vocab : as for `TfIdf`. None drops rare and function words, as docs/topics.md says.
    seed_words : such as {"health": ["medicare", "insurance"]}. The first topics get these names and words.
    seed_weight : a seed word's prior in its topic, as a multiple of its count in the corpus.
    seed : it fixes the topics, for any number of workers.
    tokenizer : splits raw text, as for `Corpus`.
    workers, progress : as for `Word2Vec`.

    Attributes
    ----------
    alpha_, eta_ : the priors at the end.
    log_likelihood_ : after each sweep, log p(words, their topics) over the number of tokens.
    words_, tokenizer_ : as for `TfIdf`.
    """

    _parameter_constraints: ClassVar = {
        "num_topics": require_integer(1, MAX_TOPICS),
        "optimize_priors": BOOLEAN,
        "seed_words": UNCONSTRAINED,
        "seed_weight": POSITIVE_FLOAT,
        **TOPIC_CONSTRAINTS,
    }

    def __init__(
        self,
        num_topics: int = 20,
        *,
        alpha: float | Sequence[float] = 0.1,
        eta: float = 0.01,
        epochs: int = 300,
        optimize_priors: bool = True,
        min_df: float | None = None,
        max_df: float | None = None,
        max_vocab: int | None = None,
        seed_words: Mapping[str, Collection[Key]] | None = None,
        seed_weight: float = 1.0,
        seed: int | None = 0,
        tokenizer: "AnyTokenizer | None" = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.num_topics = num_topics
        self.alpha = alpha
        self.eta = eta
        self.epochs = epochs
        self.optimize_priors = optimize_priors
        self.min_df = min_df
        self.max_df = max_df
        self.max_vocab = max_vocab
        self.seed_words = seed_words
        self.seed_weight = seed_weight
        self.seed = seed
        self.tokenizer = tokenizer
        self.workers = workers
        self.progress = progress

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        words: Iterable[Key] | None = None,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh. `words` names a matrix's columns.

        `callback(model, epoch)` runs after each sweep, counted from 1, and stops training by returning true.
        With `checkpoint`, the same call after a crash goes on from the last finished sweep.
        """
        fit = LDAFit(self, callback, checkpoint)
        fit.extras = {"_given_names": list(self._seeds())}
        fit.train(X, words)
        return self

    def fit_transform(self, X: Any, y: object = None, *, words: Iterable[Key] | None = None) -> Doubles:
        """`doc_topic_`: close to what `transform` would infer, but not the same."""
        return self._framed(self.fit(X, words=words).doc_topic_.copy(), X)

    def sample(self, n_documents: int, length: int, *, seed: int | None = 0) -> list[list[Key]]:
        """Documents of `length` words, drawn as the model imagines them."""
        n_documents = validation.integer("n_documents", n_documents, 0)
        length = validation.integer("length", length, 0)
        rng = validation.generator(seed)
        counts = rng.multinomial(length, rng.dirichlet(self.alpha_, n_documents))
        topics = np.repeat(np.tile(np.arange(len(self.alpha_)), n_documents), counts.ravel())
        columns = np.empty(len(topics), np.int64)
        columns[np.argsort(topics, kind="stable")] = np.concatenate(
            [
                rng.choice(len(topic), count, p=topic)
                for topic, count in zip(self.topic_word_, counts.sum(axis=0), strict=True)
            ]
        )
        return [
            [self.words_[column] for column in row]
            for row in rng.permuted(columns.reshape(n_documents, length), axis=1).tolist()
        ]

    def _checked(self) -> tuple[LDASettings, Limits]:
        params = validate_params(self)
        self._seeds()
        return make_settings(params, params.num_topics, params.optimize_priors)

    def _seeds(self) -> dict[str, list[Key]]:
        return {} if self.seed_words is None else checked_seeds(self.seed_words, self.num_topics)

    def _seed_counts(self, terms: Terms, totals: Longs) -> Csr | None:
        seeds = self._seeds()
        return seed_counts(seeds, self.seed_weight, terms, totals, self.num_topics) if seeds else None

    def _state(self) -> State:
        state = super()._state()
        if self.seed_words is not None:  # as pairs, since a topic's name may be any text
            pairs = [[name, list(map(validation.key, words))] for name, words in self.seed_words.items()]
            state["params"]["seed_words"] = pairs
        return state

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = super()._from_state(state)
        model.seed_words = None if model.seed_words is None else dict(model.seed_words)
        return model
