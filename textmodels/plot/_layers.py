"""Places a directed acyclic graph in layers, by the method of Sugiyama, Tagawa and Toda (1981)."""

from typing import NamedTuple, TypeAlias

from .._utils.optional_dependencies import require

Point: TypeAlias = tuple[float, int]  # the horizontal position, and the layer from the top

_LANE = 0.07  # the width of an arc that crosses a layer, as a share of a node's


class Places(NamedTuple):
    nodes: list[Point]
    routes: dict[tuple[int, int], list[Point]]  # for each arc, its point in each layer from parent to child


def layered(parents: list[list[int]], spacing: float) -> Places:
    """Connected components stand side by side. `spacing` is the least distance between two nodes."""
    arcs = [(parent, child) for child, own in enumerate(parents) for parent in own]
    in_arcs = {node for arc in arcs for node in arc}
    from_edges = require("fast_sugiyama", "plot.network", "plot").from_edges
    components = from_edges(arcs, vertex_spacing=1, dummy_vertices=True, dummy_size=_LANE) if arcs else []
    nodes: dict[int, Point] = {}
    routes, left = {}, 0.0
    for positions, _, _, links in components:
        xs, ys = zip(*(position for _, position in positions), strict=True)
        smallest, top = min(xs), max(ys)
        points = {node: (left + spacing * (x - smallest), round(top - y)) for node, (x, y) in positions}
        left += spacing * (max(xs) - smallest + 1)
        nodes |= {node: point for node, point in points.items() if node in in_arcs}
        below = {upper: lower for upper, lower in links if upper not in in_arcs}  # The others are dummies.
        for upper, lower in links:
            if upper in in_arcs:
                route = [upper, lower]
                while route[-1] in below:
                    route.append(below[route[-1]])
                routes[upper, route[-1]] = [points[node] for node in route]
    alone = [node for node in range(len(parents)) if node not in nodes]
    nodes |= {node: (left + spacing * i, 0) for i, node in enumerate(alone)}
    return Places([nodes[node] for node in range(len(parents))], routes)
