"""`BayesianNetwork`: its state, its caches and its public methods."""

import copy
import math
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.caching import cached_property, forget_caches, uncached
from .._utils.errors import NotFittedError, warn
from .._utils.key_errors import UnknownKey
from .._utils.memory import require_memory
from .._utils.spill_arrays import byte_count
from .._utils.threads import thread_count
from .._utils.types import Doubles, Ids, PathLike, State
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..serialization.saveable import Saveable
from ..tables.table import Table, pack_table, stored_table
from . import editing, formats, querying, storage
from .editing import AnyTable, Variables
from .evidence import encode_evidence, is_likelihood
from .graph import UNOBSERVED, Graph
from .inference import queries
from .inference.exact import Exact
from .inference.factors import Factors
from .inference.gibbs.chains import MAX_TABLE
from .inference.gibbs.run import GibbsSettings, forward_samples, run_gibbs
from .inference.gibbs.trace import Trace
from .inference.gibbs.transitions import transition_matrix
from .inference.results import BatchPosterior, Posterior
from .learning.arcs import SearchSettings
from .learning.building import NetworkBuilder
from .learning.cells import RowFormat
from .learning.constraints import Arcs, Tiers
from .learning.interventions import Intervened, set_cells, validate_row_labels
from .learning.parameters import EmSettings, Prior, fitted_tables
from .learning.priors import expert_counts
from .learning.rows import encode_cells, encode_rows
from .learning.variables import Bins
from .querying import Independence  # Pickles of 0.1.0 name it in this module.
from .variable import Evidence, Label, Variable, checked_variable, listed, parents_first, state_array

Names = str | Iterable[str]


