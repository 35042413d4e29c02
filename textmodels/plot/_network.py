"""A Bayesian network in layers, with a bar for each state."""

from typing import TYPE_CHECKING

import numpy as np

from ..bayes.graph import Graph
from ..bayes.network import BayesianNetwork, Names, get_graph, has_tables
from ..bayes.variable import Evidence, Label
from ..tables.cell_normalization import is_missing
from ._canvas import axes, literal
from ._layers import layered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _ROW, _GAP, _RISE = 1.7, 0.17, 0.22, 0.5  # in inches
_MAX_STATES, _MAX_VARIABLES = 6, 150


def network(
    net: BayesianNetwork,
    evidence: Evidence | None = None,
    *,
    around: Names | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Each variable with its marginal given `evidence`, or only its name while a table is missing.

    Observed variables are orange. `around` keeps a variable, or several, and their Markov blankets.
    """
    graph = get_graph(net)
    shown = _shown(graph, around)
    names, place_of = graph.named(shown), {variable: place for place, variable in enumerate(shown)}
    posterior = net.query(names, evidence) if evidence is not None or has_tables(net) else None
    marginals = [{} if posterior is None else posterior[name] for name in names]
    observed = {
        name for name, state in ({} if evidence is None else evidence).items() if not is_missing(state)
    }
    parents = [[place_of[parent] for parent in graph.parents[own] if parent in place_of] for own in shown]
    places = layered(parents, _WIDTH + _GAP)
    heights = [_ROW * (1.3 + min(len(marginal), _MAX_STATES)) for marginal in marginals]
    layer_heights = np.zeros(1 + max(layer for _, layer in places.nodes))
    np.maximum.at(layer_heights, [layer for _, layer in places.nodes], heights)
    tops = -np.cumsum([0, *(layer_heights + _RISE)])
    xs = [x for route in [places.nodes, *places.routes.values()] for x, _ in route]
    left, right, bottom = min(xs) - _WIDTH / 2 - 0.1, max(xs) + _WIDTH / 2 + 0.1, tops[-1]
    ax = axes(ax, right - left, max(0.6, _RISE - bottom - 0.6))
    ax.set(xlim=(left, right), ylim=(bottom + _RISE - 0.1, 0.1))
    ax.set_axis_off()
    for name, marginal, (x, layer), height in zip(names, marginals, places.nodes, heights, strict=True):
        _draw_variable(ax, name, marginal, x - _WIDTH / 2, tops[layer], height, name in observed)
    for (parent, _), (*above, (x, layer)) in places.routes.items():
        path = [(lane, y) for lane, crossed in above for y in (tops[crossed], tops[crossed + 1] + _RISE)]
        path[0] = path[0][0], path[0][1] - heights[parent]  # It starts below the parent's box.
        ax.plot(*zip(*path, strict=True), color="0.45", linewidth=1)
        arrow = {"arrowstyle": "-|>", "color": "0.45", "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", (x + 0.6 * np.tanh((path[-1][0] - x) / 3), tops[layer]), path[-1], arrowprops=arrow)
    if posterior is not None and posterior.method != "exact":
        ax.set_title("by Gibbs sampling" + ("" if posterior.converged else ", NOT converged"), fontsize=9)
    return ax


def _shown(graph: Graph, around: Names | None) -> list[int]:
    centres = range(len(graph)) if around is None else graph.numbers(around)
    shown = {*centres} if around is None else {*centres}.union(*map(graph.blanket, centres))
    if not shown:
        raise ValueError("There is no variable to draw.")
    if len(shown) > _MAX_VARIABLES:
        hint = " Draw a variable's neighbourhood with around=." if around is None else ""
        raise ValueError(f"A picture has room for {_MAX_VARIABLES} variables, not {len(shown):,}.{hint}")
    return sorted(shown)


def _draw_variable(
    ax: "Axes",
    name: str,
    marginal: dict[Label, float],
    left: float,
    top: float,
    height: float,
    observed: bool,
) -> None:
    rows = list(marginal.items())
    if len(rows) > _MAX_STATES:
        rows = sorted(rows, key=lambda row: -row[1])[: _MAX_STATES - 1]
        rows.append((f"{len(marginal) - len(rows)} others", max(0, 1 - sum(p for _, p in rows))))
    colour = "C1" if observed else "C0"
    ax.bar(left, height, _WIDTH, top - height, align="edge", color="white", edgecolor=colour, linewidth=1)
    ax.text(
        left + _WIDTH / 2,
        top - 0.65 * _ROW,
        literal(name, 20),
        ha="center",
        va="center",
        size=8,
        weight="bold",
    )
    middles = top - _ROW * (1.7 + np.arange(len(rows)))
    ax.barh(
        middles, [p * (_WIDTH - 0.08) for _, p in rows], 0.8 * _ROW, left=left + 0.04, color=colour, alpha=0.3
    )
    for y, (state, p) in zip(middles, rows, strict=True):
        ax.text(left + 0.07, y, literal(state, 17), va="center", size=7.5)
        ax.text(left + _WIDTH - 0.07, y, _percent(p), ha="right", va="center", size=7.5)


def _percent(chance: float) -> str:
    """What is possible never shows as 0%, and what is uncertain never as 100%."""
    if 0 < chance < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= chance < 1 - 1e-12 else f"{chance:.1%}"
