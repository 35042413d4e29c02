import json
import lzma
import os
import shlex
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import textmodels as tm
from tests.support.samples import planted_text
from tests.support.settings import EXAMPLES
from textmodels._ext import supported_isas
from textmodels.cli import main

pytest.register_assert_rewrite("tests.support.checkpoints", "tests.support.clusters")
os.environ["MPLBACKEND"] = "agg"  # No test opens a window.
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=EXAMPLES)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The path of a file in the folder of real data."""
    folder = Path(os.environ.get("TEXTMODELS_DATA", Path(__file__).parents[2] / "shared/data")).resolve()

    def find(name):
        if not (folder / name).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing: set TEXTMODELS_DATA")
        return folder / name

    return find


@pytest.fixture(params=supported_isas(), scope="session")
def isa(request):
    return request.param


@pytest.fixture(scope="session")
def articles(data):
    """600 articles of Wikipedia, about two million tokens."""
    with lzma.open(data("corpora/enwiki-part1.txt.xz"), "rt", encoding="utf-8") as file:
        return tm.Corpus(islice(file, 600))


@pytest.fixture(scope="session")
def newsgroups(data):
    path = data("labelled/20newsgroups-bydate.jsonl.xz")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        labels, splits = np.array([(record["label"], record["split"]) for record in map(json.loads, file)]).T
    corpus, train = tm.Corpus(path, field="text"), splits == "train"
    return SimpleNamespace(
        train=corpus[train], train_labels=labels[train], test=corpus[~train], test_labels=labels[~train]
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside a text and a model of it; returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("\n".join(planted_text()))
    Path("posts.csv").write_text("id;body\n" + "\n".join(f"1;É {text}" for text in planted_text()), "cp1252")
    tm.Word2Vec(8, epochs=5, sample=0).fit("text.txt").save("model")

    def run(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def pytest_addoption(parser):
    parser.addoption("--may-lack", default="", help="modules that do not install here, whose tests then skip")


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects tests
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.data)


def skip_if_lacking(report, error, config):
    while error is not None and not isinstance(error, ModuleNotFoundError):
        error = error.__cause__
    if error is not None and (name := str(error.name).partition(".")[0]) in config.option.may_lack.split(","):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"{name} does not install here")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    skip_if_lacking(report, call.excinfo and call.excinfo.value, item.config)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    call = getattr(report, "call", None)
    skip_if_lacking(report, call and call.excinfo and call.excinfo.value, collector.config)
    return report
