"""Migrations of topic models, and the vocabulary rules and token order of older checkpoints."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..arrays import pack_keys, read_array
from ..registry import find_class
from .migration import Migration, State
from .thread_layout import get_layout_thread_count

TOPIC_MODELS = "LDA", "LabeledLDA", "DMR"


def _add_study_keys(state: State) -> None:
    state |= {"dropped_words": pack_keys([]), "metadata": {"names": pack_keys([]), "columns": {}}}


def _add_study_attributes(attributes: State, state: State) -> None:
    if "words_" in attributes:
        attributes.setdefault("dropped_words_", [])
        state.setdefault("metadata", find_class("Table")())


MIGRATIONS = [
    Migration(
        2,
        ["LDA"],
        added_params={"seed_words": None, "seed_weight": 1.0},
        convert_file=_add_study_keys,
        convert_pickle=_add_study_attributes,
    ),
    Migration(3, TOPIC_MODELS, added_keys={"document_priors": None, "names": [], "coherence": None}),
    Migration(3, TOPIC_MODELS, added_keys={"responsibilities": None, "size_variances": None}),
]


def get_vocabulary_rule(start_version: int) -> Callable[[Any], Any] | None:
    """Return the function from `WordClasses` to the words that `max_df=None` dropped, or None if current."""
    return {1: _select_dropped_words_v1, 2: _select_dropped_words_v2}.get(start_version)


def _select_dropped_words_v1(classes: Any) -> Any:
    """0.1.0 dropped the words in over a tenth of the documents and among the 2% most widespread."""
    frequencies = np.sort(classes.frequencies[classes.frequencies > 0])
    if len(frequencies) < 1000:
        return np.zeros(len(classes.frequencies), bool)
    return classes.frequencies > max(0.1 * classes.n_documents, frequencies[-int(0.02 * len(frequencies))])


def _select_dropped_words_v2(classes: Any) -> Any:
    """0.2.0 kept web addresses, and dropped evenly spread words only if no list of function words applied."""
    return classes.is_boilerplate | (classes.is_listed if classes.is_listed.any() else classes.is_even)


def upgrade_snapshot(start_version: int, saved_settings: State, tokens: Any, snapshot: State) -> State:
    """Return the snapshot of a run on one machine, with its topics in the order of the `TokenArrays`."""
    if not (thread_count := get_layout_thread_count(saved_settings, start_version)):
        return snapshot
    topics = _reorder_topics(
        read_array(snapshot, "topics", np.int32, len(tokens.words)), tokens, thread_count
    )
    return {key: value for key, value in snapshot.items() if key != "order"} | {"topics": topics}


def is_bound_to_workers(start_version: int) -> bool:
    """Return whether a cluster's checkpoint needs the same workers and threads, as those of 0.1.0 do."""
    return start_version == 1


def get_worker_reordering(snapshot: State, thread_count: int) -> Callable[[Any, Any], Any] | None:
    """Return the function that maps a worker's topics in `snapshot` to its tokens, or None if they match."""
    return (
        partial(_reorder_topics, thread_count=thread_count) if snapshot and "order" not in snapshot else None
    )


def _reorder_topics(topics: Any, tokens: Any, thread_count: int) -> Any:
    """Return the topics of a checkpoint of 0.1.0 in the order of `tokens`.

    That release assigned the words, by descending frequency, to a group for each thread, in the order
    0, 1, 2, 2, 1, 0. It sorted a document's tokens by group, and then by frequency.
    """
    n_words, lengths = len(tokens.frequencies), np.diff(tokens.offsets)
    n_groups = max(1, min(thread_count, len(topics) // 50_000, len(lengths), n_words))
    phases = np.arange(n_words) % (2 * n_groups)
    by_group = np.argsort(np.minimum(phases, 2 * n_groups - 1 - phases), kind="stable")
    ranks = np.argsort(np.argsort(-tokens.frequencies, kind="stable")[by_group])
    documents = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
    reordered = np.empty_like(topics)
    reordered[np.argsort(documents << 32 | ranks[tokens.words])] = topics
    return reordered
