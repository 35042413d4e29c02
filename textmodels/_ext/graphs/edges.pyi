import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids, Longs

MAX_COLUMNS: int

def split_edges(
    text: bytes,
    delimiter: int,
    width: int,
    source: int,
    target: int,
    weight: int,
    nodes: NDArray[np.uint8],
    weights: NDArray[np.uint8],
) -> tuple[int, int, int, int]: ...
def place_edges(
    edges: Ids,
    weights: Doubles | None,
    directed: bool,
    ends: Longs,
    neighbours: Ids,
    placed_weights: Doubles | None,
) -> None: ...
def accumulate(offsets: Longs, weights: Doubles) -> None: ...
