"""fastText's .bin: the layout without a magic number, and versions 11 and 12.

In order: the arguments; the dictionary; the input matrix, which has a row for each word and then for each
bucket; and the output matrix. All numbers are little-endian.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._utils.arrays import BLOCK, spans
from .._utils.errors import FormatError
from .._utils.memory import require_memory
from .._utils.spill_arrays import GrowingArray
from .._utils.types import Floats, Key, Longs, PathLike
from ..io.atomic_write import compressed_write
from ..io.files import File, byte_blocks, open_bytes
from ..io.outputs import OutputKind
from ..io.signatures import FASTTEXT_OPENING
from .file_layout import MAX_DIMENSIONS, is_vector_file
from .subwords import END_OF_LINE, MAX_N, NgramHash, Subwords, spelling
from .writing import require_finite, require_no_twins

_MAGIC, _VERSION = 793712314, 12
_ARGUMENTS, _ENTRY, _SHAPE = struct.Struct("<12id"), struct.Struct("<qb"), struct.Struct("<2q")
HIERARCHICAL, NEGATIVE_SAMPLING = 1, 2  # losses
CBOW, SKIP_GRAM, _SUPERVISED = 1, 2, 3  # models
_LONGEST_WORD = 1 << 24


class Arguments(NamedTuple):
    dim: int
    ws: int = 5
    epoch: int = 5
    min_count: int = 1
    neg: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE_SAMPLING
    model: int = SKIP_GRAM
    bucket: int = 0
    minn: int = 0
    maxn: int = 0
    lr_update_rate: int = 100
    t: float = 1e-4


class Contents(NamedTuple):
    words: list[bytes]
    vectors: Floats
    counts: Longs
    subwords: Subwords | None


class Training(NamedTuple):
    """What a file has beside its vectors, so that training can go on."""

    arguments: Arguments
    outputs: Floats

    @property
    def is_trainable(self) -> bool:
        """Whether `outputs` are trained weights of negative sampling."""
        return self.arguments.loss == NEGATIVE_SAMPLING and bool(self.outputs.any())


def is_fasttext(path: File) -> bool:
    return bool(FASTTEXT_OPENING.match(next(byte_blocks(path, 32), b"")))


FASTTEXT_FILE = OutputKind("a file of vectors", lambda path: is_fasttext(path) or is_vector_file(path))


def read_fasttext(path: File, limit: int | None) -> Contents:
    with open_bytes(path) as file:
        reader = _Reader(path, file)
        return reader.contents(*reader.arguments(), limit)


def read_fasttext_model(path: File) -> tuple[Contents, Training]:
    if not is_fasttext(path):
        raise FormatError(f"{path} is not in fastText's .bin format. A .vec file has only the vectors.")
    with open_bytes(path) as file:
        reader = _Reader(path, file)
        arguments, version = reader.arguments()
        if arguments.model == _SUPERVISED:
            raise FormatError(f"{path} is a classifier, of which only the vectors can be loaded.")
        if (contents := reader.contents(arguments, version, None)).subwords is None:
            raise FormatError(f"{path} has no n-grams, so only its vectors can be loaded.")
        reader.shape(version, *contents.vectors.shape)
        outputs = np.empty_like(contents.vectors)
        for first, rows in reader.rows(*outputs.shape):
            outputs[first : first + len(rows)] = rows
    return contents, Training(arguments, outputs)


class _Reader:
    def __init__(self, path: File, file: Any) -> None:
        self._path, self._file, self._offset = path, file, 0

    def arguments(self) -> tuple[Arguments, int]:
        """And the version, which is 0 without a magic number."""
        opening, version = self._take(8, "header"), 0
        if struct.unpack("<i", opening[:4]) == (_MAGIC,):
            (version,), opening = struct.unpack("<i", opening[4:]), b""
            if version not in (11, _VERSION):
                self._refuse(f"this fastText model has version {version}. Versions 11 and 12 are read.")
        found = Arguments(*_ARGUMENTS.unpack(opening + self._take(_ARGUMENTS.size - len(opening), "header")))
        if not 0 < found.dim <= MAX_DIMENSIONS or found.bucket < 0 or not 0 <= found.maxn <= MAX_N:
            self._refuse(f"its header is damaged: dim {found.dim}, bucket {found.bucket}, maxn {found.maxn}.")
        return found, version

    def contents(self, arguments: Arguments, version: int, limit: int | None) -> Contents:
        """Memory is taken only for what has been read, so no size that the file states can exhaust it."""
        words, counts, n_words = self.dictionary(version, limit)
        self.shape(version, n_words + arguments.bucket, arguments.dim)
        with GrowingArray(np.float32, limit=2**62) as own:
            for first, rows in self.rows(n_words, arguments.dim):
                own.extend(rows[: max(0, len(words) - first)])
            vectors = own.finish().reshape(-1, arguments.dim)
        if (subwords := self.subwords(arguments, version)) is not None:
            whole = END_OF_LINE if version else None  # Once it had n-grams.
            for part in spans(len(words), BLOCK // 16):
                sums, sizes = subwords.sums(words[part], whole)
                vectors[part] = (vectors[part] + sums) / (sizes + 1)[:, None]
        return Contents(words, vectors, counts, subwords)

    def dictionary(self, version: int, limit: int | None) -> tuple[list[bytes], Longs, int]:
        """The first `limit` words, their counts, and how many words there are. Labels come after those."""
        n_entries, n_words, n_labels, _ = struct.unpack("<3iq", self._take(20, "dictionary"))
        (n_pruned,) = struct.unpack("<q", self._take(8, "dictionary")) if version else (0,)
        if min(n_words, n_labels) < 0 or n_entries != n_words + n_labels:
            self._refuse(f"{n_words:,} words and {n_labels:,} labels do not make {n_entries:,} entries.")
        words, counts = [], []
        for _ in range(n_entries):
            words.append(self._word())
            counts.append(_ENTRY.unpack(self._take(_ENTRY.size, "dictionary"))[0])
        if n_pruned > 0:
            self._refuse_quantised()
        kept = min(n_words, limit or n_words)
        return words[:kept], np.array(counts[:kept], np.int64), n_words

    def shape(self, version: int, n_rows: int, width: int) -> None:
        if version and self._take(1, "vectors") != b"\0":
            self._refuse_quantised()
        if (found := _SHAPE.unpack(self._take(_SHAPE.size, "vectors"))) != (n_rows, width):
            self._refuse(
                f"the header calls for {n_rows:,} rows of {width:,} numbers, and the matrix has "
                f"{found[0]:,} of {found[1]:,}."
            )

    def rows(self, n_rows: int, width: int) -> Iterator[tuple[int, Floats]]:
        """In blocks, each with the number of its first row."""
        for part in spans(n_rows, BLOCK // width):
            data = self._take(4 * width * (part.stop - part.start), f"{n_rows:,} rows of {width:,} numbers")
            yield part.start, np.frombuffer(data, "<f4").reshape(-1, width)

    def subwords(self, arguments: Arguments, version: int) -> Subwords | None:
        """Before version 12, a supervised model had no character n-grams, whatever its header says."""
        hash = NgramHash(max(1, arguments.minn), arguments.maxn, arguments.bucket)
        if hash.min_n > hash.max_n or not hash.n_buckets or (arguments.model == _SUPERVISED and version < 12):
            return None
        with GrowingArray(np.float32, limit=2**62) as values, GrowingArray(np.int32, limit=2**62) as held:
            for first, rows in self.rows(hash.n_buckets, arguments.dim):
                way_out = "Load the .vec file that fastText writes beside it."
                require_memory(4 * (len(values) + rows.size), f"Reading on in {self._path}", way_out)
                is_used = rows.any(axis=1)
                values.extend(rows if is_used.all() else rows[is_used])
                held.extend(first + np.flatnonzero(is_used))
            buckets, vectors = held.finish(), values.finish().reshape(-1, arguments.dim)
        return Subwords(hash, buckets, np.arange(len(buckets), dtype=np.int32), vectors)

    def _word(self) -> bytes:
        word, end = bytearray(), b""
        while not end:
            if len(word) > _LONGEST_WORD:
                self._refuse(f"a word may have {_LONGEST_WORD:,} bytes.")
            ahead, end, _ = self._file.peek(64)[:256].partition(b"\0")
            word += self._take(len(ahead + end) or 1, "dictionary")
        return bytes(word[:-1])

    def _take(self, size: int, what: str) -> bytes:
        data: bytes = self._file.read(size)
        self._offset += len(data)
        if len(data) < size:
            self._refuse(f"this fastText model ends within its {what}. It may be cut short.")
        return data

    def _refuse_quantised(self) -> NoReturn:
        self._refuse(
            "this is a quantised fastText model (.ftz). Load the .bin or .vec that it was made from."
        )

    def _refuse(self, reason: str) -> NoReturn:
        raise FormatError(f"{self._path}, offset {self._offset:,}: {reason}")


def write_fasttext(
    path: PathLike,
    keys: Sequence[Key],
    vectors: Floats,
    counts: Longs | None,
    subwords: Subwords | None,
    training: Training | None = None,
) -> None:
    """Write fastText's .bin. The format requires an output matrix, which is zeros without `training`.

    A file without trained output weights declares no objective (negative sampling with 0 negatives), so
    that gensim loads it for queries and refuses to train it. fastText itself never resumes from a .bin.
    """
    words, width = _checked_words(keys), vectors.shape[1]
    counts = np.ones(len(words), np.int64) if counts is None else np.maximum(counts, 1)
    if len(counts) != len(words):
        raise ValueError(f"There are {len(words):,} keys and {len(counts):,} counts. Edit counts.")
    minn, maxn, n_buckets = (0, 0, 0) if subwords is None else subwords.hash
    with compressed_write(path, FASTTEXT_FILE) as file:
        file.write(struct.pack("<2i", _MAGIC, _VERSION))
        arguments = Arguments(width) if training is None else training.arguments
        if training is None or not training.is_trainable:
            arguments = arguments._replace(loss=NEGATIVE_SAMPLING, neg=0)
        file.write(_ARGUMENTS.pack(*arguments._replace(bucket=n_buckets, minn=minn, maxn=maxn)))
        file.write(struct.pack("<3i2q", len(words), len(words), 0, counts.sum(), -1))
        for word, count in zip(words, counts.tolist(), strict=True):
            file.write(word + b"\0" + _ENTRY.pack(count, 0))
        file.write(b"\0" + _SHAPE.pack(len(words) + n_buckets, width))
        for part in spans(len(words), BLOCK // width):
            require_finite(keys[part], rows := vectors[part])
            file.write((rows if subwords is None else subwords.own_rows(keys[part], rows)).tobytes())
        for rows in () if subwords is None else _bucket_rows(subwords):
            file.write(rows.tobytes())
        file.write(b"\0" + _SHAPE.pack(len(words), width))
        for part in spans(len(words), BLOCK // width):
            file.write(
                (np.zeros_like(vectors[part]) if training is None else training.outputs[part]).tobytes()
            )


def _bucket_rows(subwords: Subwords) -> Iterator[Floats]:
    width = subwords.vectors.shape[1]
    for part in spans(subwords.hash.n_buckets, BLOCK // width):
        held = slice(*np.searchsorted(subwords.buckets, [part.start, part.stop]))
        rows = np.zeros((part.stop - part.start, width), np.float32)
        rows[subwords.buckets[held] - part.start] = subwords.vectors[subwords.rows[held]]
        yield rows


def _checked_words(keys: Sequence[Key]) -> list[bytes]:
    if not keys:
        raise ValueError("The fasttext format needs at least one key.")
    require_no_twins(keys, "fasttext")
    words = list(map(spelling, keys))
    for key, word in zip(keys, words, strict=True):
        if b"\0" in word or word.decode(errors="replace") != str(key):
            raise ValueError(
                f"The fasttext format cannot hold the key {key!r}: it has a NUL, or bytes that are not "
                "UTF-8. Rename it, or use the native format (.safetensors)."
            )
    return words
