"""The library's errors and warnings. Tracebacks and pickles show them under their public names."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class FormatError(ValueError):
    """A file is not what it should be. The message names the file and the place."""

    __module__ = "textmodels"


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. Also an AttributeError, so that `hasattr(model, "wv")` works."""

    __module__ = "textmodels"


class Diverged(ValueError):
    """Training blew up. The message names the epoch."""

    __module__ = "textmodels"


class ImpossibleEvidence(ValueError):
    """The evidence has probability 0 in the network, so nothing follows from it."""

    __module__ = "textmodels"


class TooLarge(MemoryError):
    """The job needs more memory than it may have. The message gives both sizes and a way out."""

    __module__ = "textmodels"


class ConvergenceWarning(UserWarning):
    """An iterative method stopped before its result could be trusted."""

    __module__ = "textmodels"


class DataWarning(UserWarning):
    """The input is legal but probably not what was meant."""

    __module__ = "textmodels"


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn, pointing at the first line outside this library."""
    if (messages := _collected.get()) is not None:
        messages.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "textmodels":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Meanwhile this thread's warnings are listed instead, for a user who is in another process."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)
