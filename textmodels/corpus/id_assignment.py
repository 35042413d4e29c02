"""Three ways of giving words ids in order of first appearance: from text, from tokens, from integers."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._ext.text import ids as kernels
from .._ext.text import scan
from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.types import Ids, Key, Longs
from .characters import whitespace_kinds, word_kinds
from .normalization import ANSI_CODE_BYTES, SOFT_HYPHEN, TYPOGRAPHY_VERSION
from .tokenizer import Tokenizer

# Word ids, and for each document that ends among them, how many of them come before its end.
Batch: TypeAlias = tuple[Ids, Longs]

NEWLINE = 0x0A
END_OF_DOCUMENT = 0xFF  # never part of UTF-8

_PIECE_BYTES = 1 << 16  # what a thread scans at a time
_SHORT_TEXTS = 3  # scans that are not worth starting a thread for
_THREADS_TO_SPARE_ONE = 4  # for reading
_MIN_PADDING = -(10**6)  # A lower value, other than the minimum of its type, is an id.
_SAFE_CUT = re.compile(b"[ \t\n\xff]")


class Numbering(Protocol):
    def words(self) -> list[Any]:
        """The words in order of their ids."""


class TextNumbering:
    """Scans UTF-8 with the compiled tokenizer."""

    def __init__(self, tokenizer: Tokenizer | None, threads: int, version_changes: set[int]) -> None:
        """Without a tokenizer, text is split on white space. With one, `version_changes` is updated."""
        self._version_changes = version_changes
        self._tokenizer = tokenizer
        self._threads = threads
        self._scanner = scan.Scanner()

    def number(self, blocks: Iterator[bytes], separator: int) -> Iterator[Batch]:
        """The words of a stream of bytes in which `separator` ends each document."""
        texts = _gathered(blocks, max(16, 2 * self._threads) * _PIECE_BYTES)
        for text in islice(texts, _SHORT_TEXTS if self._threads >= _THREADS_TO_SPARE_ONE else None):
            yield self._scan(text, separator, self._threads)
        with ThreadPoolExecutor(1) as pool:  # This thread reads the next text meanwhile.
            result: Callable[[], Batch] | None = None
            for text in texts:
                if result:
                    yield result()
                result = partial(self._scan, text, separator, self._threads - 1)
                with suppress(RuntimeError):  # Pools take no work once the main thread has ended.
                    result = pool.submit(result).result
            if result:
                yield result()

    def _scan(self, text: bytearray, separator: int, threads: int) -> Batch:
        if self._tokenizer is not None:
            text = self._remove_ansi_codes(text, self._tokenizer._replaces_typography)
        cuts = [0]
        while cuts[-1] < len(text):
            found = _SAFE_CUT.search(text, cuts[-1] + _PIECE_BYTES)
            cuts.append(found.end() if found else len(text))
        if self._tokenizer is None:
            kinds, lowercase = whitespace_kinds(), False
        else:
            joins_soft_hyphen, lowercase = self._tokenizer._replaces_typography, self._tokenizer.lowercase
            kinds = word_kinds(_highest_point(text), joins_soft_hyphen)
            if not joins_soft_hyphen and SOFT_HYPHEN.encode() in text:  # Otherwise `words` finds it.
                self._version_changes.add(TYPOGRAPHY_VERSION)
        text += bytes(scan.PADDING)
        threads = min(threads, len(cuts) - 1)
        return self._scanner.scan(text, np.array(cuts, np.int64), kinds, separator, lowercase, threads)

    def _remove_ansi_codes(self, text: bytearray, is_enabled: bool) -> bytearray:
        if b"\x1b" not in text or not ANSI_CODE_BYTES.search(text):
            return text
        self._version_changes.add(TYPOGRAPHY_VERSION)
        return bytearray(ANSI_CODE_BYTES.sub(b"", text)) if is_enabled else text

    def words(self) -> list[str]:
        lines = self._scanner.words().decode("utf-8", "surrogatepass")
        words = lines.split("\n")[:-1]
        if self._tokenizer is None:
            return words
        self._version_changes |= self._tokenizer._find_version_changes(lines)
        normalize = self._tokenizer._normalize
        return [word if word.isascii() else normalize(word) for word in words]


def _gathered(blocks: Iterator[bytes], enough: int) -> Iterator[bytearray]:
    """Texts that end between two words. They grow to `enough` slowly, since one thread adds all new words."""
    waiting, done = bytearray(), 0
    for block in blocks:
        cut = _last_cut(block) if len(waiting) + len(block) >= min(done // 2, enough) else 0
        waiting += memoryview(block)[:cut]
        if cut:
            done += len(waiting)
            yield waiting
            waiting = bytearray()
        waiting += memoryview(block)[cut:]
    if waiting:
        yield waiting


def _highest_point(text: bytearray) -> int:
    """A bound on its code points, from their first bytes. Adding 1 turns END_OF_DOCUMENT into 0."""
    highest = int((np.frombuffer(text, np.uint8) + np.uint8(1)).max(initial=0)) - 1
    return 0x7F if highest < 0x80 else 0x7FF if highest < 0xE0 else 0xFFFF if highest < 0xF0 else 0x10FFFF


def _last_cut(block: bytes) -> int:
    """The length of the longest prefix that is sure to end between two words."""
    space = block.rfind(b" ")
    return 1 + max(space, *(block.rfind(byte, space + 1) for byte in b"\t\n\xff"))


class TokenNumbering:
    """Numbers Python strings and integers."""

    def __init__(self) -> None:
        self._index: dict[Key, int] = {}

    def number(self, tokens: list[Any]) -> Ids:
        ids = np.empty(len(tokens), np.int32)
        for part in spans(len(tokens), BLOCK):
            kernels.number_tokens(tokens[part], self._index, validation.key, ids[part])
        return ids

    def words(self) -> list[Key]:
        return list(self._index)


def first_equals(words: list[str]) -> Ids:
    """For each word, the position of the first that equals it. Only those that share a hash are compared."""
    hashes = np.fromiter(map(hash, words), np.int64, len(words))
    order = np.argsort(hashes)
    shared = np.flatnonzero(np.diff(hashes[order]) == 0)
    suspects = np.union1d(order[shared], order[shared + 1])
    ids = TokenNumbering().number(list(map(words.__getitem__, suspects.tolist())))
    firsts = np.arange(len(words), dtype=np.int32)
    firsts[suspects] = suspects[np.unique(ids, return_index=True)[1]][ids]
    return firsts


class IntegerNumbering:
    """Numbers the entries of a 2-D array, making no Python object for any but the distinct ones."""

    def __init__(self) -> None:
        self._table = scan.IntegerTable()

    def number(self, rows: NDArray[Any]) -> Iterator[Batch]:
        width, padding_values = rows.shape[1], set[int]()
        for some in spans(len(rows), BLOCK // max(width, 1)):
            for columns in spans(max(width, 1), BLOCK):
                block = np.asarray(rows[some, columns])
                present = block >= 0
                if not present.all():
                    lowest = int(block.min())
                    padding_values |= {lowest, int(block.max(where=~present, initial=lowest))}
                    _validate_padding(padding_values)
                values = block[present].astype(np.uint64)
                ids = np.empty(len(values), np.int32)
                self._table.number(values, ids)
                ends = present.sum(axis=1, dtype=np.int64).cumsum()
                yield ids, ends if columns.stop >= width else ends[:0]

    def words(self) -> list[int]:
        values: list[int] = self._table.values().tolist()
        return values


def _validate_padding(negative_values: set[int]) -> None:
    """Raise ValueError unless the negative entries of an array are one plausible padding value."""
    lowest = min(negative_values)
    if len(negative_values) > 1 or (lowest < _MIN_PADDING and lowest not in (-(2**31), -(2**63))):
        raise ValueError(
            f"The array has negative entries ({', '.join(map(str, sorted(negative_values)))}) that would be "
            "dropped as padding. If they are ids, such as signed hashes, pass array.tolist(). "
            "If they are padding, set them all to -1."
        )
