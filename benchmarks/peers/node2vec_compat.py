"""node2vec and PecanPy with our Word2Vec in the place of gensim's. They need an environment of their own:

python -m venv graphs && graphs/bin/pip install node2vec pecanpy scikit-learn .
graphs/bin/python -P benchmarks/peers/node2vec_compat.py
"""

import gensim
import networkx
import node2vec
import numpy as np
from pecanpy import pecanpy
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from textmodels import compat

GROUPS, SIZE = 10, 100


def by_node2vec(graph, model, seed):
    gensim.models.Word2Vec = model
    walker = node2vec.Node2Vec(graph, dimensions=64, walk_length=40, num_walks=10, quiet=True, seed=seed)
    return walker.fit(window=5, min_count=1, workers=2, seed=seed).wv[list(map(str, graph))]


def by_pecanpy(graph, model, seed):
    pecanpy.Word2Vec = model
    walker = pecanpy.DenseOTF.from_mat(
        networkx.to_numpy_array(graph), list(map(str, graph)), workers=2, random_state=seed
    )
    return walker.embed(dim=64, walk_length=40)


if __name__ == "__main__":
    models = {"textmodels": compat.Word2Vec, "gensim": gensim.models.Word2Vec}
    graphs = [networkx.planted_partition_graph(GROUPS, SIZE, 0.1, 0.008, seed=seed) for seed in range(3)]
    for embed in by_node2vec, by_pecanpy:
        for name, model in models.items():
            found = [
                KMeans(GROUPS, n_init=10, random_state=0).fit_predict(embed(g, model, i))
                for i, g in enumerate(graphs)
            ]
            score = np.mean([adjusted_rand_score(np.repeat(range(GROUPS), SIZE), labels) for labels in found])
            print(f"{embed.__name__[3:]}, {name}: adjusted Rand index {score:.3f}")
