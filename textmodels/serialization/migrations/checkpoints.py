"""Migrations of checkpoints: of their keys when opened, and of the arguments with which they resume."""

from ..._utils.types import PathLike, State
from .upgrade import select_migrations


def upgrade_checkpoint(version: int, state: State) -> None:
    """Add the keys that `version` lacks. A value of None is not compared with the resuming run's."""
    if version == 1:
        state |= {"rules": 1, "token_hash": None, "probe": None}
    if version < 3:
        state |= {"start_version": state.pop("rules"), "is_stopped": False}
        for migration in select_migrations(state["settings"]["model"], version):
            state["settings"] = {**migration.added_params} | state["settings"]


def get_old_defaults(stored_name: str, start_version: int) -> State:
    """Return the values that default arguments had in a run that started at `start_version`."""
    defaults: State = {}
    for migration in select_migrations(stored_name, start_version):
        defaults = {**migration.added_params, **migration.old_defaults} | defaults
    return defaults


def get_tokenizer_hint(start_version: int) -> str:
    """Return why the same text may mismatch a checkpoint of `start_version`, or "" if it cannot."""
    if start_version >= 3:
        return ""
    return (
        "An earlier release started the run, and a Corpus or Phrases that this release creates may tokenize "
        "the same text differently. To resume, pass the text itself or the Corpus that was saved then, or "
        f"read the text with a Tokenizer after setting tokenizer.version = {start_version}. "
    )


def has_combined_digest(state: State, probe: object) -> bool:
    """Return whether the checkpoint hashes the run's `probe` with the data, as 0.1.0 did for GloVe."""
    return probe is not None and state["probe"] is None and state["start_version"] == 1


def verify_combined_digest(path: PathLike | None, state: State, digest: str) -> str | None:
    """Return the text of a warning unless `digest` matches.

    The last bits of the probe depend on the CPU, so a mismatch does not prove that the data differ.
    """
    if state["data"] == digest:
        return None
    return (
        f"{path} was written by an earlier release on another kind of CPU, or for other data "
        "with as many words. It is resumed. If the data have changed, delete it and start afresh."
    )
