from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Floats, Longs

def train(
    rule: Mapping[str, float],
    blocks: NDArray[np.uint8],
    tiles: Longs,
    word_rows: Floats,
    word_history: Floats,
    context_rows: Floats,
    context_history: Floats,
    masks: Floats,
    threads: int,
) -> tuple[Doubles, int]: ...
