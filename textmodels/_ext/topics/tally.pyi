from ..._utils.types import Ids, Longs

SMALL: int

def count_documents(topics: Ids, starts: Longs, stops: Longs, counts: Ids, threads: int) -> None: ...
def tally_documents(
    topics: Ids, offsets: Longs, cached: Ids, cached_rows: Longs, scratch: Ids, small: Longs, large: Longs
) -> None: ...
def tally_words(
    table: Ids, starts: Longs, sizes: Ids, offsets: Longs, small: Longs, large: Longs
) -> None: ...
