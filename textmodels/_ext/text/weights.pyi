from ..._utils.types import Doubles, Ids, Longs

def weigh(
    offsets: Longs, columns: Ids, values: Doubles, idf: Doubles, sublinear: bool, norm: int, threads: int
) -> int: ...
