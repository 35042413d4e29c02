"""Bayesian networks beside pyAgrum and bayesian-cpp."""

import statistics
import time
import warnings

import numpy as np

import textmodels as tm
from benchmarks.harness.datasets import DATA
from benchmarks.harness.markdown_tables import duration, print_rows
from benchmarks.harness.measurement import OURS, SEEDS, THREADS, Comparison
from tests.support.networks import agrum_marginals, grid, leaf_evidence, marginals_of, to_agrum, worst_error
from textmodels.bayes.inference.gibbs.chains import NetworkSampler

NETWORKS = ["alarm", "hepar2", "win95pts", "andes", "pathfinder", "pigs", "munin"]
SECONDS = 3


def load(name):
    return tm.BayesianNetwork.load(DATA / f"bayesnets/bif/{name}.bif.gz")


def timed(job, *arguments, **settings):
    start = time.perf_counter()
    return job(*arguments, **settings), time.perf_counter() - start


def agrum_query(net):
    import pyagrum

    engine = pyagrum.LazyPropagation(to_agrum(net))
    engine.setNumberOfThreads(THREADS)
    return lambda evidence: agrum_marginals(engine, net.variables, evidence)


def cpp_query(net):
    import bayesian

    nodes = {name: bayesian.Variable(i, name, len(net.states(name))) for i, name in enumerate(net.variables)}
    tree = bayesian.JunctionTree(
        [
            bayesian.Potential(
                [nodes[v] for v in (*net.parents(name), name)], net.table(name).ravel().tolist()
            )
            for name in nodes
        ]
    )

    def query(evidence):
        tree.set_evidence({nodes[name]: net.states(name).index(state) for name, state in evidence.items()})
        return {
            name: tree.marginal([node]).probabilities()
            for name, node in nodes.items()
            if name not in evidence
        }

    return query


def time_exact():
    """All marginals under new evidence, the tools taking turns of five queries."""
    for name in NETWORKS:
        net = load(name)
        cases = [leaf_evidence(net, seed) for seed in range(5 if name == "munin" else 20)]
        _, first = timed(net.query)
        tools = {OURS: lambda evidence, net=net: net.query(evidence=evidence), "pyAgrum": agrum_query(net)}
        if name in NETWORKS[:5]:
            tools["bayesian-cpp"] = cpp_query(net)
        runs = {tool: [] for tool in tools}
        for start in range(0, len(cases), 5):
            for tool, query in tools.items():
                runs[tool] += [timed(query, case) for case in cases[start : start + 5]]
        figures = {
            tool: [
                {"seconds": seconds} | ({} if tool == OURS else {"difference": worst_error(ours, found)})
                for (found, seconds), (ours, _) in zip(runs[tool], runs[OURS], strict=True)
            ]
            for tool in tools
        }
        yield Comparison(f"{name}, first query {duration(first)}", figures)


def gibbs_in_time(net, evidence, seed, seconds=SECONDS, **settings):
    """Two pilot runs set the number of samples. The run that counts includes all of its own set-up."""

    def run(samples):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", tm.ConvergenceWarning)
            return timed(net.gibbs, evidence, samples=samples, seed=seed, workers=THREADS, **settings)

    fixed, samples = run(1)[1], 1000
    while (taken := run(samples)[1]) < fixed + 0.3:
        samples *= 3
    samples = max(100, int(samples * (0.93 * seconds - fixed) / (taken - fixed)))
    while (result := run(samples))[1] > seconds and samples > 100:
        samples = int(samples * 0.9 * seconds / result[1])
    return *result, samples


def agrum_gibbs(net, evidence):
    import pyagrum

    engine = pyagrum.GibbsSampling(to_agrum(net))
    engine.setMaxTime(SECONDS)
    engine.setEpsilon(0)
    engine.setMinEpsilonRate(0)
    return agrum_marginals(engine, net.variables, evidence)


