"""Learning a network's graph, beside the hill climbing of pyAgrum and of R's bnlearn."""

import lzma
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import textmodels as tm
from benchmarks.harness.datasets import DATA
from benchmarks.harness.markdown_tables import print_rows
from benchmarks.harness.measurement import OURS, SEEDS, THREADS, Comparison, measured, run
from benchmarks.peers.network_inference import load, timed
from tests.support.networks import class_distance, graph_score, sampled_columns, worst_error
from textmodels.bayes.inference.gibbs.run import forward_samples

_BNLEARN = """library(bnlearn)
time <- system.time(graph <- hc(read.csv(commandArgs(TRUE), colClasses = "factor", check.names = FALSE)))
cat(time[3], t(arcs(graph)))"""


def ours(path, workers=1):
    learn = tm.BayesianNetwork.learn
    net, seconds = timed(learn, path, workers=workers)
    return net.arcs, seconds


def agrum(path):
    import pyagrum

    def learn():
        learner = pyagrum.BNLearner(str(path))
        learner.setNumberOfThreads(1)
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
        return [tuple(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()]

    return timed(learn)


def bnlearn(path):
    command = ["Rscript", "-e", _BNLEARN, str(path)]
    seconds, *names = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return list(zip(names[::2], names[1::2], strict=True)), float(seconds)


def _samples(name):
    """The columns are shuffled, since their order in a BIF file gives the directions away."""
    if name == "alarm-20k":
        with lzma.open(DATA / "tables/alarm-20k.arcs.tsv.xz", "rt") as file:
            yield pd.read_csv(DATA / "tables/alarm-20k.csv.xz"), [tuple(line.split()) for line in file]
        return
    net = load(name)
    for seed in SEEDS:
        frame = pd.DataFrame(sampled_columns(net, 20_000, seed))
        yield frame.sample(frac=1, axis=1, random_state=seed), net.arcs


def time_structure():
    """From a CSV file on one thread. The BIC is given as its excess over the true graph's."""
    tools = {OURS: ours, "pyAgrum": agrum, "bnlearn": bnlearn}
    for name in "alarm", "insurance", "hailfinder", "hepar2", "alarm-20k":
        runs = {tool: [] for tool in tools}
        for frame, truth in _samples(name):
            with tempfile.TemporaryDirectory() as folder:
                frame.to_csv(path := Path(folder, "rows.csv"), index=False)
                found = {tool: learn(path) for tool, learn in tools.items()}
            true_score = graph_score(truth, frame)
            for tool, (arcs, seconds) in found.items():
                excess, errors = graph_score(arcs, frame) - true_score, class_distance(arcs, truth)
                runs[tool].append({"seconds": seconds, "BIC": excess, "errors": errors})
        yield Comparison(name, runs)


def _grow(name, n_rows, missing):
    net, rng = load(name), np.random.default_rng(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of constant columns
        columns = {}
        for variable, codes in zip(
            net.variables, forward_samples(net._exact.factors, n_rows, rng).T, strict=True
        ):
            codes = np.where(rng.random(n_rows) < missing, -1, codes.astype(np.int8))
            columns[variable] = pd.Categorical.from_codes(codes, net.states(variable))
        frame = pd.DataFrame(columns)
        with measured() as figures:
            learned = tm.BayesianNetwork.learn(frame, workers=THREADS)
    return {
        "network": name,
        "variables": len(columns),
        "rows": f"{n_rows:,}",
        "missing": f"{missing:.0%}",
        "seconds": f"{figures['seconds']:.1f}",
        "peak MB": f"{figures['peak MB']:,.0f}",
        "errors": class_distance(learned.arcs, net.arcs),
    }


def time_structure_sizes():
    """From a DataFrame. The peak memory includes that."""
    cases = [("andes", 20_000, 0), ("pigs", 20_000, 0), ("alarm", 1_000_000, 0), ("alarm", 20_000, 0.1)]
    return (run(_grow, *case) for case in cases)


def compare_sachs():
    """Against the 17 arcs that Sachs et al. validated."""
    frame, truth, rows = pd.read_csv(DATA / "tables/sachs-interventional.csv.xz"), set(load("sachs").arcs), []
    targets = [frame.columns[column - 1] if column else None for column in frame.pop("INT")]
    for title, settings in {
        "BIC, interventions ignored": {},
        "BIC": {"intervened": targets},
        "BDeu": {"intervened": targets, "score": "bdeu"},
    }.items():
        arcs = set(tm.BayesianNetwork.learn(frame, **settings).arcs)
        turned = {arc[::-1] for arc in arcs} & truth
        counts = {
            "right": len(arcs & truth),
            "reversed": len(turned),
            "extra": len(arcs - truth) - len(turned),
        }
        rows.append({"score": title, **counts})
    print_rows(rows)


def compare_pgmpy():
    """pgmpy's scores of a learned graph, and its marginals of the saved network, against ours."""
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader, XMLBIFReader
    from pgmpy.structure_score import BIC, BDeu

    rows = []
    for name, settings in ("alarm-20k", {}), ("adult", {"bins": 4, "missing": "?"}), ("coronary", {}):
        frame = pd.read_csv(DATA / f"tables/{name}.csv.xz")
        net = tm.BayesianNetwork.learn(frame, **settings)
        net.remove_arc(*net.arcs[0]).fit(frame, missing="?")
        rows.append(row := {"table": name, "BIC": "", "BDeu": "", "BIF": "", "XMLBIF": ""})
        for title, score, prior in [] if settings else [("BIC", BIC(frame), 0), ("BDeu", BDeu(frame, 1), 1)]:
            theirs = sum(score.local_score(own, tuple(net.parents(own))) for own in net.variables)
            row[title] = f"{theirs - graph_score(net.arcs, frame, prior):.1e}"
        for title, suffix, reader in ("BIF", "bif", BIFReader), ("XMLBIF", "xmlbif", XMLBIFReader):
            with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                net.save(path := f"{folder}/net.{suffix}")
                try:
                    engine = VariableElimination(reader(path).get_model())
                    found = {own: engine.query([own], show_progress=False).values for own in net.variables}
                    row[title] = f"{worst_error(found, net.query()):.1e}"
                except Exception as error:
                    row[title] = type(error).__name__
    print_rows(rows)
