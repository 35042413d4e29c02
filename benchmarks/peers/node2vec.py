"""Node2Vec beside PecanPy, fastnode2vec and ensmallen, from the edge file to vectors; and on large graphs."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness.datasets import CACHE, cached_text
from benchmarks.harness.markdown_tables import print_table
from benchmarks.harness.measurement import OURS, SEEDS, THREADS, Comparison, mean, measured, run
from benchmarks.quality.panel_tasks import Trained, lines_of, score_nodes

GRAPHS = "blogcatalog", "wikipedia-pos", "dblp"
PEERS = "PecanPy", "fastnode2vec", "ensmallen"
ALIKE = {
    "vector_size": 128,
    "walks": 10,
    "length": 80,
    "window": 10,
    "epochs": 1,
    "sample": 1e-3,
    "ns_exponent": 0.75,
}


def edge_file(graph):
    return cached_text(f"{graph}.edges.tsv", lambda: lines_of(f"graphs/{graph}.edges.tsv.xz"))


def micro_f1(graph, keys, vectors):
    return score_nodes(graph, Trained(np.array(keys), vectors, None, None), True)


def ours(graph, **settings):
    from textmodels import Node2Vec

    path = edge_file(graph)
    with measured() as figures:
        wv = Node2Vec(workers=THREADS, progress=False, **settings).fit(path).wv
    return figures | micro_f1(graph, list(wv), wv.vectors)


def peer(name, graph):
    """PecanPy needs NumPy 1, so they have an environment of their own."""
    if not (python := CACHE / "node2vec-peers/bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "numpy<2", *PEERS], check=True)
    with tempfile.TemporaryDirectory() as folder:
        script, target = Path(__file__).with_name("node2vec_peer_training.py"), f"{folder}/found.npz"
        subprocess.run([python, "-P", script, name, edge_file(graph), str(THREADS), target], check=True)
        found = np.load(target)
        return {"seconds": float(found["seconds"])} | micro_f1(graph, found["keys"], found["vectors"])


def time_node2vec():
    for graph in GRAPHS[:2]:
        runs = {OURS: [run(ours, graph, seed=seed, **ALIKE) for seed in SEEDS]}
        yield Comparison(graph, runs | {name: [peer(name, graph)] for name in PEERS})


def compare_node2vec_defaults():
    for graph in *GRAPHS, "ppi", "cora":
        print_table(graph, {"the defaults": mean([run(ours, graph, seed=seed) for seed in SEEDS])})


def generated(n_edges):
    """A node for each 20 edges. The ends are drawn by a power law, so there are hubs."""

    def lines():
        rng = np.random.default_rng(0)
        for _ in range(n_edges // 10**6):
            ends = (rng.random(2 * 10**6) ** 2.5 * (n_edges // 20)).astype(int)
            yield "%d\t%d\n" * 10**6 % tuple(ends.tolist())

    return cached_text(f"edges-{n_edges}.tsv", lines)


def on_large_graph(path):
    """One walk from each node, where the default is ten."""
    import textmodels as tm

    row, start = {}, time.perf_counter()

    def note(stage):
        nonlocal start
        with measured() as figures:
            row[stage] = f"{time.perf_counter() - start:.1f} s"
        row[stage], start = f"{row[stage]}, {figures['peak MB']:,.0f} MB", time.perf_counter()

    graph = tm.Graph(path)
    note("reading")
    tm.Node2Vec(walks=1, epochs=1, workers=THREADS, progress=False).fit(graph)
    note("training")
    for p, q in (1, 1), (0.25, 4):
        graph.walks(1, p=p, q=q, workers=THREADS)
        note(f"walks, p={p}, q={q}")
    return {"graph": repr(graph).strip("<>"), **row}


def time_large_graph():
    yield run(on_large_graph, generated(5 * 10**6))
