"""The steps of fitting LDA, on one machine or on a cluster."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import select_top_k
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Key, Longs, PathLike
from ..base.epochs import Callback
from ..base.fitting import EpochFit
from ..corpus.corpus import Corpus
from ..documents.base import Terms, term_counts
from ..documents.terms import count_ids
from ..serialization.migrations import topics as migrations
from ..stats.coherence import coherences
from ..stats.observations import compute_responsibilities, should_store_responsibilities
from ..tables.table import Table
from .base import TopicModel
from .document_priors import DocumentPriors
from .gibbs.sampler import LDASampler, TopicCounts
from .gibbs.tokens import TokenArrays, tokens_of, whole_counts

_MAX_COHERENCE_TOPICS = 5000  # With more topics, coherence could take longer than the training.


class LDAFit(EpochFit[Terms, TopicCounts]):
    history_attribute = "log_likelihood_"

    def __init__(
        self,
        model: TopicModel,
        callback: Callback | None,
        checkpoint: PathLike | None,
        on_cluster: bool = False,
    ) -> None:
        self._model = model
        self.settings, limits = model._checked()
        super().__init__(model, callback, checkpoint, on_cluster)
        start_version = self.checkpoint.start_version
        default_rule = migrations.get_vocabulary_rule(start_version) or limits.default_rule
        self.limits = limits._replace(default_rule=default_rule, start_version=start_version)
        self.metadata = Table()
        self.extras: dict[str, Any] = {}  # attributes that the model gets with its counts

    def check_lengths(self, n_tokens: float, n_documents: int) -> None:
        """Both count only what is left of the text once the vocabulary is chosen."""
        if 100 < n_tokens < 1.25 * n_documents:
            raise ValueError(
                f"Most documents have one word of the vocabulary ({n_tokens:,.0f} tokens in {n_documents:,} "
                "documents), so no topic can be found. Pass whole texts as documents, or lower min_df."
            )

    def make_trainer(
        self, X: Any, words: Iterable[Key] | None, document_priors: DocumentPriors | None = None, *data: Any
    ) -> tuple[Terms, LDASampler]:
        """For one machine, from text or from a matrix of counts. `data` are what the priors came from."""
        counts, terms, _ = term_counts(X, words, self.limits, self._model)
        if document_priors is None:
            self.check_lengths(counts.data.sum(), int(np.count_nonzero(np.diff(counts.indptr))))
        elif len(document_priors.rows) != counts.shape[0]:
            raise ValueError(
                f"There are {counts.shape[0]:,} documents, and labels for {len(document_priors.rows):,}."
            )
        if isinstance(X, Corpus):
            self.metadata = X.metadata.take(slice(None))
        rng = self.checkpoint.begin(terms.words, counts.indptr, counts.indices, counts.data, *data)
        tokens = tokens_of(whole_counts(counts))
        del counts
        seeds = self._model._seed_counts(terms, tokens.frequencies)
        upgrade = partial(
            migrations.upgrade_snapshot, self.checkpoint.start_version, self.checkpoint.saved_settings, tokens
        )
        return terms, LDASampler(self.settings, tokens, rng, self.threads, seeds, document_priors, upgrade)

    def train(
        self, X: Any, words: Iterable[Key] | None, priors: DocumentPriors | None = None, *data: Any
    ) -> None:
        """Train on one machine, and compute the statistics that need the text, which is not kept."""
        terms, sampler = self.make_trainer(X, words, priors, *data)
        self.run(terms, sampler)
        tokens, word_counts = sampler.tokens, self._model._word_counts
        self._model._coherence = _compute_fitted_coherence(tokens, word_counts, self.threads)
        if should_store_responsibilities(len(tokens.offsets) - 1, word_counts, len(tokens.words)):
            self.set_responsibilities(compute_responsibilities(tokens.words, tokens.offsets, word_counts))

    def set_responsibilities(self, responsibilities: NDArray[np.float32] | None) -> None:
        self._model._responsibilities = responsibilities

    def publish(self, source: Terms, learned: TopicCounts) -> None:
        self._model._adopt(source, learned, self.metadata, self.extras)


def _compute_fitted_coherence(tokens: TokenArrays, word_counts: Csr, threads: int) -> Doubles | None:
    """The NPMI of each topic's top ten words in the sampler's documents."""
    if word_counts.shape[0] < 2 or word_counts.shape[1] > _MAX_COHERENCE_TOPICS:
        return None
    by_topic = word_counts.T.tocsr()
    top_words = [_select_top_ten(by_topic, topic) for topic in range(by_topic.shape[0])]
    top_word_ids, columns = np.unique(top_words, return_inverse=True)
    column_of = np.full(word_counts.shape[0], -1, np.int32)
    column_of[top_word_ids] = np.arange(len(top_word_ids))
    counts = count_ids(tokens.words, tokens.offsets, column_of, len(top_word_ids), threads)
    return coherences(counts, columns.reshape(by_topic.shape[0], -1), "npmi", threads)


def _select_top_ten(by_topic: Csr, topic: int) -> Longs:
    """As `select_top_k` finds them in the whole row, whose first zeros are the only ones that can count."""
    row = slice(*by_topic.indptr[topic : topic + 2])
    words, counts = by_topic.indices[row], by_topic.data[row]
    if len(words) < 10:
        unused = np.setdiff1d(np.arange(min(10, by_topic.shape[1])), words, True)
        words, counts = np.concatenate([words, unused]), np.concatenate([counts, np.zeros(len(unused))])
    return np.asarray(words[select_top_k(counts, 10)])
