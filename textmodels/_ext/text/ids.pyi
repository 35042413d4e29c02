from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils.types import Ids, Key, Longs

def number_tokens(
    tokens: list[Any], index: dict[Any, int], check: Callable[[object], Key], ids: Ids
) -> None: ...
def look_up(
    keys: list[Any], index: dict[Key, int], otherwise: Callable[[object], int], rows: Longs
) -> None: ...
def count(ids: Ids, counts: Longs) -> None: ...
def renumber(ids: Ids, new_ids: Ids, threads: int) -> None: ...
def drop_negative(ids: Ids, start: int, stop: int, kept: int, offsets: Longs) -> int: ...
def gather(ids: Ids, starts: Longs, lengths: Longs, out: Ids) -> None: ...
def shuffle_documents(ids: Ids, offsets: Longs, shortest: int, seed: int) -> None: ...
def join_phrases(
    ids: Ids,
    start: int,
    stop: int,
    ends: Longs,
    branches: Longs,
    last_words: Ids,
    is_whole: NDArray[np.uint8],
) -> None: ...
def count_documents(
    ids: Ids, offsets: Longs, first: int, stop: int, last_seen: Longs, frequencies: Longs
) -> None: ...
