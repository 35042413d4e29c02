"""Migrations of Item2Vec."""

import numpy as np

from .migration import Migration, State


def _add_repeat_rule(state: State) -> None:
    """Before version 3, only the last item was excluded, and no hashes of sessions were stored."""
    state["repeat_rates"], state["repeat_weights"] = np.array([0.0, 1.0]), np.ones(2)
    state["session_counts"] = np.empty((2, 0), np.int64)


MIGRATIONS = [
    Migration(
        3,
        ["Item2Vec"],
        convert_file=_add_repeat_rule,
        convert_pickle=lambda _, state: _add_repeat_rule(state),
    )
]
