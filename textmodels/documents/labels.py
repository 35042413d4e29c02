"""Class labels, checked."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import FormatError, warn
from .._utils.memory import require_memory
from ..corpus.corpus import Corpus, read_with_cells
from ..tables.cell_normalization import is_missing, plain_spelling

_SERIALIZED_LIST = re.compile(r"""\[\s*(['"]).*\1\s*\]""", re.DOTALL)  # as pandas writes a list to CSV


def label_array(labels: Any, n_documents: int | None = None) -> NDArray[Any]:
    """All strings, or all integers, booleans or whole floats; one for each document."""
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise TypeError(f"y must be a sequence with a label for each document, not {labels!r:.40}.")
    items = [item.item() if isinstance(item, np.generic) else item for item in labels]
    if n_documents is not None and len(items) != n_documents:
        raise ValueError(f"There are {n_documents:,} documents and {len(items):,} labels.")
    for position, item in enumerate(items):
        if not (isinstance(item, str | int) or (isinstance(item, float) and item.is_integer())):
            raise ValueError(f"Label {position} is {item!r:.40}. A label is a string or a whole number.")
        if isinstance(item, str) != isinstance(items[0], str):
            raise TypeError(
                f"Label {position} is {item!r} and label 0 is {items[0]!r}: strings and numbers do not mix."
            )
    if items and isinstance(items[0], str):
        longest = max(map(len, items))
        what = f"An array of {len(items):,} labels of up to {longest:,} characters"
        require_memory(12 * longest * len(items), what, "Are the texts and the labels swapped?")
    elif any(abs(item) > 2**53 for item in items):  # NumPy might round them to one float.
        whole = [int(item) for item in items]
        return np.array(whole, np.int64 if max(map(abs, whole)) < 2**63 else object)
    return np.array(items)


def united(classes: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """The distinct values of both, sorted."""
    if len(classes) and len(labels) and (classes.dtype.kind == "U") != (labels.dtype.kind == "U"):
        raise TypeError(f"The labels are like {labels.item(0)!r}, and the classes like {classes.item(0)!r}.")
    distinct = np.unique(np.concatenate([part for part in (classes, labels) if len(part)] or [classes]))
    spellings: dict[str, object] = {}
    for label in distinct.tolist() if len(distinct) > len(classes) else ():
        if (other := spellings.setdefault(plain_spelling(label), label)) != label:
            warn(f"The labels {other!a} and {label!a} are two classes. If they mean one, spell them alike.")
            break
    return distinct


def read_labelled(source: Any, label: str, **options: Any) -> tuple[Corpus, list[Any]]:
    """A table's documents and their labels, "" where there is none. `options` are those of `Corpus`."""
    corpus, (cells,) = read_with_cells(source, [label], **options)
    for cell in cells:
        if _SERIALIZED_LIST.fullmatch(cell) if isinstance(cell, str) else isinstance(cell, Iterable):
            raise FormatError(
                f"The column {label!r} must have one label for each document, but it has {cell!r:.60}. "
                "Choose one label for each, or train a classifier for each label."
            )
    return corpus, [
        cell.strip() if isinstance(cell, str) else "" if is_missing(cell) else cell for cell in cells
    ]


def labelled(corpus: Corpus, labels: list[Any], field: str, where: object) -> tuple[Corpus, list[Any]]:
    """Without the blank rows."""
    for row, (label, length) in enumerate(zip(labels, corpus.lengths, strict=True), 1):
        if length and label == "":
            raise FormatError(f"{where}, record {row}: the document has no {field!r}.")
    kept = [row for row, label in enumerate(labels) if label != ""]
    return corpus if len(kept) == len(labels) else corpus[kept], [labels[row] for row in kept]
