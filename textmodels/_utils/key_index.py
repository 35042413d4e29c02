"""The index of each key in a public list that users may mutate or replace, such as `words_`."""

from . import validation
from .types import Key


class KeyIndex:
    """The indices of the keys at construction."""

    def __init__(self, keys: list[Key]) -> None:
        self._keys = list(keys)
        self.positions = dict(zip(keys, range(len(keys)), strict=True))
        if len(self.positions) < len(keys):
            validation.distinct_keys("the edited keys", keys)

    def fits(self, keys: list[Key]) -> bool:
        return self._keys == (keys if isinstance(keys, list) else list(keys))
