"""The exact transition matrix of the single-site sampler, by enumeration."""

import math

import numpy as np

from ...._utils.errors import TooLarge
from ...._utils.types import Doubles, Ids
from ...graph import UNOBSERVED
from ..exact import check_possible
from ..factors import Factors

MAX_ASSIGNMENTS = 8192


def transition_matrix(factors: Factors, row: Ids) -> tuple[Ids, Doubles]:
    """The possible assignments, and the chances of each move when one hidden variable is redrawn."""
    graph, hidden = factors.graph, np.flatnonzero(row == UNOBSERVED)
    shape = [graph.sizes[variable] for variable in hidden]
    if (size := math.prod(shape)) > MAX_ASSIGNMENTS:
        raise TooLarge(
            f"The hidden variables have 10^{math.log10(size):.1f} assignments, and a transition matrix may "
            f"have {MAX_ASSIGNMENTS:,}. Observe more variables, or use a smaller network."
        )
    numbers, rows = np.arange(size), np.tile(row, (size, 1))
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    rows[:, hidden] = numbers[:, None] // np.array(strides, int) % np.array(shape, int)
    logs = factors.log_product(rows, range(len(graph)))
    check_possible(logs.max(), graph, row)
    possible = numbers[logs > -np.inf]
    matrix = np.zeros((len(possible), size)) if shape else np.ones((1, 1))
    for variable, states, stride in zip(hidden, shape, strides, strict=True):
        targets = possible[:, None] + (np.arange(states) - rows[possible, variable, None]) * stride
        weights = np.exp(logs[targets] - logs[targets].max(axis=1, keepdims=True))
        matrix[np.arange(len(possible))[:, None], targets] += (
            weights / weights.sum(1, keepdims=True) / len(shape)
        )
    return np.where(row == UNOBSERVED, rows[possible], UNOBSERVED).astype(np.int32), matrix[:, possible]
