"""Word vectors in the plane of their two principal components."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils import validation
from .._utils.types import Doubles, Key
from ..vectors.keyed_vectors import KeyedVectors, vectors_of
from ..vectors.lookup import report_nonfinite_key
from ..vectors.search import unit_rows
from ._canvas import axes, label_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELS = 500


def words(
    vectors: Any, keys: Key | Iterable[Key] | None = None, *, neighbours: int = 0, ax: "Axes | None" = None
) -> "Axes":
    """`keys` (default: the first 50) of `KeyedVectors` or a model, each in a colour with its `neighbours`."""
    space, count = vectors_of(vectors), validation.integer("neighbours", neighbours, minimum=0)
    chosen = space.index_to_key[:50] if keys is None else keys
    own = [validation.key(key) for key in ([chosen] if validation.is_key(chosen) else chosen)]  # type: ignore[union-attr]
    groups = {key: group if count else 0 for group, key in enumerate(own)}
    for group, near in enumerate(space.nearest(own, count)[0].tolist()):
        groups |= {key: group for key in near if key not in groups}
    points, ax = _projected(space, list(groups), ax)
    sizes = [60 if count and key in own else 18 for key in groups]
    ax.scatter(points[:, 0], points[:, 1], sizes, [f"C{group}" for group in groups.values()], linewidths=0)
    label_points(ax, points, list(groups), fontsize=9)
    return ax


def analogies(vectors: Any, pairs: Iterable[tuple[Key, Key]], *, ax: "Axes | None" = None) -> "Axes":
    """An arrow from the first key of each pair to the second. Pairs in one relation give parallel arrows."""
    pairs = list(pairs)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise TypeError('pairs must be a list such as [("man", "woman"), ("king", "queen")].')
    keys = list(dict.fromkeys(key for pair in pairs for key in pair))
    points, ax = _projected(vectors_of(vectors), keys, ax)
    shafts = []
    for pair in pairs:
        tail, head = (tuple(points[keys.index(key)]) for key in pair)
        ax.annotate(
            "", head, tail, arrowprops={"arrowstyle": "-|>", "color": "0.6", "shrinkA": 4, "shrinkB": 4}
        )
        shafts.append(np.linspace(tail, head, 40)[1:-1])
    heads = {second for _, second in pairs}
    ax.scatter(points[:, 0], points[:, 1], 24, ["C1" if key in heads else "C0" for key in keys], linewidths=0)
    label_points(ax, points, keys, shafts, fontsize=10)
    return ax


def _projected(space: KeyedVectors, keys: list[Key], given: "Axes | None") -> tuple[Doubles, "Axes"]:
    """Of the unit vectors. The axes say how much of the spread the picture keeps."""
    if not 0 < len(keys) <= _MAX_LABELS:
        raise ValueError(f"A picture has room for 1 to {_MAX_LABELS} words, not {len(keys):,}.")
    with report_nonfinite_key(space.index_to_key, space.vectors):
        units = unit_rows(space[keys]).astype(np.float64)
    left, lengths, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    points = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2]
    points *= np.where(points[0] > 0, -1, 1)
    shares = (points**2).sum(axis=0) / (np.sum(lengths**2) or 1)
    ax = axes(given)
    ax.set(xticks=[], yticks=[], xlabel=f"first component ({shares[0]:.0%} of the variance)")
    ax.set(ylabel=f"second component ({shares[1]:.0%})", xmargin=0.12, ymargin=0.08)
    return points, ax
