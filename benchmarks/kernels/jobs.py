"""A short job for each kernel, on synthetic Zipfian text. test_kernels.py and speed_gate.py time them.

The speed gate runs this file on other commits, so it uses only the public API, and nothing from tests/.
"""

import itertools
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import textmodels as tm

N_WORDS, N_TOKENS = 30_000, 500_000


class Job(NamedTuple):
    run: Callable[[], Any]
    items: int  # tokens, cells, queries or the like
    is_right: Callable[[Any], bool]  # about what `run` returned
    close: Callable[[], Any] = lambda: None  # releases the resources of the setup


JOBS: dict[str, Callable[[], Job]] = {}  # Each sets its job up.
SKIP_REASONS: dict[str, str] = {}  # by job name


def job(*, skip_reason: str | None = None, **variants: dict[str, Any]):
    """Register a setup function under its name, or once for each variant's keyword arguments.

    `skip_reason` states why a reference commit may be unable to run the job, such as "added in 0.3.0".
    Without it, the speed gate fails on such a commit.
    """

    def register(prepare):
        named = {f"{prepare.__name__}-{name}": arguments for name, arguments in variants.items()}
        for name, arguments in (named or {prepare.__name__: {}}).items():
            JOBS[name] = partial(prepare, **arguments)
            if skip_reason:
                SKIP_REASONS[name] = skip_reason

    return register


