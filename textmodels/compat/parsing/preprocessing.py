"""Filters from text to text, and `preprocess_string`, which applies several."""

import re
import string
from collections.abc import Callable, Collection, Iterable

from ...corpus.languages import stop_words
from ..utils import to_unicode
from .porter import PorterStemmer

Text = str | bytes

# Our own list of function words, without those that have an apostrophe. gensim's is about twice as long.
STOPWORDS = frozenset(word for word in stop_words("english-short") if word.isalpha())
RE_PUNCT = re.compile(f"[{re.escape(string.punctuation)}]+")
RE_TAGS = re.compile("<[^>]+>")
RE_NUMERIC = re.compile("[0-9]+")
RE_NONALPHA = re.compile(r"\W")
RE_WHITESPACE = re.compile(r"\s+")
_BETWEEN_LETTER_AND_DIGIT = re.compile("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")


def remove_stopword_tokens(tokens: Iterable[str], stopwords: Collection[str] | None = None) -> list[str]:
    unwanted = STOPWORDS if stopwords is None else stopwords
    return [token for token in tokens if token not in unwanted]


def remove_stopwords(s: Text, stopwords: Collection[str] | None = None) -> str:
    return " ".join(remove_stopword_tokens(to_unicode(s).split(), stopwords))


def remove_short_tokens(tokens: Iterable[str], minsize: int = 3) -> list[str]:
    return [token for token in tokens if len(token) >= minsize]


def strip_short(s: Text, minsize: int = 3) -> str:
    return " ".join(remove_short_tokens(to_unicode(s).split(), minsize))


def strip_punctuation(s: Text) -> str:
    return RE_PUNCT.sub(" ", to_unicode(s))


def strip_tags(s: Text) -> str:
    return RE_TAGS.sub("", to_unicode(s))


def strip_numeric(s: Text) -> str:
    return RE_NUMERIC.sub("", to_unicode(s))


def strip_non_alphanum(s: Text) -> str:
    return RE_NONALPHA.sub(" ", to_unicode(s))


def strip_multiple_whitespaces(s: Text) -> str:
    return RE_WHITESPACE.sub(" ", to_unicode(s))


def split_alphanum(s: Text) -> str:
    return _BETWEEN_LETTER_AND_DIGIT.sub(" ", to_unicode(s))


def stem_text(text: Text) -> str:
    return PorterStemmer().stem_sentence(to_unicode(text))


stem = stem_text


def lower_to_unicode(text: Text, encoding: str = "utf8", errors: str = "strict") -> str:
    return to_unicode(text.lower(), encoding, errors)


def split_on_space(s: Text) -> list[str]:
    return [word for word in to_unicode(s).strip().split(" ") if word]


DEFAULT_FILTERS: list[Callable[[str], str]] = [
    str.lower,
    strip_tags,
    strip_punctuation,
    strip_multiple_whitespaces,
    strip_numeric,
    remove_stopwords,
    strip_short,
    stem_text,
]


def preprocess_string(s: Text, filters: Iterable[Callable[[str], str]] = DEFAULT_FILTERS) -> list[str]:
    text = to_unicode(s)
    for apply in filters:
        text = apply(text)
    return text.split()


def preprocess_documents(docs: Iterable[Text]) -> list[list[str]]:
    return list(map(preprocess_string, docs))
