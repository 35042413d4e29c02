"""Life inside someone else's process."""

import os
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import textmodels as tm
from tests.support.networks import grid
from tests.support.samples import labels_of, planted_rows, planted_text, run_python
from tests.support.training import TRAINING
from textmodels._utils.caching import cached_property
from textmodels._utils.threads import blas_threads

ROOT = Path(__file__).parents[2]
TEXTS = planted_text()
WORK = """
from tests.support.training import TRAINING
def work():
    print(len([train() for train in TRAINING.values()]), flush=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_works_while_its_parent_does():
    code = """
import logging, multiprocessing, threading
logging.getLogger("textmodels").setLevel(logging.DEBUG)
work()
busy = threading.Thread(target=lambda: print(len([train() for train in [*TRAINING.values()] * 3]) // 3))
busy.start()
for _ in range(3):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(30)
"""
    assert run_python(WORK + code).split() == ["5"] * 5


def test_one_objects_cache_never_waits_for_anothers():
    class Meeting:
        both = threading.Barrier(2, timeout=20)
        arrival = cached_property(lambda self: self.both.wait())

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: Meeting().arrival, range(2))) == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("first", ["sklearn.cluster", "textmodels._ext"])
def test_another_openmp_user_may_come_before_or_after(first):
    code = """
from sklearn.cluster import KMeans
print(len(set(KMeans(4, random_state=0).fit_predict(TRAINING["lsi"]()))))
work()
"""
    assert run_python(f"import {first}" + WORK + code).split() == ["4", "5"]


def test_nothing_global_changes():
    code = """
        import csv, locale, logging, os, random, signal, sys, warnings
        import numpy as np, scipy.linalg, scipy.sparse, scipy.special, scipy.stats, threadpoolctl

        def state():
            tiny, one = np.float32(1e-38), np.float32(1)
            loggers, pools = map(logging.getLogger, ("", "textmodels")), threadpoolctl.threadpool_info()
            return {
                "environment": dict(os.environ),
                "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
                "logging": [(log.level, log.handlers[:]) for log in loggers],
                "denormals and rounding": (float(tiny / 16), float(one / 3), float(-one / 3), np.geterr()),
                "warnings": warnings.filters[:],
                "signals": signal.getsignal(signal.SIGINT),
                "limits": (csv.field_size_limit(), sys.getrecursionlimit(), locale.setlocale(locale.LC_ALL)),
                "blas": sorted(p["num_threads"] for p in pools if p["user_api"] == "blas"),
            }

        before = state()
        import textmodels as tm
        from textmodels._ext.common import runtime
        threads, texts = runtime.default_threads(), ["a b c d", "b c d e"] * 50
        softmax, lda = tm.Word2Vec(4, objective="softmax"), tm.LDA(2, max_df=1.0)
        for model in softmax, tm.Word2Vec(4), tm.GloVe(4), tm.LSI(2), lda:
            model.set_params(workers=3, seed=None).fit(texts)
        print([name for name, value in state().items() if value != before[name]])
        print(runtime.default_threads() - threads)
    """
    assert run_python(code) == "[]\n0"


def test_overlapping_blas_limits_leave_the_hosts_setting():
    def current():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(3, "blas"):
        before, first, second = current(), blas_threads(1), blas_threads(2)
        first.__enter__(), second.__enter__()
        assert current() != before
        first.__exit__(None, None, None), second.__exit__(None, None, None)
        assert current() == before


@pytest.mark.parametrize(("user_limit", "workers", "expected"), [(1, 4, 1), (3, 2, 2)])
def test_blas_thread_count_is_never_raised(user_limit, workers, expected):
    with threadpool_limits(user_limit, "blas"), blas_threads(workers):
        counts = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    assert min(counts, default=expected) == expected and max(counts, default=0) <= user_limit


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_affinity_is_detected_and_the_environment_beats_it():
    code = """
        import os, sys
        os.environ.pop("OMP_NUM_THREADS", None)
        os.environ.update({"OMP_NUM_THREADS": value for value in sys.argv[1:]})
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from textmodels._ext.common import runtime
        from textmodels._utils.threads import thread_count
        print(thread_count() if runtime.OPENMP else os.environ.get("OMP_NUM_THREADS", 1), thread_count(5))
    """
    assert [run_python(code), run_python(code, 3)] == ["1 5", "3 5"]


def test_models_train_at_once_as_they_do_alone(caplog):
    alone = [train() for train in TRAINING.values()]
    with caplog.at_level("DEBUG", "textmodels"), ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda train: train(), [*TRAINING.values()] * 3))
    for found, expected in zip(together, alone * 3, strict=True):
        np.testing.assert_array_equal(found, expected)


@contextmanager
def switching_threads_every(seconds):
    usual = sys.getswitchinterval()
    sys.setswitchinterval(seconds)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def queries():
    """On new models, so that the threads also race to fill their caches."""
    vectors, net = tm.Word2Vec(16, workers=1).fit(TEXTS).wv, grid(5)
    lda, tfidf = tm.LDA(4, epochs=5, max_df=1.0).fit(TEXTS), tm.TfIdf().fit(TEXTS)
    bayes = tm.NaiveBayes().fit(TEXTS, labels_of(TEXTS))
    return lambda i: [
        vectors.most_similar(f"w{i % 40}"),
        lda.transform(TEXTS[i : i + 3]).tolist(),
        tfidf.search(TEXTS[i]),
        bayes.predict_proba(TEXTS[i : i + 3]).tolist(),
        dict(net.query(evidence={net.variables[i % 25]: i % 2})),
        net.most_probable({net.variables[i % 25]: i % 2}),
    ]


def test_queries_are_safe_from_many_threads():
    expected = list(map(queries(), range(100)))
    with switching_threads_every(1e-5), ThreadPoolExecutor(8) as pool:
        assert list(pool.map(queries(), range(100))) == expected


@contextmanager
def caches_added_to(model):
    """At each call and line, which is wherever another thread could get its turn."""

    def add_one(*_):
        vars(model)[f"_cache{len(vars(model))}"] = None
        return add_one

    usual = sys.gettrace()
    sys.settrace(add_one)
    try:
        yield
    finally:
        sys.settrace(usual)


@pytest.mark.parametrize(
    ("make", "ask"),
    [
        (lambda: tm.LDA(4, epochs=5, max_df=1.0).fit(TEXTS), lambda lda: lda.transform(TEXTS[:1]).tolist()),
        (lambda: tm.Word2Vec(16).fit(TEXTS).wv, lambda vectors: vectors.most_similar("w1")),
        (lambda: grid(2), lambda net: dict(net.query())),
    ],
)
def test_a_model_answers_and_pickles_while_another_thread_fills_its_caches(make, ask):
    model = make()
    with caches_added_to(model):
        pickled, answer = pickle.dumps(model), ask(model)
    assert answer == ask(pickle.loads(pickled))


@pytest.mark.parametrize(
    ("module", "name", "model"),
    [
        ("word2vec.sgd", "Kernel.train", tm.Word2Vec(epochs=1, sample=0, workers=1)),
        ("glove.sgd", "train", tm.GloVe(epochs=3, workers=1)),
        ("topics.gibbs", "Kernel.sample", tm.LDA(epochs=3, max_df=1.0, workers=1)),
        ("text.cooccurrence", "count_rows", tm.Cooccurrence(workers=1)),
        ("linalg.product", "multiply", tm.LSI(workers=1)),
    ],
)
def test_python_runs_in_another_thread_during_a_kernel(module, name, model, monkeypatch):
    package, _, kernel = module.partition(".")
    kernels = getattr(__import__(f"textmodels._ext.{package}", fromlist=[kernel]), kernel)
    inside, seen, done = [], [], threading.Event()
    name, _, method = name.partition(".")
    real = getattr(kernels, name)

    def spied(function):
        return lambda *arguments: [inside.append(True), function(*arguments), inside.pop()][1]

    def watch():
        while not done.wait(1e-4):
            seen.extend(inside)

    def spied_kernel(*arguments, **options):
        return SimpleNamespace(**{method: spied(getattr(real(*arguments, **options), method))})

    monkeypatch.setattr(kernels, name, spied_kernel if method else spied(real))
    with switching_threads_every(100):  # The watcher now runs only when the lock is given up.
        threading.Thread(target=watch, daemon=True).start()
        model.fit(tm.Corpus(planted_rows(10_000, size=200)))
    done.set()
    assert seen


def test_importing_loads_no_library():
    assert (
        run_python("import sys, textmodels; print({'numpy', 'textmodels._ext'} & set(sys.modules))")
        == "set()"
    )


@pytest.mark.slow
def test_a_users_script_passes_mypy_strict(tmp_path):
    """Its `type: ignore` lines are mistakes that mypy must see: a needless one is an error."""
    pytest.importorskip("mypy")
    options = ["--strict", "--config-file=", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    command = [sys.executable, "-m", "mypy", *options, "tests/integration/typed_script.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_source_is_tied_to_no_cpu_or_version():
    build = (ROOT / "setup.py").read_text() + (ROOT / "pyproject.toml").read_text()
    assert not re.search(r"march=|fast-math|Ofast|\w *(<|==|~=)=? *\d", build)
    sources = [
        path for path in (ROOT / "textmodels").rglob("*") if re.search(r"\.(c|pxd|py[xi]?)$", path.name)
    ]
    for path in sources:
        assert path.suffix != ".c"
        assert not re.search(
            r"cimport numpy|from numpy\S* cimport|scipy[\w.]*\._", path.read_text("utf-8")
        ), path