@cache
def rows():
    weights = 1 / np.arange(3, N_WORDS + 3)
    return np.random.default_rng(0).choice(N_WORDS, (N_TOKENS // 100, 100), p=weights / weights.sum())


@cache
def corpus():
    return tm.Corpus(rows())


@cache
def spelt():
    return [[f"w{word:x}" for word in row] for row in rows().tolist()]


@cache
def counted():
    return tm.Cooccurrence(window=3).fit(corpus())


@cache
def vectors(count):
    return tm.KeyedVectors(range(count), np.random.default_rng(0).standard_normal((count, 100), np.float32))


def make_grid_network(side):
    """Return `side` by `side` binary variables, each a child of its upper and left neighbors."""
    rng, network = np.random.default_rng(0), tm.BayesianNetwork()
    for i, j in itertools.product(range(side), repeat=2):
        parents = [f"g{i - 1}_{j}"] * (i > 0) + [f"g{i}_{j - 1}"] * (j > 0)
        network.add(f"g{i}_{j}", [0, 1], parents, rng.dirichlet([0.5, 0.5], [2] * len(parents)))
    return network


def make_cluster_job(model, document_count, is_right):
    """Return a job that fits `model` on two Dask workers in this process, which import the same build."""
    import dask.bag
    from distributed import Client

    documents = dask.bag.from_sequence(spelt()[:document_count], npartitions=2)
    client = Client(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        memory_limit=None,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        set_as_default=False,
    )
    run = partial(tm.distributed.fit, model, documents, client)
    return Job(run, model.epochs * rows()[:document_count].size, is_right, client.close)


@job(text={"form": "text"}, tokens={"form": "tokens"}, integers={"form": "integers"})
def reading(form):
    source = rows() if form == "integers" else spelt()
    source = list(map(" ".join, source)) if form == "text" else source
    return Job(lambda: tm.Corpus(source), N_TOKENS, lambda read: read.n_tokens == N_TOKENS)


@job()
def phrases():
    run = partial(tm.Phrases(threshold=0).fit_transform, corpus())
    return Job(run, N_TOKENS, lambda joined: joined.n_tokens < N_TOKENS)


@job(
    skipgram={},
    skipgram300={"vector_size": 300},
    cbow={"sg": False},
    cbow300={"sg": False, "vector_size": 300},
    hierarchical={"objective": "hierarchical", "window": 2},
    hierarchicalcbow={"objective": "hierarchical", "sg": False},
    nce={"objective": "nce"},
    tied={"tied": True, "bias": True},
    truenegatives={"true_negatives": True, "window": 1},
    deterministic={"deterministic": True},
)
def word2vec(**options):
    run = partial(tm.Word2Vec(epochs=1, sample=1e-3, **options).fit, corpus())
    return Job(run, N_TOKENS, lambda model: 0 < model.loss_[0] < np.log(N_WORDS))


@job()
def word2vec_pairs():
    run = partial(tm.Word2Vec(epochs=5, sample=1e-3).fit_pairs, rows().reshape(-1, 2))
    return Job(run, 5 * N_TOKENS // 2, lambda model: model.loss_[-1] < model.loss_[0])


@job(skipgram={}, cbow={"sg": False})
def fasttext(**options):
    text = tm.Corpus(spelt()[:2000])
    run = partial(tm.FastText(epochs=1, sample=1e-3, **options).fit, text)
    return Job(run, text.n_tokens, lambda model: model.wv["w1fz"].any())


@job()
def subwords():
    wv = tm.FastText(16, epochs=1, sample=1e-3, min_count=1).fit(spelt()[:200]).wv
    unseen = [f"w{word:x}z" for word in range(N_WORDS)]
    return Job(lambda: wv[unseen], N_WORDS, lambda composed: composed.any(axis=1).mean() > 0.5)


@job(dbow={}, dm={"dm": True})
def doc2vec(**options):
    run = partial(tm.Doc2Vec(epochs=2, sample=1e-3, **options).fit, corpus())
    return Job(run, 2 * N_TOKENS, lambda model: model.loss_[1] < model.loss_[0])


@job()
def doc2vec_inference():
    some = corpus()[:500]
    run = partial(tm.Doc2Vec(epochs=10, sample=1e-3).fit(some).transform, some)
    return Job(run, 10 * some.n_tokens, lambda inferred: inferred.any(axis=1).all())


@job()
def edge_file():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "edges").write_text("%d\t%d\n" * (N_TOKENS // 2) % tuple(rows().ravel().tolist()))
    return Job(
        lambda: tm.Graph(Path(folder.name, "edges")), N_TOKENS // 2, lambda graph: graph.n_edges > N_WORDS
    )


@job(uniform={}, biased={"p": 0.25, "q": 4})
def walks(**options):
    graph = tm.Graph(rows().reshape(-1, 2))
    steps = 40 * len(graph.nodes)
    return Job(partial(graph.walks, 1, 40, **options), steps, lambda found: found.n_tokens == steps)


@job()
def recommending():
    model, histories = tm.Item2Vec(epochs=1).fit(corpus()[:1000]), rows()[:200, :10].tolist()
    return Job(lambda: list(map(model.recommend, histories)), 200, lambda found: len(found[0]) == 10)


@job()
def cluster_word2vec():
    """Long vectors and little text, so that merging the replicas is a large fraction of the time."""
    model = tm.Word2Vec(300, epochs=2, window=1, sample=1e-3, min_count=1, workers=1)
    return make_cluster_job(model, 300, lambda model: model.loss_[-1] < model.loss_[0])


@job()
def cooccurrence():
    return Job(
        partial(tm.Cooccurrence().fit, corpus()), N_TOKENS, lambda counts: counts.matrix_.nnz > N_TOKENS
    )


@job()
def glove():
    run = partial(tm.GloVe(epochs=5).fit, counted())
    return Job(run, 5 * counted().matrix_.nnz, lambda model: model.loss_[-1] < model.loss_[0])


@job()
def pmi():
    run = partial(tm.PMIEmbedding(32).fit, counted())
    return Job(run, counted().matrix_.nnz, lambda model: model.wv.vectors.any())


@job(single={"calls": 30, "queries": 1}, batch={"calls": 1, "queries": 1000})
def neighbours(calls, queries):
    def run():
        return [vectors(N_WORDS).nearest(range(queries))[0] for _ in range(calls)]

    return Job(run, calls * queries, lambda found: found[0].shape == (queries, 10))


@job(read={"timed": "read"}, write={"timed": "write"})
def vector_text(timed):
    folder, kv = tempfile.TemporaryDirectory(), vectors(10_000 if timed == "read" else 3000)
    steps = {
        "read": lambda: tm.load(Path(folder.name, "v")),
        "write": lambda: kv.save(Path(folder.name, "v"), format="word2vec"),
    }
    steps["write"]()
    return Job(steps[timed], kv.vectors.size, lambda _: (steps["read"]().vectors == kv.vectors).all())


@job()
def tfidf():
    return Job(partial(tm.TfIdf().fit_transform, corpus()), N_TOKENS, lambda m: m.shape[0] == len(corpus()))


@job()
def bigrams():
    run = partial(tm.TfIdf(ngram_range=(1, 2)).fit, tm.Corpus(spelt()))
    return Job(run, N_TOKENS, lambda model: len(model.words_) > 2 * N_WORDS)


@job()
def bm25():
    run = partial(tm.BM25().fit(corpus()).search_many, rows()[:, :8].tolist())
    return Job(run, len(rows()), lambda found: np.mean(found[0][:, 0] == np.arange(len(rows()))) > 0.9)


@job()
def lsi():
    return Job(partial(tm.LSI(64).fit, corpus()), N_TOKENS, lambda model: model.singular_values_.all())


@job()
def naive_bayes():
    labels = np.arange(len(corpus())) % 20
    model = tm.NaiveBayes()
    return Job(
        lambda: model.fit(corpus(), labels).score(corpus(), labels), N_TOKENS, lambda right: right > 0.5
    )


@job(topics20={"topics": 20}, topics100={"topics": 100}, topics1000={"topics": 1000})
def lda(topics):
    some = corpus()[:2000]
    run = partial(tm.LDA(topics, epochs=15, min_df=3, max_df=1.0, optimize_priors=False).fit, some)
    return Job(run, 15 * some.n_tokens, lambda model: model.log_likelihood_[-1] > model.log_likelihood_[0])


@job(labelled={"kind": "labelled"}, dmr={"kind": "dmr"})
def lda_steered(kind):
    some, options = corpus()[:1000], {"epochs": 20, "min_df": 3, "max_df": 1.0}
    some.metadata["group"] = groups = [f"group{i % 20}" for i in range(len(some))]
    model = (
        tm.DMR(covariates="group", **options) if kind == "dmr" else tm.LabeledLDA(extra_topics=5, **options)
    )
    run = partial(model.fit, some, groups)
    return Job(run, 20 * some.n_tokens, lambda model: model.log_likelihood_[-1] > model.log_likelihood_[0])


@job(topics20={"topics": 20}, topics1000={"topics": 1000})
def cluster_lda(topics):
    """Includes the exchange of count deltas between sweeps."""
    model = tm.LDA(topics, epochs=5, min_df=3, max_df=1.0, optimize_priors=False, workers=1)
    return make_cluster_job(model, 1000, lambda model: model.log_likelihood_[-1] > model.log_likelihood_[0])


@job()
def lda_inference():
    model, some = tm.LDA(100, epochs=2).fit(corpus()), corpus()[:500]
    return Job(partial(model.transform, some), some.n_tokens, lambda mixtures: mixtures.shape == (500, 100))


@job()
def coherence():
    run = partial(tm.LDA(300, epochs=2, max_df=1.0).fit(corpus()).coherence, corpus(), topn=30)
    return Job(run, 300, lambda scores: scores.shape == (300,) and 0 < np.abs(scores).max() <= 1)


@job(
    exact={"calls": 5, "method": "exact"},
    blocked={"calls": 1, "method": "gibbs", "samples": 1000},
    textbook={"calls": 1, "method": "gibbs", "samples": 5000, "blocking": False},
    loopy={"calls": 10, "method": "loopy"},
    meanfield={"calls": 10, "method": "meanfield"},
)
def marginals(calls, **options):
    net = make_grid_network(11)

    def run():
        return [net.query(evidence={"g10_10": 1}, **options) for _ in range(calls)]

    return Job(run, 121 * calls, lambda posteriors: len(posteriors[0]) == 121)


@job()
def query_batch():
    net = make_grid_network(5)
    cases = [{name: case[name] for name in net.variables[1::2]} for case in net.sample(10_000)]
    return Job(
        partial(net.query_batch, ["g2_2"], cases), len(cases), lambda r: r["g2_2"].shape == (10_000, 2)
    )


@job(many_rows={"side": 4, "n_rows": 200_000}, many_variables={"side": 10, "n_rows": 2000})
def structure(side, n_rows):
    samples = make_grid_network(side).sample(n_rows)
    columns = {name: np.array([sample[name] for sample in samples]) for name in samples[0]}
    return Job(partial(tm.BayesianNetwork.learn, columns), n_rows, lambda net: len(net.arcs) > side**2)
