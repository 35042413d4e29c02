"""What the user knows of the graph: required and forbidden arcs, and tiers."""

import math
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.key_errors import UnknownKey
from ...tables import readers
from ..graph import Graph
from ..variable import Variable, checked_variable, listed
from .variables import Sample

Arcs: TypeAlias = Iterable[Any]  # (parent, child) pairs, or a table with a row for each arc
Tiers: TypeAlias = Iterable[str | Iterable[str]] | None

MAX_CELLS = 2**20  # of a table in the search
_MAX_PARENTS = 19  # More would not fit in that table.
_ARC_COLUMNS = ("from", "to"), ("parent", "child"), ("source", "target"), ("0", "1")


class Constraints(NamedTuple):
    required: Graph
    allowed: NDArray[np.bool_]  # [child, parent]
    max_parents: int


def with_arcs(sample: Sample, arcs: Arcs, argument: str) -> list[Variable]:
    """Parents come in the order of the arcs."""
    parents: dict[str, dict[str, None]] = {variable.name: {} for variable in sample.variables}
    for parent, child in _checked_arcs(sample, arcs, argument):
        parents[child][parent] = None
    return [checked_variable(own.name, own.states, list(parents[own.name])) for own in sample.variables]


def checked_constraints(
    sample: Sample, required: Arcs, forbidden: Arcs, tiers: Tiers, max_parents: object
) -> Constraints:
    limit = validation.integer("max_parents", max_parents, minimum=0)
    variables = with_arcs(sample, sorted(_checked_arcs(sample, required, "required")), "required")
    try:
        graph = Graph(variables)
    except ValueError as error:
        raise ValueError(f"The required arcs contradict each other. {error}") from None
    tier_of = _tiers(sample, tiers, graph)
    is_backward = tier_of[:, None] < tier_of
    is_forbidden = np.eye(len(graph), dtype=bool)
    for source, target in _checked_arcs(sample, forbidden, "forbidden"):
        is_forbidden[graph.index[target], graph.index[source]] = True
    for child, parents in enumerate(graph.parents):
        for parent in parents:
            arc = f"The arc {graph.names[parent]} -> {graph.names[child]}"
            if is_forbidden[child, parent]:
                raise ValueError(f"{arc} is both required and forbidden.")
            if is_backward[child, parent]:
                raise ValueError(f"{arc} is required, and points to an earlier list of tiers.")
        if len(parents) > limit:
            raise ValueError(
                f"{graph.names[child]!r} has {len(parents)} required parents, and max_parents={limit}."
            )
        if len(parents) > _MAX_PARENTS or math.prod(graph.sizes[v] for v in (child, *parents)) > MAX_CELLS:
            raise ValueError(
                f"The required parents of {graph.names[child]!r} are over {_MAX_PARENTS}, or give its table "
                f"over {MAX_CELLS:,} cells."
            )
    is_constant = np.array(graph.sizes) == 1  # Its arcs would cost nothing, and so come and go by chance.
    allowed = ~(is_forbidden | is_backward | is_constant | is_constant[:, None])
    return Constraints(graph, allowed, min(limit, _MAX_PARENTS, len(graph) - 1))


def _checked_arcs(sample: Sample, arcs: object, argument: str) -> list[tuple[str, str]]:
    known, pairs = {variable.name: 0 for variable in sample.variables}, []
    for arc in _iterate_arcs(arcs, argument):
        if isinstance(arc, Mapping):
            values = list(arc.values())
            arc = [values[index] for index in _find_arc_columns(list(arc), argument)]
        pair = list(arc) if isinstance(arc, tuple | list | np.ndarray) else []
        if len(pair) != 2:
            raise TypeError(f'{argument} must list pairs, as in [("parent", "child")], and has {arc!r:.60}.')
        parent, child = (_checked_name(name, known, sample, argument) for name in pair)
        pairs.append((parent, child))
    return pairs


def _iterate_arcs(arcs: Any, argument: str) -> Iterable[Any]:
    # NetworkX's view of edges is both a Mapping and a Set.
    if readers.is_frame(arcs) or (
        isinstance(arcs, Mapping) and not isinstance(arcs, Set) and _has_columns(arcs)
    ):
        frame = readers.Frame(arcs, readers.TableFormat())
        indices = _find_arc_columns(frame.header, argument) if frame.header else []
        return zip(*(readers.python_values(frame.column(index)) for index in indices), strict=True)
    return arcs if isinstance(arcs, Iterable) and not isinstance(arcs, str) else [arcs]


def _has_columns(mapping: Mapping[Any, Any]) -> bool:
    """Return False for a dict whose keys are the arcs."""
    return all(isinstance(key, str) for key in mapping)


def _find_arc_columns(header: list[Any], argument: str) -> list[int]:
    """Return the indices of the parent's column and the child's."""
    labels = [str(label).strip().lower() for label in header]
    for names in _ARC_COLUMNS:
        if all(labels.count(name) == 1 for name in names):
            return list(map(labels.index, names))
    raise TypeError(
        f'{argument} must list pairs, as in [("parent", "child")], or be a table with the columns from and '
        f"to, parent and child, or source and target; got the columns {listed(header)}."
    )


def _tiers(sample: Sample, tiers: Tiers, graph: Graph) -> NDArray[np.float64]:
    """The tier of each variable, or NaN, which is neither before nor after any."""
    if isinstance(tiers, str | set | frozenset | dict) or not isinstance(tiers, Iterable | None):
        raise TypeError(f"tiers must be a list of lists of variables, the earliest first, not {tiers!r:.60}.")
    tier_of = np.full(len(graph), np.nan)
    for number, tier in enumerate(() if tiers is None else tiers):
        for name in tier if isinstance(tier, Iterable) and not isinstance(tier, str) else [tier]:
            variable = graph.index[_checked_name(name, graph.index, sample, "tiers")]
            if tier_of[variable] < number:
                raise ValueError(f"{name!r} is in two lists of tiers.")
            tier_of[variable] = number
    return tier_of


def _checked_name(label: object, known: dict[str, int], sample: Sample, argument: str) -> str:
    if (name := str(label).strip()) in sample.left_out:
        raise ValueError(f"{argument} names {name!r}, which is left out, since it {sample.left_out[name]}.")
    if name not in known:
        raise UnknownKey(name, known, f"the columns, as each name in {argument} must be")
    return name
