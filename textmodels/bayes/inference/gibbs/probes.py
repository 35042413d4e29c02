"""Checks for poor mixing that R-hat cannot make: it does not see a mode that every chain has missed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._utils.types import Doubles
from ..variational import FactorGraph
from .chains import Chains, NetworkSampler, Sweep

_DRAWS = 4000  # that are searched for table cells that no chain visited
_SUSPECT = 0.004  # the believed probability of such cells from which probe chains are started
_PROBE_SWEEPS = 100  # A probe chain burns in for so many sweeps, and is then watched for as many.
_RARE = 1e-3  # Where no table has a smaller entry, a single-site chain mixes well enough.
_LARGEST_GAP = 0.03


def missed_mode(
    sampler: NetworkSampler, sweep: Sweep, codes: NDArray[Any], rng: np.random.Generator
) -> str | None:
    """Belief propagation looks for likely states that no chain visited. Returns a message if one is real.

    Belief propagation is often wrong, so probe chains are started in each such state. If a probe stays
    there, the run has missed a mode.
    """
    factors, graph = sampler.factors, sampler.factors.graph
    draws = codes[:, :: 1 + codes.shape[0] * codes.shape[1] // _DRAWS].reshape(-1, len(graph))
    unvisited, beliefs = factors.count(draws) == 0, FactorGraph(factors, sampler.row)
    beliefs.propagate(iterations=50, tolerance=1e-4)
    suspects = []
    for table in sampler.tables:
        missed = beliefs.belief_in_cells(table) * unvisited[slice(*factors.offsets[table : table + 2])]
        if missed.sum() > max(_SUSPECT, 15 / len(draws)):
            suspects.append((-missed.max(), table, missed.argmax()))
    for _, table, cell in sorted(suspects)[: 2 + 400 // (1 + len(sampler.tables))]:
        scope, row = factors.scopes[table], sampler.row.copy()
        row[scope] = np.unravel_index(cell, [graph.sizes[variable] for variable in scope])
        if NetworkSampler(factors, row).start(probe_chains := Chains(row, 2, rng), rounds=2):
            sweep.skip(probe_chains, _PROBE_SWEEPS)
            visits = unvisited[factors.cells(sweep.draw(probe_chains, _PROBE_SWEEPS))[..., table]]
            if visits.mean(axis=1).max() > 0.1:
                place = ", ".join(f"{graph.names[v]}={graph.states[v][row[v]]}" for v in scope)
                return f"no chain came to {place}, and one that starts there stays near"
    return None


def gap_to_blocked(sampler: NetworkSampler, chains: Chains, shares: Doubles) -> str | None:
    """Zeros stop a single-site chain from mixing, so check its marginals against a short blocked run."""
    graph = sampler.factors.graph
    if sampler.factors.values[0].min() >= _RARE:
        return None
    counts, draws = np.zeros(len(shares)), 0
    while draws < 2 * _DRAWS:
        codes = sampler.blocked.draw(chains, _PROBE_SWEEPS).reshape(-1, len(graph))
        counts += np.bincount((codes + graph.columns[:-1]).ravel(), minlength=len(shares))
        draws += len(codes)
    gaps = np.abs(counts / draws - shares)
    if gaps.max() <= _LARGEST_GAP:
        return None
    return f"blocked sweeps put {graph.name_at(gaps.argmax())!r} {gaps.max():.2f} from where these chains do"
