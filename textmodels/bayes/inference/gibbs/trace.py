"""The draws of a Gibbs run, and what follows from them."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._utils import validation
from ...._utils.arrays import distinct_rows
from ...._utils.optional_dependencies import require
from ...._utils.types import Doubles, Ids
from ....serialization.pickling import stored_as
from ....serialization.registry import stored_field
from ....stats.intervals import wilson_interval
from ...graph import UNOBSERVED, Graph
from ...variable import Label, state_array
from . import diagnostics

# The effective sample size of a state that never changed: its interval covers modes too rare to probe.
_UNCHANGED = 700


@stored_as("Trace")
class Trace:
    """What `BayesianNetwork.gibbs` returns. Estimates pool all chains."""

    converged: bool
    """False if the chains disagree, or never went where they should have."""
    _graph: Graph = stored_field("graph")
    _row: Ids = stored_field("evidence")
    _codes: NDArray[Any] = stored_field("codes")
    _shares: Doubles = stored_field("marginals")
    _rhats: Doubles = stored_field("rhats")
    _worth_of_no_change: float = stored_field("constant_state_sample_size")

    def __init__(
        self,
        graph: Graph,
        row: Ids,
        codes: NDArray[Any],
        shares: Doubles,
        rhats: Doubles,
        converged: bool,
        independent: bool,
    ) -> None:
        self._graph, self._row, self._codes = graph, row, codes
        self._shares, self._rhats, self.converged = shares, rhats, converged
        draws = codes.shape[0] * codes.shape[1]
        self._worth_of_no_change = float(
            draws if independent else min(draws, _UNCHANGED) if converged else len(codes)
        )

    def __repr__(self) -> str:
        chains, samples, _ = self._codes.shape
        return (
            f"<Trace of {chains} chains of {samples:,} samples, {'' if self.converged else 'not '}converged>"
        )

    @property
    def samples(self) -> Mapping[str, NDArray[Any]]:
        """For each variable, its states as an array of (chains, samples)."""
        return _Samples(self._graph, self._codes)

    def marginal(self, variable: str) -> dict[Label, float]:
        """The share of each state among the samples."""
        number = self._graph.number(variable)
        return dict(zip(self._graph.states[number], self._shares[self._span(number)].tolist(), strict=True))

    def interval(self, variable: str, state: Label, level: float = 0.95) -> tuple[float, float]:
        """Where the state's probability lies, with that confidence, if the chains have converged."""
        number = self._graph.number(variable)
        code = self._graph.code(number, state)
        level = validation.level(level)
        share = float(self._shares[self._span(number)][code])
        if self._row[number] != UNOBSERVED:
            return share, share
        size = diagnostics.effective_size(self._codes[:, :, number] == code)
        return wilson_interval(share, self._worth_of_no_change if math.isnan(size) else size, level)

    def expectation(self, f: Callable[[dict[str, Label]], Any]) -> Any:
        """The mean of `f(assignment)`, a number or an array. `f` is called once for each distinct draw."""
        rows, counts = distinct_rows(self._codes.reshape(-1, len(self._graph)))
        values = np.array([f(self._graph.decode(row)) for row in rows], object)
        if any(value is None or isinstance(value, str) for value in values.flat):
            raise TypeError("f must return numbers, as in: lambda draw: draw['rain'] == 'yes'.")
        mean = np.average(values.astype(np.float64), axis=0, weights=counts)
        return mean if mean.ndim else float(mean)

    def ess(self, variable: str) -> float:
        """How many independent draws would be worth as much, for the worst of the variable's states.

        A variable that never changed may be stuck: unless the draws are independent, it counts 700 at most.
        """
        number = self._graph.number(variable)
        codes = np.ascontiguousarray(self._codes[:, :, number])
        visited = np.flatnonzero(self._shares[self._span(number)])
        sizes = [diagnostics.effective_size(codes == code) for code in visited]
        return min((size for size in sizes if not math.isnan(size)), default=self._worth_of_no_change)

    def rhat(self, variable: str) -> float:
        """Split R-hat, for the worst of the variable's states: 1 where the chains agree."""
        return float(self._rhats[self._span(self._graph.number(variable))].max())

    def to_arviz(self) -> Any:
        """The hidden variables as ArviZ's `posterior`. A value is a position in the attribute `states`."""
        arviz, graph = require("arviz", "to_arviz", "plot"), self._graph
        hidden = np.flatnonzero(self._row == UNOBSERVED).tolist()
        draws = {graph.names[v]: self._codes[:, :, v].astype(np.int32) for v in hidden}
        if taken := {"chain", "draw"} & draws.keys():
            raise ValueError(f"ArviZ keeps the name {taken.pop()!r} for an axis. Rename that variable.")
        is_old = arviz.__version__.startswith("0.")
        data = arviz.from_dict(posterior=draws) if is_old else arviz.from_dict({"posterior": draws})
        for v in hidden:
            data["posterior"][graph.names[v]].attrs["states"] = list(map(str, graph.states[v]))
        return data

    def _span(self, number: int) -> slice:
        return slice(*self._graph.columns[number : number + 2])


@stored_as("TraceSamples")
class _Samples(Mapping[str, NDArray[Any]]):
    _graph: Graph = stored_field("graph")
    _codes: NDArray[Any] = stored_field("codes")

    def __init__(self, graph: Graph, codes: NDArray[Any]) -> None:
        self._graph, self._codes = graph, codes

    def __getitem__(self, variable: str) -> NDArray[Any]:
        number = self._graph.number(variable)
        return state_array(self._graph.states[number]).take(self._codes[:, :, number])

    def __iter__(self) -> Iterator[str]:
        return iter(self._graph.names)

    def __len__(self) -> int:
        return len(self._graph)
