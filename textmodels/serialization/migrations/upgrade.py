"""Applies the migrations to the contents of a file or a pickle."""

import copy
from collections.abc import Iterator

from .. import FORMAT_VERSION
from . import adapters, embeddings, sessions, text, topics
from .migration import Migration, State

_MIGRATIONS = sorted(
    text.MIGRATIONS + topics.MIGRATIONS + embeddings.MIGRATIONS + sessions.MIGRATIONS + adapters.MIGRATIONS,
    key=lambda migration: migration.version,
)


def select_migrations(stored_name: str, version: int) -> Iterator[Migration]:
    """Yield the migrations that bring the class from `version` to the current one, oldest first."""
    for migration in _MIGRATIONS:
        if migration.version > version and stored_name in migration.class_names:
            yield migration


def upgrade_file(stored_name: str, version: int, state: State) -> None:
    for migration in select_migrations(stored_name, version):
        _apply_additions(migration, state.get("params", {}), state)
        if migration.convert_file:
            migration.convert_file(state)


def upgrade_pickle(stored_name: str, version: int, attributes: State, state: State) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This pickle of a {stored_name} has format version {version}, and this release of textmodels "
            f"reads up to version {FORMAT_VERSION}. Use a newer release."
        )
    for migration in select_migrations(stored_name, version):
        _apply_additions(migration, attributes, state)
        if migration.convert_pickle:
            migration.convert_pickle(attributes, state)


def _apply_additions(migration: Migration, params: State, state: State) -> None:
    for target, additions in (params, migration.added_params), (state, migration.added_keys):
        for name, value in additions.items():
            target.setdefault(name, copy.copy(value))
