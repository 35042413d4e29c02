"""Fails if a job of jobs.py is slower in this checkout than in a commit: `make bench-compare REF=main`.

A shared machine's speed drifts by more than the slowdown that we look for. So the two builds run in turns,
a fraction of a second each, and only the ratios of neighbouring runs count. A job that looks slower goes on
to further stages, each in new processes, since a process can be lucky in where its memory lies.

It fails if the reference commit cannot run a job, unless that job has a `skip_reason`.
With the jobs of word2vec, it also fails if quality has fallen on the most sensitive tasks of the panel.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness.commit_builds import ROOT, build, git

TOLERANCE = 1.10  # the ratio of times that counts as a slowdown
STAGES = 8
PAIRS = 4  # in a stage
_ASLEEP_SECONDS = 0.02  # Idle OpenMP threads spin for a while, which would slow the other build.


def sign_test(signs: list[bool]) -> float:
    """The chance that as many tosses of a coin give at least so many heads."""
    return sum(math.comb(len(signs), k) for k in range(sum(signs), len(signs) + 1)) / 2 ** len(signs)


def is_cleared(ratios: list[float]) -> bool:
    """Whether so many ratios are within the tolerance that a true slowdown would hardly give them."""
    return sign_test([ratio < TOLERANCE for ratio in ratios]) < 0.07


def is_slower(ratios: list[float]) -> bool:
    """Whether their median is past the tolerance, and so many are above 1 that chance is ruled out."""
    return statistics.median(ratios) > TOLERANCE and sign_test([ratio > 1 for ratio in ratios]) < 0.002


def timer(folder: Path) -> subprocess.Popen[str]:
    """A process that runs this checkout's jobs on the package in `folder`."""
    command = [sys.executable, "-m", "benchmarks", "speed-gate", "--serve", str(folder)]
    quiet = os.environ | {"OPENBLAS_THREAD_TIMEOUT": "20"}  # Its idle threads spin too.
    return subprocess.Popen(
        command, cwd=ROOT, env=quiet, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def serve(folder: str) -> None:
    """Answers each name on standard input with the seconds of one run, or with why there was none."""
    sys.path.insert(0, folder)
    import textmodels

    sys.path.pop(0)
    from benchmarks.kernels.jobs import JOBS

    assert Path(textmodels.__file__).is_relative_to(folder)
    warnings.simplefilter("ignore")
    ready = {}
    for name in map(str.strip, sys.stdin):
        try:
            if name not in ready:
                while ready:
                    ready.popitem()[1].close()
                ready[name] = JOBS[name]()
                if not ready[name].is_right(ready[name].run()):
                    ready.pop(name).close()
                    raise ValueError("its result is wrong")
            start = time.perf_counter()
            ready[name].run()
            answer = time.perf_counter() - start
        except Exception as error:
            answer = repr(error)
        time.sleep(_ASLEEP_SECONDS)
        print(json.dumps(answer), flush=True)
    for job in ready.values():
        job.close()


def seconds(process: subprocess.Popen[str], name: str) -> float | str:
    print(name, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def measure(old: Path, new: Path, names: list[str], skip_reasons: dict[str, str]) -> dict[str, list[float]]:
    """Return each job's ratios of the time in the build `new` to that in the build `old`.

    Exit if a job fails, unless it fails only in `old` and is in `skip_reasons`. Then it has no ratios.
    """
    ratios: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(STAGES):
        with ExitStack() as stack:
            before, after = (stack.enter_context(timer(folder)) for folder in (old, new))
            for name in names:
                for pair in range(PAIRS):
                    times = {side: seconds(side, name) for side in (before, after)[:: (-1) ** pair]}
                    if isinstance(times[after], str):
                        raise SystemExit(f"{name} fails in this checkout: {times[after]}")
                    if isinstance(times[before], float):
                        ratios[name].append(times[after] / times[before])
                    elif name not in skip_reasons:
                        raise SystemExit(
                            f"{name} fails on the reference commit: {times[before]}\n"
                            "Use only the public API in the job, or state why with @job(skip_reason=...)."
                        )
        if not (names := [name for name in names if ratios[name] and not is_cleared(ratios[name])]):
            break
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ref", help="the commit to compare with")
    parser.add_argument("jobs", nargs="*", help="only those whose names start so")
    parser.add_argument("--new", help="a commit to test in place of the checkout's tracked files")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.ref)
        return 0
    from benchmarks.kernels.jobs import JOBS, SKIP_REASONS
    from benchmarks.quality.panel import has_lost_quality

    if not (names := [name for name in JOBS if name.startswith(tuple(arguments.jobs or [""]))]):
        parser.error(f"no such job. There are: {', '.join(JOBS)}")
    new = arguments.new or git("stash", "create").decode().strip() or "HEAD"
    results = measure(build(arguments.ref), build(new), names, SKIP_REASONS)
    for name, ratios in results.items():
        if ratios:
            summary = f"{statistics.median(ratios):.2f} of the time, {len(ratios)} pairs"
            print(f"{name:<28}{summary}{'  SLOWER' if is_slower(ratios) else ''}")
        else:
            print(f"{name:<28}skipped: {SKIP_REASONS[name]}")
    if not any(results.values()):
        raise SystemExit(f"{arguments.ref} can run none of the jobs.")
    is_worse = any(name.startswith("word2vec") for name in names) and has_lost_quality(
        build(new), arguments.ref
    )
    return int(is_worse or any(is_slower(ratios) for ratios in results.values() if ratios))
