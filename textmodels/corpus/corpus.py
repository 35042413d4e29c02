"""A tokenised corpus: read once, used by any number of models."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain, compress, pairwise
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from .._ext.text import ids as kernels
from .._utils import validation
from .._utils.arrays import BLOCK, offsets_of, spans
from .._utils.errors import warn
from .._utils.progress import progress_bar
from .._utils.spill_arrays import GrowingArray
from .._utils.threads import thread_count
from .._utils.types import Ids, Key, Longs, State
from ..io.files import TextReader
from ..serialization import FORMAT_VERSION
from ..serialization.arrays import pack_keys, read_array, read_keys
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import Saveable
from ..tables.readers import TableFormat
from ..tables.table import Table, pack_table, stored_table
from . import tokenizer as tokenizers
from .encoded import Encoded, count_occurrences, rank
from .encoder import Encoder
from .events import read_sessions
from .layers import AnyTokenizer, Layer, WordFilter, add_layers, can_split_text, reject_text, taken_apart
from .phrase_merging import apply_layers
from .records import SOURCE, Layout, Metadata
from .sources import SourceReader
from .tokenizer import Tokenizer
from .validation import reject_count_matrix, warn_if_unsplit
from .vocabulary import Vocabulary


@stored_as("Corpus")
class Corpus(Saveable):
    """Documents as word ids, with their vocabulary. One too large for memory lives in a mapped file.

    `source` is a file (a document a line), a folder or archive (a document a file), a glob, a list of
    `Path`s, an iterable of strings or of token lists, a 2-D integer array, a table, or a `Corpus`. A table is
    CSV, TSV, JSON, Parquet, a workbook, dicts, or a pandas, Polars or Arrow table. `field` is its text
    column, by name or position, or a list of columns to join; `keep` lists columns for `metadata`.
    `skip_rows` counts data rows from 0. `split` makes a document of each paragraph, or of each whole file.

    `tokenizer` is a `Tokenizer`, "whitespace" or any function. Every line or record is a document, blank
    ones too; `missing="empty"` reads None and NaN as blank. `encoding` and `errors` are as for `open`.
    """

    tokenizer: "AnyTokenizer | None"
    """What split the text, with its phrases and filters; None for tokens that have neither."""
    vocabulary: Vocabulary
    _ids: Ids = stored_field("ids")
    _offsets: Longs = stored_field("offsets")
    _metadata: Table | None = stored_field("metadata")
    # The tokenizer versions whose changes affect the source text; None if that is unknown.
    _version_changes: list[int] | None = stored_field("version_changes")

    def __init__(
        self,
        source: Any,
        *,
        tokenizer: "AnyTokenizer | None" = None,
        field: Hashable | Sequence[Hashable] | None = None,
        keep: Hashable | Sequence[Hashable] | None = None,
        split: Literal["paragraphs", "files"] | None = None,
        header: bool = True,
        skip_rows: Iterable[int] = (),
        delimiter: str | None = None,
        missing: Literal["error", "empty"] = "error",
        encoding: str | None = None,
        errors: str = "strict",
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        splitter, threads = tokenizers.resolve(tokenizer), thread_count(workers)
        layout = Layout.checked(
            field=field,
            keep=keep,
            split=split,
            header=header,
            skip_rows=skip_rows,
            delimiter=delimiter,
            missing=missing,
            encoding=encoding,
            errors=errors,
        )
        if isinstance(source, Corpus):
            if tokenizer is not None and splitter != source.tokenizer:
                raise ValueError("A Corpus is already tokenised. For another tokenizer, read its text again.")
            if layout.has_metadata or layout.written.skip_rows:
                raise ValueError(
                    "A Corpus is already read. For keep, split or skip_rows, read its text again."
                )
            vars(self).update(vars(source))
            self.metadata = source.metadata
            return
        noted = self._read(source, splitter, layout, threads, progress)
        if layout.has_metadata:
            self.metadata = noted.table()
        _warn_if_unused(tokenizer, self)

    @classmethod
    def from_events(
        cls,
        source: Any,
        *,
        session: Hashable,
        item: Hashable,
        time: Hashable | None = None,
        gap: str | float | timedelta | None = None,
        dayfirst: bool | None = None,
        header: bool = True,
        delimiter: str | None = None,
        encoding: str | None = None,
        errors: str = "strict",
    ) -> Self:
        """A document of items for each session in a table of events, or its file.

        `session`, `item` and `time` name columns. Events go by `time`, and ties by row. A pause of more than
        `gap`, such as "30min", starts a new session. `dayfirst` settles dates such as 01/02/2026.
        Sessions are in the order of their starts, which `metadata` has beside their ids.
        """
        labels = [session, item] if time is None else [session, item, time]
        written = TableFormat(
            TextReader(encoding, errors), delimiter, validation.flag("header", header), single_values=True
        )
        text, about = read_sessions(source, labels, gap, dayfirst, written)
        corpus = object.__new__(cls)._set(text, None)
        corpus.metadata = about
        return corpus

    @property
    def metadata(self) -> Table:
        """A row for each document: the kept columns, "_source", and any column that you add."""
        if self._metadata is None:
            self._metadata = Table(n_rows=len(self))
        return self._metadata

    @metadata.setter
    def metadata(self, columns: Any) -> None:
        table = Table(columns, len(self))
        if self._metadata and SOURCE in self._metadata:  # It says which documents are not independent.
            table.setdefault(SOURCE, self._metadata[SOURCE])
        self._metadata = table

    @property
    def n_tokens(self) -> int:
        """In all documents."""
        return len(self._ids)

    @property
    def shape(self) -> tuple[int]:
        """`(len(corpus),)`. With it, scikit-learn's splitters select a `Corpus`, and not token lists."""
        return (len(self),)

    @property
    def lengths(self) -> Longs:
        """The number of tokens in each document."""
        return np.diff(self._offsets)

    def filter(
        self, *, stop_words: str | Collection[Key] | None = None, min_df: float = 1, max_df: float = 1.0
    ) -> "Corpus":
        """A copy without some words: `stop_words`, and those in under `min_df` or over `max_df` documents.

        An int is a number of documents, and a float a share. No document is removed. A model that is fitted
        on the result drops the same words from later text.
        """
        dropped = tokenizers.spellings(self.tokenizer, "stop_words", stop_words)
        least, most = (
            validation.documents(name, df, len(self)) for name, df in [("min_df", min_df), ("max_df", max_df)]
        )
        words, frequencies = self.vocabulary.words, encoded(self).document_frequencies()
        dropped = dropped.union(compress(words, frequencies > most))
        if least > 1:  # A word that first occurs in later text is rarer still.
            layer = WordFilter(frozenset(compress(words, frequencies >= least)) - dropped, keeps=True)
        else:
            layer = WordFilter(dropped, keeps=False)
        if words and not any(word in layer for word in words):
            raise ValueError(
                f"No word is left of {len(words):,}. Lower min_df, raise max_df or drop fewer stop words."
            )
        return with_layers(self, [layer], thread_count(None))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        return map(self._tokens, range(len(self)))

    @overload
    def __getitem__(self, which: int | np.integer[Any]) -> list[Key]: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, which: Any) -> list[Key] | Self:
        """One document's tokens or, for a slice, positions or a mask, a corpus of those documents."""
        if isinstance(which, tuple) and len(which) == 2 and which[1] is Ellipsis:  # as scikit-learn indexes
            which = which[0]
        if isinstance(which, int | np.integer):
            if not -len(self) <= which < len(self):
                raise IndexError(f"There is no document {which} in a corpus of {len(self):,}.")
            return self._tokens(int(which) % len(self))
        if not isinstance(which, slice):
            which = np.asarray(which)
            if which.ndim != 1 or (which.size and which.dtype.kind not in "iub"):
                raise TypeError("A Corpus is indexed by a position, a slice, a list of positions or a mask.")
            which = which if which.size else slice(0)
        chosen = self._select(self._offsets[:-1][which], self._offsets[1:][which])
        chosen.metadata = self.metadata.take(which)
        return chosen

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, {self.n_tokens:,} tokens, {len(self.vocabulary):,} words>"
        )

    def _read(
        self,
        source: Any,
        tokenizer: "AnyTokenizer | None",
        layout: Layout,
        threads: int,
        progress: bool | None,
        is_query: bool = False,
    ) -> Metadata:
        base, layers = taken_apart(tokenizer)
        with (
            progress_bar(progress, "Reading", "tokens") as bar,
            GrowingArray(np.int32) as ids,
            GrowingArray(np.int64) as offsets,
        ):
            encoder = Encoder(base or reject_text, threads, ids, offsets, bar)
            reader = SourceReader(encoder, layout, is_query)
            reader.read(source)
            text = encoder.finish()
        are_tokens = encoder.was_raw is False
        base = None if are_tokens else base
        if are_tokens:
            reject_count_matrix(text)
        warn_if_unsplit(text, base)
        text = apply_layers(text, layers, threads, may_be_joined=are_tokens)
        self._set(text, add_layers(base, layers), sorted(encoder.version_changes))
        return reader.metadata

    def _set(
        self, text: Encoded, tokenizer: "AnyTokenizer | None", version_changes: list[int] | None = None
    ) -> Self:
        self._ids, self._offsets, self.vocabulary = text
        self._ids.flags.writeable = self._offsets.flags.writeable = False
        self.vocabulary.counts.flags.writeable = False
        self.tokenizer, self._metadata, self._version_changes = tokenizer, None, version_changes
        return self

    def _tokens(self, document: int) -> list[Key]:
        ids = self._ids[self._offsets[document] : self._offsets[document + 1]]
        return list(map(self.vocabulary.words.__getitem__, ids.tolist()))

    def _select(self, starts: Longs, stops: Longs) -> Self:
        starts, lengths = np.ascontiguousarray(starts), stops - starts
        offsets = offsets_of(lengths)
        boundaries = np.unique([*np.searchsorted(offsets, np.arange(0, offsets[-1], BLOCK)), len(lengths)])
        with GrowingArray(np.int32) as ids:
            for first, last in pairwise(boundaries):
                block = np.empty(offsets[last] - offsets[first], np.int32)
                kernels.gather(self._ids, starts[first:last], lengths[first:last], block)
                ids.extend(block)
            text = rank(ids.finish(), offsets, self.vocabulary.words, None, 1)
        return object.__new__(type(self))._set(text, self.tokenizer, self._version_changes)

    def _state(self) -> State:
        return {
            "ids": self._ids,
            "offsets": self._offsets,
            "words": pack_keys(self.vocabulary.words),
            "tokenizer": tokenizers.to_state(self.tokenizer),
            "metadata": pack_table(self.metadata) if self.metadata else None,
            "version_changes": self._version_changes,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        ids = read_array(state, "ids", np.int32, None)
        offsets = read_array(state, "offsets", np.int64, None)
        words = read_keys(state, "words")
        for part in spans(len(ids), BLOCK):
            if ids[part].min() < 0 or ids[part].max() >= len(words):
                raise ValueError(f"a word id is out of range for {len(words):,} words.")
        if not len(offsets) or offsets[0] or offsets[-1] != len(ids) or (offsets[1:] < offsets[:-1]).any():
            raise ValueError(f"the document offsets do not run from 0 to {len(ids):,}.")
        vocabulary = Vocabulary(words, count_occurrences(ids, len(words), 1))
        if len(words) and not vocabulary.counts[-1]:
            raise ValueError(f"the word {words[-1]!r} never occurs.")
        if (changes := state["version_changes"]) is not None:
            changes = [validation.integer("An item of version_changes", version) for version in changes]
        corpus = object.__new__(cls)._set(
            Encoded(ids, offsets, vocabulary), tokenizers.from_state(state["tokenizer"]), changes
        )
        if state["metadata"] is not None:
            corpus._metadata = stored_table(state["metadata"], len(corpus))
        return corpus


def encoded(corpus: Corpus) -> Encoded:
    return Encoded(corpus._ids, corpus._offsets, corpus.vocabulary)


def corpus_from(text: Encoded, tokenizer: "AnyTokenizer | None") -> Corpus:
    return object.__new__(Corpus)._set(text, tokenizer)


def read_with_cells(
    source: Any,
    columns: Sequence[Hashable],
    *,
    tokenizer: "AnyTokenizer | None" = None,
    workers: int | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> tuple[Corpus, list[list[Any]]]:
    """As `Corpus`, with those columns just as the source has them: "1" in a CSV file stays a string."""
    corpus, layout = object.__new__(Corpus), Layout.checked(**reading, keep=columns)
    noted = corpus._read(source, tokenizers.resolve(tokenizer), layout, thread_count(workers), progress)
    if layout.split:
        corpus.metadata = {SOURCE: noted.sources}
    return corpus, noted.columns


def with_layers(corpus: Corpus, layers: Sequence[Layer], threads: int, may_be_joined: bool = False) -> Corpus:
    """Return a new corpus with a copy of the metadata. `may_be_joined` is as for `apply_layers`."""
    text = apply_layers(encoded(corpus), layers, threads, may_be_joined)
    layered = object.__new__(Corpus)._set(text, add_layers(corpus.tokenizer, layers), corpus._version_changes)
    layered.metadata = corpus.metadata.take(slice(None))
    return layered


def read_for_fit(
    source: Any,
    tokenizer: "AnyTokenizer | None",
    threads: int,
    progress: bool | None,
    start_version: int = FORMAT_VERSION,
) -> Corpus:
    """Return a model's training text. `tokenizer` is its parameter, and `start_version` its checkpoint's."""
    if isinstance(source, Corpus):
        _warn_if_unused(tokenizer, source)
        if tokenizer is None:
            return source
        base, layers = taken_apart(tokenizers.resolve(tokenizer))
        source_base, source_layers = taken_apart(source.tokenizer)
        has_all_layers = base == source_base and source_layers[: len(layers)] == layers
        return source if has_all_layers else read_for_model(source, tokenizer, threads, progress)
    versioned_tokenizer = tokenizers.resolve(tokenizers.following(start_version, tokenizer))
    corpus = read_for_model(source, versioned_tokenizer, threads, progress)
    _warn_if_unused(tokenizer, corpus)
    return corpus


def read_for_model(
    source: Any,
    tokenizer: "AnyTokenizer | None",
    threads: int,
    progress: bool | None,
    words: Iterable[Key] = (),
    is_query: bool = False,
) -> Corpus:
    """Return later documents as a fitted model's `tokenizer` preprocesses them. `words` are the model's.

    Its phrases and filters apply to tokens too. A `Corpus` that was split differently raises ValueError.
    `is_query` is True for inference and False for training: see `reject_file_names`.
    """
    if not isinstance(source, Corpus):
        corpus = object.__new__(Corpus)
        corpus._read(source, tokenizer, Layout(), threads, progress, is_query)
        return corpus
    (base, layers), (source_base, source_layers) = taken_apart(tokenizer), taken_apart(source.tokenizer)
    is_prefix = layers[: len(source_layers)] == source_layers
    if not (are_tokens := base is None or source_base is None):
        if base != source_base or not is_prefix:
            raise ValueError(
                f"This Corpus was split by {source.tokenizer!r}, and the model's text by {tokenizer!r}. "
                "Read it with tokenizer=model.tokenizer_."
            )
        require_equivalent_version(source, base, words)
    if is_prefix or source_layers[: len(layers)] == layers:
        layers = layers[len(source_layers) :]
    return with_layers(source, layers, threads, may_be_joined=are_tokens) if layers else source


def require_equivalent_version(corpus: Corpus, base: object, words: Iterable[Key]) -> None:
    """Raise ValueError if the version of `base` would give other tokens for the source text of `corpus`.

    If the corpus did not record that, its vocabulary and `words`, the model's, are the evidence.
    """
    corpus_base = taken_apart(corpus.tokenizer)[0]
    if not (isinstance(base, Tokenizer) and isinstance(corpus_base, Tokenizer)):
        return
    older, newer = sorted([base.version, corpus_base.version])
    if older == newer:
        return
    changes: Iterable[int] | None = corpus._version_changes
    if changes is None:
        changes = base._find_version_changes("\n".join(map(str, chain(words, corpus.vocabulary))))
    if any(older < version <= newer for version in changes):
        raise ValueError(
            f"This Corpus was split by tokenizer version {corpus_base.version}, and the model's text by "
            f"version {base.version}. They differ on characters of this text (’, İ, ligatures, soft hyphens "
            "or ANSI codes). Pass the text itself, or read it with tokenizer=model.tokenizer_."
        )


def read_identifiers(source: Any, threads: int, progress: bool | None) -> Corpus:
    """Sequences of ids. If they come as text, it is split at blanks only."""
    return read_for_model(source, "whitespace", threads, progress)


def _warn_if_unused(tokenizer: "AnyTokenizer | None", corpus: Corpus) -> None:
    if tokenizer is not None and not taken_apart(tokenizer)[1] and not can_split_text(corpus.tokenizer):
        warn("The tokenizer was not used: documents that come as tokens are taken as they are.")
