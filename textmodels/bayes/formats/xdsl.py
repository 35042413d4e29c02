"""GeNIe's XDSL, for chance, deterministic and noisy-MAX nodes."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..._utils.errors import warn
from ..._utils.memory import require_memory
from ..._utils.types import Doubles
from ..graph import Graph
from ..variable import ROUNDING, Variable
from . import elements
from .names import checked_name
from .source import Source, rows_of

COMMENT = elements.COMMENT
_UNSUPPORTED = {
    "decision": "this is an influence diagram: {!r} is a decision node.",
    "utility": "this is an influence diagram: {!r} is a utility node.",
    "mau": "this is an influence diagram: {!r} is a utility node.",
    "equation": "{!r} is a continuous node. Only discrete networks are supported.",
}


def read(source: Source) -> None:
    root = elements.parse(source, "smile")
    if dynamic := root.all("dynamic"):
        source.fail(dynamic[0].line, "this is a dynamic network. Unroll it in GeNIe first.")
    nodes = [(node.attributes.get("id", ""), node) for node in root.only(source, "nodes").children]
    for name, node in nodes:
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            other = "{!r} is a <" + node.tag + "> node. In GeNIe, change its type to a general chance node."
            source.fail(node.line, _UNSUPPORTED.get(node.tag, other).format(name))
        source.declare(node.line, name, _states(node))
    is_reversed = _is_by_agrum(source, root)
    for name, node in nodes:
        parents = " ".join(node.texts("parents")).split()
        if node.tag == "cpt":
            words = node.text(source, "probabilities").split()
            table = source.cells(node.line, name, parents[::-1] if is_reversed else parents, words)
            if is_reversed:
                table = table.transpose([*reversed(range(len(parents))), len(parents)])
        else:
            table = (_noisy_max if node.tag == "noisymax" else _deterministic)(source, node, name, parents)
        source.define(node.line, name, parents, table)


def _is_by_agrum(source: Source, root: elements.Element) -> bool:
    """aGrUM, and so pyAgrum, lets the first parent change fastest. GeNIe's own files have the last."""
    apps = (genie.attributes.get("app", "") for part in root.all("extensions") for genie in part.all("genie"))
    if not (found := re.search(r"(?i)agrum (\d{1,4})\.(\d{1,4})", " ".join(apps))):
        return False
    if (int(found[1]), int(found[2])) > (3, 3):
        warn(f"{source.path} is read as aGrUM 3.3 writes: the first parent changes fastest. Check a table.")
    return True


def _deterministic(source: Source, node: elements.Element, name: str, parents: list[str]) -> Doubles:
    results = node.text(source, "resultingstates").split()
    if len(results) != (rows := math.prod(source.family(node.line, name, parents)[1][:-1])):
        source.fail(node.line, f"{name!r} needs {rows:,} resulting states, and has {len(results):,}.")
    states = _states(node)
    return np.array([[state == result for state in states] for result in results], np.float64)


def _noisy_max(source: Source, node: elements.Element, name: str, parents: list[str]) -> Doubles:
    """Each parent, and a leak, proposes a state, and the earliest of those states wins (Diez, 1993).

    `strengths` lists each parent's states from the strongest on. `parameters` has a row for each of those,
    and then the leak's. A parent's last state proposes nothing.
    """
    *sizes, n_states = shape = source.family(node.line, name, parents)[1]
    require_memory(32 * math.prod(shape), f"Loading {source.path}", f"{name!r} has too many parents.")
    numbers = source.numbers(
        node.line, name, node.text(source, "parameters").split(), (sum(sizes) + 1) * n_states
    )
    rows, strengths = np.reshape(numbers, (-1, n_states)), " ".join(node.texts("strengths")).split()
    if not (rows >= 0).all() or not (abs(rows.sum(axis=1) - 1) <= ROUNDING).all():
        source.fail(node.line, f"a row of the parameters of {name!r} is not a distribution.")
    at_least = np.cumsum(rows[:, ::-1], axis=1)[:, ::-1]  # the chance of proposing this state or a later one
    table, start = at_least[-1], 0
    for size in sizes:
        order = strengths[start : start + size]
        if sorted(order) != sorted(map(str, range(size))) or rows[start + size - 1, :-1].any():
            source.fail(node.line, f"the strengths of {name!r} do not fit its parents and its parameters.")
        table = table[..., None, :] * at_least[start + np.argsort(list(map(int, order)))]
        start += size
    chances: Doubles = 0 - np.diff(table, append=0)
    return chances


def write(variables: Sequence[Variable]) -> Iterator[str]:
    yield f'{elements.DECLARATION}\n<smile version="1.0" id="unknown" numsamples="10000">\n  <nodes>'
    for variable in (variables[number] for number in Graph(variables).order):  # GeNIe needs parents first.
        yield f'    <cpt id="{_identifier(variable.name)}">'
        yield from (f'      <state id="{_identifier(state)}" />' for state in variable.states)
        if variable.parents:
            yield f"      <parents>{' '.join(variable.parents)}</parents>"
        yield f"      <probabilities>{' '.join(rows_of(variable))}</probabilities>\n    </cpt>"
    yield '  </nodes>\n  <extensions>\n    <genie version="1.0" name="unknown">'
    for place, variable in enumerate(variables):  # in rows of eight
        x, y = 20 + place % 8 * 120, 20 + place // 8 * 80
        yield f'      <node id="{variable.name}">\n        <name>{variable.name}</name>'
        yield '        <interior color="ffffff" />\n        <outline color="000000" />'
        yield '        <font color="000000" name="Arial" size="8" />'
        yield f"        <position>{x} {y} {x + 100} {y + 40}</position>\n      </node>"
    yield "    </genie>\n  </extensions>\n</smile>"


def _states(node: elements.Element) -> list[str]:
    return [state.attributes.get("id", "") for state in node.all("state")]


def _identifier(name: object) -> str:
    return checked_name(name, r"\w+", "XDSL", 'its names are letters, digits and "_"')
