import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids, Longs

def improve(
    children: NDArray[np.int16],
    parents: NDArray[np.int16],
    scores: Doubles,
    offsets: Longs,
    use_offsets: Longs,
    uses: Ids,
    tolerance: float,
    order: Ids,
    chosen: Ids,
    visited: NDArray[np.uint8],
    trials: int,
    seed: int,
) -> None: ...
