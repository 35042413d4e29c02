"""Fits a model on a Dask cluster. docs/cluster.md says when that pays."""

from typing import TYPE_CHECKING, Any

__all__ = ["fit"]

if TYPE_CHECKING:
    from .driver import fit
else:
    # Not imported here: two threads of a new worker that each import one of our modules would deadlock.
    def __getattr__(name: str) -> Any:
        if name != "fit":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .driver import fit

        return fit
