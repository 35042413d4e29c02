"""Arrays, lists of keys and sparse matrices in a state. The readers validate them: a file is not trusted."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._utils.keys import KeyList
from .._utils.linalg import sparse
from .._utils.types import Key, State


class _PackedKeys(np.ndarray[Any, np.dtype[np.uint8]]):
    """Refers to the immutable list that it encodes, so validation before saving does not decode it."""

    source: KeyList


def read_array(state: State, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
    """Return `state[name]` if it is an array of `dtype` and `shape`, in which None matches any length."""
    array = state[name]
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != len(shape):
        raise ValueError(f"{name!r} is not a {len(shape)}-dimensional {np.dtype(dtype)} array.")
    if any(expected not in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)):
        raise ValueError(f"{name!r} has shape {array.shape}, where {shape} is needed.")
    return array


def read_arrays_into(state: State, arrays: State) -> None:
    """Overwrite each of `arrays` with the array of the same name, dtype and shape in `state`."""
    for name, array in arrays.items():
        array[...] = read_array(state, name, array.dtype, *array.shape)


def pack_keys(keys: Sequence[Key]) -> NDArray[np.uint8]:
    """Return the UTF-8 bytes of a JSON list of `keys`. Unlike the header, an array has no size limit."""
    text = json.dumps(keys, ensure_ascii=False, separators=(",", ":"))
    array = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
    if isinstance(keys, KeyList):
        array = array.view(_PackedKeys)
        array.source = keys
    return array


def read_keys(state: State, name: str) -> list[Key]:
    """Return the distinct keys that `pack_keys` encoded as `state[name]`."""
    array = read_array(state, name, np.uint8, None)
    if isinstance(array, _PackedKeys):
        return array.source
    keys = json.loads(array.tobytes().decode("utf-8", "surrogatepass"))
    if not isinstance(keys, list) or not set(map(type, keys)) <= {str, int}:
        raise ValueError(f"{name!r} is not a list of strings and integers.")
    if len(set(keys)) != len(keys):
        raise ValueError(f"{name!r} holds a key twice.")
    return keys


def pack_csr(matrix: sparse.Csr) -> State:
    return {"starts": matrix.indptr, "columns": matrix.indices, "values": matrix.data}


def read_csr(
    state: State, n_rows: int | None, n_columns: int, dtype: DTypeLike, counts: bool = True
) -> sparse.Csr:
    """Return the matrix that `pack_csr` stored. With `counts`, its values must be positive and finite."""
    index_type = np.int64 if getattr(state["starts"], "dtype", None) == np.int64 else np.int32
    offsets = read_array(state, "starts", index_type, None if n_rows is None else n_rows + 1)
    columns = read_array(state, "columns", index_type, None)
    matrix = sparse.wrap(offsets, columns, read_array(state, "values", dtype, len(columns)), n_columns)
    sparse.check(matrix, counts)
    return matrix
