from ..._core.types import Floats, Longs

def search(
    vectors: Floats, among: Longs | None, start: int, stop: int, units: Floats, scores: Floats, rows: Longs
) -> bool: ...
