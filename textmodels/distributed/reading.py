"""What a worker does with its share of the source: it reads a shard, and later cuts parts from it."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._ext.text import ids as kernels
from .._utils.arrays import BLOCK, offsets_of, spans
from .._utils.errors import collected_warnings
from .._utils.types import Ids, Key, Longs
from ..corpus.corpus import Corpus, encoded
from ..corpus.encoded import Encoded
from ..corpus.layers import AnyTokenizer, can_split_text
from ..corpus.vocabulary import Vocabulary
from ..documents.labels import label_array, labelled, read_labelled
from ..io.files import TextReader
from ..io.temporary import temporary_directory
from ..serialization.arrays import pack_keys
from .segments import Segment, as_local_file


class Summary(NamedTuple):
    """All that the client learns of a shard."""

    n_documents: int
    n_tokens: int
    one_word_documents: int
    checksum: int
    was_raw: bool  # whether the documents came as text
    warnings: list[str]


class Shard(NamedTuple):
    """What one task has read. Its ids are those of its own `words`."""

    ids: Ids
    offsets: Longs
    words: list[Key]
    counts: Longs
    labels: NDArray[Any] | None
    summary: Summary


class Part(NamedTuple):
    """Consecutive documents, in the ids of a model's words. Any other word has the next id."""

    ids: Ids
    offsets: Longs

    def encoded(self) -> Encoded:
        """For the kernels, which need no vocabulary."""
        return Encoded(self.ids, self.offsets, Vocabulary([], []))


@dataclass(frozen=True)
class ShardReader:
    tokenizer: "AnyTokenizer | None"
    options: dict[str, Any]  # for Corpus
    label: str | None

    def read_files(self, piece: list[Segment]) -> Shard:
        try:
            return self._read_copies(piece, numbered=False)
        except (ValueError, TypeError):
            if not any(segment.start for segment in piece):
                raise
        self._read_copies(piece, numbered=True)
        raise OSError(f"{piece[0].file} changed while it was being read.")

    def read_items(self, items: Iterable[Any]) -> Shard:
        """A partition of a bag."""
        labels = None
        if self.label is not None:
            items = list(items)
            if lacking := [item for item in items if not (isinstance(item, Mapping) and self.label in item)]:
                raise ValueError(f"An item of the bag is no dict with {self.label!r}: {lacking[0]!r:.60}.")
            labels = [item[self.label] for item in items]
        return self._shard(items, labels, "The bag")

    def _read_copies(self, piece: list[Segment], numbered: bool) -> Shard:
        where = str(piece[0].file)
        with temporary_directory() as directory:
            paths = [as_local_file(one, directory / str(i), numbered) for i, one in enumerate(piece)]
            try:
                if piece[0].file.is_document:
                    text = TextReader(self.options.get("encoding"), self.options.get("errors", "strict"))
                    return self._shard(("".join(text.blocks(path)) for path in paths), None, where)
                return self._shard(paths, None, where)
            except (ValueError, TypeError) as error:
                if type(error).__str__ is BaseException.__str__:
                    for path, segment in zip(paths, piece, strict=True):
                        error.args = (str(error).replace(str(path), str(segment.file)),)
                raise

    def _shard(self, source: Any, labels: Any, where: str) -> Shard:
        """Without `labels`, they are read from the source."""
        options = {"tokenizer": self.tokenizer, "workers": 1, "progress": False, **self.options}
        with collected_warnings() as warnings:
            if self.label is not None and labels is None:
                corpus, labels = read_labelled(source, self.label, **options)
            else:
                corpus = Corpus(source, **options)
        if self.label is not None:
            corpus, labels = labelled(corpus, labels, self.label, where)
            labels = label_array(labels)
        ids, offsets, words = text = encoded(corpus)
        checksum = zlib.crc32(pack_keys(words.words).data, checksum_of(Part(ids, offsets)))
        summary = Summary(
            len(corpus),
            len(ids),
            text.one_word_documents(),
            checksum,
            can_split_text(corpus.tokenizer),
            warnings,
        )
        return Shard(ids, offsets, words.words, words.counts, labels, summary)


def summary_of(shard: Shard) -> Summary:
    return shard.summary


def cut(shard: Shard, words: Vocabulary, start: int, stop: int | None, whole: bool, checksum: int) -> Part:
    """The tokens from `start` to `stop`; with `whole`, the documents that start there."""
    if shard.summary.checksum != checksum:
        raise OSError("A lost shard was read again and is different: the source changed during the fit.")
    first, last = np.searchsorted(shard.offsets[:-1], [start, len(shard.ids) + 1 if stop is None else stop])
    offsets = shard.offsets[first : last + 1]
    if not whole:
        offsets = np.concatenate([[start], offsets[:-1], [len(shard.ids) if stop is None else stop]])
        offsets = offsets[np.diff(offsets, prepend=-1) > 0]
    new_ids = np.fromiter(map(words.index.get, shard.words, repeat(len(words))), np.int32, len(shard.words))
    ids = shard.ids[offsets[0] : offsets[-1]].copy()
    kernels.renumber(ids, new_ids, 1)
    return Part(ids, offsets - offsets[0])


def holds_a_pair(shard: Shard, words: Vocabulary) -> bool:
    """The shard's commonest words nearly always decide it, and they need no renumbering."""
    kept = set(words.words)
    n_leading = sum(1 for _ in takewhile(kept.__contains__, shard.words[:100]))
    if Part(shard.ids, shard.offsets).encoded().holds_a_pair(n_leading):
        return True
    return cut(shard, words, 0, None, True, shard.summary.checksum).encoded().holds_a_pair(len(words))


def checksum_of(part: Part) -> int:
    return zlib.crc32(part.ids.data, zlib.crc32(part.offsets.data))


def token_hash(part: Part, start: int) -> int:
    """A sum over tokens and document ends, modulo 2^64, so that it does not depend on how a text is cut up.

    `start` is the position of the part's first token in the whole text.
    """

    def total(positions: NDArray[Any], values: NDArray[Any]) -> int:
        mixed = (positions + start + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= values.astype(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
        return int(mixed.sum())

    of_tokens = sum(total(np.arange(s.start, s.stop), part.ids[s]) for s in spans(len(part.ids), BLOCK))
    return (of_tokens + total(part.offsets[1:], np.array([-1]))) % 2**64


def join(*parts: Part) -> Part:
    if len(parts) == 1:
        return parts[0]
    parts = (Part(np.empty(0, np.int32), np.zeros(1, np.int64)), *parts)
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return Part(np.concatenate([part.ids for part in parts]), offsets_of(lengths))
