"""Which terms a model keeps: by bounds on their numbers of documents, or by LDA's default rule."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Key, Longs
from ..corpus import tokenizer as tokenizers
from ..corpus.function_words import FUNCTION_WORDS
from ..corpus.layers import AnyTokenizer, can_split_text
from ..serialization import FORMAT_VERSION

_MIN_TERMS = 1000  # With fewer, these are symbols or made-up data, in which every term may be widespread.
_FIRST_LANGUAGE, _FURTHER_LANGUAGE, _MIN_LISTED = 0.08, 0.04, 20  # shares of the tokens, and distinct words
_MAX_SHORT_LENGTH, _MIN_SHORT_WORDS, _MIN_SHORT_FRACTION = 3, 3, 0.03  # characters, distinct words, tokens
_ADDRESS = re.compile(
    r"(?i)\W*((https?|ftp)://|www\.)\w|\W*([\w.+-]+@)?[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|org|net|edu|gov|co|ly)(/|\W*$)"
)
# The default tokenizer splits an address into these, which have no other meaning,
_ADDRESS_PREFIXES = frozenset(["http", "https", "www"])
_DOMAIN_SUFFIXES = frozenset(["com", "edu", "org"])  # also of e-mail addresses
# and into these, which count as its parts only in a text that has about as many addresses.
_ADDRESS_PARTS = frozenset([
    "com", "org", "net", "edu", "gov", "co", "io", "t", "ly", "bit", "goo", "gl", "youtu", "tinyurl", "pic",
    "html", "htm", "shtml", "php", "asp", "aspx", "jpg", "jpeg", "png", "gif",
])  # fmt: skip


class Spread(NamedTuple):
    """How each term is spread over the documents. Those of several collections add up."""

    totals: Longs | Doubles
    frequencies: Longs  # numbers of documents
    repeats: Doubles  # as `repeats_in` gives them, if the default rule is to be used


def repeats_in(counts: Csr) -> Doubles:
    """For each term, the sum over its tokens of the chance that another in their document is the same."""
    others, repeats = np.maximum(counts @ np.ones(counts.shape[1]) - 1, 1), np.zeros(counts.shape[1])
    for rows, (sizes, columns, n) in sparse.row_blocks(counts):
        repeats += np.bincount(columns, n * (n - 1) / np.repeat(others[rows], sizes), len(repeats))
    return repeats


class WordClasses(NamedTuple):
    """The inputs of a default vocabulary rule: a mask of the words in each class, and their frequencies."""

    frequencies: Longs  # numbers of documents
    n_documents: int
    is_listed: NDArray[np.bool_]  # in the function-word list of one of the text's languages
    is_boilerplate: NDArray[np.bool_]
    is_even: NDArray[np.bool_]  # frequent and evenly spread, in a text that has not been cleaned
    is_address: NDArray[np.bool_]  # a web address or a part of one
    has_unlisted_language: bool


def select_dropped_words(classes: WordClasses) -> NDArray[np.bool_]:
    """Return the mask of the words that `max_df=None` drops.

    The subject of a uniform corpus is evenly spread too, so `is_even` applies only where the lists do not.
    """
    is_dropped = classes.is_listed | classes.is_boilerplate | classes.is_address
    return is_dropped | classes.is_even if classes.has_unlisted_language else is_dropped


class Limits(NamedTuple):
    """Bounds on a term's number of documents. An int is a count, a float a share, None automatic."""

    min_df: float | None = 1
    max_df: float | None = 1.0
    max_vocab: int | None = None
    default_rule: Callable[[WordClasses], NDArray[np.bool_]] = select_dropped_words  # for max_df=None
    start_version: int = FORMAT_VERSION  # the checkpoint's, for the tokenizer

    def choose(
        self,
        words: list[Key],
        spread: Spread,
        n_documents: int,
        tokenizer: "AnyTokenizer | None",
        n_tokens: float | None = None,
    ) -> tuple[Longs, Longs]:
        """The columns to keep, in order, and those left out though they are not rare, the commonest first.

        `n_tokens` is given where `words` are only the `candidates`.
        """
        totals, frequencies, _ = spread
        if not frequencies.any():
            raise ValueError("The documents have no words: there is nothing to train on.")
        fewest, most = self._bounds(n_documents)
        is_kept = (is_frequent := frequencies >= fewest) & (frequencies <= most)
        if self.max_df is None:
            is_kept &= ~self.default_rule(
                _classify_words(words, spread, is_frequent, n_documents, tokenizer, n_tokens or totals.sum())
            )
        kept = np.flatnonzero(is_kept)
        if self.max_df is None and can_split_text(tokenizer) and len(words) >= _MIN_TERMS:
            kept = _without_numbers_and_letters(kept, words)
        if not frequencies[kept].any():
            raise ValueError(
                f"No word is in at least {fewest:g} (min_df) and at most {most:g} (max_df) of the "
                f"{n_documents:,} documents{', but for function words' * (self.max_df is None)}. "
                f"The most widespread is in {frequencies.max():,}."
            )
        is_frequent[kept] = False
        dropped = np.flatnonzero(is_frequent)
        if self.max_vocab is not None:
            kept = np.sort(kept[np.argsort(-totals[kept], kind="stable")[: self.max_vocab]])
        return kept, dropped[np.argsort(-totals[dropped], kind="stable")]

    def candidates(
        self, words: list[Key], spread: Spread, n_documents: int, tokenizer: "AnyTokenizer | None"
    ) -> Longs:
        """Of some of a text's words, the commonest first: those that can matter to `choose`."""
        if not words or self.default_rule is not select_dropped_words:
            return np.arange(len(words))
        fewest, most = self._bounds(n_documents)
        matters = spread.frequencies >= fewest
        if self.max_df is None:
            matters[[i for i, _ in _found_in(_function_words(tokenizer), words)]] = True
        elif self.max_vocab is not None:
            matters[np.flatnonzero(matters & (spread.frequencies <= most))[self.max_vocab :]] = False
        matters[:_MIN_TERMS] = matters[spread.frequencies.argmax()] = True
        return np.flatnonzero(matters)

    def _bounds(self, n_documents: int) -> tuple[float, float]:
        least = min(5, 1 + n_documents // 200) if self.min_df is None else self.min_df
        fewest = validation.documents("min_df", least, n_documents)
        if self.max_df is not None:
            return fewest, validation.documents("max_df", self.max_df, n_documents)
        return fewest, math.inf


def _classify_words(
    words: list[Key],
    spread: Spread,
    is_frequent: NDArray[np.bool_],
    n_documents: int,
    tokenizer: "AnyTokenizer | None",
    n_tokens: float,
) -> WordClasses:
    """Classify by the lists of the text's languages, and by burstiness (Church and Gale, 1995).

    Burstiness is how much likelier a word is in a document that has it already. It is near 1 for a function
    word, far above for a topic's word, and near 0 for boilerplate such as a header.
    """
    totals, frequencies, repeats = spread
    fractions = totals / n_tokens
    is_listed = _are_listed(words, fractions, tokenizer)
    is_boilerplate, is_even = np.zeros((2, len(words)), bool)
    if np.count_nonzero(frequencies) >= _MIN_TERMS:
        burstiness = repeats * n_tokens / np.maximum(totals * (totals - 1.0), 1)
        is_boilerplate = (burstiness < 0.5) & (frequencies > max(n_documents / 3, 20))
        if fractions.max() >= 0.02:  # Without a word so common, the text has been cleaned.
            is_even = (burstiness < 1.3) & (fractions > 1 / 700) & (frequencies > n_documents / 10)
    # A list can match by coincidence, as English "i", "a", "to" and "do" do in Polish. The language's other
    # function words then remain, and unlike a corpus's subject words they are short.
    short_columns = [
        column
        for column in np.flatnonzero(is_even & ~is_listed).tolist()
        if len(word := str(words[column])) <= _MAX_SHORT_LENGTH
        and word.isalpha()
        and word not in _ADDRESS_PARTS
    ]
    has_unlisted_language = not is_listed.any() or bool(
        len(short_columns) >= _MIN_SHORT_WORDS and fractions[short_columns].sum() >= _MIN_SHORT_FRACTION
    )
    is_address = _find_addresses(words, totals, np.flatnonzero(is_frequent))
    return WordClasses(
        frequencies, n_documents, is_listed, is_boilerplate, is_even, is_address, has_unlisted_language
    )


def _find_addresses(words: list[Key], totals: Longs | Doubles, columns: Longs) -> NDArray[np.bool_]:
    """Return the mask of web addresses and their parts among `columns`, unless the text consists of them."""
    is_address = np.zeros(len(words), bool)
    texts = {column: word.lower() for column in columns.tolist() if isinstance(word := words[column], str)}
    prefixes = [
        column
        for column, text in texts.items()
        if ("http" in text or "www" in text) and not _ADDRESS_PREFIXES.isdisjoint(text.split("_"))
    ]  # Phrases such as https_t_co count too.
    max_part_count = 2 * totals[prefixes].sum()
    parts = (
        [
            column
            for column, text in texts.items()
            if totals[column] <= max_part_count and _ADDRESS_PARTS.issuperset(text.split("_"))
        ]
        if prefixes
        else []
    )
    addresses = [
        column
        for column, text in texts.items()
        if text in _DOMAIN_SUFFIXES or ("." in text and _ADDRESS.match(text))
    ]
    is_address[prefixes + parts + addresses] = True
    is_address &= 2 * totals[is_address].sum() <= totals[columns].sum()
    return is_address


def _are_listed(words: list[Key], shares: Doubles, tokenizer: "AnyTokenizer | None") -> NDArray[np.bool_]:
    """A language's list applies if it covers enough of the tokens that no better list has."""
    lists = _function_words(tokenizer)
    found = _found_in(lists, words)
    candidates = [np.array([i for i, word in found if word in listed], np.int64) for listed in lists]
    is_listed = np.zeros(len(words), bool)
    for needed in _FIRST_LANGUAGE, _FURTHER_LANGUAGE, _FURTHER_LANGUAGE:
        best = max(
            (columns[~is_listed[columns]] for columns in candidates), key=lambda new: shares[new].sum()
        )
        if shares[best].sum() < needed or len(best) < _MIN_LISTED:
            break
        is_listed[best] = True
    if applied := {word for i, word in found if is_listed[i]}:  # Phrases such as has_been go too.
        phrases = ((i, word) for i, word in enumerate(words) if isinstance(word, str) and "_" in word)
        is_listed[[i for i, phrase in phrases if applied.issuperset(phrase.lower().split("_"))]] = True
    return is_listed


def _function_words(tokenizer: "AnyTokenizer | None") -> list[frozenset[Key]]:
    """Each language's, as the tokenizer spells them."""
    return [
        tokenizers.spellings(tokenizer, "stop_words", listed.split()) for listed in FUNCTION_WORDS.values()
    ]


def _found_in(lists: list[frozenset[Key]], words: list[Key]) -> list[tuple[int, str]]:
    known = frozenset().union(*lists)
    return [
        (i, word.lower()) for i, word in enumerate(words) if isinstance(word, str) and word.lower() in known
    ]


def _without_numbers_and_letters(columns: Longs, words: list[Key]) -> Longs:
    """Numbers and lone ASCII letters make topics that say nothing, unless the text consists of them."""
    texts = (str(words[column]) for column in columns.tolist())
    wordless = np.array([text.isascii() and sum(map(str.isalpha, text)) < 2 for text in texts], bool)
    return columns if 2 * wordless.sum() > len(columns) else columns[~wordless]