@stored_as("BayesianNetwork")
class BayesianNetwork(Saveable):
    """Discrete variables, each with a table of its probabilities given its parents."""

    arc_strength_: Table | None = None
    """From `learn` with `bootstrap`: parent, child, share (of the runs that join the two) and direction (the
    share of those in which the arc points this way: 0.5 if the rows cannot tell)."""
    _variables: Variables = stored_field("variables")

    def __init__(self) -> None:
        self._variables = {}

    def __repr__(self) -> str:
        return f"<BayesianNetwork of {len(self._variables):,} variables and {len(self.arcs):,} arcs>"

    def add(
        self, name: str, states: Iterable[Label], parents: Iterable[str] = (), table: AnyTable | None = None
    ) -> Self:
        """Add a variable, after its parents, so that there can be no cycle.

        `table` has one axis for each parent, in order, and then the variable's own. None leaves it to `fit`.
        Dicts and pandas tables are placed by their labels.
        """
        variable = checked_variable(name, states, parents)
        editing.validate_new_variable(self._variables, variable)
        if table is not None:
            variable = editing.attach_table(self._variables, variable, table)
        self._variables[variable.name] = variable
        forget_caches(self)
        return self

    @property
    def variables(self) -> list[str]:
        """Their names: parents before their children, and otherwise as they were added."""
        return list(self._variables)

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Pairs of a parent and its child."""
        return [(parent, child.name) for child in self._variables.values() for parent in child.parents]

    @property
    def n_parameters(self) -> int:
        """How many numbers can be chosen freely: each row of each table has one fewer than its length."""
        sizes = self._graph.sizes
        rows = (math.prod(sizes[parent] for parent in parents) for parents in self._graph.parents)
        return sum(count * (size - 1) for count, size in zip(rows, sizes, strict=True))

    def states(self, variable: str) -> list[Label]:
        """In the order of its table."""
        return list(self._variable(variable).states)

    def parents(self, variable: str) -> list[str]:
        """In the order of its table's axes."""
        return list(self._variable(variable).parents)

    def children(self, variable: str) -> list[str]:
        """The variables that have it as a parent."""
        return self._graph.named(self._graph.children[self._graph.number(variable)])

    def table(self, variable: str) -> Doubles:
        """A copy: one axis for each parent, then the variable's own."""
        return self._tables([self._variable(variable)])[0].copy()

    def markov_blanket(self, variable: str) -> list[str]:
        """Its parents, its children and their other parents: given those, nothing else tells about it."""
        return self._graph.named(self._graph.blanket(self._graph.number(variable)))

    def is_independent(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Whether the graph d-separates `x` from `y`. Each is a variable or several."""
        x_indices, y_indices, observed = (set(self._graph.numbers(names)) for names in (x, y, given))
        return not self._graph.connected(x_indices - observed, observed) & y_indices

    def local_independencies(self) -> list[Independence]:
        """Given its parents, a variable is independent of all that does not descend from it."""
        return querying.find_local_independencies(self._graph)

    def save(self, path: PathLike) -> None:
        """Write in the format that the extension names. A name that the format cannot hold is refused."""
        if formats.is_native(path):
            super().save(path)
        else:
            self._tables(self._variables.values())
            formats.write(path, list(self._variables.values()))

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = False, encoding: str | None = None) -> Self:
        """Read the format that the extension names. Tables are copied, with or without `mmap`."""
        if formats.is_native(path):
            return super().load(path)
        return cls()._set_variables({variable.name: variable for variable in formats.read(path, encoding)})

    def copy(self) -> Self:
        """A network that can be edited apart from this one."""
        other = copy.copy(self)  # Tables are read-only, so the two can share them.
        if self.arc_strength_ is not None:
            other.arc_strength_ = self.arc_strength_.take(slice(None))
        return other

    def set_table(self, variable: str, table: AnyTable) -> Self:
        """Replace one table, given as for `add`."""
        return self._replace([editing.attach_table(self._variables, self._variable(variable), table)])

    def add_arc(self, parent: str, child: str) -> Self:
        """The parent becomes the child's last. The child then has no table."""
        changed = editing.add_parent(self._variables, self._variable(parent), self._variable(child))
        return self._replace([changed])

    def remove_arc(self, parent: str, child: str) -> Self:
        """The child then has no table."""
        return self._replace([editing.remove_parent(self._variable(parent), self._variable(child))])

    def remove(self, variable: str) -> Self:
        """With its arcs. Its children then have no tables."""
        parent = self._variable(variable)
        children = [editing.remove_parent(parent, self._variables[name]) for name in self.children(variable)]
        if (table := self.arc_strength_) is not None:
            self.arc_strength_ = table.take((table["parent"] != variable) & (table["child"] != variable))
        return self._replace(children, removed=variable)

    def do(self, interventions: Evidence) -> Self:
        """A new network, in which these variables are set from outside and so have lost their parents.

        In the place of a state, a dict of probabilities sets a variable at random.
        """
        if not hasattr(interventions, "items"):
            raise TypeError(f"do takes a dict of variables and their states, not {interventions!r:.60}.")
        changed = []
        for name, state in interventions.items():
            root = self._variable(name)._replace(parents=())
            table: Any = state
            if not is_likelihood(state):
                table = np.arange(len(root.states)) == self._graph.code(self._graph.number(name), state)
            changed.append(editing.attach_table({}, root, table))
        return self.copy()._replace(changed)

    def probability(self, assignment: Evidence, *, log: bool = False, memory: str | int = "2GB") -> float:
        """Of states for some or all variables. `log` gives its logarithm, which cannot underflow."""
        exact, row = self._given(assignment)
        value = min(0.0, exact.log_evidence(row, byte_count("memory", memory)))
        return value if validation.flag("log", log) else math.exp(value)

    def sample(self, n: int, *, seed: int | None = 0) -> list[dict[str, Label]]:
        """`n` independent assignments."""
        n = validation.integer("n", n, minimum=0)
        require_memory(n * (200 + 30 * len(self._graph)), f"A list of {n:,} samples", "Draw fewer at a time.")
        return list(
            map(self._graph.decode, forward_samples(self._exact.factors, n, validation.generator(seed)))
        )

    def query(
        self,
        variables: Names | None = None,
        evidence: Evidence | None = None,
        *,
        method: Literal["auto", "exact", "gibbs", "meanfield", "loopy"] = "auto",
        memory: str | int = "2GB",
        seed: int | None = 0,
        **options: Any,
    ) -> Posterior:
        """The marginals of `variables` (default: all), given `evidence`: states, or dicts of likelihoods.

        "auto" is exact where that fits in `memory`, and Gibbs elsewhere. `options` are those of `gibbs`,
        or `iterations` and `tolerance` for "meanfield" and "loopy".
        """
        (exact, row), limit = self._given(evidence), byte_count("memory", memory)
        indices = None if variables is None else _get_query_indices(self._graph, variables)
        posterior = queries.answer(exact, indices, row, method, limit, seed, options)
        for finding in exact.factors.graph.names[len(self._graph) :]:
            posterior.pop(finding, None)
        return posterior

    def joint(
        self, variables: Names, evidence: Evidence | None = None, *, memory: str | int = "2GB"
    ) -> dict[tuple[Label, ...], float]:
        """The exact probability of each tuple of the variables' states, given `evidence`."""
        names = [variables] if isinstance(variables, str) else list(variables)
        (exact, row), limit = self._given(evidence), byte_count("memory", memory)
        return querying.compute_joint(self._graph, names, exact, row, limit)

    def most_probable(
        self, evidence: Evidence | None = None, *, memory: str | int = "2GB"
    ) -> dict[str, Label]:
        """The likeliest assignment to all variables that agrees with `evidence`."""
        (exact, row), limit = self._given(evidence), byte_count("memory", memory)
        tree = exact.tree_for(None, row[None], limit)
        tree.require(limit, "Raise memory=, or observe more variables.")
        return self._graph.decode(tree.most_probable(row)[: len(self._graph)])

    def query_batch(
        self,
        variables: Names | None,
        rows: Any,
        *,
        on_impossible: Literal["raise", "nan"] = "raise",
        missing: str | Iterable[object] = (),
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        workers: int | None = None,
    ) -> BatchPosterior:
        """Return the exact marginals of `variables` (None: all), with each of `rows` as the evidence.

        Naming a variable that every row observes warns, since the rows would hold the answer.
        A row of probability 0 raises `ImpossibleEvidence`, or with
        `on_impossible="nan"` gets NaN. `rows`, `missing`, `delimiter` and `encoding` are as for `fit`.
        `memory` bounds the junction tree, and `workers` is the number of threads.

        >>> network = BayesianNetwork().add("rain", [False, True], table=[0.8, 0.2])
        >>> network = network.add("wet", [False, True], ["rain"], [[0.9, 0.1], [0.1, 0.9]])
        >>> network.query_batch("rain", [{"wet": True}, {}])["rain"].round(2).tolist()
        [[0.31, 0.69], [0.8, 0.2]]
        """
        validation.choice("on_impossible", on_impossible, ["raise", "nan"])
        limits = byte_count("memory", memory), thread_count(workers)
        indices = range(len(self._graph)) if variables is None else _get_query_indices(self._graph, variables)
        observations = encode_rows(self._graph, rows, RowFormat.checked(missing, delimiter, encoding))
        querying.warn_if_fully_observed(self._graph, indices, observations.codes)
        return querying.infer_batch(self._exact, indices, observations, *limits, on_impossible == "nan")

    def predict(
        self,
        target: str,
        rows: Any,
        *,
        missing: str | Iterable[object] = (),
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        workers: int | None = None,
    ) -> NDArray[Any]:
        """The likeliest state of `target` in each row. Its own column, if there is one, is not read."""
        index, row_format = self._graph.number(target), RowFormat.checked(missing, delimiter, encoding)
        limits = byte_count("memory", memory), thread_count(workers)
        observations = encode_rows(self._graph, rows, row_format, unread=index)
        if len(observations.codes) and (observations.codes == UNOBSERVED).all():
            warn(
                f"The rows hold no value of another variable, so each gets the likeliest state of {target!r}."
            )
        result = querying.infer_batch(self._exact, [index], observations, *limits, allow_nan=False)
        codes: NDArray[np.intp] = result[target].argmax(axis=1)
        return state_array(self._graph.states[index])[codes]

    def log_likelihood(
        self,
        rows: Any,
        *,
        missing: str | Iterable[object] = (),
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        workers: int | None = None,
    ) -> float:
        """The mean natural logarithm of a row's probability: -inf if one is impossible."""
        limits = byte_count("memory", memory), thread_count(workers)
        observations = encode_rows(self._graph, rows, RowFormat.checked(missing, delimiter, encoding))
        if not (has_value := (observations.codes != UNOBSERVED).any(axis=1)).any():
            raise ValueError("There is nothing to score: the rows hold no value.")
        result = querying.infer_batch(self._exact, [], observations, *limits, allow_nan=True)
        return float(result.log_evidence[has_value].mean())

    def information(
        self, target: str, evidence: Evidence | None = None, *, memory: str | int = "2GB"
    ) -> Table:
        """The mutual information of `target` with each variable that is not observed: variable, bits.

        The first is the one whose state is expected to tell most about `target`.
        """
        index, (exact, row) = self._graph.number(target), self._given(evidence)
        return querying.rank_by_information(self._graph, index, exact, row, byte_count("memory", memory))

    def gibbs(
        self,
        evidence: Evidence | None = None,
        *,
        samples: int = 10_000,
        chains: int = 4,
        burn_in: int = 500,
        thin: int = 1,
        scan: Literal["cyclic", "random"] = "cyclic",
        blocking: bool = True,
        max_table: int = MAX_TABLE,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Trace:
        """Sample from the posterior. Each chain keeps `samples` states, `thin` sweeps apart.

        With `blocking`, a step draws as many variables together as tables of `max_table` cells allow.
        """
        settings = GibbsSettings(
            samples, chains, burn_in, thin, scan, blocking, max_table, seed, workers, progress
        )
        exact, row = self._given(evidence)
        return run_gibbs(exact.factors, row, settings, self._graph)

    def transition_matrix(self, evidence: Evidence | None = None) -> tuple[list[dict[str, Label]], Doubles]:
        """The possible assignments to the hidden variables, and Q[i, j]: the chance of moving from one to
        another when a variable, chosen at random, is drawn given all others."""
        exact, row = self._given(evidence)
        rows, matrix = transition_matrix(exact.factors, row)
        return list(map(self._graph.decode, rows[:, : len(self._graph)])), matrix

    @classmethod
    def learn(
        cls,
        rows: Any,
        *,
        score: Literal["bic", "bdeu"] = "bic",
        max_parents: int = 8,
        required: Arcs = (),
        forbidden: Arcs = (),
        tiers: Tiers = None,
        bins: Bins = None,
        missing: str | Iterable[object] = (),
        intervened: Intervened = None,
        bootstrap: int = 0,
        starts: int = 4,
        equivalent_sample_size: float | None = None,
        prior: float | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Learn the arcs and the tables from rows, given as for `fit`. Each column becomes a variable.

        No arc points to an earlier list of `tiers`. `bins` is a number for all numeric columns, or a dict
        with a number, a list of cuts or None for each. `bootstrap` runs on resampled rows give
        `arc_strength_`. More `starts` search longer. `equivalent_sample_size` is BDeu's, and 1 by default.
        """
        settings = SearchSettings.checked(score, equivalent_sample_size, starts, bootstrap)
        row_format = RowFormat.checked(missing, delimiter, encoding)
        builder = _create_builder(rows, row_format, bins, intervened, prior, memory, seed, workers, progress)
        variables, strengths = builder.with_learned_arcs(required, forbidden, tiers, max_parents, settings)
        network = cls()._set_variables(editing.attach_arrays(variables, [v.table for v in variables]))
        if strengths is not None:
            network.arc_strength_ = strengths
        return network

    @classmethod
    def from_arcs(
        cls,
        arcs: Arcs,
        rows: Any,
        *,
        bins: Bins = None,
        missing: str | Iterable[object] = (),
        intervened: Intervened = None,
        prior: float | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """As `learn`, with these pairs of a parent and its child in the place of a search."""
        row_format = RowFormat.checked(missing, delimiter, encoding)
        builder = _create_builder(rows, row_format, bins, intervened, prior, memory, seed, workers, progress)
        variables = builder.with_arcs(arcs)
        return cls()._set_variables(editing.attach_arrays(variables, [v.table for v in variables]))

    def fit(
        self,
        rows: Any,
        *,
        prior: "float | tuple[BayesianNetwork, float] | None" = None,
        only: Names | None = None,
        intervened: Intervened = None,
        iterations: int = 500,
        tolerance: float = 1e-4,
        missing: str | Iterable[object] = (),
        delimiter: str | None = None,
        encoding: str | None = None,
        memory: str | int = "2GB",
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Learn every table, or `only` some, from `rows`: dicts, a DataFrame or a table's file.

        With `prior=None`, a table row with few cases backs off to the rows with fewer parents (a
        hierarchical Dirichlet prior). A number is a pseudocount for each cell, and a pair is an expert's
        network with its equivalent sample size. `intervened` has the variables that were set in each row, or
        names the column that has them. `missing` lists spellings of a missing cell, such as "NA".
        `delimiter` and `encoding` apply to a file, and are detected by default.

        Where cells are missing, EM runs from a start that depends on `seed`, until no probability moves by
        more than `tolerance`, for at most `iterations`. It uses `workers` threads and at most `memory`, and
        `progress` shows or hides its progress bar.

        >>> network = BayesianNetwork().add("rain", [False, True])
        >>> network.fit([{"rain": False}] * 6 + [{"rain": True}] * 2).table("rain").tolist()
        [0.7, 0.3]
        """
        stop = validation.integer("iterations", iterations), validation.positive("tolerance", tolerance)
        em = EmSettings(*stop, byte_count("memory", memory), thread_count(workers), progress)
        priors, rng = self._compute_priors(prior, only, em.memory), validation.generator(seed)
        validate_row_labels(intervened, rows)
        column = intervened if isinstance(intervened, str) else None
        graph, row_format = self._graph, RowFormat.checked(missing, delimiter, encoding)
        (codes, likelihoods), cells = encode_cells(graph, rows, row_format, also=column)
        if names := graph.named(likelihoods):
            raise ValueError(f"fit needs states, and has soft evidence on {listed(names)}.")
        is_intervened = set_cells(intervened, cells, graph.names, row_format.missing)
        variables = list(self._variables.values())
        tables = fitted_tables(variables, codes, is_intervened, priors, em, rng)
        return self._set_variables(editing.attach_arrays(variables, tables))

    @cached_property
    def _graph(self) -> Graph:
        return Graph(list(self._variables.values()))

    @cached_property
    def _exact(self) -> Exact:
        return Exact(Factors(self._graph, self._tables(self._variables.values())))

    def _variable(self, name: str) -> Variable:
        if name not in self._variables:
            raise UnknownKey(name, self._graph.index, "the network")
        return self._variables[name]

    def _tables(self, variables: Iterable[Variable]) -> list[Doubles]:
        if not self._variables:
            raise NotFittedError("The network has no variables yet: add some.")
        if names := [variable.name for variable in variables if variable.table is None]:
            raise NotFittedError(f"There is no table yet for {listed(names)}: call fit first, or set_table.")
        return [variable.table for variable in variables if variable.table is not None]

    def _given(self, evidence: Evidence | None) -> tuple[Exact, Ids]:
        row, likelihoods = encode_evidence(self._graph, evidence)
        return self._exact.given(likelihoods), row

    def _compute_priors(self, prior: object, only: Names | None, memory: int) -> dict[str, Prior]:
        """Return the prior of each table that `fit` learns, by variable name."""
        names = self.variables if only is None else self._graph.named(self._graph.numbers(only))
        if only is not None and not names:
            raise ValueError("only names no variable, so there is nothing to fit.")
        if not isinstance(prior, tuple | list | BayesianNetwork):
            return dict.fromkeys(names, _validate_pseudocount(prior))
        if isinstance(prior, BayesianNetwork) or len(prior) != 2 or not isinstance(prior[0], BayesianNetwork):
            raise TypeError(
                "prior must be None, a pseudocount or a (BayesianNetwork, equivalent_sample_size) pair; "
                f"got {prior!r:.80}."
            )
        weight = validation.positive("The weight of the prior", prior[1])
        return dict(expert_counts(self._variables, names, prior[0]._exact, weight, memory))

    def _set_variables(self, variables: Variables) -> Self:
        self._variables = variables
        forget_caches(self)
        return self

    def _replace(self, changed: Iterable[Variable], removed: str | None = None) -> Self:
        variables = self._variables | {variable.name: variable for variable in changed}
        ordered = parents_first([variable for name, variable in variables.items() if name != removed])
        return self._set_variables({variable.name: variable for variable in ordered})

    def __getstate__(self) -> State:
        return uncached(self) | {"_variables": dict(self._variables)}

    def _state(self) -> State:
        strengths = {} if self.arc_strength_ is None else {"arc_strength": pack_table(self.arc_strength_)}
        return storage.pack_variables(self._variables.values()) | strengths

    @classmethod
    def _from_state(cls, state: State) -> Self:
        network = cls()._set_variables(storage.unpack_variables(state))
        if "arc_strength" in state:
            network.arc_strength_ = stored_table(state["arc_strength"])
        return network


def has_tables(network: BayesianNetwork) -> bool:
    return all(variable.table is not None for variable in network._variables.values())


def get_graph(network: BayesianNetwork) -> Graph:
    return network._graph


def _get_query_indices(graph: Graph, variables: Names) -> list[int]:
    if hasattr(variables, "items") and not hasattr(variables, "index"):
        raise TypeError("The first argument names the variables to ask about. Pass a dict as evidence=.")
    return graph.numbers(variables)


def _validate_pseudocount(prior: object) -> float | None:
    return None if prior is None else validation.real("prior", prior, minimum=0)


def _create_builder(
    rows: Any,
    row_format: RowFormat,
    bins: Bins,
    intervened: Intervened,
    prior: object,
    memory: object,
    seed: object,
    workers: object,
    progress: object,
) -> NetworkBuilder:
    em = EmSettings(memory=byte_count("memory", memory), threads=thread_count(workers), progress=progress)
    pseudocount, rng = _validate_pseudocount(prior), validation.generator(seed)
    validate_row_labels(intervened, rows)
    return NetworkBuilder(rows, row_format, bins, intervened, pseudocount, em, rng)
