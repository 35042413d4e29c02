"""The report's charts, as HTML and SVG. All of the user's text passes through `shown`."""

import html
from typing import Any

import numpy as np

from .._utils.types import Doubles
from .effects import Trends

COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"  # after Okabe and Ito
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 380, 170, 40, 372, 10, 148


def shown(value: object, longest: int = 60) -> str:
    text = "".join(
        mark if mark.isprintable() else " "
        for mark in (f"{value:.6g}" if isinstance(value, float) else str(value))[: longest + 1]
    )
    return html.escape(text if len(text) <= longest else text[: longest - 1] + "…")


def bar(label: str, share: float, scale: float, interval: tuple[float, float] = (np.nan, np.nan)) -> str:
    """`label` is HTML, and a share of `scale` fills the bar."""
    low, high = (min(100, 100 * end / scale) for end in interval)
    whisker = f'<b style="left:{low:.1f}%;width:{high - low:.1f}%"></b>' * bool(np.isfinite(interval).all())
    if np.isnan(share):
        return f'<div class="bar"><span>{label}</span><span></span><span>none</span></div>'
    filled = f'<i style="width:{100 * share / scale:.1f}%"></i>'
    return (
        f'<div class="bar"><span>{label}</span><span>{filled}{whisker}</span><span>{share:.1%}</span></div>'
    )


def group_bars(trends: Trends, topic: int) -> str:
    shares, lows, highs = (values[:, 0, topic] for values in trends.estimates)
    scale = _scale(shares, highs)
    rows = zip(trends.groups, shares, zip(lows, highs, strict=True), strict=True)
    return "".join(bar(shown(group), share, scale, interval) for group, share, interval in rows)


def trend_chart(trends: Trends, topic: int, title: str) -> str:
    """A line for each group, with a band for its interval. Both break where the group has no documents."""
    shares, lows, highs = (values[:, :, topic] for values in trends.estimates)
    places, scale = trends.places, _scale(shares, highs)
    along = np.arange(len(places), dtype=float) if places.dtype == object else places.astype(float)
    xs = _LEFT + 4 + (along - along[0]) / (np.ptp(along) or 1) * (_RIGHT - _LEFT - 8)

    def ys(values: Any) -> Any:
        return _BOTTOM - np.minimum(values / scale, 1) * (_BOTTOM - _TOP)

    parts = [
        f'<path class="rule" d="M{_LEFT} {ys(level):.0f}H{_RIGHT}"/>'
        f'<text x="{_LEFT - 4}" y="{ys(level) + 4:.0f}" text-anchor="end">{100 * level:g}%</text>'
        for level in (0, scale / 2, scale)
    ]
    ticks = {0: "start", len(xs) - 1: "end"} if len(xs) > 1 else {0: "start"}
    if abs(xs[middle := int(np.argmin(abs(xs - xs.mean())))] - xs[[0, -1]].mean()) < 50:
        ticks.setdefault(middle, "middle")
    parts += [
        f'<text x="{xs[at]:.0f}" y="{_HEIGHT - 5}" text-anchor="{side}">{_tick(places, at)}</text>'
        for at, side in ticks.items()
    ]
    for colour, share, low, high in zip(COLOURS, shares, lows, highs, strict=False):
        bands = "".join(
            _path([*xs[run], *xs[run][::-1]], ys(np.append(low[run], high[run][::-1]))) + "Z"
            for run in _runs(low)
        )
        lines = "".join(_path(xs[run], ys(share[run])) for run in _runs(share))
        dots = "".join(_path([x], [y]) + "h0" for x, y in zip(xs, ys(share), strict=True) if np.isfinite(y))
        paths = (
            f'<path class="band" d="{bands}"/><path class="line" d="{lines}"/><path class="dots" d="{dots}"/>'
        )
        parts.append(f'<g color="{colour}">{paths}</g>')
    keys = zip(COLOURS, trends.groups, strict=False)
    legend = "".join(
        f'<span><i style="background:{colour}"></i>{shown(group)}</span> '
        for colour, group in keys
        if group is not None
    )
    opening = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
    return f'{opening}{"".join(parts)}</svg><p class="legend">{legend}</p>'


def _scale(shares: Doubles, highs: Doubles) -> float:
    """A round top for the axis. A very wide interval is cut off there."""
    largest = np.nanmax(shares, initial=1e-3)
    needed = min(np.nanmax(highs, initial=largest), 1.5 * largest, 1)
    return next(
        top
        for power in (1e-3, 1e-2, 1e-1)
        for step in (1, 2, 3, 4, 6, 8, 10)
        if (top := step * power) >= needed
    )


def _tick(places: Any, at: int) -> str:
    if places.dtype.kind == "M":
        return str(places[at].astype("M8[D]" if np.ptp(places) > np.timedelta64(3, "D") else "M8[m]"))
    is_wide = places.dtype.kind == "f" and np.ptp(places) > 20
    return f"{places[at]:.0f}" if is_wide else shown(places[at : at + 1].tolist()[0], 16)


def _runs(values: Doubles) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _path(xs: Any, ys: Any) -> str:
    return "M" + " ".join(f"{x:.0f} {y:.1f}" for x, y in zip(xs, ys, strict=True))
