"""Times as people write them, turned into numbers that can be sorted and subtracted."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils import validation

_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_SECONDS_OF_EPOCH = 6e8, 4.2e9  # from 1989 to 2103
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d+|[a-z]+)[-/. ]+(\d+|[a-z]+)[-/., ]+(\d+)"
    r"(?:[ t:,]+(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?([ap]m)?)? ?(z|utc|gmt|[-+]\d\d:?\d\d)?"
)
_COMPACT = re.compile(r"(19[7-9]\d|20\d\d)(\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d)?")
_SHORT_DATE = re.compile(r"\d\d[-/]\d\d[-/]\d\d(?!\d)")
_DOTTED_CLOCK = re.compile(r"[ T]\d\d(:\d\d)?[.,]\d")
_GAP = re.compile(r"\s*(\d+\.?\d*)\s*([a-z]+)\s*", re.IGNORECASE)
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86_400),
    **dict.fromkeys(["w", "week", "weeks"], 604_800),
}


class BadTime(ValueError):
    """The caller knows the row of the value at `position`."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


class Times(NamedTuple):
    values: NDArray[Any]
    are_dates: bool  # Then they are in microseconds since 1970.

    def in_own_unit(self, gap: timedelta | float) -> float:
        if not isinstance(gap, timedelta):
            if self.are_dates:
                raise ValueError(f'The times are dates, so gap needs a unit, such as gap="{gap:g}min".')
            return gap
        if self.are_dates:
            return gap / _MICROSECOND
        for per_second in 1, 10**3, 10**6, 10**9:
            low, high = (per_second * bound for bound in _SECONDS_OF_EPOCH)
            if low <= self.values.min() and self.values.max() <= high:
                return gap.total_seconds() * per_second
        raise ValueError(
            f"The times run from {self.values.min()} to {self.values.max()}, which is no Unix time, so their "
            "unit is unknown. Give gap as a number in that unit."
        )

    def shown(self, positions: NDArray[Any]) -> NDArray[Any]:
        chosen: NDArray[Any] = self.values[positions]
        return chosen.astype("M8[us]") if self.are_dates else chosen


def checked_gap(gap: Any) -> timedelta | float:
    if isinstance(gap, np.timedelta64):
        gap = gap.astype("m8[us]").item()
    if isinstance(gap, str):
        if not (found := _GAP.fullmatch(gap)) or found[2] == "M" or found[2].lower() not in _UNITS:
            raise ValueError(f'gap must be a time such as "30min", "2h" or "1d", or a number, not {gap!r}.')
        gap = timedelta(seconds=float(found[1]) * _UNITS[found[2].lower()])
    if not isinstance(gap, timedelta):
        return validation.real("gap", gap, 0)
    if gap < timedelta(0):
        raise ValueError(f"gap must not be negative, and is {gap}.")
    return gap


def parse_times(cells: list[Any], dayfirst: bool | None) -> Times:
    """All must be numbers, or all dates. The order of day and month is the one that suits every date."""
    numbers = list(map(_number, cells))
    if None not in numbers:
        if moments := _compact_dates(numbers):
            return Times(_microseconds(moments, cells), True)
        if not np.isfinite(values := np.array(numbers, float)).all():
            raise BadTime(at := int(np.isfinite(values).argmin()), f"{cells[at]!r} is no time.")
        is_exact = all(isinstance(number, int) and abs(number) < 2**62 for number in numbers)
        return Times(np.array(numbers, np.int64) if is_exact else values, False)
    readings = [[_moment(cell, order) for cell in cells] for order in _orders(cells, dayfirst)]
    if not (whole := [moments for moments in readings if None not in moments]):
        raise _unreadable(cells, readings, dayfirst)
    if dayfirst is None and len(whole) == 1 and all(map(_may_start_with_year, cells)):
        advice = "If it is the day, pass dayfirst=True. If it is the year, write that in full."
        raise BadTime(0, f"{cells[0]!r} may have the day or the year first. {advice}")
    if whole[0] != whole[-1]:
        at = next(at for at, (one, other) in enumerate(zip(*whole, strict=True)) if one != other)
        raise BadTime(
            at,
            f"{cells[at]!r} may have the day or the month first, and no other date settles it. "
            "Pass dayfirst=True or dayfirst=False.",
        )
    return Times(_microseconds(whole[0], cells), True)


