from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Ids, Longs

PADDING: int

class Kind(IntEnum):
    GAP = 0
    LETTER = 1
    MARK = 2
    APOSTROPHE = 3

class Scanner:
    def scan(
        self, text: bytearray, cuts: Longs, kinds: bytes, separator: int, lowercase: bool, threads: int
    ) -> tuple[Ids, Longs]: ...
    def words(self) -> bytes: ...

class IntegerTable:
    def number(self, values: NDArray[np.uint64], ids: Ids) -> None: ...
    def values(self) -> NDArray[np.uint64]: ...
