"""Runs each job in a fresh process, and measures its time and memory."""

import multiprocessing
import os
import resource
import statistics
import sys
import threading
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

THREADS = 2
SEEDS = (0, 1, 2)
OURS = "textmodels"
_SHORT, _VERY_SHORT = 15, 1  # seconds. Such a job gets three turns, or five.


class Comparison(NamedTuple):
    """The figures of each tool's runs. The others' times are held against the first's."""

    job: str
    runs: dict[str, list[dict[str, float]]]

    def seconds(self, tool):
        return [figures["seconds"] for figures in self.runs[tool]]

    def ratio(self, tool):
        return statistics.median(self.seconds(tool)) / statistics.median(self.seconds(next(iter(self.runs))))

    def split_off(self, stage, job):
        """For runs that timed another stage too: themselves without that figure, and that stage's times."""
        runs = {tool: [dict(figures) for figures in self.runs[tool]] for tool in self.runs}
        times = {tool: [{"seconds": figures.pop(stage)} for figures in runs[tool]] for tool in runs}
        return Comparison(self.job, runs), Comparison(job, times)


@contextmanager
def measured():
    """Yields a dict that gets the block's wall time, and the peak memory of the process or a child so far."""
    figures, start = {}, time.perf_counter()
    yield figures
    figures["seconds"] = time.perf_counter() - start
    figures["peak MB"] = max(_own_peak(), _peak(resource.RUSAGE_CHILDREN))


def _peak(who):
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _own_peak():
    """Linux's getrusage carries the parent's peak over into a new process, and /proc does not."""
    return _status("VmHWM") or _peak(resource.RUSAGE_SELF)


def _status(field):
    """In MB, or 0 where there is no /proc."""
    status = Path("/proc/self/status")
    return int(status.read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6 if status.exists() else 0


@contextmanager
def private_memory():
    """Yields a dict that gets the most memory that no file backs, sampled fifty times a second."""
    figures, done, start = {"private MB": 0, "added MB": 0}, threading.Event(), _status("RssAnon")

    def watch():
        while not done.wait(0.02):
            figures["private MB"] = max(figures["private MB"], _status("RssAnon"))
            figures["added MB"] = figures["private MB"] - start

    threading.Thread(target=watch, daemon=True).start()
    yield figures
    done.set()


def run(job, *arguments, **settings):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments, **settings).result()


def repeated(calls, number):
    """The runs of calls that are short: five of each, which are each the mean of so many."""
    times = {name: timeit.repeat(call, number=number) for name, call in calls.items()}
    return {name: [{"seconds": seconds / number} for seconds in times[name]] for name in calls}


def with_avx2():
    """The environment for jobs on those kernels."""
    return patch.dict(os.environ, TEXTMODELS_ISA="avx2")


def mean(runs):
    return {name: statistics.mean(figures[name] for figures in runs) for name in runs[0]}


def side_by_side(title, ours, peers, *arguments, **settings):
    """The tools take turns, so that drift touches all. A peer that takes long has only the first turn.

    A tool whose name starts with ours gets a new seed in each turn.
    """
    tools = {OURS: ours, **peers}
    runs = {name: [] for name in tools}
    for turn in range(5):
        for name, job in tools.items():
            is_ours, first = name.startswith(OURS), runs[name][0]["seconds"] if turn else 0
            if first < _VERY_SHORT or (turn < len(SEEDS) and (is_ours or first < _SHORT)):
                runs[name].append(run(job, *arguments, **settings, **({"seed": turn} if is_ours else {})))
    return Comparison(title, runs)
