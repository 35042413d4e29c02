"""gensim's `Phrases`. It counts a pair under its joined spelling, so `new_york` and `new york` are one."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, compress, filterfalse, islice, pairwise, repeat
from typing import Any

from ..._utils import validation
from ...corpus.languages import connectors
from ...serialization.pickling import stored_as
from .._saving import saved_by_name
from .._sentences import to_token_list
from .._unsupported import GENSIM_3_HINT
from ..interfaces import TransformationABC

Scored = tuple[str | None, float | None]

ENGLISH_CONNECTOR_WORDS = frozenset(connectors("english"))  # our own list
NEGATIVE_INFINITY = -math.inf


@saved_by_name
def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Of Mikolov et al. (2013)."""
    product = worda_count * wordb_count
    return (bigram_count - min_count) / product * len_vocab if product else NEGATIVE_INFINITY


@saved_by_name
def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Of Bouma (2009)."""
    if bigram_count < min_count:
        return NEGATIVE_INFINITY
    a, b, both = (count / corpus_word_count for count in (worda_count, wordb_count, bigram_count))
    return math.log(both / (a * b)) / -math.log(both)


class _Joiner(TransformationABC):
    delimiter: str
    connector_words: frozenset[str]

    def __getitem__(self, sentence: Any) -> Any:
        """One sentence with its phrases joined, or a corpus that joins those of each."""
        if isinstance(sentence, str):
            raise TypeError("A sentence must be a list of tokens, not a string. Split it first.")
        if isinstance(sentence, Iterator):
            firsts = list(islice(sentence, 1))
            is_one, sentence = not firsts or isinstance(firsts[0], str), chain(firsts, sentence)
        else:
            is_one = isinstance(next(iter(sentence), ""), str)
        if not is_one:
            return self._apply(sentence)
        tokens, joined, done = list(sentence), [], 0
        for start, stop, phrase, _ in self._phrases_in(tokens):
            joined += [*tokens[done:start], phrase]
            done = stop
        return joined + tokens[done:]

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token or phrase, with the score of a phrase."""
        tokens, done = list(sentence), 0
        for start, stop, phrase, score in self._phrases_in(tokens):
            yield from ((token, None) for token in tokens[done:start])
            yield phrase, score
            done = stop
        yield from ((token, None) for token in tokens[done:])

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        return {phrase: score for tokens in sentences for *_, phrase, score in self._phrases_in(list(tokens))}

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Scored:
        """The phrase and its score, or two Nones if it is none."""
        raise NotImplementedError

    @classmethod
    def _opens(cls, saved: type) -> bool:
        return issubclass(saved, _Joiner)

    def _candidates(self, tokens: list[str]) -> tuple[Iterable[tuple[int, int]], list[str]]:
        """Each word with the next that is no connector: their positions, and their joined spelling."""
        if not self.connector_words:
            return pairwise(range(len(tokens))), list(map(self.delimiter.join, pairwise(tokens)))
        ends = list(pairwise(at for at, token in enumerate(tokens) if token not in self.connector_words))
        return ends, [self.delimiter.join(tokens[first : last + 1]) for first, last in ends]

    def _may_pass(self, spellings: list[str]) -> Iterable[object]:
        """For each, something false if it is surely no phrase."""
        raise NotImplementedError

    def _phrases_in(self, tokens: list[str]) -> Iterator[tuple[int, int, str, float]]:
        """From left to right, so that no word is in two."""
        (ends, spellings), done = self._candidates(tokens), 0
        for first, last in compress(ends, self._may_pass(spellings)):
            if first >= done:
                phrase, score = self.score_candidate(tokens[first], tokens[last], tokens[first + 1 : last])
                if phrase is not None and score is not None:
                    yield first, (done := last + 1), phrase, score


