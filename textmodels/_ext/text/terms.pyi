import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids, Longs

def count_rows(
    ids: Ids,
    offsets: Longs,
    column_of: Ids,
    sums: Doubles,
    bits: NDArray[np.uint64],
    cell_offsets: Longs,
    columns: Ids,
    values: Doubles,
    sizes: Longs,
) -> None: ...
