"""gensim's helpers for text and corpora."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from .._utils.types import PathLike
from ..io.atomic_write import compressed_write
from ..serialization.pickling import stored_as
from ._bow import blocks_of, is_pair
from ._saving import SaveLoad as SaveLoad
from ._saving import saved_by_name

Item = TypeVar("Item")

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2  # what a trim_rule returns
PAT_ALPHABETIC = re.compile(r"[^\W\d]+")
_ASCII_ALPHABETIC = re.compile("[A-Za-z_]+")  # the same for ASCII text, and much faster


def any2unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding, errors)


def any2utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    return any2unicode(text, encoding, errors).encode()


to_unicode, to_utf8 = any2unicode, any2utf8


def deaccent(text: str | bytes) -> str:
    if (text := any2unicode(text)).isascii():
        return text
    parts = unicodedata.normalize("NFD", text)
    marks = {ord(mark): None for mark in set(parts) if unicodedata.category(mark) == "Mn"}
    return unicodedata.normalize("NFC", parts.translate(marks))


def simple_tokenize(text: str) -> Iterator[str]:
    """Runs of letters and underscores."""
    return iter((_ASCII_ALPHABETIC if text.isascii() else PAT_ALPHABETIC).findall(text))


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    text = any2unicode(text, encoding, errors)
    text = text.lower() if lowercase or to_lower or lower else text
    return simple_tokenize(deaccent(text) if deacc else text)


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    tokens = tokenize(doc, lower=True, deacc=deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]


@saved_by_name
def identity(p: Item) -> Item:
    return p


def revdict(d: Mapping[Any, Any]) -> dict[Any, Any]:
    return {value: key for key, value in dict(d).items()}


def is_corpus(obj: Any) -> tuple[bool, Any]:
    """Whether it holds documents and is not one. An iterator comes back with its first item in place."""
    if "Corpus" in type(obj).__name__:
        return True, obj
    if not isinstance(obj, Iterable) or hasattr(obj, "tocsr") or not (firsts := list(islice(obj, 1))):
        return False, obj
    obj = chain(firsts, obj) if isinstance(obj, Iterator) else obj
    is_document = isinstance(firsts[0], tuple | list | np.ndarray)
    return is_document and (not len(firsts[0]) or is_pair(firsts[0][0])), obj


def grouper(
    iterable: Iterable[Any], chunksize: int, as_numpy: bool = False, dtype: Any = np.float32
) -> Iterator[list[Any]]:
    items = iter(iterable)
    while chunk := list(islice(items, int(chunksize))):
        yield [np.array(document, dtype) for document in chunk] if as_numpy else chunk


def get_max_id(corpus: Iterable[Any]) -> int:
    """-1 if there is none."""
    return max((int(block.ids.max(initial=-1)) for block in blocks_of(corpus)), default=-1)


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    with compressed_write(filename) as file:
        file.writelines(f"{' '.join(sentence)}\n".encode() for sentence in corpus)


@stored_as("compat.FakeDict")
class FakeDict(SaveLoad, Mapping[int, str]):
    """Calls each id by its digits."""

    def __init__(self, num_terms: int) -> None:
        self.num_terms = num_terms

    def __getitem__(self, val: int) -> str:
        if not 0 <= val < self.num_terms:
            raise KeyError(val)
        return str(val)

    def get(self, val: int, default: Any = None) -> Any:
        return super().get(val, default)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.num_terms))

    def __len__(self) -> int:
        return self.num_terms


def dict_from_corpus(corpus: Iterable[Any]) -> FakeDict:
    return FakeDict(1 + get_max_id(corpus))


@stored_as("compat.ClippedCorpus")
class ClippedCorpus(SaveLoad):
    """The first `max_docs` documents."""

    def __init__(self, corpus: Any, max_docs: int | None = None) -> None:
        self.corpus, self.max_docs = corpus, max_docs

    def __iter__(self) -> Iterator[Any]:
        return islice(self.corpus, self.max_docs)

    def __len__(self) -> int:
        return len(range(len(self.corpus))[: self.max_docs])
