"""Random walks, in any number and a few at a time."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from .._ext.graphs import walks as kernels
from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.errors import TooLarge
from .._utils.spill_arrays import spill_threshold
from .._utils.threads import log_threads
from .._utils.types import Ids
from ..base.constraints import Constraint, require_integer
from .adjacency import Adjacency

MAX_LENGTH, _MAX_BIAS = 10**6, 1e100
_SAMPLED_BLOCKS = 6
_SECONDS_PER_CALL = 0.05
_FIRST_STEPS_PER_THREAD, _STARTS_AT_ONCE = 2048, 1 << 16
_BIAS = Constraint(
    lambda name, value: validation.real(name, validation.positive(name, value), 1 / _MAX_BIAS, _MAX_BIAS),
    float,
)
WALK_CONSTRAINTS = {
    "walks": require_integer(),
    "length": require_integer(1, MAX_LENGTH),
    "p": _BIAS,
    "q": _BIAS,
}


class WalkSettings(NamedTuple):
    walks: int
    length: int
    p: float
    q: float
    restarts: bool = False  # whether a walk returns to its start after a dead end, instead of ending

    @classmethod
    def checked(cls, walks: object, length: object, p: object, q: object) -> Self:
        values = {"walks": walks, "length": length, "p": p, "q": q}
        return cls(**{name: WALK_CONSTRAINTS[name].validate_value(name, values[name]) for name in values})


def require_corpus_space(graph: Adjacency, settings: WalkSettings) -> None:
    """Raise TooLarge if the walks would fit neither in memory nor in a temporary file."""
    walk_count = settings.walks * (len(graph.offsets) - 1)
    size = walk_count * (8 + 4 * settings.length)  # an offset and the ids
    if size <= spill_threshold():
        return
    free_size = shutil.disk_usage(directory := tempfile.gettempdir()).free
    if size > free_size:  # Dead ends shorten the walks, so their mean length is estimated from a sample.
        blocks = islice(walk_blocks(graph, settings, 0, 1), _SAMPLED_BLOCKS)
        lengths = np.concatenate([np.count_nonzero(block >= 0, axis=1) for block in blocks])
        size = walk_count * (8 + round(4 * float(lengths.mean())))
    if size > max(free_size, spill_threshold()):
        raise TooLarge(
            f"A corpus of {walk_count:,} walks needs {size / 1e9:,.1f} GB, and {directory} has "
            f"{free_size / 1e9:,.1f} GB free. Pass a smaller walks or length, set TMPDIR to a larger disk, "
            "or use Node2Vec, which does not store its walks."
        )


def walk_blocks(graph: Adjacency, settings: WalkSettings, seed: int, threads: int) -> Iterator[Ids]:
    """Rows of node numbers, with -1 after a dead end. Each round starts from every node, in a new order.

    A step's cost depends on the graph, p and q. So blocks grow while they are quick, which changes no walk.
    """
    n_nodes, rng = len(graph.offsets) - 1, np.random.default_rng(seed)
    size = least = threads * max(1, _FIRST_STEPS_PER_THREAD // settings.length)
    most = threads * max(1, BLOCK // settings.length)
    n_threads, first = 1, 0
    for rounds in spans(settings.walks, _STARTS_AT_ONCE // n_nodes):
        nodes = np.tile(np.arange(n_nodes, dtype=np.int32), (rounds.stop - rounds.start, 1))
        starts = rng.permuted(nodes, axis=1, out=nodes).ravel()
        while len(starts):
            (some, starts), began = np.split(starts, [size]), time.perf_counter()
            walks = np.empty((len(some), settings.length), np.int32)
            team = kernels.walk(
                *graph[:3], settings.p, settings.q, some, seed, first, walks, threads, settings.restarts
            )
            is_quick = time.perf_counter() - began < _SECONDS_PER_CALL
            size = min(2 * size, most) if is_quick else max(size // 2, least)
            first, n_threads = first + len(some), max(n_threads, team)
            yield walks
    log_threads("Walking", n_threads)
