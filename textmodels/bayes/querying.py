"""Queries on a network's graph and on its exact inference engine."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.errors import TooLarge, warn
from .._utils.types import Doubles, Ids
from ..serialization.pickling import stored_as
from ..tables.table import Table
from .evidence import Observations
from .graph import UNOBSERVED, Graph
from .inference.exact import Exact, check_possible
from .inference.results import BatchPosterior
from .variable import Label, listed

_BYTES_PER_ENTRY = 200  # of a joint distribution, as a tuple and a float in a dict


@stored_as("Independence", keys=["variable", "others", "given"])
class Independence(NamedTuple):
    """`variable` is independent of `others`, given `given`."""

    variable: str
    others: list[str]
    given: list[str]


def find_local_independencies(graph: Graph) -> list[Independence]:
    return [
        Independence(graph.names[index], graph.named(others), [graph.names[parent] for parent in parents])
        for index, parents in enumerate(graph.parents)
        if (others := set(range(len(graph))) - graph.with_descendants([index]) - {*parents})
    ]


def compute_joint(
    graph: Graph, names: list[str], exact: Exact, row: Ids, memory: int
) -> dict[tuple[Label, ...], float]:
    if not names or len(indices := graph.numbers(names)) < len(names):
        raise ValueError(f"joint needs one variable or more, each once, not {names!r:.80}.")
    if (size := math.prod(graph.sizes[index] for index in indices)) * _BYTES_PER_ENTRY > memory:
        raise TooLarge(
            f"The joint has 10^{math.log10(size):.1f} entries, and memory= allows "
            f"{memory // _BYTES_PER_ENTRY:,}. Ask for fewer variables."
        )
    hint = "Raise memory=, or count the assignments in gibbs().samples."
    [table] = exact.joints([indices], row, memory, hint)
    assignments = itertools.product(*(graph.states[index] for index in indices))
    return dict(zip(assignments, table.ravel().tolist(), strict=True))


def warn_if_fully_observed(graph: Graph, indices: Sequence[int], codes: Ids) -> None:
    if len(codes) and len(indices) < len(graph):
        is_observed = (codes[:, list(indices)] != UNOBSERVED).all(axis=0)
        if names := graph.named(itertools.compress(indices, is_observed)):
            warn(
                f"Every row gives the state of {listed(names)}, so its marginal would be that state and "
                "not a prediction. Remove it from rows, or call predict, which does not read it. To "
                "condition on every cell, pass variables=None."
            )


def infer_batch(
    exact: Exact, indices: Sequence[int], rows: Observations, memory: int, threads: int, allow_nan: bool
) -> BatchPosterior:
    """Return each row's marginals. A row of probability 0 raises `ImpossibleEvidence` unless `allow_nan`."""
    graph, exact = exact.factors.graph, exact.given(rows.likelihoods)
    result = BatchPosterior(graph, indices, exact.batch(indices, rows.codes, memory, threads))
    if not allow_nan and len(rows.codes):
        worst = int(result.log_evidence.argmin())
        check_possible(result.log_evidence[worst], exact.factors.graph, rows.codes[worst], f"Row {worst:,}")
    return result


def rank_by_information(graph: Graph, target: int, exact: Exact, row: Ids, memory: int) -> Table:
    """Return the variables that `row` leaves unobserved, by decreasing mutual information with `target`."""
    if row[target] != UNOBSERVED:
        name = graph.names[target]
        raise ValueError(f"The evidence gives the state of {name!r}, so nothing can tell more about it.")
    hidden = [index for index in np.flatnonzero(row == UNOBSERVED).tolist() if index != target]
    rows = np.tile(row, (graph.sizes[target], 1))
    rows[:, target] = range(len(rows))
    result = BatchPosterior(graph, hidden, exact.batch(hidden, rows, memory, 1))
    check_possible(peak := result.log_evidence.max(), exact.factors.graph, row)
    weights = np.exp(result.log_evidence - peak)
    bits = np.array([_compute_mutual_information(weights, conditionals) for conditionals in result.values()])
    return Table({"variable": list(result), "bits": bits}).take(np.argsort(-bits.round(12), kind="stable"))


def _compute_mutual_information(weights: Doubles, conditionals: Doubles) -> float:
    """In bits, from the weights of one variable's states and the other's marginal under each."""
    probabilities, conditionals = weights[weights > 0] / weights.sum(), conditionals[weights > 0]
    marginal = np.maximum(probabilities @ conditionals, np.finfo(float).tiny)
    ratios = np.log2(conditionals / marginal, out=np.zeros_like(conditionals), where=conditionals > 0)
    return max(0.0, float(probabilities @ (conditionals * ratios).sum(axis=1)))
