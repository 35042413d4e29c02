"""Made-up data with known structure, and small helpers."""

import logging
import os
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager
from logging.handlers import BufferingHandler

import numpy as np


def planted_rows(n_rows=2000, length=20, groups=4, size=10, seed=0):
    """Rows of integers. A row draws mostly from one group: group g is g * size up to (g + 1) * size."""
    rng = np.random.default_rng(seed)
    own = rng.integers(groups, size=(n_rows, 1)) * size + rng.integers(size, size=(n_rows, length))
    return np.where(rng.random(own.shape) < 0.9, own, rng.integers(groups * size, size=own.shape))


def planted_text(n_rows=300, **options):
    return [" ".join(f"w{word}" for word in row) for row in planted_rows(n_rows, **options)]


def planted_edges(seed=0, **options):
    """Pairs of nodes, most of them within a group."""
    return list(map(tuple, planted_rows(400, length=2, seed=seed, **options).tolist()))


def labels_of(texts):
    """The group of each planted text."""
    return [int(np.bincount([int(word[1:]) // 10 for word in text.split()]).argmax()) for text in texts]


def purity(vectors, size=10):
    """The share of each integer key's nearest keys that are in its own group."""
    keys = np.array(list(vectors))
    return np.mean(vectors.nearest(keys, topn=5)[0] // size == keys[:, None] // size)


def run_python(code, *arguments, **environment):
    """The output of a fresh interpreter."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def several_threads():
    """Fails unless a kernel that this thread calls meanwhile really runs on more than one."""
    from textmodels._ext.common import runtime

    log, records, caller = logging.getLogger("textmodels"), BufferingHandler(10**9), threading.get_ident()
    level = log.level
    log.setLevel(logging.DEBUG)
    log.addHandler(records)
    try:
        yield
    finally:
        log.removeHandler(records)
        if threading.current_thread() is threading.main_thread():  # Others may overlap, so they leave it.
            log.setLevel(level)
    counts = [getattr(record, "threads", 0) for record in records.buffer if record.thread == caller]
    assert max(counts) > 1 or not runtime.OPENMP, "it ran on one thread"
