"""How near the four main kernels run to the machine's limits, on one thread.

Each runs on real text, and again with every row in the cache. The second time is that of its instructions,
and the difference is the wait for memory.
"""

import logging.handlers
import time

import numpy as np

from benchmarks.harness.datasets import wikipedia
from benchmarks.harness.measurement import run
from benchmarks.peers.documents import topic_text

WORDS_IN_CACHE = 256


def epoch_seconds(model, source):
    """Of the fastest epoch after the first, by the times of the log's records."""
    log, records = logging.getLogger("textmodels"), logging.handlers.BufferingHandler(1000)
    log.setLevel(logging.INFO)
    log.addHandler(records)
    model.set_params(workers=1).fit(source)
    log.removeHandler(records)
    return np.diff([record.created for record in records.buffer]).min()


def folded(corpus, kept):
    """As many tokens as training keeps, in documents as long, but of few words."""
    return np.random.default_rng(0).integers(WORDS_IN_CACHE, size=(len(corpus), int(kept) // len(corpus)))


def peak_flops():
    from threadpoolctl import threadpool_limits

    square, best = np.ones((2048, 2048), np.float32), np.inf
    with threadpool_limits(1):
        for _ in range(5):
            start = time.perf_counter()
            square @ square
            best = min(best, time.perf_counter() - start)
    return 2 * len(square) ** 3 / best


def measure():
    import textmodels as tm
    from textmodels.embeddings.word2vec.sampling import keep_chances

    wiki, posts = tm.Corpus(wikipedia()), tm.Corpus(topic_text())
    counts = wiki.vocabulary.counts[wiki.vocabulary.counts >= 5]
    tokens, cells = counts @ keep_chances(counts, 1e-3), tm.Cooccurrence().fit(wiki)
    few = folded(wiki, tokens)
    dense = tm.Cooccurrence.from_matrix(np.random.default_rng(0).integers(1, 9, (2000, 2000)), range(2000))
    jobs = {  # the model, its two inputs, their units, and the flops of a unit at 100 dimensions
        "skip-gram, a token": (tm.Word2Vec(epochs=2), wiki, few, tokens, few.size, 6 * 100 * 16),
        "CBOW, a token": (tm.Word2Vec(epochs=2, sg=False), wiki, few, tokens, few.size, 100 * (6 * 4 + 12)),
        "GloVe, a cell": (tm.GloVe(epochs=3), cells, dense, cells.matrix_.nnz, 2000**2, 6 * 102),
    }
    small = tm.Corpus(folded(posts, posts.n_tokens))
    for topics in 20, 100:
        model = tm.LDA(topics, epochs=40, min_df=1, max_df=1.0, optimize_priors=False)
        jobs[f"LDA with {topics} topics, a token"] = (
            model,
            posts,
            small,
            posts.n_tokens,
            small.n_tokens,
            4 * topics,
        )
    peak, rows = peak_flops(), []
    for name, (model, real, cached, units, cached_units, flops) in jobs.items():
        slow = epoch_seconds(model, real) / units
        quick = (
            epoch_seconds(model.set_params(sample=0) if "sg" in vars(model) else model, cached) / cached_units
        )
        figures = {"ns": f"{1e9 * slow:.0f}", "ns in cache": f"{1e9 * quick:.0f}"}
        rows.append({"kernel": name, **figures, f"of {peak / 1e9:.0f} GFLOP/s": f"{flops / slow / peak:.0%}"})
    return rows


def time_ceilings():
    return run(measure)
