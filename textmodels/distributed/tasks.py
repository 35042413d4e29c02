"""What a function and its data need in order to travel as a Dask task."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias
from weakref import WeakSet

import numpy as np

from .._utils.validation import is_key

Future: TypeAlias = Any  # a distributed.Future


class FutureSet:
    """The futures that are in use, so that all can be let go at once.

    A traceback that is kept, as in a notebook, would otherwise keep the workers' memory. Dask's `cancel` is
    no way out: it can fail an assertion in the scheduler, which then drops the client.
    """

    def __init__(self) -> None:
        self._futures: WeakSet[Future] = WeakSet()

    def add(self, future: Future) -> Future:
        self._futures.add(future)
        return future

    def keys(self) -> set[object]:
        return {future.key for future in self._futures}

    def release(self) -> None:
        for future in list(self._futures):
            future.release()


class Imports:
    """Wraps a task. Unpickling it imports these modules, so a worker has them before any task starts.

    Otherwise the worker's threads could deadlock, by importing the same modules in different orders.
    """

    def __init__(self, *modules: str) -> None:
        self._modules = modules
        for module in modules:
            importlib.import_module(module)

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return Imports, self._modules

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


def task(function: Callable[..., Any], /, *leading: Any, **constants: Any) -> Callable[..., Any]:
    """A function with its constants bound. Dask would otherwise search them for futures."""
    return partial(_with_aligned, function, leading, constants)


def _with_aligned(function: Callable[..., Any], leading: Any, constants: Any, *arguments: Any) -> Any:
    return function(*aligned(leading), *aligned(arguments), **aligned(constants))


def aligned(value: Any) -> Any:
    """Dask leaves an array where it lay in a message, at any byte. The kernels need it aligned."""
    if isinstance(value, np.ndarray):
        return np.require(value, requirements="A")
    if isinstance(value, dict):
        return {key: aligned(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not (isinstance(value, list) and value and is_key(value[0])):
        return getattr(value, "_make", type(value))(map(aligned, value))
    if hasattr(value, "indptr"):
        value.indptr, value.indices, value.data = aligned((value.indptr, value.indices, value.data))
    return value
