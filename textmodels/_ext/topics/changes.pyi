from ..._utils.types import Ids, Longs

def find_dense(table: Ids, before: Ids, offsets: Longs, topics: Ids, amounts: Ids) -> None: ...
def apply_dense(offsets: Longs, topics: Ids, amounts: Ids, table: Ids, before: Ids) -> None: ...
def find_sparse(
    table: Ids,
    sizes: Ids,
    before: Ids,
    sizes_before: Ids,
    word_offsets: Longs,
    n_topics: int,
    offsets: Longs,
    topics: Ids,
    amounts: Ids,
) -> None: ...
def apply_sparse(
    offsets: Longs,
    topics: Ids,
    amounts: Ids,
    table: Ids,
    sizes: Ids,
    before: Ids,
    sizes_before: Ids,
    word_offsets: Longs,
    n_topics: int,
) -> None: ...
