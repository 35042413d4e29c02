import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Floats, Ids, Longs

def count_cells(
    offsets: Longs,
    columns: Ids,
    words: Ids,
    words_per_group: int,
    slots: Ids,
    cells: Longs,
    padding: Longs,
    threads: int,
) -> None: ...
def scatter(
    offsets: Longs,
    columns: Ids,
    counts: Doubles,
    weights: Floats | None,
    words: Ids,
    words_per_group: int,
    slots: Ids,
    next_index: Longs,
    blocks: NDArray[np.uint8],
    largest: Doubles,
    threads: int,
) -> None: ...
def shuffle(blocks: NDArray[np.uint8], offsets: Longs, seed: int, threads: int) -> None: ...
