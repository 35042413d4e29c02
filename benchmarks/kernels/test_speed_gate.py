"""The speed gate: its decision rule, jobs that cannot run, and its use of the public API only."""

import ast
import sys

import numpy as np
import pytest

import textmodels as tm

pytest.importorskip("resource", reason="the benchmarks do not run on Windows")

from benchmarks.harness.commit_builds import ROOT
from benchmarks.kernels import jobs, speed_gate
from benchmarks.kernels.speed_gate import PAIRS, STAGES, is_cleared, is_slower


def flagged(slowdown, rng):
    ratios = []
    while len(ratios) < STAGES * PAIRS and not (ratios and is_cleared(ratios)):
        ratios += list(slowdown * np.exp(rng.normal(0, 0.03) + 0.08 * rng.standard_t(3, PAIRS)))
    return is_slower(ratios)


@pytest.mark.parametrize(("slowdown", "least", "most"), [(0.8, 0, 0), (1, 0, 0.002), (1.25, 0.98, 1)])
def test_noise_passes_and_a_slowdown_does_not(slowdown, least, most):
    rng = np.random.default_rng(0)
    assert least <= np.mean([flagged(slowdown, rng) for _ in range(1000)]) <= most


@pytest.fixture
def run_gate(tmp_path, monkeypatch):
    """Run the command on the builds "checkout", and "empty", whose package defines no names."""
    (tmp_path / "textmodels").mkdir()
    (tmp_path / "textmodels/__init__.py").touch()
    monkeypatch.setattr(speed_gate, "build", {"checkout": ROOT, "empty": tmp_path}.get)

    def run_command(reference, new):
        monkeypatch.setattr(sys, "argv", ["speed-gate", reference, "tfidf", "--new", new])
        return speed_gate.main()

    return run_command


def test_gate_fails_if_the_reference_cannot_run_a_job(run_gate):
    with pytest.raises(SystemExit, match="tfidf fails on the reference commit: AttributeError.*TfIdf"):
        run_gate("empty", "checkout")


def test_skip_reason_is_reported_and_at_least_one_job_must_run(run_gate, monkeypatch, capsys):
    monkeypatch.setitem(jobs.SKIP_REASONS, "tfidf", "added in 9.0")
    with pytest.raises(SystemExit, match="empty can run none of the jobs"):
        run_gate("empty", "checkout")
    assert capsys.readouterr().out.split(maxsplit=1) == ["tfidf", "skipped: added in 9.0\n"]


def test_skip_reason_does_not_apply_to_the_new_build(run_gate, monkeypatch):
    monkeypatch.setitem(jobs.SKIP_REASONS, "tfidf", "added in 9.0")
    with pytest.raises(SystemExit, match="tfidf fails in this checkout"):
        run_gate("empty", "empty")


def test_skip_reason_is_registered_for_each_variant(monkeypatch):
    monkeypatch.setattr(jobs, "JOBS", {})
    monkeypatch.setattr(jobs, "SKIP_REASONS", {})
    jobs.job(skip_reason="added in 9.0", small={}, large={})(dict)
    jobs.job()(list)
    assert jobs.SKIP_REASONS == {"dict-small": "added in 9.0", "dict-large": "added in 9.0"}


def find_private_names(source):
    """Yield imports of submodules, tests or mocks, and attributes that are not in the public API."""
    public_names = {"tm": [*tm.__all__, "distributed"], "tm.distributed": tm.distributed.__all__}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            modules = (prefix + alias.name for alias in node.names)
            yield from (name for name in modules if name.startswith(("textmodels.", "tests", "unittest")))
        elif isinstance(node, ast.Attribute):
            is_public = node.attr in public_names.get(ast.unparse(node.value), [node.attr])
            if not node.attr.endswith("__") and (node.attr.startswith("_") or not is_public):
                yield ast.unparse(node)


@pytest.mark.parametrize("path", ["kernels/jobs.py", "kernels/speed_gate.py", "quality/panel_training.py"])
def test_gate_uses_only_the_public_api(path):
    assert list(find_private_names((ROOT / "benchmarks" / path).read_text("utf-8"))) == []


@pytest.mark.parametrize(
    "source",
    ["from textmodels.topics import gibbs", "import tests.support.networks", "tm.topics", "model._counts"],
)
def test_private_names_are_detected(source):
    assert list(find_private_names(source))
