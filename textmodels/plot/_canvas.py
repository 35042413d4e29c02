"""Axes, and text on them that stays text and stays legible."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils.optional_dependencies import require
from .._utils.types import Doubles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_GAPS = 4, 10, 18, 28, 42, 60  # points between a dot and its label


def axes(given: "Axes | None", width: float = 8, height: float = 5.5) -> "Axes":
    if given is None:
        pyplot = require("matplotlib.pyplot", "textmodels.plot", "plot")
        given = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    given.spines[["top", "right"]].set_visible(False)
    return given


def literal(value: object, longest: int = 40) -> str:
    """Matplotlib would read what stands between two dollar signs as a formula."""
    text = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in str(value))
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def label_points(
    ax: "Axes", points: Doubles, labels: Sequence[object], avoid: Sequence[Doubles] = (), **style: Any
) -> None:
    """Put each label at the nearest place that is clear of the edges, the dots and the earlier labels.

    `avoid` has further points to keep clear of.
    """
    ax.figure.figure.draw_without_rendering()
    dots, scale, frame = ax.transData.transform(points), ax.figure.dpi / 72, ax.get_window_extent().extents
    marks = ax.transData.transform(np.vstack([points, *avoid]))
    taken = np.hstack([marks - 3 * scale, marks + 3 * scale])  # boxes, in pixels
    for point, dot, label in zip(points, dots, labels, strict=True):
        probe = ax.text(0, 0, literal(label), **style)
        half = np.array(probe.get_window_extent().size) / 2 + scale / 2
        probe.remove()
        shifts = np.vstack(
            [_DIRECTIONS * (half + gap * scale / np.hypot(*_DIRECTIONS.T)[:, None]) for gap in _GAPS]
        )
        boxes = np.hstack([dot + shifts - half, dot + shifts + half])
        outside = 4 * half.prod() - _overlaps(boxes, np.array([frame]))
        best = int(np.argmin(np.round(_overlaps(boxes, taken) + outside, 3)))
        taken = np.vstack([taken, boxes[best]])
        line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3}
        ax.annotate(
            literal(label),
            tuple(point),
            tuple(shifts[best] / scale),
            textcoords="offset points",
            ha="center",
            va="center",
            arrowprops=line if best >= len(_DIRECTIONS) else None,
            in_layout=False,
            **style,
        )


def _overlaps(boxes: Doubles, others: Doubles) -> Doubles:
    """The area that each box shares with the others."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    areas: Doubles = sides.clip(0).prod(axis=2).sum(axis=1)
    return areas
