"""Opens a table however it is given: as a file, in memory, or as records."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ...io.files import File, StandardInput
from ...io.urls import to_local_path
from .base import TableFormat, TableReader
from .format_detection import is_frame, open_table, unwrapped
from .frames import Frame
from .records import Records


def file_of(source: object) -> File | None:
    """None if the source is in memory."""
    if isinstance(source, StandardInput):
        return source
    return unwrapped(to_local_path(source)) if isinstance(source, str | os.PathLike) else None


@contextmanager
def table_of(source: Any, written: TableFormat, labels: Iterable[Hashable]) -> Iterator[TableReader]:
    if (file := file_of(source)) is not None:
        with open_table(file, written, labels) as table:
            yield table
    elif is_frame(source) or isinstance(source, Mapping):
        yield Frame(source, written)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        yield Records.in_memory("The list", written, source)
    else:
        raise TypeError(f"A table or the path of one is needed, not {source!r:.60}.")
