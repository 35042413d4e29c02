from ..._utils.types import Doubles, Floats, Ids, Longs

def infer(
    offsets: Longs,
    words: Ids,
    counts: Doubles,
    rows: Floats,
    alpha: Floats,
    max_passes: int,
    tolerance: float,
    sums: Floats,
    threads: int,
) -> None: ...
