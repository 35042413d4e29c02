"""Writes vectors in the formats of word2vec and GloVe."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from .._ext.vectors import rows as vector_rows
from .._utils.arrays import BLOCK, all_finite, spans
from .._utils.threads import thread_count
from .._utils.types import Floats, Key, PathLike
from ..io.atomic_write import compressed_write
from ..io.files import inner_suffix
from ..io.outputs import OutputKind
from .file_keys import unquote_keys
from .file_layout import is_vector_file

VectorFormat = Literal["native", "word2vec", "word2vec-binary", "glove", "fasttext"]
VECTOR_FILE = OutputKind("a file of vectors in word2vec's or GloVe's format", is_vector_file)
_UNWRITABLE = re.compile(r"[\0-\x20\ud800-\udfff]|^\ufeff|^$")


def infer_format(path: PathLike, has_subwords: bool) -> VectorFormat:
    """Return the format that the extension of `path` implies."""
    suffix = inner_suffix(Path(path))
    if suffix == ".bin":
        return "fasttext" if has_subwords else "word2vec-binary"
    return "word2vec" if suffix in (".txt", ".vec") else "native"


def write_vectors(path: PathLike, keys: Sequence[Key], vectors: Floats, format: str) -> None:
    names = _checked_names(keys, format)
    with compressed_write(path, VECTOR_FILE) as file:
        if format != "glove":
            file.write(b"%d %d\n" % vectors.shape)
        for part in spans(len(keys), BLOCK // vectors.shape[1]):
            require_finite(keys[part], rows := vectors[part])
            tails = _as_binary(rows) if format == "word2vec-binary" else _as_text(rows)
            if format == "glove" and not part.start:
                tails = chain([_format_with_decimal_point(next(tails))], tails)
            file.write(b"".join(name.encode() + tail for name, tail in zip(names[part], tails, strict=True)))


def require_finite(keys: Sequence[Key], rows: Floats) -> None:
    if not all_finite(rows):
        bad = next(key for key, row in zip(keys, rows, strict=True) if not all_finite(row))
        raise ValueError(f"The vector of {bad!r} holds NaN or infinity, so it is not exported.")


def require_no_twins(keys: Sequence[Key], format: str) -> None:
    if twins := {str(key) for key in keys if isinstance(key, int)}.intersection(keys):
        raise ValueError(f"The {format} format cannot tell the key {min(twins)} from {min(twins)!r}.")


def _checked_names(keys: Sequence[Key], format: str) -> list[str]:
    """Our reader takes spaces in keys, but gensim's does not."""
    names = list(map(str, keys))
    if (bad := next(filter(_UNWRITABLE.search, names), None)) is not None:
        raise ValueError(
            f"The {format} format cannot hold the key {bad!r}: it is empty, or has a space, a control "
            "character or bytes that are not UTF-8. Rename it, or use the native format (.safetensors)."
        )
    require_no_twins(keys, format)
    if format != "word2vec-binary" and unquote_keys(key_list := list(keys)) is not key_list:
        raise ValueError(
            f"Every key is in double quotes, such as {names[0]!r}, which a reader of the {format} format "
            "removes. Rename the keys, or use a binary format."
        )
    if format == "glove" and not names:
        raise ValueError("The glove format has no header, so it cannot hold no vectors.")
    return names


def _format_with_decimal_point(values: bytes) -> bytes:
    """Append ".0" to a final integer. A file without a header and with only integers looks like counts."""
    return re.sub(rb"( \d+)\n", rb"\1.0\n", values)


def _as_binary(rows: Floats) -> Iterator[bytes]:
    return (b" " + row.tobytes() + b"\n" for row in rows)


def _as_text(rows: Floats) -> Iterator[bytes]:
    text = np.empty((len(rows), rows.shape[1] * vector_rows.WIDEST_NUMBER + 1), np.uint8)
    lengths = np.empty(len(rows), np.int64)
    vector_rows.write_text(rows, text, lengths, thread_count())
    return (line[:length].tobytes() for line, length in zip(text, lengths.tolist(), strict=True))
