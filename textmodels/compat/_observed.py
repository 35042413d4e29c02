"""A list and a dict that record mutation, so that `KeyedVectors` detects an edit in constant time."""

from collections.abc import Callable
from typing import Any, TypeVar

from .._utils.types import Key

Class = TypeVar("Class", bound=type)


def _record_mutations(*method_names: str) -> Callable[[Class], Class]:
    def wrap_method(method: Callable[..., Any]) -> Callable[..., Any]:
        def mutate(self: Any, *args: Any, **kwargs: Any) -> Any:
            self.is_modified = True
            return method(self, *args, **kwargs)

        return mutate

    def decorate(cls: Class) -> Class:
        for name in "__setitem__", "__delitem__", "clear", "pop", *method_names:
            setattr(cls, name, wrap_method(getattr(cls, name)))
        return cls

    return decorate


@_record_mutations("__iadd__", "__imul__", "append", "extend", "insert", "remove", "reverse", "sort")
class ObservedList(list[Key]):
    is_modified = True

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)


@_record_mutations("__ior__", "popitem", "setdefault", "update")
class ObservedDict(dict[Key, int]):
    is_modified = True

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())
