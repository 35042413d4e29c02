"""scikit-learn's protocol for naming a transformer's columns, and for getting them as a data frame."""

import importlib
import sys
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.types import State
from .estimator import Estimator

Rows = TypeVar("Rows")
_OUTPUT_KINDS = "default", "pandas", "polars"


class Transformer(Estimator):
    _sklearn_output_config: dict[str, str] = {}  # noqa: RUF012  `sklearn.clone` copies it by this name.

    def set_output(self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> Self:
        """Have `transform` return a data frame in place of an array. Sparse results stay as they are."""
        if transform is not None:
            kind = validation.choice("transform", transform, _OUTPUT_KINDS)
            self._sklearn_output_config = {"transform": kind}
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A string for each column of `transform`. `input_features` is ignored."""
        self._require_fitted()
        return np.array(self._column_names(), object)

    @abstractmethod
    def _column_names(self) -> list[str]: ...

    def _numbered(self, prefix: str, n_columns: int) -> list[str]:
        return [f"{prefix}{column}" for column in range(n_columns)]

    def _framed(self, rows: Rows, X: Any) -> Rows:
        """With the index of `X`, if that is from pandas."""
        if (kind := self._sklearn_output_config.get("transform") or _get_global_output()) == "default":
            return rows
        frame: Callable[..., Rows] = importlib.import_module(kind).DataFrame
        if kind == "polars":
            return frame(rows, schema=self._column_names(), orient="row")
        return frame(rows, index=X.index if hasattr(X, "iloc") else None, columns=self._column_names())

    def _state(self) -> State:
        return super()._state() | {"output": self._sklearn_output_config.get("transform")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return super()._from_state(state).set_output(transform=state["output"])


def _get_global_output() -> str:
    """Return scikit-learn's `transform_output` setting, without importing scikit-learn."""
    get_config: Callable[[], dict[str, Any]] = getattr(sys.modules.get("sklearn"), "get_config", dict)
    return validation.choice(
        "transform_output", get_config().get("transform_output", "default"), _OUTPUT_KINDS
    )
