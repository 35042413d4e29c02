"""GloVe's checkpoints of older releases."""

from ..._utils.types import State
from .thread_layout import get_layout_thread_count


def get_tile_layout(saved_settings: State, start_version: int, threads: int) -> tuple[int, int]:
    """Return the `threads` and `tiles_per_thread` from which a run's number of groups is computed.

    0.1.0 stored its thread count instead of the number of groups, and used two tiles per thread.
    """
    saved_threads = get_layout_thread_count(saved_settings, start_version)
    return (saved_threads, 2) if saved_threads else (threads, 1)
