"""Sentences as gensim takes them."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from .._utils.arrays import spans
from .._utils.types import PathLike
from ..corpus.corpus import Corpus
from ..io.files import TextReader
from ..io.urls import to_local_path
from ..serialization.pickling import stored_as
from ..tables.readers import holds_table
from .utils import grouper

MAX_WORDS_IN_BATCH = 10_000


def split_lines(source: Any) -> Iterator[list[str]]:
    """The words of each line of a file, or of an open one from its start."""
    if is_open := hasattr(source, "seek"):
        source.seek(0)
    for line in source if is_open else TextReader().lines(to_local_path(source)):
        yield (line.decode() if isinstance(line, bytes) else line).split()


@stored_as("compat.LineSentence")
class LineSentence:
    """The lines of a file, or of an open one, split at white space. A longer line comes in pieces."""

    def __init__(self, source: Any, max_sentence_length: int = 10_000, limit: int | None = None) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def __iter__(self) -> Iterator[list[str]]:
        for words in islice(split_lines(self.source), self.limit):
            yield from (words[part] for part in spans(len(words), self.max_sentence_length))


class PathLineSentences:
    """As `LineSentence`, over the files of a folder in the order of their names. `limit` is for each."""

    def __init__(self, source: PathLike, max_sentence_length: int = 10_000, limit: int | None = None) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit
        path = to_local_path(source)
        self.input_files = [str(path)] if path.is_file() else sorted(map(str, path.iterdir()))

    def __iter__(self) -> Iterator[list[str]]:
        for name in self.input_files:
            yield from LineSentence(name, self.max_sentence_length, self.limit)


class Text8Corpus:
    """The words of a file, whatever its lines, in pieces of one length."""

    def __init__(self, fname: PathLike, max_sentence_length: int = 10_000) -> None:
        self.fname, self.max_sentence_length = fname, max_sentence_length

    def __iter__(self) -> Iterator[list[str]]:
        return grouper(chain.from_iterable(self._words()), self.max_sentence_length)

    def _words(self) -> Iterator[list[str]]:
        unfinished = ""
        for block in TextReader().blocks(to_local_path(self.fname)):
            words = (unfinished + block).split()
            unfinished = words.pop() if words and not block[-1:].isspace() else ""
            yield words
        yield unfinished.split()


def corpus_of(sentences: Any, corpus_file: Any, threads: int) -> Corpus:
    if (sentences is None) == (corpus_file is None):
        raise TypeError("Give either the sentences or corpus_file.")
    if isinstance(sentences, str | os.PathLike):
        raise TypeError("The sentences must be lists of tokens. Give a path as corpus_file=.")
    sentences = sentences if corpus_file is None else LineSentence(corpus_file)
    if is_plain_file(sentences):  # Then the compiled scanner reads it, and no line needs cutting.
        return Corpus([Path(sentences.source)], tokenizer="whitespace", workers=threads, progress=False)
    as_it_is = (
        isinstance(sentences, Corpus) or getattr(sentences, "ndim", 0) == 2 or hasattr(sentences, "columns")
    )
    return Corpus(
        sentences if as_it_is else map(to_token_list, sentences, count()), workers=threads, progress=False
    )


def is_plain_file(sentences: Any) -> bool:
    if type(sentences) is not LineSentence or not isinstance(sentences.source, str | os.PathLike):
        return False
    path, whole = Path(sentences.source), sentences.limit is None and sentences.max_sentence_length >= 10_000
    return whole and path.is_file() and not holds_table(path)


def to_token_list(sentence: Any, index: int) -> Any:
    if isinstance(sentence, str):
        raise TypeError(
            f"Sentence {index:,} is the string {sentence!r:.40}, not a list of tokens. Split it, as with "
            "simple_preprocess(text); to train on characters, pass list(text)."
        )
    return list(sentence) if type(sentence) is not list and isinstance(sentence, Iterable) else sentence
