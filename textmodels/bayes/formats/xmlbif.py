"""XMLBIF. Version 0.3 is written, and 0.2 is read too."""

import re
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from ..._utils.types import Doubles
from ..variable import ROUNDING, Variable
from . import elements
from .names import checked_name
from .source import Source, rows_of

COMMENT = elements.COMMENT


def read(source: Source) -> None:
    source.text = re.sub(
        r"\A<\?XML VERSION=\S+?\?>", "", source.text
    )  # Version 0.2 predates XML's own rules.
    root = elements.parse(source, "bif")
    network, is_old = root.only(source, "network"), root.attributes.get("version") != "0.3"
    for variable in network.all("variable"):
        name, kind = variable.text(source, "name"), variable.attributes.get("type", "nature").lower()
        if kind in ("decision", "utility"):
            source.fail(variable.line, f"this is an influence diagram: {name!r} is a {kind} node.")
        source.declare(variable.line, name, variable.texts("outcome", "value"))
    for table in network.all("definition"):
        source.define(*_family(source, table), table.text(source, "table").split())
    old = [
        (_family(source, table), table.text(source, "table").split()) for table in network.all("probability")
    ]
    tables = _in_one_layout([source.cells(*family, words) for family, words in old], is_old)
    for (family, _), cells in zip(old, tables, strict=True):
        source.define(*family, cells)


def _family(source: Source, table: elements.Element) -> tuple[int, str, list[str]]:
    return table.line, table.text(source, "for"), table.texts("given")


def _in_one_layout(tables: list[Doubles], is_old: bool) -> list[Doubles]:
    """In version 0.2 the variable's own state changes slowest. Some tools keep its tag but not its order.

    So the version decides only where the rows sum to 1 in both layouts, or in neither.
    """

    def fits(layout: list[Doubles]) -> bool:
        with np.errstate(invalid="ignore", over="ignore"):
            return all((abs(table.sum(axis=-1) - 1) <= ROUNDING).all() for table in layout)

    slowest = [table.reshape(table.shape[-1], -1).T.reshape(table.shape) for table in tables]
    layouts = [slowest, tables] if is_old else [tables, slowest]
    return next(filter(fits, layouts), layouts[0])


def write(variables: Sequence[Variable]) -> Iterator[str]:
    yield f'{elements.DECLARATION}\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for variable in variables:
        yield f'<VARIABLE TYPE="nature">\n{_named("NAME", variable.name)}'
        yield from (_named("OUTCOME", state) for state in variable.states)
        yield "</VARIABLE>"
    for variable in variables:
        yield f"<DEFINITION>\n{_named('FOR', variable.name)}"
        yield from (_named("GIVEN", parent) for parent in variable.parents)
        yield f"  <TABLE>{' '.join(rows_of(variable))}</TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"


def _named(tag: str, name: object) -> str:
    text = checked_name(name, r"\S(.*\S)?", "XMLBIF", "blanks at its ends and control characters are lost")
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>"
