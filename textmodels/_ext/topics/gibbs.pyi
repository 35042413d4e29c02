from ..._utils.types import Floats, Ids, Longs

VECTOR: int
LONGEST_IN_LANES: int

class Kernel:
    def __init__(
        self,
        pieces: Longs,
        parts: Longs,
        token_offsets: Longs,
        n_topics: int,
        threads: int,
        longest_in_lanes: int,
    ) -> None: ...
    def sample(
        self,
        first_batch: int,
        end_batch: int,
        words: Ids,
        topics: Ids,
        document_counts: Ids,
        table: Ids,
        word_offsets: Longs | None,
        sizes: Ids | None,
        totals: Longs,
        alpha: Floats,
        eta: float,
        eta_sum: float,
        seed: int,
    ) -> tuple[float, int]: ...

def pick(weights: Floats, uniform: float) -> int: ...
