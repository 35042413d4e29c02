from ..._utils.types import Doubles, Ids, Longs

def best_documents(
    starts: Longs,
    terms: Ids,
    weights: Doubles,
    offsets: Longs,
    postings: Ids,
    values: Doubles,
    sums: Doubles,
    documents: Longs,
    scores: Doubles,
) -> None: ...