def _orders(cells: list[Any], dayfirst: bool | None) -> list[bool]:
    if dayfirst is not None:
        return [dayfirst]
    return (
        [True, False] if any(isinstance(cell, str) and not cell[:4].isdecimal() for cell in cells) else [True]
    )


def _number(cell: Any) -> float | None:
    if isinstance(cell, str):
        if cell.isdecimal() and len(cell) < 20:
            return int(cell)
        return float(cell) if _NUMBER.fullmatch(cell) else None
    if isinstance(cell, bool | np.timedelta64) or not isinstance(cell, Real | Decimal):
        return None
    return int(cell) if isinstance(cell, int | np.integer) else float(cell)


def _compact_dates(numbers: list[Any]) -> list[datetime] | None:
    """If all are written as 20261231, with or without hours, minutes and seconds."""
    moments, size = [], len(str(numbers[0]))
    for text in map(str, numbers):
        if len(text) != size or not (found := _COMPACT.fullmatch(text)):
            return None
        try:
            moments.append(datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups("00"))))
        except ValueError:
            return None
    return moments


def _may_start_with_year(cell: Any) -> bool:
    """As 24/01/31 may."""
    return isinstance(cell, str) and bool(_SHORT_DATE.match(cell)) and _moment(f"20{cell}", True) is not None


def _moment(cell: Any, dayfirst: bool) -> datetime | None:
    if isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]").item()
    if isinstance(cell, date):
        return cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
    if not isinstance(cell, str):
        return None
    with suppress(ValueError):
        if not _DOTTED_CLOCK.search(cell):  # Python would read 10.30 as a fraction of a second.
            return datetime.fromisoformat(cell)
    with suppress(ValueError):
        return datetime.fromisoformat(_as_iso(" ".join(cell.lower().split()), dayfirst))
    return None


def _as_iso(text: str, dayfirst: bool) -> str:
    if not (found := _WRITTEN.fullmatch(text)):
        raise ValueError(text)
    first, second, last, hour, minute, seconds, half, zone = found.groups("")
    if len(first) == 4 and first.isdecimal():
        year, month, day = first, second, last
    elif second.isalpha() or (dayfirst and not first.isalpha()):
        day, month, year = first, second, last
    else:
        month, day, year = first, second, last
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    names = [number for number, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    if half and not 0 < int(hour) <= 12:
        raise ValueError(text)
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    clock = f"{hours:02}:{minute or '00'}:{seconds or '00'}{'Z' if zone.isalpha() else zone}"
    return f"{year}-{names[0] if names else int(month):02}-{int(day):02}T{clock}"


def _unreadable(cells: list[Any], readings: list[list[datetime | None]], dayfirst: bool | None) -> BadTime:
    at = max(moments.index(None) for moments in readings)
    if _number(cells[at]) is not None:  # In a column of numbers, the fault is the first that is none.
        at = next(
            (i for i, cell in enumerate(cells) if _number(cell) is None and not _moment(cell, True)), at
        )
    if _moment(cells[at], True) or _moment(cells[at], False):
        rule = "the other dates have" if dayfirst is None else f"dayfirst={dayfirst} has"
        return BadTime(at, f"{cells[at]!r} has its day and month in another order than {rule}.")
    return BadTime(at, f"{cells[at]!r:.60} is not read as a time. Write it like 2026-12-31 23:59:59.")


def _microseconds(moments: list[Any], cells: list[Any]) -> NDArray[np.int64]:
    has_zone = [moment.tzinfo is not None for moment in moments]
    if len(set(has_zone)) > 1:
        at = has_zone.index(not has_zone[0])
        raise BadTime(
            at, f"of {cells[0]!r} and {cells[at]!r} only one has a time zone. Give all one, or none."
        )
    epoch = _EPOCH.replace(tzinfo=UTC) if any(has_zone) else _EPOCH
    return np.array([(moment - epoch) // _MICROSECOND for moment in moments], np.int64)
