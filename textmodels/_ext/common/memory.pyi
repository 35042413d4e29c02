from ..._utils.types import Doubles, Ids, Longs

HUGE_PAGE: int

def touch(target: memoryview, threads: int) -> None: ...
def clear(target: memoryview, threads: int) -> None: ...
def copy(source: memoryview, target: memoryview, threads: int) -> None: ...
def pack_rows(
    starts: Longs,
    columns: Ids,
    values: Doubles,
    offsets: Longs,
    packed_columns: Ids,
    packed_values: Doubles,
    threads: int,
) -> None: ...
