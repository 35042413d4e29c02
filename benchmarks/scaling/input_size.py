"""Time and memory at one size and at ten times that: of the corpus, of the vocabulary and of a network."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness.measurement import private_memory, run


def text(documents, words):
    weights = 1 / np.arange(10, words + 10)
    return np.random.default_rng(0).choice(words, (documents, 50), p=weights / weights.sum())


def tree(size):
    """Each variable has a parent and, mostly, that one's parent: the tree width is 2 at any size."""
    import textmodels as tm

    rng, net = np.random.default_rng(0), tm.BayesianNetwork()
    for i in range(size):
        first = [f"v{rng.integers(max(0, i - 50), i)}"] if i else []
        parents = first + (net.parents(first[0])[:1] if first else [])
        net.add(f"v{i}", ["a", "b", "c"], parents, rng.dirichlet([2] * 3, [3] * len(parents)))
    return net


def text_jobs(documents, words, folder):
    import textmodels as tm

    rows, path = text(documents, words), Path(folder, "text")
    path.write_text("\n".join(" ".join(f"w{word:x}" for word in row) for row in rows.tolist()))
    corpus = tm.Corpus(path)
    vectors = tm.KeyedVectors(
        corpus.vocabulary, np.random.default_rng(0).random((len(corpus.vocabulary), 50))
    )
    return {
        "Corpus": lambda: tm.Corpus(path),
        "Phrases": lambda: tm.Phrases().fit_transform(corpus),
        "Word2Vec": lambda: tm.Word2Vec(50, epochs=1, min_count=1).fit(corpus),
        "hierarchical": lambda: tm.Word2Vec(50, epochs=1, min_count=1, objective="hierarchical").fit(corpus),
        "FastText": lambda: tm.FastText(50, epochs=1, min_count=1).fit(corpus),
        "Doc2Vec": lambda: tm.Doc2Vec(50, epochs=2, min_count=1).fit_transform(corpus),
        "GloVe": lambda: tm.GloVe(50, window=3, epochs=2, min_count=1).fit(corpus),
        "PMIEmbedding": lambda: tm.PMIEmbedding(32, window=2, min_count=1).fit(corpus),
        "TfIdf": lambda: tm.TfIdf().fit(corpus),
        "LSI": lambda: tm.LSI(32).fit(corpus),
        "NaiveBayes": lambda: tm.NaiveBayes().fit(corpus, np.arange(documents) % 10).predict(corpus),
        "LDA": lambda: tm.LDA(20, epochs=5, min_df=1).fit(corpus).transform(corpus[::10]),
        "vector files": lambda: [vectors.save(f"{path}.vec", format="word2vec"), tm.load(f"{path}.vec")],
        "nearest": lambda: vectors.nearest(vectors.index_to_key[:1000]),
    }


def network_jobs(size, folder):
    import textmodels as tm

    net = tree(size)
    rows = net.sample(200)
    evidence = dict(list(rows[0].items())[::7])

    def through(suffix):
        return lambda: [net.save(path := Path(folder, f"net.{suffix}")), tm.load(path)]

    return {
        "add": lambda: tree(size),
        **{suffix: through(suffix) for suffix in ["bif", "xmlbif", "net", "uai", "xdsl", "safetensors"]},
        "exact": lambda: net.query(evidence=evidence),
        "most_probable": lambda: net.most_probable(evidence),
        "gibbs": lambda: net.gibbs(evidence, samples=300, burn_in=50),
        "loopy": lambda: net.query(evidence=evidence, method="loopy"),
        "sample": lambda: net.sample(200),
        "fit": lambda: tree(size).fit([row | {"v3": None} for row in rows[:9]] + rows),
    }


def costs(jobs, *sizes):
    import warnings

    import scipy.sparse.linalg
    import scipy.special  # noqa: F401  Imports are not timed.

    warnings.simplefilter("ignore")
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs(*sizes, folder).items():
            with private_memory() as memory:
                start = time.perf_counter()
                job()
            found[name] = time.perf_counter() - start, memory["added MB"]
    return found


def time_growth():
    """How many times as long each job takes."""
    usual = run(costs, text_jobs, 20_000, 30_000)
    for title, before, after in [
        ("corpus", usual, run(costs, text_jobs, 200_000, 30_000)),
        ("corpus and vocabulary", usual, run(costs, text_jobs, 200_000, 300_000)),
        ("network", run(costs, network_jobs, 1000), run(costs, network_jobs, 10_000)),
    ]:
        ratios = sorted((after[name][0] / before[name][0], name) for name in after)
        memory = max((after[name][1], name) for name in after)
        yield {
            "ten times the": title,
            "median ratio of times": f"{np.median([ratio for ratio, _ in ratios]):.0f}",
            "the largest": ", ".join(f"{name} {ratio:.0f}" for ratio, name in ratios[:-4:-1]),
            "most memory added": f"{memory[1]}, {memory[0]:,.0f} MB",
        }
