"""The files of `compat`'s adapters, which had three layouts before version 3."""

import json
from typing import Any

import numpy as np

from ..registry import find_adapter_class, get_stored_fields
from ..values import ObjectCodec, pack_attributes
from .migration import State
from .unversioned import split_attributes

_OMITTED_ATTRIBUTES = {
    "cbow_mean": 1,
    "batch_words": 10_000,
    "compute_loss": False,
    "running_training_loss": 0.0,
}

# Here a nested object is a (stored name, state) tuple. The JSON of these files holds no other tuple.
_CODEC = ObjectCodec(lambda value: value if type(value) is tuple else None, lambda name, state: None)


def upgrade_adapter_file(stored_name: str, version: int, state: State) -> None:
    """Add the key "adapter" to the state of an older file that an adapter wrote."""
    if version >= 3:
        return
    if isinstance(state.get("compat"), dict):
        name = stored_name if stored_name.startswith("compat.") else f"compat.{stored_name}"
        model_name = "FastText" if stored_name == "FastText" else "Word2Vec"
        record = _convert_word_model(state)
    elif stored_name == "KeyedVectors" and "attributes" in state:
        name, model_name = _get_vectors_name(state), stored_name
        record = _convert_vectors("model", {}, state["attributes"])
    elif stored_name.startswith("compat."):
        name, model_name = stored_name, None
        record = _convert_adapter(name, json.loads(state["attributes"].tobytes()), dict(state["arrays"]))
    else:
        return
    state["adapter"] = {"class": name, "model_class": model_name, **record}


def _convert_word_model(state: State) -> State:
    vectors = _get_vectors_name(state["wv"]), _convert_vectors("model.wv", {}, state["attributes"])
    attributes = _OMITTED_ATTRIBUTES | state["compat"] | {"wv": vectors}
    if "dv" in state:
        attributes["dv"] = "compat.KeyedVectors", _convert_vectors("KeyedVectors", state["dv"], {})
    packed = pack_attributes(attributes, _CODEC)
    tree, components = json.loads(packed["attributes"].tobytes()), packed["arrays"]
    for other in state.get("others", {}).values():
        for name, node in json.loads(other["attributes"].tobytes()).items():
            prefix = f"{name}/"
            components |= {prefix + key: array for key, array in other["arrays"].items()}
            tree[name] = _convert_node(node, components, prefix)
    fields: State = {"model": ("model", {})}
    if second_loss := state.get("second_loss"):
        fields["second_loss"] = [second_loss["tree"], second_loss["nodes"]]
    return {"attributes": _pack_tree(tree, components), "fields": pack_attributes(fields, _CODEC)}


def _get_vectors_name(state: State) -> str:
    return "compat.FastTextKeyedVectors" if "subwords" in state else "compat.KeyedVectors"


def _convert_vectors(native_name: str, native_state: State, key_attributes: State) -> State:
    fields = {
        "vectors": (native_name, native_state),
        "attributes": {name: dict(pairs) for name, pairs in key_attributes.items()},
    }
    return {"attributes": pack_attributes({}, _CODEC), "fields": pack_attributes(fields, _CODEC)}


def _convert_adapter(stored_name: str, tree: State, components: State, prefix: str = "") -> State:
    """Convert the encoded `vars()` of an adapter. Each array's key in `components` starts with `prefix`."""
    tree = {name: _convert_node(node, components, prefix) for name, node in tree.items()}
    declared_keys = get_stored_fields(find_adapter_class(stored_name) or object)
    _, attributes, fields = split_attributes(stored_name, tree, declared_keys)
    return {"attributes": _pack_tree(attributes, components), "fields": _pack_tree(fields, components)}


def _convert_node(node: Any, components: State, prefix: str) -> Any:
    if isinstance(node, list):
        return [_convert_node(item, components, prefix) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, content)] = node.items()
    if tag == "array":
        return {tag: [prefix + content[0], content[1]]}
    if tag == "function" and isinstance(vars(np).get(content), np.ufunc):
        return {"ufunc": content}
    if tag not in ("object", "function"):
        return {tag: _convert_node(content, components, prefix)}
    name = f"compat.{content[0]}" if tag == "object" else f"function.{content}"
    component = _convert_adapter(name, content[1], components, prefix) if tag == "object" else {}
    components[key := f"object {len(components)}"] = component
    return {"object": [name, key]}


def _pack_tree(tree: State, components: State) -> State:
    return {"attributes": np.frombuffer(json.dumps(tree).encode(), np.uint8), "arrays": components}