@stored_as("compat.Phrases")
class Phrases(_Joiner):
    def __init__(
        self,
        sentences: Iterable[Iterable[str]] | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Callable[..., float] = "default",
        connector_words: Collection[str] = frozenset(),
    ) -> None:
        if isinstance(delimiter, bytes):
            raise TypeError(f"delimiter must be str, not bytes. {GENSIM_3_HINT}")
        if not callable(scoring):
            is_npmi = validation.choice("scoring", scoring, ["default", "npmi"]) == "npmi"
            validation.real(f"threshold for {scoring}", threshold, *((-1, 1) if is_npmi else (0,)))
            scoring = npmi_scorer if is_npmi else original_scorer
        validation.positive("min_count", min_count)
        self.min_count, self.threshold, self.scoring = min_count, threshold, scoring
        self.delimiter, self.connector_words = delimiter, frozenset(connector_words)
        self.max_vocab_size, self.progress_per, self.min_reduce = max_vocab_size, progress_per, 1
        self.vocab: dict[str, int] = {}
        self.corpus_word_count = 0
        if sentences is not None:
            self.add_vocab(sentences)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    def add_vocab(self, sentences: Iterable[Iterable[str]]) -> None:
        """Past `max_vocab_size` words and pairs, the rarest are dropped on the way."""
        counts, n_words, least = Counter[str](), 0, 1
        for index, sentence in enumerate(sentences):
            tokens = to_token_list(sentence, index)
            counts.update(filterfalse(self.connector_words.__contains__, tokens))
            counts.update(self._candidates(tokens)[1])
            n_words += len(tokens)
            if len(counts) > self.max_vocab_size:
                counts, least = Counter(_at_least(least, counts)), least + 1
        self.corpus_word_count += n_words
        if not self.vocab:
            self.vocab = dict(counts)
            return
        self.min_reduce = max(self.min_reduce, least)
        self.vocab.update({key: self.vocab.get(key, 0) + count for key, count in counts.items()})
        if len(self.vocab) > self.max_vocab_size:
            self.vocab, self.min_reduce = _at_least(self.min_reduce, self.vocab), self.min_reduce + 1

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Scored:
        phrase, count = self.delimiter.join([word_a, *in_between, word_b]), self.vocab.get
        first, second, both = count(word_a, 0), count(word_b, 0), count(phrase, 0)
        if not (first and second and both):
            return None, None
        score = self.scoring(
            worda_count=first,
            wordb_count=second,
            bigram_count=both,
            len_vocab=len(self.vocab),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )
        return (phrase, score) if score > self.threshold else (None, None)

    def export_phrases(self) -> dict[str, float]:
        keys = list(self.vocab)
        parts = (key.split(self.delimiter) for key in compress(keys, self._may_pass(keys)))
        scored = (self.score_candidate(words[0], words[-1], words[1:-1]) for words in parts if len(words) > 1)
        return {phrase: score for phrase, score in scored if phrase is not None and score is not None}

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)

    def _may_pass(self, spellings: list[str]) -> Iterable[object]:
        is_ours = self.scoring is npmi_scorer or (self.scoring is original_scorer and self.threshold >= 0)
        if not is_ours or type(self).score_candidate is not Phrases.score_candidate:
            return repeat(True)
        return map(operator.ge, map(self.vocab.get, spellings, repeat(0)), repeat(self.min_count))


@stored_as("compat.FrozenPhrases")
class FrozenPhrases(_Joiner):
    """Only the phrases, without the counts."""

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold, self.min_count = phrases_model.threshold, phrases_model.min_count
        self.delimiter, self.connector_words = phrases_model.delimiter, phrases_model.connector_words
        self.phrasegrams = phrases_model.export_phrases()

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, min_count={self.min_count}, "
            f"threshold={self.threshold}>"
        )

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Scored:
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self.phrasegrams.get(phrase, NEGATIVE_INFINITY)
        return (phrase, score) if score > self.threshold else (None, None)

    def _may_pass(self, spellings: list[str]) -> Iterable[object]:
        if type(self).score_candidate is not FrozenPhrases.score_candidate:
            return repeat(True)
        return map(self.phrasegrams.__contains__, spellings)


Phraser = FrozenPhrases


def _at_least(least: int, counts: dict[str, int]) -> dict[str, int]:
    return {key: count for key, count in counts.items() if count >= least}
