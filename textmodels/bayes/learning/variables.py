"""Finds the variables of a table and their states, for a network that is learned from it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.errors import warn
from ..._utils.key_errors import UnknownKey
from ..._utils.types import Doubles
from ...tables.cell_normalization import is_missing, plain_spelling
from ..bins import bin_names, bins_of, equal_frequency_cuts, number_of, parse_bin_edges
from ..evidence import is_likelihood
from ..graph import UNOBSERVED
from ..variable import Label, Variable, checked_variable, listed
from .cells import Cells, Column

Bins: TypeAlias = int | Mapping[str, int | Iterable[float] | None] | None
States: TypeAlias = NDArray[np.int16]  # a row for each variable, and a column for each observation

MAX_STATES = 256  # The kernel keeps a state in a byte.
_FEW = 20  # A column of more different numbers is a measurement, and not a list of codes.
_ROWS_WITHOUT_TIES = 1000  # So many whole numbers that all differ are ids.
_LIKE_A_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_OFTEN_MISSING = {"?", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"}


class Sample(NamedTuple):
    variables: list[Variable]  # in the order of the columns, without parents
    states: States
    left_out: dict[str, str]  # the other columns, each with the reason


class _Values(NamedTuple):
    """The values of a column that are not missing."""

    indices: NDArray[np.intp]
    cells: list[Any]
    numbers: Doubles  # NaN for text
    counts: NDArray[Any]

    @classmethod
    def of(cls, column: Column, missing: frozenset[str]) -> "_Values":
        numbers = np.array(list(map(number_of, column.values)))
        is_present = ~np.isin(numbers, list(map(number_of, missing)))
        for index in np.flatnonzero(np.isnan(numbers)).tolist():
            cell = column.values[index]
            is_present[index] = not is_missing(cell) and plain_spelling(cell) not in missing | {""}
        indices = np.flatnonzero(is_present)
        counts = np.bincount(column.indices, minlength=len(numbers))[indices]
        return cls(indices, [column.values[index] for index in indices.tolist()], numbers[indices], counts)

    @property
    def text(self) -> list[str]:
        return [str(self.cells[index]) for index in np.flatnonzero(np.isnan(self.numbers)).tolist()]

    def has_more_numbers_than(self, limit: int) -> bool:
        """Different ones, and in most rows. They may be written in a way that we do not read."""
        is_like = ~np.isnan(self.numbers)
        is_like[~is_like] = [bool(_LIKE_A_NUMBER.fullmatch(text.strip())) for text in self.text]
        return bool(is_like.sum() > limit and 2 * self.counts[is_like].sum() > self.counts.sum())

    @property
    def is_measurement(self) -> bool:
        return self.has_more_numbers_than(_FEW)

    @property
    def are_ids(self) -> bool:
        rows = int(self.counts.sum())
        if not self.is_measurement:
            return len(self.cells) > max(_FEW, rows // 2)
        if len(self.cells) < rows or not (self.numbers == self.numbers.round()).all():
            return False
        return rows >= _ROWS_WITHOUT_TIES or bool(np.ptp(self.numbers) < 2 * rows)


def distinct_labels(header: list[Any]) -> list[Any]:
    """A first column without a name holds the names of the rows, and a last comes of a closing separator."""
    if "" in header[1:-1]:
        warn(f"{header.count('')} columns have no name, and are left out. The header must be the first line.")
    labels = [label for label in header if label != ""]
    if twice := [name for name, count in Counter(map(_name_of, labels)).items() if count > 1]:
        raise ValueError(f"Two columns are named {twice[0]!r}. The first line of a file must be its header.")
    return labels


def find_variables(cells: Cells, bins: Bins, missing: frozenset[str]) -> Sample:
    columns = {_name_of(label): column for label, column in cells.columns.items()}
    _check_columns(columns, cells)
    wishes = _checked_bins(bins, columns)
    variables, states, left_out, unbinned = [], [], {}, []
    for name, column in columns.items():
        values = _Values.of(column, missing)
        if not values.cells or (name not in wishes and values.are_ids):
            left_out[name] = "looks like ids (to keep it, name it in bins)" if values.cells else "is empty"
            continue
        wish = wishes.get(name, None if bins is None or isinstance(bins, Mapping) else int(bins))
        if name not in wishes and wish is None and values.is_measurement:
            unbinned.append(name)
            continue
        must_be_numbers = name in wishes or (isinstance(wish, int) and values.has_more_numbers_than(wish))
        if wish is not None and must_be_numbers and values.text:
            raise _not_a_number(name, column, values, cells)
        if wish is not None and not values.text and (cuts := _cuts(values, wish)):
            labels: tuple[Label, ...] = bin_names(cuts)
            codes = bins_of(cuts, values.numbers)
        elif len(values.cells) > MAX_STATES:
            left_out[name] = f"has {len(values.cells):,} different values, and the limit is {MAX_STATES}"
            continue
        else:
            labels, codes = _states(values, cells.is_spelt, column.is_ordered)
        code_of = np.full(len(column.values), UNOBSERVED, np.int16)
        code_of[values.indices] = codes
        variables.append(checked_variable(name, labels, ()))
        states.append(code_of[column.indices])
    if unbinned:
        raise ValueError(
            f"There are over {_FEW} different numbers in {listed(unbinned)}. Pass bins=4, or another "
            "number. Where the numbers are codes, give the bins by column, with None for those."
        )
    _report(variables, left_out, missing)
    return Sample(variables, np.stack(states), left_out)


def _name_of(label: object) -> str:
    return str(label).strip()


def _check_columns(columns: dict[str, Column], cells: Cells) -> None:
    if not (columns and cells.n_rows):
        raise ValueError("There is nothing to learn from: the rows hold no value.")
    if cells.is_spelt and len(columns) == 1 and " " in (name := next(iter(columns))):
        raise ValueError(
            f"There is one column, {name!r:.80}. If spaces split it, make a space the delimiter."
        )
    if cells.is_spelt and len(columns) > 1 and all(name in column.values for name, column in columns.items()):
        raise ValueError(
            f"Each column has its own name among its values: {listed(list(columns))}. "
            "The first line must be a header, and no later line may repeat it."
        )
    for name, column in columns.items():
        for index, cell in enumerate(column.values[:MAX_STATES]):
            if is_likelihood(cell) or isinstance(cell, list | tuple | set | np.ndarray):
                problem = f"{name!r} holds {cell!r:.40}. To learn, each cell must be one value."
                raise cells.error_at(column.first_row(index), problem)


def _checked_bins(bins: Bins, columns: Mapping[str, Column]) -> dict[str, int | list[float] | None]:
    """What is asked for single columns: a number of bins, their cuts, or None for no bins."""
    if not isinstance(bins, Mapping):
        if bins is not None:
            validation.integer("bins", bins, 2, MAX_STATES)
        return {}
    wishes: dict[str, int | list[float] | None] = {}
    for label, wish in bins.items():
        if (name := _name_of(label)) not in columns:
            raise UnknownKey(name, dict.fromkeys(columns, 0), "the columns, as a key of bins must be")
        if isinstance(wish, Iterable) and not isinstance(wish, str):
            wishes[name] = cuts = [validation.real(f"A cut of {name!r}", cut) for cut in wish]
            if not 0 < len(cuts) < MAX_STATES or any(a >= b for a, b in pairwise(cuts)):
                raise ValueError(f"The cuts of {name!r} must be 1 to {MAX_STATES - 1} rising numbers.")
        else:
            wishes[name] = (
                wish if wish is None else validation.integer(f"bins for {name!r}", wish, 2, MAX_STATES)
            )
    return wishes


def _not_a_number(name: str, column: Column, values: _Values, cells: Cells) -> ValueError:
    text, first = values.text[0], int(values.indices[np.isnan(values.numbers)][0])
    if _LIKE_A_NUMBER.fullmatch(text.strip()):
        advice = "Write numbers with a decimal point, and without separators of thousands."
    else:
        advice = f"If it marks a missing cell, pass missing=[{text!r:.40}]."
    if not values.has_more_numbers_than(0):
        advice = "Only numbers can be."
    advice += " To keep the values as states, give the bins by column."
    problem = f"{name!r} is to be put in bins, and {text!r:.40} is no number. {advice}"
    return cells.error_at(column.first_row(first), problem)


def _cuts(values: _Values, wish: int | list[float]) -> list[float]:
    """None are needed where each number can be a state."""
    if isinstance(wish, list):
        return wish
    numbers, indices = np.unique(values.numbers, return_inverse=True)
    if len(numbers) <= wish:
        return []
    return equal_frequency_cuts(numbers, np.bincount(indices, values.counts), wish)


def _states(values: _Values, is_spelt: bool, is_ordered: bool) -> tuple[tuple[Label, ...], NDArray[np.intp]]:
    """Return the states and each value's code. Unless `is_ordered`, they are sorted, bins by their edges.

    Integers and booleans keep their types, or in a file get them.
    """
    spellings = list(map(plain_spelling, values.cells))
    is_typed = is_spelt or not any(isinstance(cell, str) for cell in values.cells)
    labels: list[Any]
    if is_typed and all(map(_INTEGER.fullmatch, spellings)):
        labels = list(map(int, spellings))
    elif is_typed and set(spellings) <= {"true", "false"}:
        labels = [spelling == "true" for spelling in spellings]
    else:
        written = sorted(zip(spellings, (str(cell).strip() for cell in values.cells), strict=True))
        labels = list(map(dict(reversed(written)).get, spellings))
    is_numeric = not values.text
    states = sorted(set(labels), key=lambda label: (number_of(label) if is_numeric else 0, label))
    if all(map(parse_bin_edges, states)):
        states.sort(key=lambda label: parse_bin_edges(label) or ())
    states = list(dict.fromkeys(labels)) if is_ordered else states
    code_of = {state: code for code, state in enumerate(states)}
    return tuple(states), np.array([code_of[label] for label in labels])


def _report(variables: list[Variable], left_out: dict[str, str], missing: frozenset[str]) -> None:
    reasons = "; ".join(f"{name!r} {reason}" for name, reason in list(left_out.items())[:12])
    if not variables:
        raise ValueError(f"There is nothing to learn from: {reasons}.")
    if left_out:
        warn(f"{len(left_out):,} of the columns {'is' if len(left_out) == 1 else 'are'} left out: {reasons}.")
    if constant := [variable.name for variable in variables if len(variable.states) == 1]:
        warn(f"Every row has the same value for {listed(constant)}, which therefore tells nothing.")
    for variable in () if missing else variables:
        if suspects := sorted(_OFTEN_MISSING.intersection(variable.states)):
            warn(
                f"{suspects[0]!r} is taken as a state of {variable.name!r}. "
                f"If it marks a missing cell, pass missing=[{suspects[0]!r}]."
            )
            break
