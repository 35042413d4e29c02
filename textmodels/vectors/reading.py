"""Reads the vector files of word2vec (text and binary), GloVe and fastText, whichever a file is."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

import numpy as np

from .._ext.vectors import rows as vector_rows
from .._ext.vectors.rows import Status
from .._utils.arrays import BLOCK, spans
from .._utils.errors import FormatError, warn
from .._utils.memory import require_memory
from .._utils.spill_arrays import GrowingArray
from .._utils.threads import thread_count
from .._utils.types import Floats, Key, Longs, PathLike
from ..io.archives import members_of
from ..io.files import File, TextReader
from ..io.urls import to_local_path
from .fasttext_files import is_fasttext, read_fasttext
from .file_keys import accepted_rows, decoded_keys, kept_apart, unquote_keys
from .file_layout import (
    CONTROL,
    FIELD,
    LONGEST_LINE,
    NUMBER,
    Layout,
    count_trailing_numbers,
    detect_layout,
    lacks_keys,
    read_blocks,
)
from .subwords import Subwords

_MEMBERS_TRIED = 50


class Part(NamedTuple):
    keys: list[bytes]
    rows: Floats


def read_vectors(
    path: File, limit: int | None, errors: str
) -> tuple[list[Key], Floats, Longs | None, Subwords | None]:
    """The header is checked against the rows, and never decides what is allocated."""
    TextReader(errors=errors)
    keys: list[Key] = []
    damaged: dict[int, bytes] = {}  # keys that are not UTF-8, by their row
    if is_fasttext(path):
        words, vectors, counts, subwords = read_fasttext(path, limit)
        keys += decoded_keys(path, words, 0, errors, damaged)
        return *accepted_rows(path, kept_apart(keys, damaged), vectors, counts), subwords
    blocks, opening = read_blocks(path)
    layout = detect_layout(path, opening)
    if not layout.header and lacks_keys(opening):
        raise FormatError(
            f"{path}, line 1: its rows are numbers without keys. Read it with numpy.loadtxt, and pass "
            "that and the keys to KeyedVectors. If the first column is the keys, add a first line with the "
            "numbers of rows and of dimensions."
        )
    blocks = itertools.chain([opening[len(layout.header) :]], blocks)
    with GrowingArray(np.float32, limit=2**62) as values:
        for part in (_binary_parts if layout.binary else _text_parts)(path, layout, blocks, limit):
            require_memory(4 * (len(values) + part.rows.size), f"Reading on in {path}", "Pass limit=.")
            keys += decoded_keys(path, part.keys, len(keys), errors, damaged)
            values.extend(part.rows)
        vectors = values.finish().reshape(-1, layout.width)
    counted = len(keys) - (keys[-1:] == ["<unk>"] and len(keys) - 1 == layout.rows)  # as by Stanford's GloVe
    if layout.rows is not None and counted != min(layout.rows, limit or layout.rows):
        raise FormatError(
            f"{path}, line 1: the header says {layout.rows:,} rows, and the file has {len(keys):,}."
            + " It may be cut short." * (len(keys) < layout.rows)
        )
    keys = kept_apart(keys, damaged)
    return *accepted_rows(path, keys if layout.binary else unquote_keys(keys), vectors, None), None


def vector_file(given: PathLike, member: str | None) -> File:
    """The file itself or, in an archive, the member of that name or the only one with vectors."""
    if (members := members_of(path := to_local_path(given))) is None:
        if member is not None:
            raise ValueError(f"{path} is no zip or tar archive, so it has no member {member!r}.")
        return path
    if member is not None:
        found = [each for each in members if each.name == member]
    else:
        is_searched = 1 < len(members) <= _MEMBERS_TRIED
        # A word and its count, or "Version 1.0", would pass for a vector of one number.
        found = [each for each in members if _holds_vectors(each, 2)] if is_searched else members
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(each.name) for each in (found or members)[:20])
    if found:
        raise FormatError(f"{path}, offset 0: this archive holds {names}. Choose one with member=...")
    lacking = "file of vectors" if member is None else f"member {member!r}"
    raise FormatError(f"{path}, offset 0: this archive has no {lacking}. It holds: {names}.")


def holds_vectors(given: PathLike) -> bool:
    members = members_of(path := to_local_path(given))
    return any(map(_holds_vectors, [path] if members is None else members[:_MEMBERS_TRIED]))


def _holds_vectors(path: File, min_width: int = 1) -> bool:
    try:
        return is_fasttext(path) or detect_layout(path, read_blocks(path)[1]).width >= min_width
    except FormatError:
        return False


def _text_parts(path: File, layout: Layout, blocks: Iterator[bytes], limit: int | None) -> Iterator[Part]:
    line, left, rest, threads = 1 + layout.header.count(b"\n"), limit, b"", thread_count()
    doubted = False
    for block in itertools.chain(blocks, [b"\n"]):
        data = rest + block
        starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1])
        if len(rest := data[starts[-1] :]) > LONGEST_LINE:
            raise FormatError(
                f"{path}, line {line + len(starts) - 1:,}: a line may have {LONGEST_LINE:,} bytes."
            )
        for part in spans(len(starts) - 1, BLOCK // layout.width):
            count = part.stop - part.start
            rows, own = np.empty((count, layout.width), np.float32), starts[part.start : part.stop + 1]
            lengths, statuses = np.zeros(count, np.int64), np.empty(count, np.uint8)
            vector_rows.read_text(data, own, rows, lengths, statuses, threads)
            kept = np.flatnonzero(statuses != Status.BLANK)[:left]
            for i in kept[statuses[kept] != Status.PLAIN]:
                key = data[own[i] : own[i] + lengths[i]]
                last = NUMBER.fullmatch(key.rsplit(None, 1)[-1]) if key.strip() else None
                if statuses[i] == Status.BAD or (last and b"." in last[0]):
                    _refuse_line(f"{path}, line {line + i:,}", data[own[i] : own[i + 1]], layout.width)
                if last and not doubted:
                    doubted = True
                    warn(f"{path}, line {line + i:,}: {key!r} is read as a key. Is it a number too many?")
            ranges = zip(own[kept].tolist(), (own[kept] + lengths[kept]).tolist(), strict=True)
            yield Part(
                [data[start:stop] for start, stop in ranges], rows if len(kept) == count else rows[kept]
            )
            line += count
            if left is not None and not (left := left - len(kept)):
                return


def _refuse_line(where: str, line: bytes, width: int) -> NoReturn:
    key, *fields = (field.decode(errors="replace") for field in FIELD.findall(line))
    found = count_trailing_numbers(line)
    if found < len(fields) == width:
        hint = " Its decimal marks must be points." * ("," in fields[-found - 1])
        raise FormatError(f"{where}: {fields[-found - 1][:40]!r}, after {key[:40]!r}, is not a number.{hint}")
    raise FormatError(
        f"{where}: expected {width} numbers after {key[:40]!r}, found {found}."
        + " The file may be cut short." * (found < width)
    )


def _binary_parts(path: File, layout: Layout, blocks: Iterator[bytes], limit: int | None) -> Iterator[Part]:
    done, rest = 0, b""
    for block in blocks:
        data = rest + block
        capacity = min(len(data) // (4 * layout.width), (limit or 2**62) - done)
        keys, used = vector_rows.read_binary(data, rows := np.empty((capacity, layout.width), np.float32))
        if CONTROL.search(b"".join(keys)) or b"\n" in b"".join(keys):
            row = done + next(i for i, key in enumerate(keys, 1) if CONTROL.search(key) or b"\n" in key)
            raise FormatError(
                f"{path}, row {row:,}: this is no key. The rows may not be {layout.width} floats, "
                "as the header says, or the file may be damaged."
            )
        yield Part(keys, rows[: len(keys)])
        done, rest = done + len(keys), data[used:]
        if done == limit:
            return
        if len(rest) > LONGEST_LINE:
            break
    if rest.strip():
        raise FormatError(
            f"{path}, row {done + 1:,}: the header says {layout.rows:,} rows, and the file has {done:,} and "
            "part of another. It may be cut short."
        )
