"""The model file: a safetensors file whose metadata is a JSON tree that refers to its arrays."""

import json
import mmap as mapping
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from .._utils.arrays import spans
from .._utils.errors import FormatError
from .._utils.memory import require_memory
from .._utils.types import PathLike, State
from ..io.atomic_write import compressed_write
from ..io.files import byte_blocks
from ..io.outputs import MODEL, OutputKind
from ..io.signatures import is_model_file, named_kind, opens_a_model
from ..io.temporary import temporary_directory
from ..io.urls import to_local_path
from . import FORMAT_VERSION

LONGEST_HEADER = 100_000_000  # bytes, as safetensors has it
_DTYPES = {"F64": "<f8", "I64": "<i8", "F32": "<f4", "I32": "<i4", "U8": "u1"}
_DTYPE_NAMES = {np.dtype(code): name for name, code in _DTYPES.items()}
_BYTES_AT_ONCE = 1 << 24  # Ctrl-C is noticed between reads and writes of this size.


def write(path: PathLike, kind: str, state: State, replaces: OutputKind = MODEL) -> None:
    """Save `state`, streaming its arrays. An existing file must be of the kind `replaces`."""
    arrays: dict[str, NDArray[Any]] = {}
    tree = _extract_arrays(state, "", arrays)
    metadata = {"format": "textmodels", "version": str(FORMAT_VERSION), "writer": __version__, "class": kind}
    header: dict[str, Any] = {"__metadata__": {**metadata, "state": json.dumps(tree, default=_plain)}}
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)  # so that each is aligned
    offset = 0
    for name, array in ordered:
        extent = [offset, offset := offset + array.nbytes]
        header[name] = {"dtype": _DTYPE_NAMES[array.dtype], "shape": array.shape, "data_offsets": extent}
    text = json.dumps(header).encode()
    text += b" " * (-(len(text) + 8) % 64)
    _check_header_size(len(text), path)
    with compressed_write(path, replaces) as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for _, array in ordered:
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            for part in spans(len(data), _BYTES_AT_ONCE):
                file.write(data[part].data)


def read(path: PathLike, mmap: bool | None) -> tuple[str, int, State]:
    """Return the stored class name, the format version and the state. `mmap=None` maps if possible."""
    path = to_local_path(path)
    with _unpacked(path, bool(mmap)) as file:
        header = _read_header(file, path)
        metadata = header.pop("__metadata__", None) or {}
        _check_version(metadata, path)
        data = _read_data(file, path, mmap)
    try:
        arrays = {name: _view(data, entry) for name, entry in header.items()}
        tree = json.loads(metadata["state"], object_hook=lambda node: _insert_array(node, arrays))
        return metadata["class"], int(metadata["version"]), tree
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise FormatError(f"{path}: the header at offset 8 is damaged ({error!r}).") from error


@contextmanager
def _unpacked(path: Path, mmap: bool) -> Iterator[IO[bytes]]:
    with open(path, "rb") as file:
        if opens_a_model(file.peek(9)) or not is_model_file(path):
            yield file
            return
    if mmap:
        raise ValueError(f"{path} is compressed, so it cannot be mapped. Unpack it first.")
    require_memory(size := _declared_size(path), f"Loading {path}", "Unpack it, and pass mmap=True.")
    with temporary_directory() as directory, open(directory / "unpacked", "w+b") as copy:
        for block in byte_blocks(path):
            copy.write(block)
            if copy.tell() > size:  # The reader will say that it is damaged.
                break
        copy.seek(0)
        yield copy


def _declared_size(path: Path) -> int:
    """Of a compressed file once unpacked, by its header; 0 if that is damaged."""
    length = int.from_bytes(next(byte_blocks(path, 8)), "little")
    _check_header_size(length, path)
    try:
        header = json.loads(next(byte_blocks(path, 8 + length))[8:])
        ends = [entry["data_offsets"][1] for name, entry in header.items() if name != "__metadata__"]
        return 8 + length + int(max(ends, default=0))
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        return 0


