from ..._utils.types import Floats

def blend(
    rows: Floats,
    hidden: Floats,
    bias: Floats,
    weight: float,
    base: Floats,
    base_weight: float,
    result: Floats,
    threads: int,
) -> int: ...
