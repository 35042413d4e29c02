"""Word2vec beside gensim and fastText. Each job is timed from the text file to the finished model."""

import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.harness.datasets import part_of_wikipedia, vector_quality, wikipedia
from benchmarks.harness.markdown_tables import print_table
from benchmarks.harness.measurement import (
    OURS,
    SEEDS,
    THREADS,
    Comparison,
    mean,
    measured,
    repeated,
    run,
    side_by_side,
    with_avx2,
)
from benchmarks.quality.panel_tasks import EQUAL_SETTINGS

MODES = {"skip-gram": True, "CBOW": False}


def ours(path, *, workers=THREADS, quality=True, **settings):
    from textmodels import Word2Vec

    with measured() as figures:
        wv = Word2Vec(workers=workers, progress=False, **EQUAL_SETTINGS | settings).fit(path).wv
    return figures | (vector_quality(wv, wv.vectors) if quality else {})


def gensim(path, **settings):
    from gensim.models import Word2Vec

    with measured() as figures:
        wv = Word2Vec(corpus_file=str(path), workers=THREADS, **EQUAL_SETTINGS | settings).wv
    return figures | vector_quality(wv.index_to_key, wv.vectors)


def fasttext(path, *, sg, epochs):
    """Without subwords, as word2vec and at its fastest. Its time includes writing the model."""
    options = (
        f"-dim 100 -ws 5 -neg 5 -minCount 5 -t 1e-3 -maxn 0 -epoch {epochs} -thread {THREADS} -verbose 0"
    )
    with tempfile.TemporaryDirectory() as folder:
        command = ["fasttext", "skipgram" if sg else "cbow", "-input", path, "-output", f"{folder}/model"]
        with measured() as figures:
            subprocess.run([*command, *options.split()], check=True)
        with open(f"{folder}/model.vec", encoding="utf-8") as file:
            rows = [line.split() for line in file][1:]
    return figures | vector_quality([row[0] for row in rows], np.array([row[1:] for row in rows], np.float32))


def gensim_hierarchical(path, *, objective, **settings):
    return gensim(path, hs=1, negative=0, **settings)


def time_word2vec():
    for mode, sg in MODES.items():
        yield side_by_side(mode, ours, {"gensim": gensim}, wikipedia(), sg=sg)


def time_word2vec_avx2():
    path = part_of_wikipedia(4, 1)
    with with_avx2():
        for mode, sg in MODES.items():
            yield side_by_side(mode, partial(ours, quality=False), {}, path, sg=sg)


def time_word2vec_variants():
    if not shutil.which("fasttext"):
        raise SystemExit("The fasttext command is missing. Debian and Homebrew call the package `fasttext`.")
    path, by_tree = part_of_wikipedia(8, 0), {"objective": "hierarchical", "epochs": 2}
    yield side_by_side("skip-gram, 300 dimensions", ours, {"gensim": gensim}, path, sg=True, vector_size=300)
    for mode, sg in MODES.items():
        title = f"hierarchical {mode}, two epochs"
        yield side_by_side(title, ours, {"gensim": gensim_hierarchical}, path, sg=sg, **by_tree)
    yield side_by_side("skip-gram, two epochs", ours, {"fastText": fasttext}, path, sg=True, epochs=2)


def epochs_in_turns(path, sg):
    """The median time of an epoch on one thread and on two, taken in turns."""
    import textmodels as tm

    corpus, times = tm.Corpus(path), {1: [], THREADS: []}
    for workers in [*times] * 3:
        start = time.perf_counter()
        tm.Word2Vec(sg=sg, epochs=1, workers=workers, progress=False).fit(corpus)
        times[workers].append(time.perf_counter() - start)
    return {workers: {"seconds": statistics.median(times[workers])} for workers in times}


def compare_word2vec_threads():
    shapes = {"1,000-token lines": 1000, "5-token lines": 5, "one line": None}
    for mode, sg in MODES.items():
        for shape, line in shapes.items():
            times = run(epochs_in_turns, wikipedia(line), sg)
            print_table(
                f"{mode}, an epoch, {shape}", {f"{THREADS} threads": times[THREADS], "1 thread": times[1]}
            )
        many = mean([run(ours, wikipedia(), sg=sg, workers=32, seed=seed) for seed in SEEDS])
        print_table(mode, {"workers=32": many})


