"""What LSI and LDA share: their words, and the ways to show their topics."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from .._utils.linalg.sparse import Csr
from ..serialization.pickling import stored_as
from ._bow import blocks_of, matrix_of
from ._saving import SaveLoad
from .interfaces import TransformationABC
from .utils import FakeDict


@stored_as("compat.LsiFactors")
class LsiFactors(SaveLoad):
    """`u` has a column for each factor, and `s` their singular values. Both are None before any document."""

    u: Any = None
    s: Any = None


class TopicModel(TransformationABC):
    id2word: Any
    num_terms: int

    def show_topic(self, topicno: int, topn: int = 10) -> list[tuple[str, float]]:
        raise NotImplementedError

    def show_topics(
        self, num_topics: int, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> Any:
        raise NotImplementedError

    def print_topic(self, topicno: int, topn: int = 10) -> str:
        return " + ".join(f'{weight:.3f}*"{word}"' for word, weight in self.show_topic(topicno, topn))

    def print_topics(self, num_topics: int = 20, num_words: int = 10) -> Any:
        return self.show_topics(num_topics, num_words, log=True)

    def _shown(
        self, topics: Iterable[int], num_words: int, log: bool, formatted: bool
    ) -> list[tuple[int, Any]]:
        shown = [
            (topic, (self.print_topic if formatted else self.show_topic)(topic, num_words))
            for topic in topics
        ]
        for topic, words in shown if log else ():
            logging.getLogger("textmodels").info("topic #%d: %s", topic, words)
        return shown

    def _first_matrix(self, corpus: Any, id2word: Mapping[int, str] | None) -> Csr | None:
        """Also sets the words, which without `id2word` are the digits of the corpus's ids."""
        if corpus is None and id2word is None:
            raise ValueError(f"{type(self).__name__} needs a corpus or id2word.")
        n_terms = None if id2word is None else 1 + max(id2word.keys(), default=-1)
        matrix = None if corpus is None else matrix_of(blocks_of(corpus), n_terms)
        self.num_terms = matrix.shape[1] if matrix is not None else n_terms or 0
        self.id2word = FakeDict(self.num_terms) if id2word is None else id2word
        if not self.num_terms:
            raise ValueError(
                f"{type(self).__name__} has no terms to learn from: the dictionary or corpus is empty."
            )
        return matrix

    def _matrix(self, corpus: Any) -> Csr:
        return matrix_of(blocks_of(corpus), self.num_terms)
