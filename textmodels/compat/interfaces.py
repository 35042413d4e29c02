"""The bases of corpora and of the models that transform them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..serialization.pickling import stored_as
from ._bow import Bag, Bags, blocks_of
from ._saving import SaveLoad
from .utils import is_corpus


@stored_as("compat.CorpusABC")
class CorpusABC(SaveLoad):
    """Anything that can be iterated over for its documents is a corpus, with or without this base."""


@stored_as("compat.TransformationABC")
class TransformationABC(SaveLoad):
    def __getitem__(self, vec: Any) -> Any:
        """One document transformed, or a corpus that transforms its documents as they are read."""
        is_many, vec = is_corpus(vec)
        return self._apply(vec) if is_many else self._transform(Bags.of([vec])).lists()[0]

    def _apply(self, corpus: Any, chunksize: int | None = None, **kwargs: Any) -> "TransformedCorpus":
        return TransformedCorpus(self, corpus, chunksize, **kwargs)

    def _transform(self, bags: Bags) -> Bags:
        raise NotImplementedError


@stored_as("compat.TransformedCorpus")
class TransformedCorpus(CorpusABC):
    """`kwargs` go to the model, with each document."""

    def __init__(self, obj: Any, corpus: Any, chunksize: int | None = None, **kwargs: Any) -> None:
        self.obj, self.corpus, self.chunksize, self.options = obj, corpus, chunksize, kwargs

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[Bag]:
        if not self._takes_blocks() or self.options.get("per_word_topics"):
            return map(self._one, self.corpus)
        return (bag for block in self._blocks() for bag in block.lists())

    def __getitem__(self, docno: Any) -> Any:
        if not hasattr(self.corpus, "__getitem__"):
            raise RuntimeError(f"A {type(self.corpus).__name__} cannot be indexed. Make a list of it first.")
        if isinstance(docno, int | np.integer):
            return self._one(self.corpus[docno])
        return type(self)(self.obj, self.corpus[docno], self.chunksize, **self.options)

    def _one(self, document: Any) -> Any:
        return self.obj._one(document, **self.options) if self.options else self.obj[document]

    def _takes_blocks(self) -> bool:
        """Not if the model is the user's own, or has the user's `__getitem__`."""
        is_ours = type(self.obj).__getitem__.__module__.startswith(__package__)
        return is_ours and type(self.obj)._transform is not TransformationABC._transform

    def _blocks(self) -> Iterator[Bags]:
        if not self._takes_blocks():
            return blocks_of(map(self._one, self.corpus))
        return (self.obj._transform(block, **self.options) for block in blocks_of(self.corpus))