def gibbs_row(title, net, cases, peer=False, **settings):
    """The worst over the cases, each with its own seed."""
    errors, verdicts, rates = [], [], []
    for seed, evidence in enumerate(cases):
        trace, seconds, samples = gibbs_in_time(net, evidence, seed, **settings)
        errors.append(worst_error(marginals_of(trace), net.query(evidence=evidence, method="exact")))
        verdicts.append("yes" if trace.converged else "no")
        rates.append(4 * (samples + 500) / seconds)
    sampler = NetworkSampler(net._exact.factors, net._given(cases[0])[1])
    blocks = len(sampler.covers[0]) if settings.get("blocking", True) else len(sampler.hidden)
    row = {
        "network": title,
        "blocks": blocks,
        "sweeps a second": f"{statistics.mean(rates):,.0f}",
        "worst error": " ".join(f"{error:.4f}" for error in errors),
        "converged": " ".join(verdicts),
    }
    if peer:
        error = worst_error(agrum_gibbs(net, cases[0]), net.query(evidence=cases[0]))
        row["pyAgrum's error"] = f"{error:.2f}"
    return row


def time_gibbs():
    """Every second leaf observed, up to 20; and then all, so that the blocks do all the work."""
    for name in [*NETWORKS, "link"]:
        net = load(name)
        yield gibbs_row(name, net, [leaf_evidence(net)], name in NETWORKS[:6])
    yield gibbs_row("hepar2, `blocking=False`", net := load("hepar2"), [leaf_evidence(net)], blocking=False)
    for name in "andes", "pathfinder", "pigs", "munin", "link":
        yield gibbs_row(f"{name}, all leaves", net := load(name), [leaf_evidence(net, every=1, most=None)])


def scattered_evidence(net, seed):
    """A tenth of a grid's cells and its last, from a forward sample, and that sample."""
    truth = net.sample(1, seed=seed)[0]
    observed = np.random.default_rng(seed).permutation(net.variables)[: len(truth) // 10]
    return {str(name): truth[name] for name in [*observed, net.variables[-1]]}, truth


def compare_grids():
    """A grid of 40 by 40 has no exact answer. But of the cells given 0.7, seven in ten should be 1."""
    net = grid(14)
    print_rows([gibbs_row("14 x 14", net, [scattered_evidence(net, seed)[0] for seed in SEEDS[:2]])])
    net, predicted, actual, converged, start = grid(40), [], [], 0, time.perf_counter()
    for seed in range(runs := 12):
        evidence, truth = scattered_evidence(net, seed)
        posterior = net.query(evidence=evidence, method="gibbs", samples=1000, seed=seed, workers=THREADS)
        converged += posterior.converged
        predicted += [posterior[name][1] for name in truth if name not in evidence]
        actual += [truth[name] for name in truth if name not in evidence]
    print(
        f"\n40 x 40: {converged} of {runs} runs converged, {(time.perf_counter() - start) / runs:.1f} s each"
    )
    predicted, actual = np.array(predicted), np.array(actual)
    bins = np.minimum(predicted * 5, 4).astype(int)
    print_rows(
        [
            {
                "cells": np.sum(bins == i),
                "predicted": f"{predicted[bins == i].mean():.3f}",
                "observed": f"{actual[bins == i].mean():.3f}",
            }
            for i in range(5)
        ]
    )


def compare_variational():
    rows = []
    for name in NETWORKS:
        net = load(name)
        exact = net.query(evidence=(evidence := leaf_evidence(net)))
        rows.append({"network": name, "log p(evidence)": f"{exact.log_evidence:.2f}"})
        for method in "loopy", "meanfield":
            found, seconds = timed(net.query, evidence=evidence, method=method)
            rows[-1][method] = f"{worst_error(found, exact):.3f} in {1000 * seconds:.0f} ms"
        rows[-1]["lower bound"] = f"{found.lower_bound:.2f}"
    print_rows(rows)
