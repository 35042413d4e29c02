"""textmodels.distributed on worker processes of this machine, beside the model's own fit."""

import logging
import math
import os
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.harness.datasets import cached_text, wikipedia
from benchmarks.harness.markdown_tables import print_rows, print_table
from benchmarks.harness.measurement import SEEDS, Comparison, mean, measured, private_memory, run


def new_model(name, **settings):
    import textmodels as tm

    return getattr(tm, name)(progress=False, **settings)


@contextmanager
def cluster(workers):
    """The scheduler has a process of its own. Dask's profiler, which samples 100 times a second, is off."""
    from distributed import Client, SubprocessCluster

    os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
    with (
        SubprocessCluster(
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            n_workers=workers,
            threads_per_worker=1,
            worker_class="distributed.Worker",
            worker_kwargs={"memory_limit": None},
            silence_logs=logging.CRITICAL,
        ) as local,
        Client(local) as client,
    ):
        client.wait_for_workers(workers)
        yield client


@contextmanager
def after_epoch(action):
    """Calls action(epoch). Unlike a callback, this makes a cluster take no backup."""

    def notice(record):
        if ": epoch " in record.msg:
            action(record.args[1])
        return record.levelno > logging.INFO

    log = logging.getLogger("textmodels")
    log.setLevel(logging.INFO)
    log.addFilter(notice)
    yield
    log.removeFilter(notice)


def fitted(model, path, workers, **options):
    """With 0 workers, by the model's own `fit` on one thread. The cluster's start is not timed."""
    import textmodels as tm

    if not workers:
        with measured() as figures:
            model.set_params(workers=1).fit(tm.Corpus(path, workers=1, progress=False, **options))
    else:
        with cluster(workers) as client, measured() as figures:
            tm.distributed.fit(model, path, client, **options)
    return {"seconds": figures["seconds"]}


def vectors(name, task, workers, **settings):
    from benchmarks.quality.panel_tasks import TASKS, Trained

    text, own_settings, score = TASKS[task]
    model = new_model(name, **own_settings | settings)
    figures = fitted(model, text(), workers, tokenizer="whitespace")
    return figures | score(Trained(np.array(model.wv.index_to_key), model.wv.vectors, None, None), True)


def in_turns(title, job, *arguments, counts=(0, 8), seeds=SEEDS, **settings):
    runs = {workers: [] for workers in counts}
    for seed in seeds:
        for workers in counts:
            runs[workers].append(run(job, *arguments, workers, seed=seed, **settings))
    print_table(title, {f"{n} workers" if n else "one thread": mean(runs[n]) for n in counts})


def compare_cluster_word2vec():
    for epochs in 3, 5:
        in_turns(f"skip-gram, {epochs} epochs", vectors, "Word2Vec", "wikipedia", epochs=epochs)
        in_turns("the same", vectors, "Word2Vec", "wikipedia", counts=[16], seeds=[0], epochs=epochs)
    for task in "eighth", "blogcatalog":
        in_turns(task, vectors, "Word2Vec", task)


def compare_cluster_other_vectors():
    in_turns("CBOW", vectors, "Word2Vec", "wikipedia", seeds=[0], sg=False)
    in_turns("FastText, 3 epochs", vectors, "FastText", "wikipedia", seeds=[0], epochs=3)
    in_turns("GloVe", vectors, "GloVe", "wikipedia", seeds=[0])


def topics(workers, **settings):
    """Every 50th line is held out."""
    lines = wikipedia().read_text("utf-8").splitlines(keepends=True)
    path = cached_text("wikipedia-train.txt", lambda: (line for i, line in enumerate(lines) if i % 50))
    model = new_model("LDA", **settings)
    return fitted(model, path, workers) | {"perplexity": model.perplexity(lines[::50])}


def time_cluster():
    tools = {"two workers": 2, "one thread": 0}
    for num_topics, epochs in (20, 100), (100, 50), (1000, 20):
        runs = {tool: [run(topics, n, num_topics=num_topics, epochs=epochs)] for tool, n in tools.items()}
        yield Comparison(f"LDA, {num_topics:,} topics, {epochs} sweeps", runs)
    yield Comparison(
        "skip-gram", {tool: [run(vectors, "Word2Vec", "wikipedia", n)] for tool, n in tools.items()}
    )


def round_costs(workers):
    """Of word2vec's second epoch. The scheduler's time for heartbeats, as measured at rest, is taken off."""
    import psutil

    from textmodels.distributed import fit, rounds, word2vec

    def counters():
        tasks, cpu = client.run_on_scheduler(
            lambda dask_scheduler: (dask_scheduler.n_tasks, time.process_time())
        )
        return np.array([tasks, psutil.net_io_counters(pernic=True)["lo"].bytes_sent, cpu, time.monotonic()])

    rounds._SECONDS_BETWEEN_BACKUPS = math.inf
    model, readings = new_model("Word2Vec", max_vocab=10_000, epochs=3), []
    with cluster(workers) as client:
        with after_epoch(lambda _: readings.append(counters())):
            fit(model, wikipedia(), client)
        time.sleep(3)
        before = counters()
        time.sleep(10)
        at_rest = counters() - before
    n_rounds = len(word2vec.round_boundaries(2, 3, int(model.wv.counts.sum()), 10_000, workers)) - 1
    tasks, sent, cpu, seconds = (readings[1] - readings[0]) / n_rounds
    return {
        "workers": workers,
        "rounds": n_rounds,
        "tasks": f"{tasks:.0f}",
        "MB sent by each worker": f"{sent / workers / 1e6:.1f}",
        "of the model's": f"{sent / workers / (2 * model.wv.vectors.nbytes):.2f}",
        "scheduler's CPU ms": f"{1e3 * cpu:.0f}",
        "without heartbeats": f"{1e3 * (cpu - seconds * at_rest[2] / at_rest[3]):.0f}",
        "seconds": f"{seconds:.2f}",
    }


def compare_cluster_rounds():
    print_rows([run(round_costs, workers) for workers in (4, 16, 64)])


def client_memory(every):
    """Of a run whose model is the same size for any text."""
    with private_memory() as memory:
        figures = fitted(new_model("Word2Vec", max_vocab=10_000, epochs=1), [wikipedia(every=10)] * every, 2)
    return figures | memory


def compare_cluster_client():
    print_table("the client", {f"{2.2 * n:.0f}M tokens": run(client_memory, n) for n in (1, 10, 50)})
