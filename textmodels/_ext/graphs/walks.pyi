from ..._utils.types import Doubles, Ids, Longs

def walk(
    offsets: Longs,
    neighbours: Ids,
    totals: Doubles | None,
    p: float,
    q: float,
    starts: Ids,
    seed: int,
    first_number: int,
    walks: Ids,
    threads: int,
    restarts: bool,
) -> int: ...
