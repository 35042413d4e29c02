"""Time, work and quality against the number of threads: python -m benchmarks threads [JOB ...]

The first table runs real threads, up to this machine's cores. The second imitates a larger machine: one
thread runs the schedule of many workers, under OMP_THREAD_LIMIT=1. That shows what a schedule wastes and what
it does to quality, but leaves out barriers and the traffic between caches. It needs Linux and gcc.

"work" is CPU time over that of one worker. "serial" is the share of it outside parallel regions, and "pieces"
is how many threads those regions could keep busy, averaged over their time.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import scipy.sparse
import scipy.special  # noqa: F401  Imports are not timed.

import textmodels as tm
from benchmarks.harness.datasets import CACHE, wikipedia
from benchmarks.harness.markdown_tables import cell, print_rows, spread
from benchmarks.harness.measurement import run
from benchmarks.peers.documents import SWEEPS, posts, topic_text
from benchmarks.quality.panel_tasks import Trained, score_english
from textmodels._utils.threads import thread_count

REGIONS = CACHE / "regions.so"
_SHORT = "reading", "tfidf", "counting", "lda-20"  # jobs, which are repeated


def vector_scores(model):
    return score_english(Trained(np.array(model.wv.index_to_key, object), model.wv.vectors, None, None), None)


def reading(workers):
    return partial(tm.Corpus, wikipedia(), workers=workers), lambda _: {}


def tfidf(workers):
    return partial(tm.TfIdf(workers=workers).fit_transform, posts()), lambda _: {}


def counting(workers):
    return partial(tm.Cooccurrence(workers=workers).fit, tm.Corpus(wikipedia())), lambda _: {}


def vectors(model, workers, **settings):
    return partial(model(workers=workers, **settings).fit, tm.Corpus(wikipedia())), vector_scores


def lda(num_topics, workers):
    lines = topic_text().read_text().splitlines()
    trained = tm.Corpus([line for number, line in enumerate(lines) if number % 10])
    model = tm.LDA(num_topics, epochs=SWEEPS[num_topics], min_df=1, max_df=1.0, workers=workers)
    return partial(model.fit, trained), lambda model: {"perplexity": model.perplexity(lines[::10])}


JOBS = {  # Each takes the number of workers, and returns what to time and how to score its result.
    "reading": reading,
    "tfidf": tfidf,
    "counting": counting,
    "glove": partial(vectors, tm.GloVe),
    "skip-gram": partial(vectors, tm.Word2Vec),
    "cbow": partial(vectors, tm.Word2Vec, sg=False),
    "deterministic": partial(vectors, tm.Word2Vec, deterministic=True),
    **{f"lda-{topics}": partial(lda, topics) for topics in (20, 100, 1000)},
}


def clocks():
    """Wall time, CPU time, and then the two sums of parallel_regions.c if that is loaded."""
    if os.environ.get("LD_PRELOAD") != str(REGIONS):
        return time.perf_counter(), time.process_time(), 0, 0
    sums = (
        ctypes.c_double.in_dll(ctypes.CDLL(REGIONS), f"{name}_seconds") for name in ("parallel", "shortest")
    )
    return time.perf_counter(), time.process_time(), *(seconds.value for seconds in sums)


def measure(job, workers):
    timed, score = JOBS[job](workers)
    before, result, after = clocks(), timed(), clocks()
    return [stop - start for start, stop in zip(before, after, strict=True)], score(result)


def shares(cpu, parallel, shortest):
    return {"serial": f"{1 - parallel / cpu:.1%}", "pieces": f"{parallel / shortest:.0f}"}


def rows(job, counts):
    """The first of `counts` is 1."""
    runs = [run(measure, job, workers) for workers in counts]
    (first_wall, first_cpu, *_), _ = runs[0]
    for workers, ((wall, cpu, parallel, shortest), scores) in zip(counts, runs, strict=True):
        row = {job: f"workers={workers}", "seconds": f"{wall:.2f}", "work": f"{cpu / first_cpu:.2f}"}
        if parallel:
            row |= shares(cpu, parallel, shortest)
        else:
            row["gain"] = f"{first_wall / wall:.2f}"
        yield row | {name: f"{value:.{3 if value < 10 else 0}f}" for name, value in scores.items()}


def imitation():
    """The environment for it."""
    CACHE.mkdir(parents=True, exist_ok=True)
    flags = ["-O2", "-shared", "-fPIC", "-Wl,--no-as-needed", "-fopenmp", "-ldl"]
    subprocess.run(["gcc", Path(__file__).with_name("parallel_regions.c"), *flags, "-o", REGIONS], check=True)
    return patch.dict(os.environ, OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1", LD_PRELOAD=str(REGIONS))


def time_threads():
    """One worker, two, and the imitation of 64."""
    for job in JOBS:
        one, two, many = [], [], []
        for _ in range(3 if job in _SHORT else 1):
            two.append(run(measure, job, 2))
            with imitation():
                one.append(run(measure, job, 1))
                many.append(run(measure, job, 64))
        (wall, cpu, *_), (wall_of_two, *_), (_, cpu_of_many, parallel, shortest) = (
            np.median([times for times, _ in runs], axis=0) for runs in (one, two, many)
        )
        scores = [name for name in ("Google", "MSR", "rare words", "perplexity") if name in one[0][1]]
        yield {
            "job": job,
            "one thread": spread([times[0] for times, _ in one]),
            "gain of two": f"{wall / wall_of_two:.2f}",
            "work at 64": f"{cpu_of_many / cpu:.2f}",
            **shares(cpu_of_many, parallel, shortest),
            "quality: one worker, 64": "; ".join(
                f"{name} {cell(name, one[0][1][name])}, {cell(name, many[0][1][name])}" for name in scores
            ),
        }


def main():
    cores = thread_count()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all)")
    real = [*(2**power for power in range(1, (cores - 1).bit_length())), cores]
    parser.add_argument("--threads", type=int, nargs="*", default=real, help="beside 1")
    parser.add_argument("--imitate", type=int, nargs="*", default=[64] if sys.platform == "linux" else [])
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no job {unknown.pop()!r}; there are: {', '.join(JOBS)}")
    for job in arguments.jobs or JOBS:
        if arguments.threads:
            print_rows(list(rows(job, [1, *arguments.threads])))
        if arguments.imitate:
            with imitation():
                print_rows(list(rows(job, [1, *arguments.imitate])))
