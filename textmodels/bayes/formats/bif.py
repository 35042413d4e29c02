"""The Bayesian Interchange Format, version 0.15, as JavaBayes and bnlearn write it."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.memory import require_memory
from ..._utils.types import Doubles
from ..variable import Label, Variable, listed
from .names import checked_name
from .source import Source, rows_of
from .tokens import Tokens, unquoted

COMMENT = "// {}"
_IDENTIFIER = re.compile(r"(?![0-9]+[eE][0-9]+$)[0-9]*[A-Za-z_][\w.?%-]*", re.ASCII)
_KEYWORDS = {"default", "discrete", "network", "probability", "property", "table", "type", "variable"}
# Atomic groups stand in for possessive ones, which Python before 3.11.5 matches wrongly.
_WORD = r'(?>(?:[^\s{}()\[\],;|"/]++|/(?![/*]))+)'
_TOKEN = re.compile(
    r"//[^\n]*|/\*.*?\*/"
    r'|(?<=[{;\s])property[ \t]+(?![,}){|])(?>(?:"[^"]*+"|[^;"\n]++)*);'  # which may hold any mark
    rf'|("[^"]*+"|{_WORD}|/\*|\S)',
    re.DOTALL,
)


class _Entry(NamedTuple):
    line: int
    labels: list[str] | str  # the parents' states, or "table" or "default"
    numbers: list[str]


def read(source: Source) -> None:
    tokens, tables = Tokens(source, _TOKEN), []
    while tokens.next:
        line = tokens.line
        if tokens.skip("network"):
            tokens.until("{", "};")
            tokens.until("}", "{")
        elif tokens.skip("variable"):
            name = " ".join(map(unquoted, tokens.until("{", "};")))
            source.declare(line, name, _states(source, tokens, name))
        elif tokens.skip("probability"):
            tables.append((line, _family(tokens), list(_entries(tokens))))
        elif not tokens.skip(";"):
            tokens.fail("'network', 'variable' or 'probability'")
    shapes = (source.family(line, name, parents)[1] for line, (name, *parents), _ in tables)
    require_memory(32 * sum(map(math.prod, shapes)), f"Loading {source.path}", "Its tables are too large.")
    for line, (
        name,
        *parents,
    ), entries in tables:  # With `default` rows, they can be far larger than the file.
        source.define(line, name, parents, _table(source, line, name, parents, entries))


def write(variables: Sequence[Variable]) -> Iterator[str]:
    states = {variable.name: list(map(_spelt, variable.states)) for variable in variables}
    yield "network unknown {\n}"
    for name, own in states.items():
        yield f"variable {_spelt(name)} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};\n}}"
    for variable in variables:
        given = ", ".join(map(_spelt, variable.parents))
        yield f"probability ( {_spelt(variable.name)}{given and ' | '}{given} ) {{"
        labels = itertools.product(*(states[parent] for parent in variable.parents))
        for label, row in zip(labels, rows_of(variable, ", "), strict=True):
            yield f"  ({', '.join(label)}) {row};" if label else f"  table {row};"
        yield "}"


def _spelt(name: object) -> str:
    text = checked_name(name, '[^"]+', "BIF", "it has no way to write a double quote or a line break")
    return text if re.fullmatch(_WORD, text) and text != "property" else f'"{text}"'


def _names(tokens: list[str], count: int | None) -> list[str]:
    """Commas between names are optional. Where they give the right count, a name may have spaces."""
    groups = [list(group) for is_comma, group in itertools.groupby(tokens, ",".__eq__) if not is_comma]
    if len(groups) == count:
        return [" ".join(map(unquoted, group)) for group in groups]
    return [unquoted(token) for group in groups for token in group]


def _states(source: Source, tokens: Tokens, name: str) -> list[str]:
    _skip_properties(tokens)
    line = tokens.line
    tokens.expect("type")
    if tokens.skip("continuous"):
        source.fail(line, f"{name!r} is a continuous node. Only discrete networks are supported.")
    tokens.expect("discrete")
    tokens.expect("[")
    if not re.fullmatch(r"[0-9]{1,9}", tokens.next):
        tokens.fail("the number of states")
    count = int(tokens.take())
    tokens.expect("]")
    tokens.expect("{")
    states = _names(tokens.names_until("}"), count)
    if len(states) != count:
        source.fail(line, f"{name!r} declares {count} states, and lists {len(states)}.")
    tokens.skip(";")
    _skip_properties(tokens)
    tokens.expect("}")
    return states


def _skip_properties(tokens: Tokens) -> None:
    """Those on one line never become tokens."""
    while tokens.skip("property"):
        tokens.until(";", "")


def _family(tokens: Tokens) -> list[str]:
    tokens.expect("(")
    if tokens.next in ")|,":
        tokens.fail("the name of a variable")
    words = tokens.until(")")
    if "|" not in words:
        return _names(words, None)
    own, parents = words[: words.index("|")], words[words.index("|") + 1 :]
    return [*_names(own, 1), *_names(parents, parents.count(",") + 1 if "," in parents else None)]


def _entries(tokens: Tokens) -> Iterator[_Entry]:
    tokens.expect("{")
    while _skip_properties(tokens) or not tokens.skip("}"):  # type: ignore[func-returns-value]
        line = tokens.line
        if tokens.next.lower() not in ("(", "table", "default"):
            tokens.fail("a row, 'table', 'default' or '}'")
        labels = tokens.names_until(")") if tokens.skip("(") else tokens.take().lower()
        yield _Entry(line, labels, [word for word in tokens.until(";") if word != ","])


def _table(source: Source, line: int, name: str, parents: list[str], entries: list[_Entry]) -> Doubles:
    (*above, _), shape = source.family(line, name, parents)
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in above]
    rows: dict[int, list[float]] = {}  # by their place in the table
    default = None
    for at, labels, words in entries:
        numbers = source.numbers(at, name, words, math.prod(shape) if labels == "table" else shape[-1])
        if labels == "default" and default is None:
            default = numbers
        elif labels == "table" and not rows:  # Here the variable's own state changes slowest.
            rows = dict(enumerate(np.reshape(numbers, (shape[-1], -1)).T.tolist()))
        elif isinstance(labels, list) and (place := _place(source, at, labels, parents, codes)) not in rows:
            rows[place] = numbers
        else:
            source.fail(at, f"the table of {name!r} repeats a row: {''.join(labels)}.")
    table = np.empty((math.prod(shape[:-1]), shape[-1]))
    if default is not None:
        table[:] = default
    elif len(rows) < len(table):
        gap = np.unravel_index(next(i for i in itertools.count() if i not in rows), shape[:-1] or 1)
        missing = [parent.states[code] for parent, code in zip(above, gap, strict=False)]
        source.fail(line, f"the table of {name!r} lacks the row ({listed(missing)}).")
    table[list(rows)] = np.reshape(list(rows.values()), (-1, shape[-1]))
    return table


def _place(
    source: Source, line: int, words: list[str], parents: list[str], codes: list[dict[Label, int]]
) -> int:
    labels, place = _names(words, len(parents)), 0
    if len(labels) != len(parents) or not all(map(dict.__contains__, codes, labels)):
        source.fail(line, f"({listed(labels)}) are not states of ({listed(parents)}), in that order.")
    for label, code in zip(labels, codes, strict=True):
        place = place * len(code) + code[label]
    return place


def is_portable(name: str, is_state: bool) -> bool:
    if is_state and re.fullmatch("-?[0-9]+", name):
        return True
    return bool(_IDENTIFIER.fullmatch(name)) and name not in _KEYWORDS
