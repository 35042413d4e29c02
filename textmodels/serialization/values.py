"""A codec for attributes that no class declares: those of users' subclasses, and those of `compat`.

A value becomes JSON in which every object has one key, its type tag. Arrays and models are stored beside it.
"""

import json
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._utils.types import State
from .arrays import read_array

_SCALAR_TYPES = {type(None), bool, int, float, str}
_COLLECTION_TYPES: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPING_TYPES: dict[str, Any] = {"dict": dict, "Counter": Counter, "OrderedDict": OrderedDict}
_DEFAULT_FACTORIES = {factory.__name__: factory for factory in (int, float, str, list, set, dict, Counter)}
_STORED_DTYPES = "float32", "float64", "int32", "int64"


class UnserializableValue(ValueError):
    """A value that only a pickle can hold."""

    def __init__(self, value: object, attribute_name: str = "") -> None:
        super().__init__(
            f"The attribute {attribute_name!r} holds {value!r:.60}, which cannot be saved without code."
        )
        self.value, self.attribute_name = value, attribute_name


class ObjectCodec(NamedTuple):
    """How a caller's own types are stored."""

    encode: Callable[[Any], tuple[str, State] | None]  # returns a name and a state; None for other types
    decode: Callable[[str, State], Any]


def pack_attributes(attributes: State, codec: ObjectCodec) -> State:
    """Return a state that holds `attributes`. Raise `UnserializableValue` for the first that it cannot."""
    components: State = {}
    tree = {}
    for name, value in attributes.items():
        try:
            tree[name] = _encode_value(value, components, codec)
        except UnserializableValue as error:
            raise UnserializableValue(error.value, name) from None
    return {"attributes": np.frombuffer(json.dumps(tree).encode(), np.uint8), "arrays": components}


def read_attributes(state: State, codec: ObjectCodec) -> State:
    tree = json.loads(read_array(state, "attributes", np.uint8, None).tobytes())
    return {name: _decode_value(node, state["arrays"], codec) for name, node in dict(tree).items()}


def _encode_value(value: Any, components: State, codec: ObjectCodec) -> Any:
    def add_component(component: object) -> str:
        components[key := str(len(components))] = component
        return key

    def encode_items(items: Any) -> list[Any]:
        if set(map(type, items := list(items))) <= _SCALAR_TYPES:
            return list(items)
        return [_encode_value(item, components, codec) for item in items]

    if type(value) in _SCALAR_TYPES:
        return value
    if isinstance(value, np.timedelta64 | np.ma.MaskedArray):  # The branches below would drop a unit or mask.
        raise UnserializableValue(value)
    if isinstance(value, Path):
        return {"path": value.as_posix()}
    if isinstance(value, np.number | np.bool_ | np.str_):
        return _encode_value(value.item(), components, codec)
    if (named_state := codec.encode(value)) is not None:
        return {"object": [named_state[0], add_component(named_state[1])]}
    if isinstance(value, list):
        return encode_items(value)
    if type(value) in _COLLECTION_TYPES.values():
        return {type(value).__name__: encode_items(value)}
    if isinstance(value, defaultdict) and (factory := value.default_factory) is not None:
        if factory not in _DEFAULT_FACTORIES.values():
            raise UnserializableValue(value)
        return {"defaultdict": encode_items([factory.__name__, dict(value)])}
    if isinstance(value, dict):
        tag = type(value).__name__ if type(value) in _MAPPING_TYPES.values() else "dict"
        return {tag: [encode_items(value), encode_items(value.values())]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        widest_dtype = "float64" if value.dtype.kind == "f" else "int64"
        array = np.asarray(value, value.dtype.name if value.dtype.name in _STORED_DTYPES else widest_dtype)
        return {"array": [add_component(array), value.dtype.name]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        return {"labels": [encode_items(value.ravel().tolist()), value.shape, value.dtype.kind == "U"]}
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        return {"sparse": encode_items([matrix.data, matrix.indices, matrix.indptr, matrix.shape])}
    if isinstance(value, np.ufunc) and vars(np).get(name := value.__name__) is value:
        return {"ufunc": name}
    raise UnserializableValue(value)


def _decode_value(node: Any, components: State, codec: ObjectCodec) -> Any:
    if isinstance(node, list) and not set(map(type, node)) <= _SCALAR_TYPES:
        return [_decode_value(item, components, codec) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, content)] = node.items()
    content = _decode_value(content, components, codec)
    match tag:
        case "object":
            return codec.decode(content[0], components[content[1]])
        case "path":
            return Path(content)
        case "defaultdict":
            return defaultdict(_DEFAULT_FACTORIES[content[0]], content[1])
        case _ if tag in _MAPPING_TYPES:
            return _MAPPING_TYPES[tag](dict(zip(*content, strict=True)))
        case "array" if np.dtype(content[1]).kind in "biuf":
            return np.asarray(components[content[0]]).astype(content[1], copy=False)
        case "labels":
            items, shape, is_string = content
            return np.fromiter(items, object).reshape(shape).astype(str if is_string else object)
        case "sparse":
            from scipy.sparse import csr_matrix

            (matrix := csr_matrix(tuple(content[:3]), content[3])).check_format(full_check=True)
            return matrix
        case "ufunc" if isinstance(function := vars(np).get(content), np.ufunc):
            return function
        case _ if tag in _COLLECTION_TYPES:
            return _COLLECTION_TYPES[tag](content)
    raise ValueError(f"{node!r:.60} is not a stored value.")
