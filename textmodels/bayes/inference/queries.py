"""Marginals by the method of the user's choice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._utils import validation
from ..._utils.errors import ConvergenceWarning, warn
from ..._utils.types import Doubles, Ids
from ..graph import Graph
from .exact import Exact, JunctionTree, check_possible
from .gibbs.chains import NetworkSampler
from .gibbs.initialization import started_chains
from .gibbs.run import GibbsSettings, run_gibbs
from .results import Posterior, posterior_of
from .variational import ITERATIONS, TOLERANCE, FactorGraph

_SAMPLING, _VARIATIONAL = set(GibbsSettings._fields), {"iterations", "tolerance"}
_OPTIONS = {
    "auto": _SAMPLING,
    "exact": {"workers", "progress"},
    "gibbs": _SAMPLING,
    "meanfield": _VARIATIONAL | {"workers", "progress"},
    "loopy": _VARIATIONAL | {"workers", "progress"},
}
_MEAN_FIELD_STARTS = 8


def answer(
    exact: Exact,
    variables: Sequence[int] | None,
    row: Ids,
    method: str,
    memory: int,
    seed: int | None,
    options: dict[str, Any],
) -> Posterior:
    factors, graph = exact.factors, exact.factors.graph
    if foreign := options.keys() - _OPTIONS[validation.choice("method", method, list(_OPTIONS))]:
        hint = " Give evidence as a dict, in the second argument." * (min(foreign) in graph.index)
        raise TypeError(f'{min(foreign)} is not an argument of query with method="{method}".{hint}')
    if options and method == "auto":
        GibbsSettings(**options).check()
    if method in ("auto", "exact"):
        tree = exact.tree_for(variables, row[None], memory)
        if method == "exact" or tree.fits(memory):
            tree.require(memory, 'Raise memory=, ask for fewer variables, or use method="gibbs".')
            try:
                return _exact_posterior(tree, variables, row)
            except MemoryError:  # A tree within the process's limit may not fit beside what that holds.
                if method == "exact":
                    raise
    if method in ("auto", "gibbs"):
        trace = run_gibbs(factors, row, GibbsSettings(seed=seed, **options))
        posterior = posterior_of(graph, variables, _chosen(graph, variables, trace._shares), "gibbs")
        posterior.converged = trace.converged
        return posterior
    iterations = validation.integer("iterations", options.get("iterations", ITERATIONS))
    tolerance = validation.positive("tolerance", options.get("tolerance", TOLERANCE))
    count = 1 if method == "loopy" else _MEAN_FIELD_STARTS
    starts = started_chains(NetworkSampler(factors, row), count, validation.generator(seed)).states
    if method == "loopy":
        found = FactorGraph(factors, row).propagate(iterations, tolerance)
    else:
        found = FactorGraph(factors, row).mean_field(starts, iterations, tolerance)
    posterior = posterior_of(graph, variables, _chosen(graph, variables, found.marginals), method)
    posterior.converged, posterior.lower_bound = found.change <= tolerance, found.lower_bound
    if not posterior.converged:
        warn(
            f'method="{method}" has not converged: sweep {iterations:,} still moved by {found.change:.2g}. '
            'Raise iterations=, or use method="gibbs".',
            ConvergenceWarning,
        )
    return posterior


def _exact_posterior(tree: JunctionTree, variables: Sequence[int] | None, row: Ids) -> Posterior:
    graph, result = tree.factors.graph, tree.marginals(row[None], variables)[0]
    check_possible(result[-1], graph, row)
    posterior = posterior_of(graph, variables, result, "exact")
    posterior.log_evidence = float(result[-1])
    return posterior


def _chosen(graph: Graph, variables: Sequence[int] | None, marginals: Doubles) -> Doubles:
    if not variables:
        return marginals
    return np.concatenate([marginals[graph.columns[v] : graph.columns[v + 1]] for v in variables])
