"""Errors and warnings about text that is legal, but that cannot be what the user meant."""

import re
from typing import Protocol

import numpy as np

from .._utils.arrays import BLOCK
from .._utils.errors import warn
from . import tokenizer as tokenizers
from .encoded import Encoded
from .layers import AnyTokenizer
from .vocabulary import Vocabulary

# Thai, Lao, Myanmar, Khmer, kana and Han: scripts written without spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

_MIN_MATRIX_ENTRIES = 20  # Fewer entries do not distinguish counts from sequences.
_SYMMETRY_SAMPLE_SIZE = 64  # rows and columns
COUNT_MATRIX_HINT = (
    "For counts, pass Cooccurrence.from_matrix(matrix, words) to GloVe or PMIEmbedding, or "
    "scipy.sparse.csr_matrix(matrix) to a document model such as LDA. For users by items, pass "
    "[row.nonzero()[0] for row in matrix]."
)


class CountedText(Protocol):
    """An `Encoded`, or a text whose shards lie on a cluster."""

    @property
    def n_documents(self) -> int: ...
    @property
    def n_tokens(self) -> int: ...
    def one_word_documents(self) -> int: ...
    def pruned_vocabulary(self, min_count: int, max_vocab: int | None) -> Vocabulary: ...
    def holds_a_pair(self, n_words: int) -> bool: ...


def trainable_words(text: CountedText, min_count: int, max_vocab: int | None) -> Vocabulary:
    """The words that a model of contexts keeps, provided that some document holds two of them."""
    vocabulary = text.pruned_vocabulary(min_count, max_vocab)
    if not text.holds_a_pair(len(vocabulary)):
        raise ValueError(
            f"No document holds two words that reach min_count={min_count}, so no word has a context. "
            "Give whole texts or sequences as documents, not one word each."
        )
    return vocabulary


def reject_count_matrix(text: Encoded) -> None:
    """Raise ValueError if the documents, which came as tokens, are the rows of a dense matrix of counts."""
    if text.n_documents < 2 or text.n_tokens < _MIN_MATRIX_ENTRIES or text.n_tokens % text.n_documents:
        return
    words, column_count = text.vocabulary.words, text.n_tokens // text.n_documents
    if not isinstance(words[0], int) or text.longest_document() != column_count or column_count < 2:
        return
    rows = text.ids.reshape(-1, column_count)
    sample = rows[:_SYMMETRY_SAMPLE_SIZE, :_SYMMETRY_SAMPLE_SIZE]
    # Sliding windows over one sequence form a Hankel matrix, which is symmetric if it is square.
    are_windows = np.array_equal(sample[1:, :-1], sample[:-1, 1:])
    if len(rows) == column_count and not are_windows and np.array_equal(sample, sample.T):
        evidence = "it is symmetric"
    elif 0 in words:
        is_zero = rows[:: 1 + rows.size // BLOCK, :BLOCK] == words.index(0)
        zero_fraction = is_zero.mean()
        is_sparse = zero_fraction > 1 / 3 + is_zero.size**-0.5 or words in ([0, 1], [1, 0])
        # In a matrix zeros are often adjacent. A frequent id, such as the hub of a graph, is not.
        if not is_sparse or (is_zero[:, 1:] & is_zero[:, :-1]).mean() < zero_fraction**2 / 2:
            return
        evidence = f"{zero_fraction:.0%} of its entries are 0"
    else:
        return
    if not all(isinstance(word, int) and word >= 0 for word in words):
        return
    raise ValueError(
        f"The input is a {len(rows):,} x {column_count:,} matrix of counts, not sequences: {evidence}. "
        f"{COUNT_MATRIX_HINT} If it is an array of sequences, pad with -1 instead of 0, "
        "or pass the ids as strings."
    )


def warn_if_unsplit(text: Encoded, tokenizer: "AnyTokenizer | None") -> None:
    step = len(text.ids) // 1000 + 1
    sample = [w for i in text.ids[::step] if isinstance(w := text.vocabulary.words[i], str)]
    if tokenizer is None:
        spaced = [word for word in sample if " " in word.strip()]
        if 3 * len(sentences := [word for word in spaced if word.count(" ") > 4]) > len(sample):
            warn(
                f"Many tokens are whole sentences, such as {sentences[0]!r:.60}. "
                "Pass the texts alone, not in lists or rows, to have them tokenised."
            )
        elif 2 * len(spaced) > len(sample) and text.longest_document() == 1:
            warn(
                f"Each document is one token, such as {spaced[0]!r:.60}. "
                "Pass the strings themselves, not each in a list, to have them tokenised."
            )
    elif tokenizers.is_builtin(tokenizer) and getattr(tokenizer, "pattern", None) is None:
        runs = [word for word in sample if _UNSPACED.search(word)]
        if 2 * len(runs) > len(sample) and sum(map(_letters, runs)) > 4.5 * len(runs):
            warn(
                f"This text has no spaces between its words, so whole phrases became tokens, such as "
                f"{max(runs, key=len)!r:.30}. Pass a word segmenter as Corpus(..., tokenizer=...)."
            )


def _letters(word: str) -> int:
    return sum(map(str.isalpha, word))
