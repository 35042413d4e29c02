"""Documents with tags, as gensim's `Doc2Vec` takes them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from .._utils import validation
from .._utils.types import Key
from ..corpus.corpus import Corpus
from ._sentences import LineSentence, corpus_of, is_plain_file, split_lines


class TaggedDocument(NamedTuple):
    words: Any
    tags: Any

    def __str__(self) -> str:
        return f"TaggedDocument<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """The lines of a file, or of an open one, split at white space. A line's tag is its number."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        return (TaggedDocument(words, [number]) for number, words in enumerate(split_lines(self.source)))


class TaggedCorpus(Corpus):
    """Documents that have been read, with a list of tags for each."""

    tags: list[list[Key]]

    def __iter__(self) -> Iterator[Any]:
        return map(TaggedDocument, super().__iter__(), self.tags)

    @classmethod
    def read(cls, documents: Any, corpus_file: Any, threads: int) -> Self:
        if isinstance(documents, cls):
            return documents
        if (documents is None) == (corpus_file is None):
            raise TypeError("Give either the documents or corpus_file.")
        documents = documents if corpus_file is None else TaggedLineDocument(corpus_file)
        tags: list[list[Key]] = []
        if type(documents) is TaggedLineDocument and is_plain_file(lines := LineSentence(documents.source)):
            corpus = corpus_of(lines, None, threads)
            tags = [[number] for number in range(len(corpus))]
        else:
            corpus = corpus_of(_words(documents, tags), None, threads)
        result = cls.__new__(cls)
        vars(result).update(vars(corpus), tags=tags)
        return result

    def tag_counts(self) -> dict[Key, int]:
        """The words under each tag. As in gensim, an integer is a position, so all below it are tags too."""
        counts: dict[Key, int] = {}
        for tags, length in zip(self.tags, self.lengths.tolist(), strict=True):
            for tag in tags:
                counts[tag] = counts.get(tag, 0) + length
        numbers = [tag for tag in counts if isinstance(tag, int)]
        if numbers and not 0 <= min(numbers) <= max(numbers) < max(10**7, 100 * len(numbers)):
            raise ValueError(
                f"An integer tag is the position of its vector, and the tags run from {min(numbers):,} to "
                f"{max(numbers):,}. Give such ids as strings."
            )
        return dict.fromkeys(range(max(numbers, default=-1) + 1), 0) | counts


def _tag(tag: object) -> Key:
    """A column of labels may come as booleans or as floats."""
    is_whole = isinstance(tag, bool | np.bool_) or (isinstance(tag, float | np.floating) and tag % 1 == 0)
    return int(tag) if is_whole else validation.key(tag)  # type: ignore[call-overload]


def _words(documents: Iterable[Any], tags: list[list[Key]]) -> Iterator[Any]:
    """Their tags go to `tags` meanwhile."""
    for number, document in enumerate(documents):
        if not (hasattr(document, "words") and isinstance(getattr(document, "tags", None), Iterable)):
            raise TypeError(
                f"Document {number:,} must be TaggedDocument(words, [tag]), not {document!r:.60}."
            )
        tags.append(list(map(_tag, [document.tags] if isinstance(document.tags, str) else document.tags)))
        yield document.words
