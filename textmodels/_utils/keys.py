"""The read-only keys of `KeyedVectors`: a list, and a dict from each key to its index."""

from typing import Any, NoReturn

from .caching import cached_property
from .types import Key

READ_ONLY_MESSAGE = (
    "index_to_key and key_to_index are read-only. Use add_vectors(keys, vectors), select_keys(keys) or "
    "rename_keys(mapping), each of which returns a new KeyedVectors."
)


def _reject_mutation(*args: object, **kwargs: object) -> NoReturn:
    raise TypeError(READ_ONLY_MESSAGE)


class KeyIndexMap(dict[Key, int]):
    """A dict that cannot be mutated. Its copies and pickles are built-in dicts."""

    __setitem__ = __delitem__ = __ior__ = _reject_mutation
    clear = pop = popitem = setdefault = update = _reject_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


class KeyList(list[Key]):
    """A list of distinct keys that cannot be mutated. Its slices, copies and pickles are built-in lists."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _reject_mutation
    append = clear = extend = insert = pop = remove = reverse = sort = _reject_mutation

    @cached_property
    def indices(self) -> KeyIndexMap:
        return KeyIndexMap(zip(self, range(len(self)), strict=True))

    def __eq__(self, other: object) -> bool:
        return self is other or super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return self is not other and super().__ne__(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)


def freeze_keys(keys: list[Key]) -> KeyList:
    """Return `keys` as a `KeyList`, without a copy if it is one. The keys must be distinct."""
    return keys if isinstance(keys, KeyList) else KeyList(keys)
