"""The kind of a file, from its first bytes."""

import re

from .._utils.types import PathLike
from .files import ZIP, byte_blocks
from .urls import to_local_path

# fastText's magic number or, in old files, eight small integers that end with the loss and the model.
FASTTEXT_OPENING = re.compile(rb"\xba\x16\x4f\x2f|(..\0\0){6}[\1-\4]\0{3}[\1-\3]\0{3}", re.DOTALL)


def read_prefix(path: PathLike, size: int = 64) -> bytes:
    """Return the first `size` bytes of the file, after decompression."""
    return next(byte_blocks(to_local_path(path), size), b"")


def is_model_file(path: PathLike) -> bool:
    """Return whether the file, which may be compressed, is in the safetensors format."""
    return opens_a_model(read_prefix(path))


def opens_a_model(prefix: bytes) -> bool:
    """Return whether `prefix` starts with a header length and a JSON object."""
    return prefix[6:9] == b"\0\0{"


def is_pickle(prefix: bytes) -> bool:
    return prefix[:2] in (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5") and not opens_a_model(prefix)


def named_kind(prefix: bytes) -> str | None:
    """Return a sentence that names the file's format, if it is one that users open by mistake."""
    if not prefix:
        return "It is empty."
    if is_pickle(prefix):
        return "It is a Python pickle, which can run code and is never opened."
    if FASTTEXT_OPENING.match(prefix):
        return "It is a fastText model: open its vectors with KeyedVectors.load."
    if prefix.startswith(ZIP):
        return "It is a zip archive: unpack it."
    if prefix.startswith(b"\x93NUMPY"):
        return "It is a NumPy array, without keys."
    if prefix.startswith(b"version https://git-lfs"):
        return "It is a Git LFS pointer: run `git lfs pull`."
    if prefix.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "It is an HTML page, perhaps from a failed download."
    return None
