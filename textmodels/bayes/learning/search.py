"""The search for the graph with the best score.

It alternates between a search over orders, which picks among the families that are scored so far, and
extending the families that it picked. So the rows are only counted for families near a good graph.
"""

from typing import NamedTuple

import numpy as np

from ..._ext.bayes import orders as kernels
from ..._utils.arrays import spans
from ..._utils.progress import Progress
from ..._utils.types import Ids
from ..graph import Graph
from .constraints import Constraints
from .families import END, Candidates, Families, Scorer

_TRIALS_PER_VARIABLE, _MIN_TRIALS = 3, 50  # perturbations in a round
_WORK_AT_ONCE = 100_000  # trials times variables, after which Python sees Ctrl-C
_PATIENCE = 2  # rounds of perturbation without a gain, after which a start is given up


class Found(NamedTuple):
    score: float
    parents: list[list[int]]


def best_graph(
    scorer: Scorer, constraints: Constraints, starts: int, rng: np.random.Generator, bar: Progress
) -> Found:
    """All starts share one cache, so the later ones cost little counting."""
    candidates, best = Candidates(scorer, constraints, bar), Found(-np.inf, [])
    for _ in range(starts):
        found = _search_from(_random_order(constraints.required, rng), candidates, rng, bar)
        if found.score > best.score + candidates.tolerance:
            best = found
    return best


def _search_from(order: Ids, candidates: Candidates, rng: np.random.Generator, bar: Progress) -> Found:
    """Plain descent until that gains nothing, and then with perturbations."""
    score, trials, idle_rounds = -np.inf, 0, 0
    while idle_rounds < _PATIENCE:
        chosen, visited = _round(order, candidates, trials, rng, bar)
        before, score, graph = score, float(candidates.scores[chosen].sum()), candidates.families.take(chosen)
        bar.advance(0, f"score {score:,.1f}")
        candidates.extend(Families.joined([visited, candidates.without_one_parent(graph)]))
        if score > before + 10 * candidates.tolerance * len(order):
            idle_rounds = 0
        elif trials:
            idle_rounds += 1
        else:
            trials = max(_MIN_TRIALS, _TRIALS_PER_VARIABLE * len(order))
    return Found(score, [sorted(set(parents) - {END}) for parents in graph.parents.tolist()])


def _round(
    order: Ids, candidates: Candidates, trials: int, rng: np.random.Generator, bar: Progress
) -> tuple[Ids, Families]:
    """Improves `order`. Returns each variable's family, and those of all local optima on the way."""
    chosen, visited = np.empty_like(order), np.zeros(len(candidates.scores), np.uint8)
    lists = *candidates.families, candidates.scores, *candidates.index(), candidates.tolerance
    for part in spans(trials, _WORK_AT_ONCE // len(order)) if trials else [slice(0, 0)]:
        kernels.improve(*lists, order, chosen, visited, part.stop - part.start, int(rng.integers(2**63)))
        bar.advance(0)
    return chosen, candidates.families.take(np.flatnonzero(visited))


def _random_order(required: Graph, rng: np.random.Generator) -> Ids:
    """In which every required parent comes before its child."""
    keys = rng.random(len(required))
    for child in required.order:
        keys[child] += keys[required.parents[child]].max(initial=0)
    return np.argsort(keys, kind="stable").astype(np.int32)
