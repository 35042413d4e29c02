"""Attributes that are worked out when first used."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's lock, which a forked child inherits locked if another thread held it."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def uncached(instance: object) -> dict[str, Any]:
    """All attributes but caches. They are copied first, since a query in another thread may add one."""
    return {name: value for name, value in vars(instance).copy().items() if not _is_cached(instance, name)}


def is_private_cache(cls: type, name: str) -> bool:
    """A public cache, such as LDA's `topic_word_`, is not one, since the user may have changed it."""
    return name.startswith("_") and isinstance(getattr(cls, name, None), functools.cached_property)


def forget_caches(instance: object) -> None:
    for name in vars(instance).copy():
        if _is_cached(instance, name):
            delattr(instance, name)


def _is_cached(instance: object, name: str) -> bool:
    return isinstance(getattr(type(instance), name, None), cached_property)
