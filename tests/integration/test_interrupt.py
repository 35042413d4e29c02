"""Ctrl-C ends each long phase. The tests count the work that was done, so no clock is raced."""

import signal
import sys
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import textmodels as tm
from tests.support.networks import grid
from tests.support.samples import run_python
from textmodels._ext.bayes import inference
from textmodels._ext.glove import sgd as glove_sgd
from textmodels._ext.linalg import product
from textmodels._ext.text import cooccurrence
from textmodels._ext.topics import gibbs
from textmodels._ext.vectors import neighbours
from textmodels._ext.word2vec import sgd as word2vec_sgd

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")

ENDLESS = {
    "reading": "tm.Corpus(itertools.repeat('some words ' * 100, 10**12))",
    "numbering tokens": "tm.Corpus(itertools.repeat(['some', 'words'] * 100, 10**12))",
    "reading edges": "tm.Graph(itertools.repeat((1, 2), 10**12))",
    "reading events": "tm.Corpus.from_events(itertools.repeat({0: 1, 1: 2}, 10**12), session=0, item=1)",
    "walking": "tm.Node2Vec(walks=10**9, q=1e9).fit(np.argwhere(np.ones((500, 500))))",
    "searching": "tm.BayesianNetwork.learn(dict(enumerate(np.eye(50, dtype=bool))), starts=10**9)",
    "counting": "tm.Cooccurrence(window=10**6).fit(np.random.default_rng(0).integers(300, size=(1, 2**21)))",
}


@pytest.mark.slow
@pytest.mark.parametrize("job", ENDLESS)
def test_an_endless_job_ends_and_leaves_no_file(job, tmp_path):
    code = f"""
        import itertools, signal
        import numpy as np
        import textmodels as tm
        from textmodels._utils import spill_arrays
        spill_arrays.spill_threshold = lambda: 1000
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 1)
        try:
            {ENDLESS[job]}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code, TMPDIR=str(tmp_path)) == "interrupted"
    assert not list(tmp_path.iterdir())


class WithMethod:
    """A compiled object, with one method replaced."""

    def __init__(self, real, name, wrap):
        self.real = real
        setattr(self, name, wrap(getattr(real, name)))

    def __getattr__(self, name):
        return getattr(self.real, name)


@contextmanager
def ctrl_c_during(module, kernel, observe):
    """Sends the signal as soon as the kernel has begun. Yields what `observe` saw in each call."""
    calls, (name, _, method) = [], kernel.partition(".")
    real = getattr(module, name)

    def wrap(function):
        def call(*arguments):
            calls.append(observe(*arguments))
            if len(calls) == 1:
                signal.setitimer(signal.ITIMER_REAL, 0.002)
            return function(*arguments)

        return call

    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(
                module,
                name,
                (lambda *a, **k: WithMethod(real(*a, **k), method, wrap)) if method else wrap(real),
            )
            yield calls
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


@cache
def random_rows(n_rows, length, n_words=300):
    return tm.Corpus(np.random.default_rng(0).integers(n_words, size=(n_rows, length)))


def rows_with_gaps(net, count):
    return [{name: row[name] for name in net.variables[-20:]} for row in net.sample(count)]


def ones(size):
    return csr_matrix(np.ones((size, size)))


# Each job is a single epoch or pass. `share` is the part of that which one call of the kernel was given.
JOBS = {
    "word2vec on one giant document": SimpleNamespace(
        run=lambda: tm.Word2Vec(500, window=100, sample=0, epochs=1, workers=2).fit(random_rows(1, 2**21)),
        kernel=(word2vec_sgd, "Kernel.train"),
        share=lambda starts, *_: len(starts) * np.gcd.reduce(starts) / 2**21,
    ),
    "fasttext on one giant document": SimpleNamespace(
        run=lambda: tm.FastText(500, window=100, sample=0, epochs=1, workers=2).fit(random_rows(1, 2**21)),
        kernel=(word2vec_sgd, "Kernel.train"),
        share=lambda starts, *_: len(starts) * np.gcd.reduce(starts) / 2**21,
    ),
    "inferring one giant document": SimpleNamespace(
        run=lambda: tm.Doc2Vec(sample=0, epochs=1).fit(random_rows(9, 900)).transform(random_rows(1, 2**22)),
        kernel=(word2vec_sgd, "Kernel.infer"),
        share=lambda *_: word2vec_sgd.INFERRED_AT_ONCE * 1024 / 2**22,
    ),
    "counting": SimpleNamespace(
        run=lambda: tm.Cooccurrence(window=1000, workers=2).fit(random_rows(1, 2**21)),
        kernel=(cooccurrence, "count_rows"),
        share=lambda stream, positions, offsets, *_: (offsets[-1] - offsets[0]) / 2**21,
    ),
    "glove": SimpleNamespace(
        run=lambda: tm.GloVe(1000, epochs=1, workers=2).fit(
            tm.Cooccurrence.from_matrix(ones(2000), range(2000))
        ),
        kernel=(glove_sgd, "train"),
        share=lambda rule, blocks, tiles, *_: tiles[..., 1].sum() / len(blocks),
    ),
    "lda": SimpleNamespace(
        run=lambda: tm.LDA(epochs=1, max_df=1.0, workers=1).fit(ones(100) * 1100),
        kernel=(gibbs, "Kernel.sample"),
        share=lambda first_batch, end_batch, *_: (end_batch - first_batch) / 16,
    ),
    "svd": SimpleNamespace(
        run=lambda: tm.LSI(100, workers=2).fit(ones(2000)),
        kernel=(product, "multiply"),
        share=lambda offsets, columns, values, dense, *_: len(values) * dense.shape[1] / (2 * 2000**2 * 112),
    ),
    "neighbours": SimpleNamespace(
        run=lambda: tm.KeyedVectors(range(10**5), np.ones((10**5, 32))).nearest(np.ones((10**5, 32), "f"), 1),
        kernel=(neighbours, "search"),
        share=lambda vectors, among, start, stop, queries, *_: (stop - start) * len(queries) / 10**10,
    ),
    "em": SimpleNamespace(
        run=lambda: grid(12).fit(rows_with_gaps(grid(12), 2000), iterations=1, workers=2),
        kernel=(inference, "BucketPlan.count"),
        share=lambda values, rows, *_: len(rows) / 2000,
    ),
    "a batch of exact queries": SimpleNamespace(
        run=lambda: grid(12).query_batch(None, rows_with_gaps(grid(12), 2000), workers=2),
        kernel=(inference, "BucketPlan.infer"),
        share=lambda values, rows, *_: len(rows) / 2000,
    ),
    "gibbs": SimpleNamespace(
        run=lambda: grid(4).gibbs(burn_in=10**7, workers=2),
        kernel=(inference, "BucketPlan.sample"),
        share=lambda values, covers, at_random, sweeps, *_: sweeps / 10**7,
    ),
}


@pytest.mark.filterwarnings("ignore:No row has a value")
@pytest.mark.parametrize("name", JOBS)
def test_most_of_an_epoch_is_left_undone(name):
    job = JOBS[name]
    with ctrl_c_during(*job.kernel, job.share) as shares:
        job.run()
    assert 0 < sum(shares) < 0.3


@pytest.mark.slow
def test_one_large_exact_query_is_cancelled():
    def marked_scratch(values, rows, columns, marginals, scratch, *_):
        scratch[:] = -1
        return scratch

    with ctrl_c_during(inference, "BucketPlan.infer", marked_scratch) as calls:
        grid(17).query(method="exact")
    [scratch] = calls
    assert np.mean(scratch > 0) < 0.2  # A finished query fills nearly all of it with messages and beliefs.
