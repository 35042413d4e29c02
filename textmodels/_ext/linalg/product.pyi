from ..._utils.types import Floats, Ids, Longs

def multiply(
    offsets: Longs, columns: Ids, values: Floats, dense: Floats, out: Floats, threads: int
) -> int: ...
