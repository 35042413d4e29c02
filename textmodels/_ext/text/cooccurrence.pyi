import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids, Longs

def index_positions(
    ids: Ids,
    cuts: Longs,
    ends: Longs,
    stream: Ids,
    length: int,
    positions: Longs,
    next_index: Longs,
    scratch: Longs,
) -> int: ...
def count_rows(
    stream: Ids,
    positions: Longs,
    word_offsets: Longs,
    weights: Doubles,
    symmetric: bool,
    sums: Doubles,
    bits: NDArray[np.uint64],
    cell_offsets: Longs,
    contexts: Ids,
    values: Doubles,
    sizes: Longs,
) -> None: ...
