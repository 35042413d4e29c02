"""Runs Gibbs chains, and judges whether they have converged."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...._ext.bayes import inference as kernels
from ...._utils import validation
from ...._utils.errors import ConvergenceWarning, warn
from ...._utils.memory import require_memory
from ...._utils.progress import progress_bar
from ...._utils.threads import thread_count
from ...._utils.types import Doubles, Ids
from ...graph import UNOBSERVED, Graph
from ..factors import Factors
from . import diagnostics, probes
from .chains import MAX_TABLE, Chains, NetworkSampler
from .initialization import started_chains
from .trace import Trace

_HIGHEST_RHAT = 1.01
_BURN_IN_AT_ONCE = 16


class GibbsSettings(NamedTuple):
    samples: int = 10_000
    chains: int = 4
    burn_in: int = 500
    thin: int = 1
    scan: str = "cyclic"
    blocking: bool = True
    max_table: int = MAX_TABLE
    seed: int | None = 0
    workers: int | None = None
    progress: bool | None = None

    def check(self) -> None:
        for name in "samples", "chains", "thin", "max_table":
            validation.integer(name, getattr(self, name), maximum=2**31 - 1)
        validation.integer("burn_in", self.burn_in, minimum=0)
        validation.choice("scan", self.scan, ["cyclic", "random"])
        validation.flag("blocking", self.blocking)


def run_gibbs(factors: Factors, row: Ids, settings: GibbsSettings, shown: Graph | None = None) -> Trace:
    """The trace keeps the variables of `shown`, which come first. The others are findings."""
    settings.check()
    graph, samples, at_random = factors.graph, int(settings.samples), settings.scan == "random"
    codes = _allocate_samples(graph, int(settings.chains), samples, "Keep fewer samples, and raise thin.")
    sampler = NetworkSampler(factors, row, settings.max_table)
    rng = validation.generator(settings.seed)
    chains = started_chains(sampler, settings.chains, rng, thread_count(settings.workers))
    sweep = sampler.blocked if settings.blocking else sampler.single_site
    with progress_bar(
        settings.progress, "Gibbs", "sweeps", settings.burn_in + samples * settings.thin
    ) as bar:
        for part in _timed_spans(settings.burn_in, _BURN_IN_AT_ONCE):
            sweep.skip(chains, part.stop - part.start, at_random)
            bar.advance(part.stop - part.start)
        for part in _timed_spans(samples):
            sweep.run(chains, codes, part, settings.thin, at_random)
            bar.advance((part.stop - part.start) * settings.thin)
    half = samples // 2
    first, middle, second = (
        _tally(graph, codes, start, stop, chains.threads)
        for start, stop in [(0, half), (half, samples - half), (samples - half, samples)]
    )
    shares = (first + middle + second).mean(axis=0) / samples
    rhats = diagnostics.rhat(np.concatenate([first, second]) / max(half, 1), half)
    problem, independent = None, settings.blocking and sampler.is_whole
    if not independent:
        problem = _disagreement(graph, rhats) or probes.missed_mode(sampler, sweep, codes, rng)
    if not (settings.blocking or problem):
        problem = probes.gap_to_blocked(sampler, chains, shares)
    if problem:
        way_out = (
            "more samples or a larger max_table" if settings.blocking else "more samples or blocking=True"
        )
        warn(f"Gibbs sampling has not converged: {problem}. Try {way_out}.", ConvergenceWarning)
    shown = shown or graph
    size, states = len(shown), shown.columns[-1]
    return Trace(
        shown, row[:size], codes[..., :size], shares[:states], rhats[:states], not problem, independent
    )


def forward_samples(factors: Factors, count: int, rng: np.random.Generator) -> NDArray[Any]:
    codes = _allocate_samples(factors.graph, 1, count, "Draw fewer at a time.")
    nothing = np.full(len(factors.graph), UNOBSERVED, np.int32)
    sweep, chain = NetworkSampler(factors, nothing).forward, Chains(nothing, 1, rng)
    for part in _timed_spans(count):
        sweep.run(chain, codes, part)
    return codes.reshape(count, len(factors.graph))


def _allocate_samples(graph: Graph, chains: int, samples: int, way_out: str) -> NDArray[Any]:
    dtype = np.dtype(np.uint8 if max(graph.sizes) <= 256 else np.int32)
    require_memory(chains * samples * len(graph) * dtype.itemsize, "Keeping the samples", way_out)
    return np.empty((chains, samples, len(graph)), dtype)


def _timed_spans(length: int, step: int = 1) -> Iterator[slice]:
    """Slices that grow until the work on one takes about 0.1 s. Where they end changes no draw."""
    start = 0
    while start < length:
        began = time.perf_counter()
        yield slice(start, start := min(start + step, length))
        step *= 2 if time.perf_counter() - began < 0.06 else 1


def _tally(graph: Graph, codes: NDArray[Any], start: int, stop: int, threads: int) -> NDArray[np.int64]:
    counts = np.zeros((len(codes), graph.columns[-1]), np.int64)
    kernels.tally(codes, start, stop, graph.columns, counts, threads)
    return counts


def _disagreement(graph: Graph, rhats: Doubles) -> str | None:
    if np.isnan(rhats).any():
        return "so few samples cannot show it"
    if rhats.max() <= _HIGHEST_RHAT:
        return None
    return f"the chains disagree on {graph.name_at(rhats.argmax())!r} (R-hat {rhats.max():.3f})"
