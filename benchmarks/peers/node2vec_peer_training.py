"""One peer's node2vec, as a script for the peers' own environment. Imports are not timed; compiling is.

Arguments: the peer, the edge file, the number of threads, and the file to write.
"""

import os
import sys
import time

import numpy as np


def by_pecanpy(path, weighted, threads):
    """In its fastest mode for p = q = 1."""
    import numba
    from pecanpy import pecanpy

    yield
    numba.set_num_threads(threads)
    graph = (pecanpy.PreCompFirstOrder if weighted else pecanpy.FirstOrderUnweighted)(workers=threads)
    graph.read_edg(path, weighted=weighted, directed=False)
    yield graph.nodes, graph.embed(dim=128, num_walks=10, walk_length=80, window_size=10, epochs=1)


def by_fastnode2vec(path, weighted, threads):
    from fastnode2vec import Graph, Node2Vec

    yield
    with open(path, encoding="utf-8") as file:
        edges = [(a, b, *map(float, weight)) for a, b, *weight in map(str.split, file)]
    model = Node2Vec(Graph(edges, False, weighted, verbose=False), 128, 80, 10, workers=threads)
    model.train(epochs=10, verbose=False)  # Its epoch is one walk from each node.
    yield model.wv.index_to_key, model.wv.vectors


def by_ensmallen(path, weighted, threads):
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    from ensmallen import Graph, models

    yield
    columns = {"sources_column_number": 0, "destinations_column_number": 1} | (
        {"weights_column_number": 2} if weighted else {}
    )
    graph = Graph.from_csv(
        directed=False,
        edge_path=path,
        edge_list_separator="\t",
        edge_list_header=False,
        verbose=False,
        **columns,
    )
    model = models.SkipGram(
        embedding_size=128,
        window_size=10,
        number_of_negative_samples=5,
        walk_length=80,
        iterations=10,
        epochs=1,
        return_weight=1.0,
        explore_weight=1.0,
        verbose=False,
    )
    yield graph.get_node_names(), model.fit_transform(graph)[0]


def main(name, path, threads, target):
    with open(path, encoding="utf-8") as file:
        stages = globals()[f"by_{name.lower()}"](path, len(file.readline().split()) > 2, int(threads))
    next(stages)
    start = time.perf_counter()
    keys, vectors = next(stages)
    np.savez(target, seconds=time.perf_counter() - start, keys=list(keys), vectors=vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
