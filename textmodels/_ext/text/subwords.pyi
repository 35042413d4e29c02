from ..._utils.types import Ids, Longs

def hash_ngrams(
    words: bytes,
    offsets: Longs,
    min_n: int,
    max_n: int,
    n_buckets: int,
    starts: Longs,
    buckets: Ids | None = None,
) -> None: ...
