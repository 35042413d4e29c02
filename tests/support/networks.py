"""Networks to test on, and two oracles: enumeration and pyAgrum."""

import itertools

import numpy as np
from scipy.special import gammaln, xlogy

import textmodels as tm


def random_network(seed, size=7, zeros=0.0, most_states=4):
    rng, net = np.random.default_rng(seed), tm.BayesianNetwork()
    for i in range(size):
        parents = [f"v{j}" for j in rng.permutation(i)[: rng.integers(4)]]
        shape = [len(net.states(parent)) for parent in parents] + [
            rng.integers(1 + (i % 3 > 0), most_states + 1)
        ]
        table = rng.exponential(size=shape)
        table[(rng.random(shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        net.add(f"v{i}", [f"s{k}" for k in range(shape[-1])], parents, table / table.sum(-1, keepdims=True))
    return net


def grid(side, seed=0):
    """Each cell depends on the one above it and the one to its left."""
    rng, net = np.random.default_rng(seed), tm.BayesianNetwork()
    for i, j in itertools.product(range(side), repeat=2):
        parents = [f"g{i - 1}_{j}"] * (i > 0) + [f"g{i}_{j - 1}"] * (j > 0)
        net.add(f"g{i}_{j}", [0, 1], parents, rng.dirichlet([0.5, 0.5], [2] * len(parents)))
    return net


def full_joint(net, evidence=None):
    """An axis for each variable. Each cell is weighted by the evidence, hard or soft."""
    operands, names = [], net.variables
    for axis, name in enumerate(names):
        given = (evidence or {}).get(name)
        agrees = [given[s] if isinstance(given, dict) else given in (s, None) for s in net.states(name)]
        operands += [net.table(name) * agrees, [*map(names.index, net.parents(name)), axis]]
    return np.einsum(*operands, range(len(names)))


def enumerated(net, evidence=None):
    joint = full_joint(net, evidence)
    return {
        name: np.einsum(joint, range(joint.ndim), [axis]) / joint.sum()
        for axis, name in enumerate(net.variables)
    }


def leaf_evidence(net, seed=0, every=2, most=20):
    """The values of leaves in a forward sample."""
    sample = net.sample(1, seed=seed)[0]
    leaves = [name for name in net.variables if not net.children(name)]
    return {name: sample[name] for name in leaves[::every][:most]}


def worst_error(found, expected):
    """Each maps a variable to its marginal, as a dict or an array."""

    def values(marginal):
        return np.array([*marginal.values()] if isinstance(marginal, dict) else marginal)

    return np.max([np.abs(values(found[name]) - values(expected[name])).max() for name in expected])


def marginals_of(trace):
    return {name: trace.marginal(name) for name in trace.samples}


def to_agrum(net):
    """With our tables in float64: pyAgrum's own readers round them to float32."""
    import pyagrum

    other = pyagrum.BayesNet()
    for name in net.variables:
        other.add(pyagrum.LabelizedVariable(name, name, list(map(str, net.states(name)))))
    for name in net.variables:
        for parent in reversed(net.parents(name)):
            other.addArc(parent, name)
        other.cpt(name).fillWith(net.table(name).ravel().tolist())
    return other


def agrum_marginals(engine, names, evidence):
    engine.setEvidence({name: str(state) for name, state in evidence.items()})
    engine.makeInference()
    return {name: engine.posterior(name).toarray() for name in names}


def hub(children, likelihood=0.9):
    """With evidence: the first half of the children speak for one state, and the rest for the other."""
    net = tm.BayesianNetwork().add("hub", ["a", "b"], table=[0.3, 0.7])
    for i in range(children):
        net.add(f"c{i}", ["a", "b"], ["hub"], [[likelihood, 1 - likelihood], [1 - likelihood, likelihood]])
    return net, {f"c{i}": "ab"[i >= children // 2] for i in range(children)}


def some_evidence(net, seed, count=2):
    sample = net.sample(1, seed=seed)[0]
    return {
        str(name): sample[name] for name in np.random.default_rng(seed).permutation(net.variables)[:count]
    }


def sampled_columns(net, n, seed=0):
    """A dict of arrays, which is quicker to make than `sample`'s dicts."""
    from textmodels.bayes.inference.gibbs.run import forward_samples  # Benchmarks also run on older commits.

    codes = forward_samples(net._exact.factors, n, np.random.default_rng(seed))
    return {name: np.array(net.states(name))[codes[:, i]] for i, name in enumerate(net.variables)}


def family_score(child, parents, prior=0.0, used=slice(None)):
    """BIC or, with a prior, BDeu, by their formulas. Each variable is a pair of codes and a size."""
    counts = np.zeros([size for _, size in (*parents, child)])
    np.add.at(counts, tuple(codes[used] for codes, _ in (*parents, child)), 1)
    counts = counts.reshape(-1, child[1])
    totals = counts.sum(axis=1)
    if prior:
        cell, row = prior / counts.size, prior / len(counts)
        return (gammaln(counts + cell) - gammaln(cell)).sum() - (gammaln(totals + row) - gammaln(row)).sum()
    penalty = np.log(len(child[0])) / 2 * len(counts) * (child[1] - 1)
    return xlogy(counts, counts).sum() - xlogy(totals, totals).sum() - penalty


def coded(columns):
    found = {name: np.unique(np.asarray(columns[name]), return_inverse=True) for name in columns}
    return {name: (codes, len(states)) for name, (states, codes) in found.items()}


def graph_score(arcs, columns, prior=0.0):
    columns = coded(columns)
    return sum(
        family_score(own, [columns[parent] for parent, child in arcs if child == name], prior)
        for name, own in columns.items()
    )


def class_distance(arcs, true_arcs):
    """The pairs of variables that are joined differently in the two equivalence classes, by pyAgrum."""
    import pyagrum

    def marks(arcs):
        net = pyagrum.BayesNet()
        for name in {name for arc in arcs for name in arc}:
            net.add(name, 2)
        for arc in arcs:
            net.addArc(*arc)
        graph = pyagrum.EssentialGraph(net)
        named = lambda pair: tuple(net.variable(node).name() for node in pair)  # noqa: E731
        edges = {frozenset(named(edge)): "undirected" for edge in graph.edges()}
        return edges | {frozenset(named(arc)): named(arc) for arc in graph.arcs()}

    ours, truth = marks(arcs), marks(true_arcs)
    return sum(ours.get(pair) != truth.get(pair) for pair in ours | truth)
