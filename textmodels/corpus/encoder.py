"""Collects documents into one array of word ids, numbered by falling count."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.progress import Progress
from .._utils.spill_arrays import GrowingArray
from ..io.files import BLOCK_BYTES
from .encoded import Encoded, rank
from .id_assignment import (
    END_OF_DOCUMENT,
    NEWLINE,
    Batch,
    IntegerNumbering,
    Numbering,
    TextNumbering,
    TokenNumbering,
    first_equals,
)
from .layers import AnyTokenizer
from .tokenizer import Tokenizer, is_builtin


class Encoder:
    """Takes raw text, or tokens, or integer rows, and `finish`es them as an `Encoded`."""

    def __init__(
        self, tokenizer: AnyTokenizer, threads: int, ids: GrowingArray, offsets: GrowingArray, bar: Progress
    ) -> None:
        self._tokenizer = tokenizer
        self._ours = tokenizer if isinstance(tokenizer, Tokenizer) and is_builtin(tokenizer) else None
        self._threads = threads
        self._ids, self._offsets, self._bar = ids, offsets, bar
        self.version_changes: set[int] = set()  # the tokenizer versions whose changes affect the text
        self._text = TextNumbering(self._ours, threads, self.version_changes)
        self._tokens = TokenNumbering()
        self._numbering: Numbering = self._tokens
        self._scans_text = is_builtin(tokenizer) and getattr(tokenizer, "pattern", None) is None
        self._strip = self._ours._stripped if self._ours and self._ours.strip else None
        self.scans_lines = self._scans_text and not self._strip
        self.was_raw: bool | None = None  # whether the documents came as text; None until one says
        offsets.extend(np.zeros(1, np.int64))

    def add_lines(self, blocks: Iterable[bytes]) -> None:
        """UTF-8 in pieces of any size, with a document on each line. Needs `scans_lines`."""
        self._expect(raw=True)
        self._numbering = self._text
        self._append(self._text.number(_ending_in_newline(blocks), NEWLINE))

    def add_rows(self, rows: NDArray[Any]) -> None:
        self._expect(raw=False)
        self._numbering = numbering = IntegerNumbering()
        self._append(numbering.number(rows))

    def add_documents(self, documents: Iterable[Any]) -> None:
        """Strings, or sequences of tokens. "" is a blank document of either kind."""
        documents = iter(documents)
        blanks = 0
        for first in documents:
            if not isinstance(first, str) or first:
                break
            blanks += 1
        else:
            first = None
        self._append([(np.empty(0, np.int32), np.zeros(blanks, np.int64))])
        if first is None:
            return
        self._expect(raw=isinstance(first, str))
        numbered = enumerate(chain([first], documents), len(self._offsets) - 1)
        if self.was_raw and self._scans_text:
            self._numbering = self._text
            self._append(self._text.number(_document_bytes(numbered, self._strip), END_OF_DOCUMENT))
        else:
            self._append(self._token_batches(numbered))

    def finish(self) -> Encoded:
        words = self._numbering.words()
        del self._numbering, self._text, self._tokens  # Their tables are as large as the vocabulary.
        ids, offsets = self._ids.finish(), self._offsets.finish()
        if not (self._ours and self.was_raw):
            return rank(ids, offsets, words, None, self._threads)
        forms = self._ours._forms(words)
        merged_ids = first_equals(["", *forms])[1:] - 1  # What is dropped has the form "", and so gets -1.
        return rank(ids, offsets, forms, merged_ids, self._threads)

    def _expect(self, raw: bool) -> None:
        if self.was_raw is not None and self.was_raw != raw:
            raise _mixed(len(self._offsets) - 1)
        self.was_raw = raw

    def _append(self, batches: Iterable[Batch]) -> None:
        for ids, ends in batches:
            self._offsets.extend(ends + len(self._ids))
            self._ids.extend(ids, self._threads)
            self._bar.advance(len(ids))

    def _token_batches(self, documents: Iterator[tuple[int, Any]]) -> Iterator[Batch]:
        """Tokens are copied out at once, since a generator may fill the same list again."""
        split: Any = self._tokenizer
        if self._ours:
            split = partial(self._ours._split, version_changes=self.version_changes)
        tokens: list[Any] = []
        ends: list[int] = []
        for position, document in documents:
            if isinstance(document, str) and (self.was_raw or not document):
                tokens += _tokenized(split, document, position) if document else ()
            elif self.was_raw:
                raise _not_text(document, position)
            else:
                tokens += document if type(document) is list else _as_tokens(document, position)
            ends.append(len(tokens))
            if len(tokens) + len(ends) >= 1 << 15:
                yield self._number_tokens(tokens, ends)
                tokens, ends = [], []
        yield self._number_tokens(tokens, ends)

    def _number_tokens(self, tokens: list[Any], ends: list[int]) -> Batch:
        try:
            return self._tokens.number(tokens), np.array(ends, np.int64)
        except TypeError as error:
            bad = next(i for i, token in enumerate(tokens) if not validation.is_key(token))
            position = len(self._offsets) - 1 + np.searchsorted(ends, bad, side="right")
            raise TypeError(f"Item {position}: {error}") from None


def _ending_in_newline(blocks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for block in blocks:
        yield block
        last = block[-1:] or last
    if last != b"\n":
        yield b"\n"


def _document_bytes(
    documents: Iterator[tuple[int, Any]], strip: Callable[[str], str] | None
) -> Iterator[bytes]:
    waiting = bytearray()
    for position, document in documents:
        if not isinstance(document, str):
            raise _not_text(document, position)
        start, document = 0, strip(document) if strip else document
        while len(waiting) + len(document) - start > BLOCK_BYTES:
            waiting += document[start : (start := start + BLOCK_BYTES)].encode("utf-8", "surrogatepass")
            yield bytes(waiting)
            waiting.clear()
        waiting += document[start:].encode("utf-8", "surrogatepass")
        waiting.append(END_OF_DOCUMENT)
    yield bytes(waiting)


def _tokenized(split: Callable[[str], Any], text: str, position: int) -> Iterable[Any]:
    tokens = split(text)
    if isinstance(tokens, str | bytes | dict | set) or not isinstance(tokens, Iterable):
        raise TypeError(f"The tokenizer returned {tokens!r:.40} for item {position}, not a list of tokens.")
    return tokens


def _as_tokens(document: object, position: int) -> Iterable[Any]:
    if isinstance(document, np.ndarray) and document.ndim == 1:
        return cast(list[Any], document.tolist())
    if isinstance(document, list | tuple | range):
        return document
    labels = document.keys() if hasattr(document, "keys") else ()
    is_record = isinstance(next(iter(labels), None), str)  # such as a row of a DataFrame
    for name in "tolist", "to_list", "to_pylist":  # the arrays of pandas, of Polars and of Arrow
        if getattr(document, "ndim", 1) == 1 and hasattr(document, name) and not is_record:
            return cast(list[Any], getattr(document, name)())
    raise _mixed(position) if isinstance(document, str) else _not_a_document(document, position)


def _not_text(document: object, position: int) -> TypeError:
    return _mixed(position) if isinstance(document, list | tuple) else _not_a_document(document, position)


def _mixed(position: int) -> TypeError:
    return TypeError(f"Item {position} is not like those before it: give all as text or all as token lists.")


def _not_a_document(item: object, position: int) -> TypeError:
    return TypeError(
        f"Item {position} is {item!r:.40} ({type(item).__name__}). "
        "A document is a str, or a list, tuple or 1-D array of tokens."
    )
