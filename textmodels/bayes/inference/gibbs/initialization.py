"""Starts for the approximate methods, or the reason why there is none."""

import numpy as np

from ...graph import UNOBSERVED
from ..exact import JunctionTree, check_possible
from ..variational import FactorGraph
from .chains import Chains, NetworkSampler

_SEARCH_ROUNDS = 60
_PROOF_MEMORY = 500_000_000


def started_chains(sampler: NetworkSampler, count: int, rng: np.random.Generator, threads: int = 1) -> Chains:
    """Chains in possible states, which also shows that the evidence is possible."""
    chains = Chains(sampler.row, count, rng, threads)
    if sampler.start(chains, _SEARCH_ROUNDS):
        return chains
    factors, row = sampler.factors, sampler.row
    FactorGraph(factors, row).propagate(iterations=100)  # raises if it can rule out all states of a variable
    tree = JunctionTree(factors, sampler.tables, np.flatnonzero(row != UNOBSERVED).tolist())
    if known := tree.fits(_PROOF_MEMORY):
        check_possible(tree.marginals(row[None], [])[0, -1], factors.graph, row)
    raise ValueError(
        "The sampler found no start: no assignment that it tried agrees with the evidence. "
        + (
            'The evidence is possible, and method="exact" can answer.'
            if known
            else 'The evidence may still be possible. Try a larger max_table in gibbs(), or method="exact".'
        )
    )
