"""Type names used across the package."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Key: TypeAlias = str | int
PathLike: TypeAlias = str | os.PathLike[str]
State: TypeAlias = dict[str, Any]  # JSON values, arrays and further states

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
