"""From a table to a network's variables and tables, with arcs that are given or learned."""

from typing import Any

import numpy as np

from ..._utils.errors import TooLarge, warn
from ...tables.table import Table
from ..graph import UNOBSERVED, Graph
from ..variable import Variable, parents_first, table_shape
from .arcs import MAX_VARIABLES, ArcLearner, SearchSettings
from .cells import RowFormat, read_cells
from .constraints import Arcs, Tiers, checked_constraints, with_arcs
from .interventions import Intervened, Mask, set_cells
from .parameters import EmSettings, fitted_tables
from .variables import Bins, Sample, States, distinct_labels, find_variables


class NetworkBuilder:
    """Works on the variables in the order of their names, so that the order of the columns does not count."""

    def __init__(
        self,
        rows: Any,
        written: RowFormat,
        bins: Bins,
        intervened: Intervened,
        prior: float | None,
        em: EmSettings,
        rng: np.random.Generator,
    ) -> None:
        self._prior, self._em, self._rng = prior, em, rng
        cells = read_cells(rows, written, (), distinct_labels)
        skipped = intervened if isinstance(intervened, str) else None
        columns = {label: column for label, column in cells.columns.items() if label != skipped}
        found = find_variables(cells._replace(columns=columns), bins, written.missing)
        self._names = [variable.name for variable in found.variables]
        order = sorted(range(len(self._names)), key=self._names.__getitem__)
        states = found.states[order]
        was_set = set_cells(intervened, cells, sorted(self._names), written.missing)
        if not (is_filled := states.max(axis=0) != UNOBSERVED).all():
            states, was_set = states[:, is_filled], None if was_set is None else was_set[:, is_filled]
        self._sample = Sample([found.variables[i] for i in order], states, found.left_out)
        self._was_set: Mask | None = was_set

    def with_arcs(self, arcs: Arcs) -> list[Variable]:
        variables = with_arcs(self._sample, arcs, "arcs")
        for own, parents in zip(variables, Graph(variables).parents, strict=True):
            table_shape(own, [variables[parent] for parent in parents])
        return self._with_tables(variables, self._sample.states)

    def with_learned_arcs(
        self, required: Arcs, forbidden: Arcs, tiers: Tiers, max_parents: object, settings: SearchSettings
    ) -> tuple[list[Variable], Table | None]:
        """Also returns the strengths of the arcs, after a bootstrap."""
        if len(self._names) > MAX_VARIABLES:
            raise TooLarge(f"The search takes {MAX_VARIABLES:,} variables, not {len(self._names):,}.")
        constraints = checked_constraints(self._sample, required, forbidden, tiers, max_parents)
        learner = ArcLearner(self._sample, self._was_set, constraints, settings, self._rng, self._em.threads)
        learned = learner.learn(self._em.progress)
        try:
            variables = self._with_tables(learned, self._sample.states)
        except TooLarge:
            warn("EM over the missing cells does not fit in memory=, so the tables count one draw of them.")
            variables = self._with_tables(learned, learner.imputer.states)
        return variables, learner.strengths(learned, self._em.progress) if settings.bootstrap else None

    def _with_tables(self, variables: list[Variable], states: States) -> list[Variable]:
        """In the order of the columns, as far as parents come first."""
        priors = dict.fromkeys(self._names, self._prior)
        tables = fitted_tables(variables, states.T, self._was_set, priors, self._em, self._rng)
        named = {own.name: own._replace(table=table) for own, table in zip(variables, tables, strict=True)}
        return parents_first([named[name] for name in self._names])
