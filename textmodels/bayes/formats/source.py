"""A network's file while it is read: its text, what it has declared so far, and errors that name a line."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import numpy as np

from ..._utils.errors import FormatError
from ..._utils.types import Doubles
from ...io.files import TextReader, byte_blocks
from ...io.signatures import named_kind
from ..graph import Graph
from ..variable import Label, Variable, checked_variable, table_shape, with_table

MAX_CHARACTERS = 1 << 29
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


class Source:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, opening = path, next(byte_blocks(path), b"")
        if kind := named_kind(opening):
            self.fail(1, f"this is not a network. {kind}")
        if not encoding and (declared := _DECLARED_ENCODING.match(opening)) and b"16" not in declared[1]:
            encoding = declared[1].decode()
            with self.at(1):
                TextReader(encoding)
        blocks, size = [], 0
        for block in TextReader(encoding, "surrogateescape").blocks(path):  # Comments may hold any bytes.
            blocks.append(block)
            if (size := size + len(block)) > MAX_CHARACTERS:
                self.fail(1, f"a network's file may have {MAX_CHARACTERS:,} characters, and this has more.")
        self.text = "".join(blocks)
        self._variables: dict[str, Variable] = {}
        self._lines: dict[str, int] = {}

    def fail(self, line: int, problem: str) -> NoReturn:
        raise FormatError(f"{self.path}, line {line}: {problem}") from None

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Gives the place to the complaint of a check."""
        try:
            yield
        except FormatError:
            raise
        except (ValueError, TypeError) as error:
            self.fail(line, str(error))

    def declare(self, line: int, name: str, states: Sequence[Label]) -> None:
        if name in self._variables:
            self.fail(line, f"the variable {name!r} is declared twice.")
        if re.search("[\ud800-\udfff]", "".join([name, *map(str, states)])):
            self.fail(line, 'a name is not UTF-8. Pass the file\'s encoding, such as encoding="cp1252".')
        with self.at(line):
            self._variables[name], self._lines[name] = checked_variable(name, states, ()), line

    def family(self, line: int, name: str, parents: Sequence[str]) -> tuple[list[Variable], tuple[int, ...]]:
        """The parents and then the variable, and the shape of its table."""
        if unknown := [each for each in [name, *parents] if each not in self._variables]:
            self.fail(line, f"the variable {unknown[0]!r} is not declared.")
        with self.at(line):
            own = checked_variable(name, self._variables[name].states, parents)
            above = [self._variables[parent] for parent in parents]
            return [*above, own], table_shape(own, above)

    def numbers(self, line: int, name: str, words: Sequence[str], count: int) -> list[float]:
        if len(words) != count:
            self.fail(line, f"{name!r} needs {count:,} probabilities here, and has {len(words):,}.")
        try:
            return list(map(float, words))
        except ValueError as error:
            self.fail(line, f"the table of {name!r} holds something that is not a number ({error}).")

    def cells(self, line: int, name: str, parents: Sequence[str], words: Sequence[str]) -> Doubles:
        """A table from its numbers as text, with the variable's own state changing fastest."""
        shape = self.family(line, name, parents)[1]
        return np.reshape(self.numbers(line, name, words, math.prod(shape)), shape)

    def define(self, line: int, name: str, parents: Sequence[str], cells: Sequence[str] | Doubles) -> None:
        """`cells` is the table, or its numbers as text."""
        (*above, own), shape = self.family(line, name, parents)
        if self._variables[name].table is not None:
            self.fail(line, f"{name!r} has a second table.")
        values = cells if isinstance(cells, np.ndarray) else self.cells(line, name, parents, cells)
        with self.at(line):
            self._variables[name] = with_table(own, above, np.reshape(values, shape))

    def variables(self) -> list[Variable]:
        if not self._variables:
            self.fail(1, "the file declares no variable.")
        for name, variable in self._variables.items():
            if variable.table is None:
                self.fail(self._lines[name], f"{name!r} has no table. The file may be cut short.")
        with self.at(1):
            Graph(variables := list(self._variables.values()))
        return variables


def rows_of(variable: Variable, separator: str = " ") -> list[str]:
    """The rows of its table as text that reads back to the same numbers."""
    assert variable.table is not None
    return [
        separator.join(map(repr, row)) for row in variable.table.reshape(-1, len(variable.states)).tolist()
    ]
