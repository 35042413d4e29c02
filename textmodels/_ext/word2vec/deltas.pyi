import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Floats, Ids

DIRECTIONS: int

def find(
    rows: Floats, before: Floats, first: int, step: int, indices: Ids, bfloat16s: NDArray[np.uint16]
) -> int: ...
def merge(
    offsets: Ids,
    order: NDArray[np.intp],
    bfloat16s: NDArray[np.uint16],
    directions: Floats,
    ceilings: Floats,
    merged: NDArray[np.uint16],
) -> None: ...
def apply(
    indices: Ids, bfloat16s: NDArray[np.uint16], first: int, step: int, rows: Floats, before: Floats
) -> None: ...
