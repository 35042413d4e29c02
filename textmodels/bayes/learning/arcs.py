"""Learns a network's arcs from a sample, also where cells are missing, and how firm each arc is."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.progress import Progress, progress_bar
from ...tables.table import Table
from ..graph import Graph
from ..variable import Variable
from .constraints import Constraints
from .equivalence import compelled_arcs
from .families import Scorer
from .imputation import Imputer
from .interventions import Mask
from .search import best_graph
from .variables import Sample, States

MAX_VARIABLES = 5000
_EM_ROUNDS = 3  # short searches before the last, each followed by new draws of the missing cells
_SWEEPS = 8  # in each of those draws


class SearchSettings(NamedTuple):
    prior: float  # BDeu's equivalent sample size, or 0 for BIC
    starts: int
    bootstrap: int

    @classmethod
    def checked(
        cls, score: object, sample_size: object, starts: object, bootstrap: object
    ) -> "SearchSettings":
        if validation.choice("score", score, ["bic", "bdeu"]) == "bdeu":
            prior = validation.real(
                "equivalent_sample_size", 1 if sample_size is None else sample_size, 1e-6, 1e6
            )
        elif sample_size is None:
            prior = 0
        else:
            raise ValueError('equivalent_sample_size belongs to score="bdeu".')
        return cls(
            prior, validation.integer("starts", starts), validation.integer("bootstrap", bootstrap, minimum=0)
        )


class ArcLearner:
    """With missing cells this is structural EM (Friedman, 1997), with draws in the place of expectations."""

    def __init__(
        self,
        sample: Sample,
        was_set: Mask | None,
        constraints: Constraints,
        settings: SearchSettings,
        rng: np.random.Generator,
        threads: int,
    ) -> None:
        self._variables, self._was_set, self._constraints = sample.variables, was_set, constraints
        self._settings, self._rng, self._threads = settings, rng, threads
        self.imputer = Imputer(sample.states, was_set, rng)

    def learn(self, progress: object) -> list[Variable]:
        with progress_bar(progress, "Searching", "families") as bar:
            for _ in range(_EM_ROUNDS if self.imputer.gaps else 0):
                self.imputer.redraw(self._search(self.imputer.states, self._was_set, 1, bar), _SWEEPS)
            return self._search(self.imputer.states, self._was_set, self._settings.starts, bar)

    def strengths(self, learned: list[Variable], progress: object) -> Table:
        """The nonparametric bootstrap of Friedman, Goldszmidt and Wyner (1999).

        An arc that could as well point the other way counts half for each.
        """
        counts: dict[tuple[str, str], float] = defaultdict(float)
        names, is_fixed = self._constraints.required.names, self._fixed_directions()
        runs, n_rows = self._settings.bootstrap, self.imputer.states.shape[1]
        with progress_bar(progress, "Bootstrap", "runs", runs) as bar:
            for _ in range(runs):
                if self.imputer.gaps:
                    self.imputer.redraw(learned, 2)
                rows = np.sort(self._rng.integers(n_rows, size=n_rows))
                was_set = None if self._was_set is None else self._was_set.take(rows, axis=1)
                states = self.imputer.states.take(rows, axis=1)
                parents = Graph(self._search(states, was_set, self._settings.starts, Progress())).parents
                compelled = compelled_arcs(parents, is_fixed)
                for a, b in ((parent, child) for child, own in enumerate(parents) for parent in own):
                    counts[names[a], names[b]] += 1 if (a, b) in compelled else 0.5
                    counts[names[b], names[a]] += 0 if (a, b) in compelled else 0.5
                bar.advance(1)
        return _strength_table(
            counts, {(parent, own.name) for own in learned for parent in own.parents}, runs
        )

    def _fixed_directions(self) -> NDArray[np.bool_]:
        """[child, parent]: whether a constraint, or a row that sets one of the two, keeps it from turning."""
        is_fixed = ~self._constraints.allowed.T
        for child, parents in enumerate(self._constraints.required.parents):
            is_fixed[child, parents] = True
        if self._was_set is not None:
            patterns = np.array([hash(rows.tobytes()) for rows in self._was_set])
            is_fixed |= patterns[:, None] != patterns
        return is_fixed

    def _search(self, states: States, was_set: Mask | None, starts: int, bar: Progress) -> list[Variable]:
        graph = self._constraints.required
        scorer = Scorer(states, graph.sizes, was_set, self._settings.prior, self._threads)
        found = best_graph(scorer, self._constraints, starts, self._rng, bar)
        pairs = zip(self._variables, found.parents, strict=True)
        return [variable._replace(parents=tuple(graph.named(parents))) for variable, parents in pairs]


def _strength_table(counts: dict[tuple[str, str], float], learned: set[tuple[str, str]], runs: int) -> Table:
    """A row for each pair, strongest first. It points as in the network, or else as in most runs."""
    known = {*counts, *learned}
    pairs = {max(arc, arc[::-1], key=lambda a: (a in learned, counts[a], a)) for arc in known}
    arcs = sorted(pairs, key=lambda arc: (-counts[arc] - counts[arc[::-1]], arc))
    forward = np.array([counts[arc] for arc in arcs], float)
    either = forward + [counts[arc[::-1]] for arc in arcs]
    return Table(
        {
            "parent": [parent for parent, _ in arcs],
            "child": [child for _, child in arcs],
            "share": either / runs,
            "direction": forward / np.where(either > 0, either, np.nan),
        }
    )
