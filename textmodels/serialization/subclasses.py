"""The parameters and attributes that a user's subclass adds to a model."""

import inspect
from functools import cache
from typing import Any, cast

from .._utils.caching import uncached
from .._utils.types import State
from .edits import is_fitted_attribute
from .registry import get_builtin_class
from .values import ObjectCodec, UnserializableValue, pack_attributes


@cache
def get_parameter_defaults(cls: type) -> State:
    """Return the constructor's parameters and their defaults, with those that `**kwargs` passes to a base."""
    defaults: State = {}
    for constructor in (vars(base)["__init__"] for base in cls.__mro__[:-1] if "__init__" in vars(base)):
        _, *parameters = inspect.signature(constructor).parameters.values()
        for parameter in parameters:
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                defaults.setdefault(parameter.name, parameter.default)
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            break
    return defaults


def construct_model(cls: Any, params: State) -> Any:
    """Return an instance of `cls` with `params`.

    A subclass may fix a parameter of its base, so those that it does not name are set after construction.
    """
    builtin_names = get_parameter_defaults(get_builtin_class(cls))
    named = get_parameter_defaults(cls).keys() - (builtin_names.keys() - _get_signature_names(cls))
    model = cls(**{name: value for name, value in params.items() if name in named})
    vars(model).update({name: params[name] for name in builtin_names if name in params.keys() - named})
    return model


def find_extra_attributes(model: object, reloaded: object) -> State:
    """Return the attributes of a subclass's instance, or else the fitted ones, that `reloaded` lacks."""
    is_subclass = type(model) is not type(reloaded)
    builtin_names = _get_builtin_names(get_builtin_class(type(model))) | vars(reloaded).keys()
    return {
        name: value
        for name, value in uncached(model).items()
        if name not in builtin_names and (is_subclass or is_fitted_attribute(name))
    }


def pack_extra_attributes(model: object, attributes: State, codec: ObjectCodec) -> State:
    """Return a state of `attributes`, without helper objects that the constructor creates, such as locks."""
    try:
        return pack_attributes(attributes, codec)
    except UnserializableValue as error:
        name, cls = error.attribute_name, cast(type, type(model))
        parameter_names = get_parameter_defaults(cls)
        params = {name: getattr(model, name) for name in parameter_names if hasattr(model, name)}
        if (
            name in parameter_names
            or is_fitted_attribute(name)
            or getattr(construct_model(cls, params), name, None) is None
        ):
            raise ValueError(f"{error} Delete the attribute, or pickle the model.") from None
    return pack_extra_attributes(model, {key: attributes[key] for key in attributes if key != name}, codec)


def set_extra_attributes(model: object, attributes: State) -> None:
    """Set untrusted `attributes`, which must not replace any that the built-in class has validated."""
    if reserved_names := _get_builtin_names(get_builtin_class(type(model))) & attributes.keys():
        raise ValueError(f"{min(reserved_names)!r} is not an attribute of a subclass.")
    vars(model).update(attributes)


@cache
def _get_signature_names(cls: type) -> set[str]:
    return set(inspect.signature(cls).parameters)


@cache
def _get_builtin_names(cls: type) -> set[str]:
    annotations = (name for base in cls.__mro__ for name in inspect.get_annotations(base))
    return {*dir(cls), *annotations, *get_parameter_defaults(cls)}
