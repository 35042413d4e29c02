import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Ids, Longs

def shared_documents(
    offsets: Longs, documents: Ids, words: Longs, scratch: NDArray[np.uint8], shared: Longs
) -> int: ...
