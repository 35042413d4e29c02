from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Floats, Ids, Longs

INFERRED_AT_ONCE: int

class Kernel:
    def __init__(
        self,
        plan: SimpleNamespace,
        sharing: SimpleNamespace,
        text: tuple[Ids, Longs, NDArray[np.uint32]],
        inputs: Floats,
        *,
        subwords: tuple[Longs, Ids, Floats] = ...,
        tags: tuple[Floats, tuple[Longs, Ids] | None] = ...,
        noise: tuple[Floats, NDArray[np.uint32], tuple[Longs, Ids] | None] = ...,
        tree: tuple[Floats, tuple[Longs, Ids]] = ...,
    ) -> None: ...
    def train(self, starts: Longs, rates: Floats, seed: int) -> tuple[float, float, int]: ...
    def infer(self, first: int, stop: int, done: int, epochs: int, rate: float, seed: int) -> int: ...
