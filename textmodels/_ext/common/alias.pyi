import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids

def build_table(weights: Doubles) -> NDArray[np.uint32]: ...
def draw(table: NDArray[np.uint32], seed: int, out: Ids) -> None: ...
