"""Counting and GloVe beside text2vec, and the PMI embedding."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness.datasets import part_of_wikipedia, vector_quality, wikipedia
from benchmarks.harness.measurement import (
    OURS,
    SEEDS,
    THREADS,
    Comparison,
    measured,
    private_memory,
    run,
    side_by_side,
)


def ours(name, path, seed, quality=True, **settings):
    import scipy.sparse  # noqa: F401  Imports are not timed, for any tool.

    import textmodels as tm

    model = getattr(tm, name)(workers=THREADS, progress=False, **settings)
    if is_trained := name != "Cooccurrence":
        model.set_params(seed=seed)
    with measured() as figures:
        model.fit(path)
    return figures | (vector_quality(model.wv, model.wv.vectors) if quality and is_trained else {})


def in_little_memory(path):
    with private_memory() as memory:
        figures = ours("GloVe", path, 0, quality=False, memory="256MB")
    return figures | {"peak MB": memory["private MB"]}


def text2vec(path):
    """The figures for counting alone, and for the whole job."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["Rscript", Path(__file__).with_name("text2vec.R"), path, str(THREADS), f"{folder}/glove"]
        with measured() as figures:
            counting, whole = map(float, subprocess.check_output(command).split()[-2:])
        words = Path(folder, "glove.words").read_text("utf-8").split("\n")[:-1]
        vectors = np.fromfile(f"{folder}/glove.floats", np.float32).reshape(len(words), -1)
    return {"seconds": counting}, figures | {"seconds": whole} | vector_quality(words, vectors)


def time_glove():
    if not shutil.which("Rscript"):
        raise SystemExit("R is missing. conda-forge's r-text2vec brings it, with text2vec.")
    jobs, eighth = {"counting": "Cooccurrence", "counting and GloVe": "GloVe"}, part_of_wikipedia(8, 0)
    for title, name in jobs.items():
        yield side_by_side(title, partial(ours, name), {}, wikipedia())
    yield Comparison('the same with `memory="256MB"`', {OURS: [run(in_little_memory, wikipedia())]})
    yield Comparison("`PMIEmbedding`", {OURS: [run(ours, "PMIEmbedding", wikipedia(), 0)]})
    for (title, name), theirs in zip(jobs.items(), run(text2vec, eighth), strict=True):
        runs = [run(ours, name, eighth, seed) for seed in SEEDS]
        yield Comparison(f"{title}, an eighth", {OURS: runs, "text2vec": [theirs]})
