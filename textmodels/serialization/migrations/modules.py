"""Substitutes for the modules that older pickles name and that no longer exist."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..registry import find_class
from .unversioned import FIELD_NAMES

_ROOT_PACKAGE = __name__.partition(".")[0]

_ERROR_NAMES = (
    "ConvergenceWarning",
    "DataWarning",
    "Diverged",
    "FormatError",
    "ImpossibleEvidence",
    "NotFittedError",
    "TooLarge",
)

# For each module, the stored name of each class or public function that it had.
_REMOVED_MODULES: dict[str, dict[str, str]] = {
    "_core.errors": {name: name for name in _ERROR_NAMES},
    "_core.table": {"Table": "Table"},
    "bayes.noisy": {"NoisyOr": "NoisyOr", "noisy_or": "noisy_or"},
    "bayes.results": {"BatchPosterior": "BatchPosterior", "Posterior": "Posterior"},
    "bayes.trace": {"Trace": "Trace", "_Samples": "TraceSamples"},
    "bayes.structure": {"Independence": "Independence"},
    "documents.lda": {"LDA": "LDA"},
    "embeddings.bootstrap": {"Bootstrap": "Bootstrap", "Interval": "Interval"},
    "embeddings.change": {"semantic_change": "semantic_change"},
    "embeddings.huffman": {"Tree": "HuffmanTree"},
    "topics.choosing": {"search_topics": "search_topics"},
}
_RENAMED_CLASSES = {"corpus.tokenizer": {"PhraseTokenizer": "PhraseTokenizer"}}  # in modules that still exist


def register_removed_modules() -> None:
    """Add the substitutes to `sys.modules`. Each imports a class only when pickle requests it."""
    modules = {name: {"__getattr__": make_class_resolver(name)} for name in _REMOVED_MODULES}
    for name, contents in (modules | {"_stored": {"new": _create_unversioned_instance}}).items():
        sys.modules[f"{_ROOT_PACKAGE}.{name}"] = module = ModuleType(f"{_ROOT_PACKAGE}.{name}")
        vars(module).update(contents)


def make_class_resolver(module_name: str) -> Callable[..., Any]:
    """Return a module-level `__getattr__` that resolves the class names that the module once had."""
    stored_names = (_REMOVED_MODULES | _RENAMED_CLASSES)[module_name.removeprefix(f"{_ROOT_PACKAGE}.")]

    def resolve_class(name: str) -> Any:
        if name not in stored_names:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        return find_class(stored_names[name])

    return resolve_class


def _create_unversioned_instance(stored_name: str, *values: Any) -> Any:
    """The constructor in pickles of 0.2.0. `values` are a named tuple's fields, by position."""
    from ..pickling import create_instance, create_named_tuple

    if not values:
        return create_instance(stored_name)
    return create_named_tuple(stored_name, 2, dict(zip(FIELD_NAMES[stored_name], values, strict=True)))
