"""Pickles that hold stored names, stored keys and the format version, and no private name.

Pickles refer to `create_instance`, `create_named_tuple` and `restore_attributes` by module and name.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from .._utils.caching import is_private_cache
from . import FORMAT_VERSION
from .migrations.unversioned import split_attributes
from .migrations.upgrade import upgrade_pickle
from .registry import StoredField, find_class, get_stored_fields, get_stored_name

Class = TypeVar("Class", bound=type)
Attributes: TypeAlias = dict[str, Any]


def stored_as(stored_name: str, keys: Sequence[str] = ()) -> Callable[[Class], Class]:
    """Return a class decorator that sets the name of the class in pickles and saved files.

    A named tuple or a dataclass passes `keys`, the stored key of each field in order. Other classes declare
    their private attributes with `stored_field`.
    """

    def decorate(cls: Any) -> Any:
        cls._stored_name = stored_name
        is_tuple = issubclass(cls, tuple)
        if is_tuple or dataclasses.is_dataclass(cls):
            names = cls._fields if is_tuple else [field.name for field in dataclasses.fields(cls)]
            cls._stored_fields = dict(zip(keys, map(StoredField, names), strict=True))
        if is_tuple:
            cls.__reduce_ex__ = _reduce_named_tuple
        else:
            cls.__reduce_ex__, cls.__setstate__ = _reduce_instance, _set_attributes
        return cls

    return decorate


def create_instance(stored_name: str) -> Any:
    """Return an instance without attributes, which pickle then sets."""
    cls = find_class(stored_name)
    return cls.__new__(cls)


def create_named_tuple(stored_name: str, version: int, state: Attributes) -> Any:
    return find_class(stored_name)(**restore_attributes(stored_name, version, {}, state))


def split_stored_fields(cls: type, attributes: Attributes) -> tuple[Attributes, Attributes]:
    """Return the undeclared `attributes` by name, and the fields that `cls` declares by stored key."""
    undeclared, fields = dict(attributes), get_stored_fields(cls)
    state = {key: undeclared.pop(name) for key, (name, _) in fields.items() if name in undeclared}
    return undeclared, state


def restore_attributes(
    stored_name: str, version: int, attributes: Attributes, state: Attributes
) -> Attributes:
    """Return `attributes` and the declared fields in `state`, both under their current attribute names."""
    upgrade_pickle(stored_name, version, attributes, state)
    for key, (attribute_name, convert) in get_stored_fields(find_class(stored_name)).items():
        if key in state:
            attributes[attribute_name] = (
                state[key] if convert is None or state[key] is None else convert(state[key])
            )
    return _CurrentAttributes(stored_name, attributes)


class _CurrentAttributes(Attributes):
    """An instance's attributes. In a pickle, the declared fields are under their stored keys.

    The conversion is in this class, so a subclass's `__getstate__` and `__setstate__` see attribute names.
    """

    def __init__(self, stored_name: str, attributes: Attributes) -> None:
        super().__init__(attributes)
        self._stored_name = stored_name

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        attributes, state = split_stored_fields(find_class(self._stored_name), self)
        return restore_attributes, (self._stored_name, FORMAT_VERSION, attributes, state)


def _reduce_named_tuple(self: Any, protocol: int) -> tuple[Any, ...]:
    state = dict(zip(self._stored_fields, self, strict=True))
    return create_named_tuple, (get_stored_name(type(self)), FORMAT_VERSION, state)


def _reduce_instance(self: object, protocol: int) -> tuple[Any, ...]:
    cls, stored_name = type(self), get_stored_name(type(self))
    default_reduction: Any = object.__reduce_ex__(self, 2)
    constructor, arguments, attributes, *items = (*default_reduction, None)[: max(3, len(default_reduction))]
    if "_stored_name" in vars(cls):  # A user's subclass is found by its module and name, as usual.
        constructor, arguments = create_instance, (stored_name,)
    if isinstance(attributes, dict):
        stored = {name: value for name, value in attributes.items() if not is_private_cache(cls, name)}
        attributes = _CurrentAttributes(stored_name, stored)
    return constructor, arguments, attributes, *items


def _set_attributes(self: object, attributes: Attributes) -> None:
    if not isinstance(attributes, _CurrentAttributes):
        stored_name = get_stored_name(type(self))
        fields = get_stored_fields(find_class(stored_name))
        attributes = restore_attributes(stored_name, *split_attributes(stored_name, attributes, fields))
    vars(self).update(attributes)
