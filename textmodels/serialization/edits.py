"""Detection of edits to a model's fitted attributes that its saved file would not hold."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np


def is_fitted_attribute(name: str) -> bool:
    return name in ("wv", "dv") or (name.endswith("_") and not name.startswith("_"))


def find_lost_edits(model: object, reloaded: object) -> Iterator[str]:
    """Yield the names of the fitted attributes that differ between `model` and `reloaded`."""
    for name, value in vars(model).copy().items():
        if is_fitted_attribute(name) and name != "tokenizer_":
            with suppress(MemoryError):  # A dense table may not fit twice, and must not prevent saving.
                if not _are_equal(value, getattr(reloaded, name, value)):
                    yield name


def _are_equal(value: Any, reloaded: Any) -> bool:
    if value is reloaded or hasattr(reloaded, "tocsr"):  # A sparse matrix is stored as it is.
        return True
    if hasattr(reloaded, "index_to_key"):
        names = "index_to_key", "vectors"
        return all(_are_equal(getattr(value, name, None), getattr(reloaded, name)) for name in names)
    if isinstance(reloaded, np.ndarray):
        is_float = np.asarray(value).dtype.kind == "f"
        return is_float == (reloaded.dtype.kind == "f") and np.array_equal(value, reloaded, is_float)
    if isinstance(reloaded, list) and reloaded and hasattr(reloaded[0], "index_to_key"):
        return len(value) == len(reloaded) and all(map(_are_equal, value, reloaded))
    return bool((list(value) if isinstance(reloaded, list) else value) == reloaded)
