import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Longs

class Scorer:
    def __init__(
        self,
        columns: NDArray[np.uint8],
        was_set: NDArray[np.uint8] | None,
        offsets: Longs,
        prior: float,
        max_cells: int,
        threads: int,
    ) -> None: ...
    def extend(self, children: NDArray[np.int16], parents: NDArray[np.int16], scores: Doubles) -> int: ...