def compare_deterministic():
    """The three ways take turns, with a seed for each turn."""
    ways = {"deterministic": {"deterministic": True}, "one thread": {"workers": 1}, "the default": {}}
    runs = [{name: run(ours, wikipedia(), seed=seed, **way) for name, way in ways.items()} for seed in SEEDS]
    rows = {name: mean([turn[name] for turn in runs]) for name in ways}
    rows["deterministic, workers=16"] = run(ours, wikipedia(), deterministic=True, workers=16)
    rows["deterministic CBOW"] = run(ours, wikipedia(), deterministic=True, sg=False)
    print_table("skip-gram", rows)


def with_likelihood(**settings):
    """On a fifth of Wikipedia with 10,000 words. Every 50th line is held out."""
    import textmodels as tm

    corpus = tm.Corpus(wikipedia(every=5))
    held_out = np.arange(len(corpus)) % 50 == 0
    with measured() as figures:
        model = tm.Word2Vec(max_vocab=10_000, sample=0, epochs=5, workers=THREADS, **settings).fit(
            corpus[~held_out]
        )
    quality = vector_quality(model.wv, model.wv.vectors, ["Google", "WordSim"])
    return {"seconds": figures["seconds"], "log p": model.log_likelihood(corpus[held_out]), **quality}


def compare_objectives():
    ways = {name: {"objective": name} for name in ["negative", "nce", "hierarchical", "softmax"]}
    ways |= {f"{name}, bias": {"objective": name, "bias": True} for name in ["nce", "softmax"]}
    ways |= {name: {name: True} for name in ["tied", "true_negatives"]}
    ways["tied, bias"] = {"tied": True, "bias": True}
    print_table("skip-gram", {name: run(with_likelihood, **way) for name, way in ways.items()})


def neighbour_times():
    from gensim.models import KeyedVectors

    import textmodels as tm

    vectors = np.random.default_rng(0).standard_normal((83_268, 100), np.float32)
    keys = [f"word{i}" for i in range(len(vectors))]
    kv, peer, queries = tm.KeyedVectors(keys, vectors), KeyedVectors(100), keys[::83][:1000]
    peer.add_vectors(keys, vectors)

    def one_by_one(vectors):
        return [[key for key, _ in vectors.most_similar(query)] for query in queries]

    ways = {
        "batch": lambda: kv.nearest(queries)[0],
        OURS: lambda: one_by_one(kv),
        "gensim": lambda: one_by_one(peer),
    }
    runs, exact = {name: [] for name in ways}, one_by_one(peer)
    for name in [*ways] * 5:
        time.sleep(0.2)  # until the other tool's idle threads have stopped spinning
        with measured() as figures:
            found = ways[name]()
        runs[name].append({"seconds": figures["seconds"], "agreement": np.mean(np.array(found) == exact)})
    return runs


def among_times():
    import textmodels as tm
    from textmodels.vectors import keyed_vectors

    rng = np.random.default_rng(0)
    kv = tm.KeyedVectors(map(str, range(10**6)), rng.standard_normal((10**6, 100), np.float32))
    half = [kv.index_to_key[row] for row in rng.permutation(len(kv))[::2]]
    rows = keyed_vectors.rows_of(kv, half)

    def without_looking_up():
        with patch.object(keyed_vectors, "rows_of", return_value=rows):
            return kv.nearest(["5"], among=half)

    ways = {
        "a plain query": lambda: kv.nearest(["5"]),
        "among half the keys": lambda: kv.nearest(["5"], among=half),
        "among half, with their rows already known": without_looking_up,
    }
    return repeated(ways, 5)


def time_neighbours():
    runs = run(neighbour_times)
    yield Comparison("`nearest`, 1,000 words", {OURS: runs["batch"], "gensim": runs["gensim"]})
    yield Comparison("`most_similar`, 1,000 times", {tool: runs[tool] for tool in (OURS, "gensim")})
    yield Comparison("one query, a million rows", run(among_times))
