"""gensim's `CoherenceModel`, with the measures of Röder, Both and Hinneburg (2015)."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._utils import validation
from ..._utils.errors import warn
from ..._utils.threads import thread_count
from ..._utils.types import Doubles
from ...corpus.corpus import encoded
from ...serialization.pickling import stored_as
from ...serialization.registry import stored_field
from ...stats.coherence import (
    C_V_WINDOW,
    EPSILON,
    Runs,
    compute_c_v_cosines,
    compute_pmi,
    shared_windows,
    window_runs,
)
from .._bow import blocks_of, matrix_of
from .._saving import SaveLoad
from .._sentences import corpus_of
from .._unsupported import require_default
from ..matutils import argsort
from ..utils import FakeDict, revdict

_WINDOWS = {"u_mass": 0, "c_v": C_V_WINDOW, "c_uci": 10, "c_npmi": 10}


@stored_as("compat.CoherenceModel")
class CoherenceModel(SaveLoad):
    """Of a model's topics, or of lists of words or ids. Only "u_mass" can do without texts."""

    _topics: list[Any] | None = stored_field("topics")

    model: Any = None
    topn = 20

    def __init__(
        self,
        model: Any = None,
        topics: Iterable[Iterable[Any]] | None = None,
        texts: Any = None,
        corpus: Any = None,
        dictionary: Any = None,
        window_size: int | None = None,
        keyed_vectors: object = None,
        coherence: str = "c_v",
        topn: int = 20,
        processes: int = -1,
    ) -> None:
        self.coherence, self.topn = validation.choice("coherence", coherence, list(_WINDOWS)), topn
        self.dictionary: Any = getattr(model, "id2word", None) if dictionary is None else dictionary
        if model is None and topics is None:
            raise ValueError("CoherenceModel needs a model or topics.")
        if self.dictionary is None or isinstance(self.dictionary, FakeDict):
            raise ValueError("CoherenceModel needs a dictionary, unless the model has one as id2word.")
        if texts is None and (corpus is None or coherence != "u_mass"):
            raise ValueError(
                f"coherence={coherence!r} needs texts{' or a corpus' * (coherence == 'u_mass')}."
            )
        # An iterator can be read only once, and each call for a coherence reads the documents.
        self.texts, self.corpus = (
            list(each) if isinstance(each, Iterator) else each for each in (texts, corpus)
        )
        self.window_size = window_size or _WINDOWS[coherence]
        self.topics, self.model = topics, model

    @property
    def topics(self) -> list[list[int]]:
        """The ids of each topic's `topn` words."""
        if self._topics is None:
            topics = [argsort(topic, self.topn, reverse=True).tolist() for topic in self.model.get_topics()]
            id2word = getattr(self.model, "id2word", None)
            if id2word is None or id2word is self.dictionary or isinstance(id2word, FakeDict):
                return topics
            return [self._ids([id2word[term] for term in topic]) for topic in topics]
        return [topic[: self.topn] for topic in self._topics]

    @topics.setter
    def topics(self, topics: Iterable[Iterable[Any]] | None) -> None:
        self._topics = None if topics is None else list(map(self._ids, topics))

    @staticmethod
    def top_topics_as_word_lists(model: Any, dictionary: Any, topn: int = 20) -> list[list[str]]:
        return [
            [dictionary[i] for i in argsort(topic, topn, reverse=True).tolist()]
            for topic in model.get_topics()
        ]

    def get_coherence(self) -> float:
        return self.aggregate_measures(self.get_coherence_per_topic())

    def aggregate_measures(self, topic_coherences: Sequence[float]) -> float:
        return float(np.mean(topic_coherences))

    def get_coherence_per_topic(
        self, segmented_topics: None = None, with_std: bool = False, with_support: bool = False
    ) -> list[Any]:
        """Each is a mean over pairs, or for "c_v" over words. It may come with their spread and number."""
        require_default(segmented_topics=(segmented_topics, None))
        results = []
        for scores in map(self._scores, self._shares()):
            figures = [float(scores.mean()), *[float(scores.std())] * with_std, *[len(scores)] * with_support]
            results.append(tuple(figures) if len(figures) > 1 else figures[0])
        return results

    def _ids(self, topic: Iterable[Any]) -> list[int]:
        given, known = list(topic), getattr(self.dictionary, "token2id", None) or revdict(self.dictionary)
        ids = [known[word] for word in given if word in known] or [i for i in given if i in self.dictionary]
        if not ids or isinstance(topic, str):
            raise ValueError(f"A topic must list words or ids of the dictionary, not {topic!r:.60}.")
        return list(map(int, ids))

    def _shares(self) -> list[Doubles]:
        """For each topic and pair of its words, the share of the documents or windows that has both."""
        topics = self.topics
        if self.coherence == "u_mass":
            bags = map(self.dictionary.doc2bow, self.texts) if self.corpus is None else self.corpus
            present = (
                (matrix_of(blocks_of(bags), 1 + max(self.dictionary.keys())) != 0).astype(np.int64).tocsc()
            )
            counts = [(present[:, ids].T @ present[:, ids]).toarray() for ids in topics]
            total = present.shape[0]
        else:
            text = encoded(corpus_of(self.texts, None, thread_count()))
            words = [[self.dictionary[i] for i in ids] for ids in topics]
            runs, total = window_runs(text, words, validation.integer("window_size", self.window_size))
            counts = [shared_windows(list(map(_as_gensim_slides, own))) for own in runs]
        shares = []
        for ids, table in zip(topics, counts, strict=True):
            is_present = table.diagonal() > 0  # A word that does not occur has no co-occurrence to score.
            if is_present.sum() < min(2, len(ids)):
                words = [self.dictionary[term] for term in ids]
                warn(f"Fewer than two of the top words {words!r:.80} occur, so the coherence is NaN.")
                shares.append(np.full(table.shape, np.nan))
            else:
                shares.append(table[np.ix_(is_present, is_present)] / max(total, 1))
        return shares

    def _scores(self, shares: Doubles) -> Doubles:
        if self.coherence == "c_v":
            return compute_c_v_cosines(shares)
        if self.coherence == "u_mass":
            later, earlier = np.tril_indices(len(shares), -1)
            return np.asarray(np.log((shares[later, earlier] + EPSILON) / shares.diagonal()[earlier]))
        pmi = compute_pmi(shares, normalize=self.coherence == "c_npmi")
        return np.asarray(pmi[~np.eye(len(shares), dtype=bool)])


def _as_gensim_slides(runs: Runs) -> Runs:
    """When a token leaves gensim's window its word counts as gone, even if the window has it again."""
    starts, stops = runs
    return starts, stops[np.searchsorted(stops, starts, side="right")]
