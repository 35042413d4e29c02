"""Vectors for strings outside the vocabulary, from their character n-grams."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.key_errors import UnknownKey
from .._utils.types import Floats, Ids, Key, Longs
from ..corpus.layers import AnyTokenizer, taken_apart
from ..corpus.tokenizer import Tokenizer, is_normalized_word
from .subwords import Subwords

NO_TRAINED_NGRAM = "the vocabulary, and nor is any of its character n-grams"


class Composer(NamedTuple):
    key_to_index: dict[Key, int]
    vectors: Floats
    subwords: Subwords
    trained_ngrams: Ids  # sorted fingerprints; empty if every n-gram counts as trained
    tokenizer: "AnyTokenizer | None"

    def has_trained_ngram(self, tokens: Sequence[Key]) -> NDArray[np.bool_]:
        """Return, for each token, whether one of its n-grams was trained, as opposed to sharing a bucket."""
        starts, fingerprints = self.subwords.hash.compute_fingerprints(tokens)
        is_trained = np.ones(len(fingerprints), bool)
        if len(trained := self.trained_ngrams):
            is_trained = trained.take(np.searchsorted(trained, fingerprints), mode="clip") == fingerprints
        return np.diff(np.append(0, is_trained.cumsum())[starts]) > 0

    def compose_tokens(self, tokens: Sequence[Key]) -> Floats:
        """Return the mean n-gram vector of each out-of-vocabulary token; zeros if no n-gram was trained."""
        vectors = self.subwords.compose(tokens)
        vectors[~self.has_trained_ngram(tokens)] = 0
        return vectors

    def compose_strings(self, strings: Sequence[str], require_trained: bool) -> tuple[Longs, Floats]:
        """Tokenize each string as in training, and return its row and the mean of its tokens' vectors.

        The row is -1 unless the string is a single token of the vocabulary. With `require_trained`, raise
        KeyError for a string none of whose tokens is in the vocabulary or has a trained n-gram.
        """
        token_lists = list(map(self._tokenize_query, strings))
        tokens = list(chain.from_iterable(token_lists))
        lengths = np.fromiter(map(len, token_lists), np.int64)
        starts = lengths.cumsum() - lengths
        rows = np.fromiter(map(self.key_to_index.get, tokens, repeat(-1)), np.int64)
        if require_trained:
            is_trained = np.logical_or.reduceat((rows >= 0) | self.has_trained_ngram(tokens), starts)
            if not is_trained.all():
                raise UnknownKey(strings[int(is_trained.argmin())], self.key_to_index, NO_TRAINED_NGRAM)
        vectors = self.subwords.compose(tokens)
        vectors[rows >= 0] = self.vectors[rows[rows >= 0]]
        if len(tokens) > len(strings):
            vectors = np.divide(np.add.reduceat(vectors, starts), lengths[:, None], dtype=np.float32)
        return np.where(lengths == 1, rows[starts], -1), vectors

    def _tokenize_query(self, string: str) -> Sequence[Key]:
        """Return at least one token. A vocabulary filter drops every unseen word, so it may be skipped."""
        tokenizer = self.tokenizer
        if not (callable(tokenizer) and callable(base := taken_apart(tokenizer)[0])):
            return [string]
        if type(base) is Tokenizer and is_normalized_word(base, string):
            return [string]
        tokens = base(string)
        return (
            (tokenizer(string) if len(tokens) > 1 and base is not tokenizer else None) or tokens or [string]
        )
