"""A table's column: integers, floats with NaN for a missing cell, booleans, or objects with None."""

import datetime
import json
import operator
import re
from collections.abc import Hashable, Iterable, Mapping, Set
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.types import State
from ..serialization.arrays import read_array
from .cell_normalization import is_missing

_INTEGER = re.compile(r"0|-?[1-9][0-9]*")  # "007" and "+44" are codes, and stay text.
_FLOAT = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+][0-9]+)?|-?inf")
_NO_NUMBER = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
_BOOLEANS = {"true": True, "false": False}


def as_column(name: Hashable, values: Any) -> NDArray[Any]:
    """Dates become ISO 8601 text, and an empty string is missing."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"The column {name!r} must have a value for each row, and is {values!r:.40}.")
    if isinstance(values, np.ndarray) and values.ndim == 1 and not np.ma.isMaskedArray(values):
        if values.dtype.kind in "bif":
            return values.astype({"b": bool, "i": np.int64, "f": np.float64}[values.dtype.kind], copy=False)
        if values.dtype == object and _is_text(values):
            return values
    cells = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    if set(map(type, cells)) <= {int, float, bool, type(None)} and all(map(operator.eq, cells, cells)):
        return _typed(cells)
    cells = [cell or None if type(cell) is str else _plain(cell) for cell in cells]
    if all(_is_midnight(cell) for cell in cells if isinstance(cell, datetime.datetime)):
        cells = [cell.date() if isinstance(cell, datetime.datetime) else cell for cell in cells]
    return _typed([str(cell) if isinstance(cell, datetime.date) else cell for cell in cells])


def parsed_cells(cells: list[Any]) -> list[Any]:
    """Text as numbers or booleans, if all of it is and no two cells would become one, as "1.1" and "1.10"."""
    spelt = {cell: cell.strip() for cell in {cell for cell in cells if isinstance(cell, str)}}
    texts = set(spelt.values()) - _NO_NUMBER - {""}
    parse: Any
    if all(len(text) < 20 and _INTEGER.fullmatch(text) for text in texts):
        parse = int
    elif all(text.lower() in _BOOLEANS for text in texts):
        parse = lambda text: _BOOLEANS[text.lower()]  # noqa: E731
    elif all(map(_FLOAT.fullmatch, texts)) and _stay_distinct(texts):
        parse = float
    else:
        return cells
    values = {cell: parse(text) if text in texts else None for cell, text in spelt.items()}
    return [values[cell] if isinstance(cell, str) else cell for cell in cells] if texts else cells


def pack_column(column: NDArray[Any]) -> State:
    if column.dtype.kind in "if":
        return {column.dtype.name: column}
    return {"json": np.frombuffer(json.dumps(column.tolist()).encode(), np.uint8)}


def stored_column(state: State) -> NDArray[Any]:
    if "json" in state:
        return _typed(json.loads(read_array(state, "json", np.uint8, None).tobytes()))
    kind = "int64" if "int64" in state else "float64"
    return np.array(read_array(state, kind, np.dtype(kind).type, None))


def _stay_distinct(texts: set[str]) -> bool:
    """As floats. "2" and "2.0" are one number, and a long run of digits is an id."""
    numbers = {text.removesuffix(".0") for text in texts}
    has_ids = any(len(text) > 15 and text.isdecimal() for text in texts)
    return not has_ids and len(set(map(float, numbers))) == len(numbers)


def _is_text(values: NDArray[Any]) -> bool:
    return all(cell is None or (type(cell) is str and cell) for cell in values)


def _is_midnight(moment: datetime.datetime) -> bool:
    return moment.tzinfo is None and moment.time() == datetime.time()


def _plain(cell: Any) -> Any:
    """A value that JSON can hold, or a date."""
    if isinstance(cell, np.generic):
        cell = (cell.astype("M8[us]") if isinstance(cell, np.datetime64) else cell).item()
    if isinstance(cell, str):
        return str.__str__(cell) or None
    if isinstance(cell, Mapping):
        return {str(key): _nested(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple | Set) or (isinstance(cell, np.ndarray) and cell.ndim):
        return list(map(_nested, sorted(cell, key=str) if isinstance(cell, Set) else cell))
    if cell is np.ma.masked or is_missing(cell):
        return None
    if isinstance(cell, Decimal):
        return int(cell) if cell.as_tuple().exponent == 0 else float(cell)  # Databases keep ids so.
    return cell if isinstance(cell, int | float | datetime.date) else str(cell)


def _nested(cell: Any) -> Any:
    return str(cell) if isinstance(cell := _plain(cell), datetime.date) else cell


def _typed(cells: list[Any]) -> NDArray[Any]:
    kinds = set(map(type, cells))
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0)
    if kinds == {bool} or (kinds == {int} and largest < 2**63):
        return np.array(cells, bool if bool in kinds else np.int64)
    if kinds & {int, float} and kinds <= {int, float, type(None)} and largest <= 2**53:
        return np.array(cells, np.float64)
    return np.fromiter(cells, object, len(cells))
