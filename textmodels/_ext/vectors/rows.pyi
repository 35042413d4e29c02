from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Floats, Longs

WIDEST_NUMBER: int

class Status(IntEnum):
    PLAIN = 0
    SPACED = 1
    BLANK = 2
    BAD = 3

def read_text(
    data: bytes, offsets: Longs, rows: Floats, key_lengths: Longs, statuses: NDArray[np.uint8], threads: int
) -> None: ...
def read_binary(data: bytes, rows: Floats) -> tuple[list[bytes], int]: ...
def write_text(rows: Floats, text: NDArray[np.uint8], lengths: Longs, threads: int) -> None: ...
