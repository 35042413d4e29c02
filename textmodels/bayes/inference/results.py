"""What queries return."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ..._utils.key_errors import UnknownKey
from ..._utils.types import Doubles
from ...serialization.pickling import stored_as
from ...serialization.registry import stored_field
from ..graph import Graph
from ..variable import Label


@stored_as("Posterior")
class Posterior(dict[str, dict[Label, float]]):
    """`posterior[variable][state]` is a probability given the evidence."""

    method: str
    """The method that ran: "exact", "gibbs", "meanfield" or "loopy"."""
    converged: bool = True
    log_evidence: float | None = None
    """The logarithm of the evidence's probability, from the exact method."""
    lower_bound: float | None = None
    """A lower bound on that, from mean field."""

    def __missing__(self, variable: str) -> dict[Label, float]:
        raise UnknownKey(variable, dict.fromkeys(self, 0), "the variables of this query")


def posterior_of(graph: Graph, variables: Sequence[int] | None, marginals: Doubles, method: str) -> Posterior:
    """`marginals` has those of `variables` (None: all) side by side."""
    posterior, values = Posterior(), iter(marginals.tolist())
    for variable in range(len(graph)) if variables is None else variables:
        posterior[graph.names[variable]] = dict(zip(graph.states[variable], values))  # noqa: B905
    posterior.method = method
    return posterior


@stored_as("BatchPosterior")
class BatchPosterior(Mapping[str, Doubles]):
    """`result[variable]` has a row for each row of evidence, and a column for each state."""

    log_evidence: Doubles
    _marginals: dict[str, Doubles] = stored_field("marginals")

    def __init__(self, graph: Graph, variables: Sequence[int], result: Doubles) -> None:
        self.log_evidence, self._marginals, start = result[:, -1], {}, 0
        for variable in variables:
            self._marginals[graph.names[variable]] = result[:, start : start + graph.sizes[variable]]
            start += graph.sizes[variable]

    def __getitem__(self, variable: str) -> Doubles:
        if variable not in self._marginals:
            raise UnknownKey(variable, dict.fromkeys(self, 0), "the variables of this query")
        return self._marginals[variable]

    def __iter__(self) -> Iterator[str]:
        return iter(self._marginals)

    def __len__(self) -> int:
        return len(self._marginals)

    def __repr__(self) -> str:
        return f"<BatchPosterior of {len(self.log_evidence):,} rows for {', '.join(islice(self, 8))}>"
