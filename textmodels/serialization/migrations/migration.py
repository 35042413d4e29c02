"""The description of one change to the stored form of some classes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

State: TypeAlias = dict[str, Any]


class Migration(NamedTuple):
    """Applies to files, pickles and checkpoints that are older than `version`.

    Pickles before version 3 do not record their version, so a migration to version 2 also receives pickles
    that are already in version 2, and must leave them unchanged.
    """

    version: int
    class_names: Sequence[str]
    added_params: Mapping[str, Any] = {}
    """New constructor parameters, each with the value that gives the earlier behaviour."""
    old_defaults: Mapping[str, Any] = {}
    """The earlier defaults of parameters whose default changed. An older checkpoint resumes with these."""
    added_keys: Mapping[str, Any] = {}
    """New stored keys, each with its value for an older model, both in a file and in a pickle."""
    convert_file: Callable[[State], None] | None = None
    """Mutates the state of a file, after the additions."""
    convert_pickle: Callable[[State, State], None] | None = None
    """Mutates a pickle's public attributes and its declared fields, after the additions."""
