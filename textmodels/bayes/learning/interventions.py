"""Rows from experiments, in which some variables were set from outside (Cooper and Yoo, 1999)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._utils.key_errors import close_keys
from ...tables import readers
from ...tables.cell_normalization import is_missing, plain_spelling
from ..variable import Variable, listed
from .cells import Cells

Intervened: TypeAlias = str | Iterable[str | Iterable[str] | None] | None
Mask: TypeAlias = NDArray[np.bool_]  # a row for each variable, and a column for each observation


def validate_row_labels(intervened: Intervened, rows: Any) -> None:
    """Reject a pandas Series that has the index of `rows` in another order: it would be read by position."""
    if not (hasattr(intervened, "axes") and hasattr(rows, "axes")):
        return
    index, row_index = intervened.axes[0], rows.axes[0]  # type: ignore[union-attr]
    if not index.equals(row_index) and len(index) == len(row_index) and index.isin(row_index).all():
        raise ValueError(
            "intervened has the index of rows in another order. Pass intervened.loc[rows.index] to match "
            "by label, or intervened.to_numpy() to match by position."
        )


def set_cells(
    intervened: Intervened, cells: Cells, names: Sequence[str], missing: frozenset[str]
) -> Mask | None:
    """Where a variable was set. `intervened` has an entry for each row, or names the column that has."""
    if intervened is None:
        return None
    if isinstance(intervened, str):
        if intervened not in cells.columns:
            raise ValueError(f"intervened names the column {intervened!r}, which the rows do not have.")
        values, indices, _ = cells.columns[intervened]
        entries = [None if plain_spelling(value) in missing else value for value in values]
    elif isinstance(intervened, Iterable) and not isinstance(intervened, Mapping):
        entries = list(readers.python_values(intervened))
        if len(indices := np.arange(len(entries))) != cells.n_rows:
            raise ValueError(
                f"intervened has {len(entries):,} entries for {cells.n_rows:,} rows. "
                "It needs one for each row: None, a variable, or a list of variables."
            )
    else:
        raise TypeError(f"intervened must list the variables set in each row, not {intervened!r:.60}.")
    index: dict[Any, int] = {name: number for number, name in enumerate(names)}
    was_set = np.zeros((len(names), len(entries)), bool)
    for at, entry in enumerate(entries):
        for name in _names_in(entry, index):
            if not isinstance(name, str) or name not in index:
                close = listed(close_keys(str(name), index) or names)
                problem = (
                    f"intervened has {name!r:.40}, which is not the name of a variable, such as {close}."
                )
                raise cells.error_at(int((indices == at).argmax()), problem)
            was_set[index[name], at] = True
    return was_set[:, indices] if was_set.any() else None


def with_switches(
    variables: Sequence[Variable], states: NDArray[Any], was_set: Mask | None
) -> tuple[list[Variable], NDArray[Any]]:
    """Gives each variable that was ever set a first parent, which is 1 in those rows.

    The first half of its table then comes from the other rows alone.
    """
    if was_set is None:
        return list(variables), states
    result, switched = list(variables), np.flatnonzero(was_set.any(axis=1)).tolist()
    prefix = "~" * max(len(variable.name) for variable in variables)  # so that the names are new
    for number in switched:
        own = variables[number]
        result[number] = own._replace(parents=(prefix + own.name, *own.parents), table=None)
        result.append(Variable(prefix + own.name, (0, 1), (), None))
    return result, np.vstack([states, was_set[switched]], dtype=states.dtype)


def _names_in(entry: Any, index: Mapping[str, int]) -> Iterable[object]:
    if isinstance(entry, str):
        return [entry] if entry in index else filter(None, map(str.strip, entry.split(";")))
    if isinstance(entry, Iterable) and not isinstance(entry, Mapping):
        return entry
    return [] if is_missing(entry) else [entry]
