"""Sessions from a table of events."""

from collections.abc import Hashable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .._utils import validation
from .._utils.errors import warn
from .._utils.progress import progress_bar
from .._utils.types import Ids, Key, Longs
from ..tables import readers
from ..tables.cell_normalization import is_missing
from ..tables.table import Table
from .encoded import Encoded, rank
from .identifiers import NO_VALUE, IdNumbering, identifier
from .times import BadTime, Times, checked_gap, parse_times

_ROWS_AT_ONCE = 1 << 16


class _Events(NamedTuple):
    sessions: Ids
    items: Ids
    times: Times | None
    session_keys: list[Key]
    item_keys: list[Key]


def read_sessions(
    source: Any, labels: list[Hashable], gap: object, dayfirst: bool | None, written: readers.TableFormat
) -> tuple[Encoded, Table]:
    """`labels` are the session's, the item's and perhaps the time's. The table has a row for each session."""
    if gap is not None and len(labels) < 3:
        raise ValueError("gap needs the column of times: pass time=...")
    longest_gap = None if gap is None else checked_gap(gap)
    dayfirst = None if dayfirst is None else validation.flag("dayfirst", dayfirst)
    with readers.table_of(source, written, labels) as table:
        events, names = _read(table, labels, dayfirst), list(map(table.name_of, labels))
    times = np.arange(len(events.items)) if events.times is None else events.times.values
    by_time = np.argsort(times, kind="stable")
    ranks = np.argsort(events.sessions[by_time], kind="stable")  # each event's place in time, by session
    order = by_time[ranks]
    is_first = np.diff(events.sessions[order], prepend=-1) != 0
    if longest_gap is not None and events.times is not None:
        is_first[1:] |= np.diff(times[order]) > events.times.in_own_unit(longest_gap)
    started = ranks[is_first][np.cumsum(is_first) - 1]  # for each event, the place in time of its session
    by_start = np.argsort(started, kind="stable")
    order, starts = order[by_start], np.flatnonzero(is_first[by_start])
    about: dict[Hashable, Any] = {
        names[0]: [events.session_keys[at] for at in events.sessions[order[starts]]]
    }
    if events.times is not None:
        about[names[2]] = events.times.shown(order[starts])
    return rank(events.items[order], np.append(starts, len(order)), events.item_keys, None, 1), Table(about)


def _read(table: readers.TableReader, labels: list[Hashable], dayfirst: bool | None) -> _Events:
    sessions, items, moments = IdNumbering(), IdNumbering(), _Moments()
    parts: list[tuple[Ids, Ids, Longs]] = []
    rows, n_rows, left_out = table.rows(labels, sparse=labels), 0, _LeftOut()
    with progress_bar(None, "Reading", "events") as bar:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            own_sessions, own_items = (_identifiers(table, some, column) for column in (0, 1))
            kept = left_out.sift(some, own_sessions, own_items)
            ids = (
                sessions.number([own_sessions[at] for at in kept]),
                items.number([own_items[at] for at in kept]),
            )
            parts.append((*ids, moments.number(table, [some[at] for at in kept] if len(labels) > 2 else [])))
            n_rows += len(some)
            bar.advance(len(some))
    left_out.report(table, labels, n_rows)
    if not items.index:
        raise table.error(None, f"no row has both {labels[0]!r} and {labels[1]!r}.")
    session_ids, item_ids, moment_ids = map(np.concatenate, zip(*parts, strict=True))
    times = moments.times(table, moment_ids, dayfirst) if len(labels) > 2 else None
    return _Events(session_ids, item_ids, times, sessions.keys(), items.keys())


def _identifiers(table: readers.TableReader, rows: list[Any], column: int) -> list[Key | None]:
    found: list[Key | None] = []
    as_text, no_value = table.is_file, NO_VALUE if table.is_spelt else ()
    try:
        for _, _, cells in rows:
            key = identifier(cells[column], as_text)
            found.append(None if key in no_value else key)
    except TypeError as error:
        raise table.error(rows[len(found)][1], error) from None
    return found


class _LeftOut:
    """The rows that lack a session or an item."""

    def __init__(self) -> None:
        self._counts, self._first_place = [0, 0], None

    def sift(self, rows: list[Any], sessions: list[Key | None], items: list[Key | None]) -> list[int]:
        """The positions of the other rows. One that is wholly blank is not counted."""
        kept = []
        for at, (session, item) in enumerate(zip(sessions, items, strict=True)):
            if session is not None and item is not None:
                kept.append(at)
            elif any(not isinstance(cell, str) or cell for cell in rows[at][2]):
                self._counts[session is not None] += 1
                self._first_place = rows[at][1] if self._first_place is None else self._first_place
        return kept

    def report(self, table: readers.TableReader, labels: list[Hashable], n_rows: int) -> None:
        if causes := [f"{n:,} lack {label!r}" for n, label in zip(self._counts, labels, strict=False) if n]:
            warn(
                f"{table.name}: {sum(self._counts):,} of {n_rows:,} rows are left out, since "
                f"{' and '.join(causes)}. The first is {table.unit} {self._first_place}."
            )


class _Moments:
    """Each distinct time is parsed once."""

    def __init__(self) -> None:
        self._index: dict[Any, int] = {}
        self._places: list[int] = []

    def number(self, table: readers.TableReader, rows: list[Any]) -> Longs:
        ids = np.empty(len(rows), np.int64)
        for at, (_, place, (_, _, cell)) in enumerate(rows):
            cell = repr(cell) if isinstance(cell, list | dict) else cell
            ids[at] = number = self._index.setdefault(cell, len(self._index))
            if number == len(self._places):
                if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
                    raise table.error(place, "this event has no time. Give it one, or remove the row.")
                self._places.append(place)
        return ids

    def times(self, table: readers.TableReader, ids: Longs, dayfirst: bool | None) -> Times:
        try:
            times = parse_times(
                [cell.strip() if isinstance(cell, str) else cell for cell in self._index], dayfirst
            )
        except BadTime as error:
            raise table.error(self._places[error.position], error) from None
        return times._replace(values=times.values[ids])