def _extract_arrays(node: Any, name: str, arrays: dict[str, NDArray[Any]]) -> Any:
    if isinstance(node, np.ndarray):
        arrays[name] = node
        return {"$array": name}
    if isinstance(node, dict):
        prefix = f"{name}." if name else ""
        return {key: _extract_arrays(value, prefix + key, arrays) for key, value in node.items()}
    return node


def _insert_array(node: State, arrays: dict[str, NDArray[Any]]) -> Any:
    return arrays[node["$array"]] if "$array" in node else node


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{value!r} cannot be saved: a model file holds numbers, strings and arrays only.")


def _read_header(file: IO[bytes], path: Path) -> dict[str, Any]:
    opening = file.read(64)
    if opening[8:9] != b"{":
        kind = named_kind(opening) or f"It starts with {opening[:16]!r}."
        raise FormatError(f"{path}, offset 0: not a textmodels file. {kind}")
    _check_header_size(header_size := int.from_bytes(opening[:8], "little"), path)
    file_size = os.fstat(file.fileno()).st_size
    file.seek(8)
    try:
        header: dict[str, Any] = json.loads(file.read(header_size))
        _validate_header(header, file_size - 8 - header_size)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise FormatError(f"{path} is damaged or cut short at offset {file_size:,} ({error}).") from error
    return header


def _validate_header(header: dict[str, Any], data_size: int) -> None:
    """Check the rules of the safetensors format. Its library maps the file, which some file systems deny."""
    if not all(isinstance(value, str) for value in (header.get("__metadata__") or {}).values()):
        raise ValueError("the metadata are not all strings")
    offset = 0
    for start, stop in sorted(
        entry["data_offsets"] for name, entry in header.items() if name != "__metadata__"
    ):
        if start != offset or stop < start:
            raise ValueError("the arrays overlap or leave a gap")
        offset = stop
    if offset != data_size:
        raise ValueError(f"the header describes {offset:,} bytes of arrays, not {data_size:,}")


def _check_header_size(size: int, path: PathLike) -> None:
    if size > LONGEST_HEADER:
        raise FormatError(f"{path}, offset 0: a header may have {LONGEST_HEADER:,} bytes, not {size:,}.")


def _check_version(metadata: dict[str, str], path: Path) -> None:
    if metadata.get("format") != "textmodels":
        raise FormatError(f"{path} is a safetensors file that textmodels did not write.")
    if (version := metadata.get("version", "none")) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise FormatError(
            f"{path} has format version {version}, from textmodels {metadata.get('writer')}. "
            f"This release ({__version__}) reads up to version {FORMAT_VERSION}: use a newer one."
        )


def _read_data(file: Any, path: Path, mmap: bool | None) -> NDArray[np.uint8]:
    """Return the bytes after the header."""
    if mmap or (mmap is None and file.name == str(path)):
        try:
            mapped = mapping.mmap(file.fileno(), 0, access=mapping.ACCESS_READ)
            return np.frombuffer(mapped, np.uint8)[file.tell() :]
        except OSError as error:
            if mmap:
                raise OSError(
                    error.errno, f"cannot map {path}: {error.strerror}. Pass mmap=False."
                ) from error
    size = os.fstat(file.fileno()).st_size - file.tell()
    require_memory(size, f"Loading {path}", "Pass mmap=True.")
    data = np.empty(size, np.uint8)
    for part in spans(len(data), _BYTES_AT_ONCE):
        if file.readinto(data[part].data) != part.stop - part.start:
            raise FormatError(f"{path} was cut short at offset {file.tell():,} while it was being read.")
    return data


def _view(data: NDArray[np.uint8], entry: dict[str, Any]) -> NDArray[Any]:
    start, stop = entry["data_offsets"]
    return np.require(data[start:stop].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"]), None, "A")
