"""Rows of observations as the codes of a network's states."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._utils.errors import warn
from ..._utils.types import Doubles, Ids
from ...tables import readers
from ...tables.cell_normalization import is_missing, plain_spelling
from ..bins import bins_of, cuts_of, number_of
from ..evidence import Observations, checked_likelihood, is_likelihood
from ..graph import UNOBSERVED, Graph
from ..variable import listed
from .cells import Cells, Column, RowFormat, read_cells

_LOST_BY_PANDAS = {"n/a", "N/A", "NA", "None", "null", "NULL", "nan", "NaN"}


def encode_rows(graph: Graph, rows: Any, written: RowFormat, unread: int | None = None) -> Observations:
    """One row of codes for each of `rows`. A missing cell is UNOBSERVED, and so is the variable `unread`."""
    return encode_cells(graph, rows, written, unread)[0]


def encode_cells(
    graph: Graph, rows: Any, written: RowFormat, unread: int | None = None, also: str | None = None
) -> tuple[Observations, Cells]:
    """With the cells as they were read, among them those of the column `also`."""
    ignored: dict[object, None] = {}
    variables: dict[object, int] = {}

    def choose(header: list[Any]) -> list[Any]:
        matched = _matched(graph, [label if label != also else "" for label in header], ignored)
        variables.update({header[place]: number for place, number in matched.items() if number != unread})
        return [*variables, *([also] if also in header else [])]

    cells = read_cells(rows, written, graph.names, choose)
    codes = np.full((len(graph), cells.n_rows), UNOBSERVED, np.int32)
    likelihoods, findings = {}, []
    for label, variable in sorted(variables.items(), key=lambda pair: pair[1]):
        column = cells.columns[label]
        states, weights = _meanings(graph, variable, column, cells, written)
        codes[variable] = states[column.indices]
        if weights:  # Other rows get the first likelihood, which says nothing.
            likelihoods[variable] = np.stack([np.ones(graph.sizes[variable]), *weights.values()], axis=1)
            numbers = np.zeros(len(states), np.int32)
            numbers[list(weights)] = range(1, 1 + len(weights))
            findings.append(numbers[column.indices])
    if readers.is_frame(rows):
        _warn_of_lost_states(graph, codes)
    if ignored and cells.n_rows and not likelihoods and (codes == UNOBSERVED).all():
        raise ValueError(f"The rows have {listed(list(ignored))}, and the network has {listed(graph.names)}.")
    if ignored:
        warn(f"The network has no variable named {listed(list(ignored))}, so those columns are ignored.")
    codes = np.vstack([codes, *findings]) if findings else codes
    return Observations(np.ascontiguousarray(codes.T), likelihoods), cells


def spelt_code(graph: Graph, variable: int, value: object) -> int:
    """The state that a cell of text, or of a type that a reader guessed, stands for."""
    spellings = {str(state): code for code, state in enumerate(graph.states[variable])}
    text = plain_spelling(value)
    for form in str(value), str(value).strip():
        if form in spellings:
            return spellings[form]
    if len(alike := [code for name, code in spellings.items() if plain_spelling(name) == text]) == 1:
        return alike[0]
    return graph.code(variable, int(text) if text in ("0", "1") else value)  # 1 is also True


def _warn_of_lost_states(graph: Graph, codes: Ids) -> None:
    for variable, column in enumerate(codes):
        for state in _LOST_BY_PANDAS.intersection(graph.states[variable]):
            if UNOBSERVED in column and graph.codes[variable][state] not in column and column.max() >= 0:
                warn(
                    f"{graph.names[variable]!r} has missing cells, and never the state {state!r}. If pandas "
                    "read that as missing, pass the file's path, or keep_default_na=False to read_csv."
                )


def _matched(graph: Graph, header: Sequence[object], ignored: dict[object, None]) -> dict[int, int]:
    """The variable of each column that names one: exactly, or but for case and padding."""
    folded: dict[str, list[int]] = {}
    for variable, name in enumerate(graph.names):
        folded.setdefault(plain_spelling(name).lower(), []).append(variable)
    matched = {place: graph.index[label] for place, label in enumerate(header) if label in graph.index}
    exact = set(matched.values())
    for place, label in enumerate(header):
        close = folded.get(plain_spelling(label).lower(), [])
        if place not in matched and len(close) == 1 and close[0] not in exact:
            matched[place] = close[0]
        elif place not in matched and label != "":
            ignored[label] = None
    if len(set(matched.values())) < len(matched):
        twice = max(variables := list(matched.values()), key=variables.count)
        raise ValueError(f"Two columns are named {graph.names[twice]!r}.")
    return matched


def _meanings(
    graph: Graph, variable: int, column: Column, cells: Cells, written: RowFormat
) -> tuple[Ids, dict[int, Doubles]]:
    """The state of each of the column's values, and the likelihoods among them by their indices.

    A state's own name stands for that state, even if it is among the spellings of a missing cell.
    """
    states, likelihoods = np.full(len(column.values), UNOBSERVED, np.int32), {}
    if cuts := cuts_of(graph.states[variable]):
        numbers = np.array(list(map(number_of, column.values)))
        is_number = ~np.isnan(numbers) & ~np.isin(numbers, list(map(number_of, written.missing)))
        states[is_number] = bins_of(cuts, numbers[is_number])
    for index in np.flatnonzero(states == UNOBSERVED).tolist():
        cell = column.values[index]
        try:
            if is_likelihood(cell):
                likelihoods[index] = checked_likelihood(graph, variable, cell)
            elif not (is_missing(cell) or (cuts and plain_spelling(cell) in written.missing)):
                states[index] = _code(graph, variable, cell, written)
        except (ValueError, TypeError) as problem:
            raise cells.error_at(column.first_row(index), problem) from None
    return states, likelihoods


def _code(graph: Graph, variable: int, cell: object, written: RowFormat) -> int:
    if isinstance(cell, str | int | float) and cell in graph.codes[variable]:
        return graph.codes[variable][cell]  # type: ignore[index]
    try:
        return spelt_code(graph, variable, cell)
    except ValueError as error:
        if (text := plain_spelling(cell)) in written.missing or not text:
            return UNOBSERVED
        raise ValueError(
            f"{error} If it marks a missing cell, pass missing=[{text!r:.40}]. A real state must be in the "
            "rows that the network is learned from."
        ) from None
