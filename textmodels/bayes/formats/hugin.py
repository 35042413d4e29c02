"""Hugin's NET language, for networks of discrete chance nodes."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..._utils.errors import warn
from ..._utils.types import Doubles
from ..variable import ROUNDING, Variable
from .names import checked_name
from .source import Source, rows_of
from .tokens import Tokens, unquoted

COMMENT = "% {}"
_TOKEN = re.compile(r'%[^\n]*|("(?>(?:[^"\\]++|\\.)*)"|[^\s{}()=;|,"%]+|\S)', re.DOTALL)
_UNSUPPORTED = {
    "continuous": "it has continuous nodes",
    "decision": "it is an influence diagram, with decision nodes",
    "utility": "it is an influence diagram, with utility nodes",
    "function": "it has function nodes",
    "instance": "it holds instances of other classes",
    "temporal": "it is a dynamic network",
}


def read(source: Source) -> None:
    tokens, tables = Tokens(source, _TOKEN), []
    if in_class := tokens.skip("class"):
        tokens.until("{", "};")
    while tokens.next and not (in_class and tokens.next == "}"):
        line = tokens.line
        tokens.skip("discrete")
        if cause := _UNSUPPORTED.get(tokens.next):
            source.fail(line, f"{cause}. Only discrete Bayesian networks are supported.")
        if tokens.skip("net"):
            _attributes(tokens)
        elif tokens.skip("node"):
            name, attributes = unquoted(tokens.take("a name")), _attributes(tokens)
            states = [re.sub(r"\\(.)", r"\1", unquoted(state)) for state in attributes.get("states", [])]
            source.declare(line, name, states if any(states) else _unnamed_states(attributes, len(states)))
        elif tokens.skip("potential"):
            tokens.expect("(")
            family = [unquoted(word) for word in tokens.until(")") if word != ","]
            if not family or family[1:2] not in ([], ["|"]):
                source.fail(line, "a potential must be of one node, as in (node | parent parent).")
            tables.append((line, family[0], family[2:], _attributes(tokens)))
        elif in_class:
            tokens.until(";")
        else:
            tokens.fail("'net', 'node' or 'potential'")
    if in_class:
        tokens.expect("}")
        if tokens.next:
            tokens.fail("one class only")
    for line, name, parents, attributes in tables:
        if "data" not in attributes:
            source.fail(line, f"the potential of {name!r} has no data. Expressions are not evaluated.")
        source.define(line, name, parents, _normalised(source, line, name, parents, attributes["data"]))


def _normalised(source: Source, line: int, name: str, parents: list[str], cells: list[str]) -> Doubles:
    """Hugin takes any weights in a row, and scales them when it compiles the network."""
    table = source.cells(line, name, parents, cells)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = table.sum(axis=-1, keepdims=True)
    if (scaled := (abs(sums - 1) > ROUNDING) & (sums > 0) & (sums < np.inf)).any():
        warn(
            f"{source.path}, line {line}: a row of {name!r} sums to {sums[scaled][0]:g}, and is scaled to 1."
        )
    normalised: Doubles = table / np.where(scaled, sums, 1)
    return normalised


def write(variables: Sequence[Variable]) -> Iterator[str]:
    yield "net\n{\n}"
    for variable in variables:
        checked_name(variable.name, r"(?a)[A-Za-z_]\w*", "Hugin's format", "a node's name is an identifier")
        states = (checked_name(s, r'[^"\\]+', "Hugin's format", "it has no escapes") for s in variable.states)
        quoted = " ".join(f'"{state}"' for state in states)
        yield f"node {variable.name}\n{{\n    states = ({quoted});\n}}"
    sizes = {variable.name: len(variable.states) for variable in variables}
    for variable in variables:
        parts = [f"({row})" for row in rows_of(variable)]
        for size in (sizes[parent] for parent in reversed(variable.parents)):
            parts = ["(" + "\n        ".join(parts[i : i + size]) + ")" for i in range(0, len(parts), size)]
        given = " ".join(variable.parents)
        yield f"potential ({variable.name}{given and ' | '}{given})\n{{\n    data = {parts[0]};\n}}"


def _attributes(tokens: Tokens) -> dict[str, list[str]]:
    """Each `name = value;` between braces. A value's brackets carry no meaning."""
    tokens.expect("{")
    found = {}
    while not tokens.skip("}"):
        name = tokens.take("'}'")
        tokens.expect("=")
        found[name] = [word for word in tokens.until(";") if word not in ("(", ")", ",")]
    return found


def _unnamed_states(attributes: dict[str, list[str]], count: int) -> list[str]:
    """A numbered node has a value for each state, and an interval node has their borders."""
    values = attributes.get("state_values", [])
    if len(values) == count + 1:
        return [f"{values[i]} - {values[i + 1]}" for i in range(count)]
    return values if len(values) == count else list(map(str, range(count)))


def is_portable(name: str, is_state: bool) -> bool:
    return name.isascii()
