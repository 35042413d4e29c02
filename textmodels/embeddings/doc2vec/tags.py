"""The tags by which documents are known."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple, Self

import numpy as np

from ..._utils import validation
from ..._utils.arrays import offsets_of
from ..._utils.types import Ids, Key, Longs


class Tags(NamedTuple):
    keys: list[Key]  # in order of first appearance
    starts: Longs  # of each document in `rows`
    rows: Ids

    @classmethod
    def checked(cls, given: object, n_documents: int) -> Self:
        """From a tag or a list of tags for each document; from None, their positions."""
        if given is None:
            positions = np.arange(n_documents + 1)
            return cls(list(range(n_documents)), positions, positions[:-1].astype(np.int32))
        if isinstance(given, str | Mapping | Set) or not isinstance(given, Iterable):
            raise TypeError(
                f"tags must have a tag, or a list of tags, for each document, and is {given!r:.40}."
                + " For a column, pass corpus.metadata[name]." * isinstance(given, str)
            )
        lists = [_own_tags(position, item) for position, item in enumerate(given)]
        if len(lists) != n_documents:
            raise ValueError(f"There are {n_documents:,} documents, and tags for {len(lists):,}.")
        known: dict[Key, int] = {}
        rows = np.fromiter((known.setdefault(tag, len(known)) for own in lists for tag in own), np.int32)
        return cls(list(known), offsets_of(np.fromiter(map(len, lists), np.int64)), rows)

    def per_document(self) -> Longs:
        return np.diff(self.starts)


def _own_tags(position: int, item: object) -> list[Key]:
    tags = list(item) if isinstance(item, list | tuple | np.ndarray) else [item]
    if not tags or not all(map(validation.is_key, tags)):
        raise TypeError(
            f"Document {position:,} must have a str or int as its tag, or a list of those, not {item!r:.40}."
        )
    return list(dict.fromkeys(map(validation.key, tags)))
