"""Checkpoints of 0.1.0, whose arrays were ordered by thread."""

from ..._utils import validation
from .migration import State


def get_layout_thread_count(saved_settings: State, start_version: int) -> int | None:
    """Return the thread count by which 0.1.0 ordered GloVe's and LDA's state on one machine, or None."""
    return (
        validation.optional_integer("workers", saved_settings.get("workers")) if start_version == 1 else None
    )
