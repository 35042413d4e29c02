from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Doubles, Ids, Longs

COUNT_UNIT: float

class BucketPlan:
    def __init__(
        self,
        buckets: Longs,
        inputs: Longs,
        axes: Longs,
        blocks: Longs,
        separators: Longs,
        states: Longs,
        messages: int,
    ) -> None: ...
    def scratch_size(self, with_beliefs: bool) -> int: ...
    def infer(
        self,
        values: Doubles,
        rows: Ids,
        columns: Longs,
        marginals: Doubles,
        scratch: Doubles,
        cancelled: Ids | None = None,
    ) -> None: ...
    def count(
        self,
        values: Doubles,
        rows: Ids,
        weights: Doubles,
        counts: Doubles,
        log_evidence: Doubles,
        scratch: Doubles,
        cancelled: Ids | None = None,
    ) -> None: ...
    def maximize(
        self, values: Doubles, row: Ids, scratch: Doubles, cancelled: Ids | None = None
    ) -> float: ...
    def sample(
        self,
        values: Doubles,
        covers: Longs,
        at_random: bool,
        thin: int,
        states: Ids,
        random: NDArray[np.uint64],
        kept: NDArray[Any],
        first: int,
        end: int,
        scratch: Doubles,
    ) -> int: ...

def tally(kept: NDArray[Any], first: int, end: int, columns: Longs, counts: Longs, threads: int) -> None: ...
