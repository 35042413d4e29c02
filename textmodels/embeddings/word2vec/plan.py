"""How the word2vec kernel cuts up its work: the sizes of its steps, chunks and jobs.

docs/internals/word2vec.md has the measurements behind the constants.
"""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from ..._ext.word2vec.plan import BASELINE_MEMORY, BLOCK, InputMode, SharingMode, Source
from .data import Examples
from .settings import Word2VecSettings

_MAX_WEIGHT = 5  # of a noise row for one example. Word2vec's own is 1.
_MAX_PUSH, _MAX_CBOW_PUSH = 0.16, 0.09  # the rate times that weight. CBOW's examples share their inputs.
_MAX_BASELINE_LAG = 0.4  # how far the baseline's means may drift while they average. From 1, they oscillate.
_MAX_SHORTENED_RATE = 0.25  # Above it, shortened steps would hide a run that learns nothing.
_CHUNK = 1024  # tokens
_COST_PER_JOB = 7e8  # A costly token makes a shorter job, so that no call of the kernel keeps Ctrl-C waiting.
_CHUNKS_UNDER_WAY = 16  # over three to eight threads; quality falls when more is trained on stale hot rows
_CHUNKS_PER_ROUND = 32  # the same for a deterministic run, in which every row is stale
_RUN = 14  # words that a tag predicts in one step of DBOW
_DBOW_WEIGHT, _DBOW_PUSH = 6, 0.2  # Its steps have one example, whose noise rows are all fresh.
_HOT_ROWS, _MIN_HOT_ROWS = 512, 16
_SUBWORD_HOT_ROWS = 3  # times as many, since a token has many rows
_MIN_DAMPED_COUNT = 30  # occurrences in a round, above which the summed updates to a row may overshoot
_MIN_DAMPED_ROWS = 256


class Plan(SimpleNamespace):
    """The values for one struct of _ext/word2vec/plan.pxd, which declares and documents the fields."""

    def __getitem__(self, field: str) -> Any:
        """Cython fills a struct by subscripting with each field's name, so a missing field raises."""
        return getattr(self, field)

    def replace(self, **changes: Any) -> Self:
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"The plan has no fields {sorted(unknown)}.")
        return type(self)(**vars(self) | changes)


DEFAULT_SHARING = Plan(
    mode=SharingMode.HOGWILD,
    threads=1,
    n_hot_rows=0,
    n_hot_nodes=0,
    merge_factor=1,
    n_damped_rows=0,
    partitions_noise=False,
)


class Profile(NamedTuple):
    """What a plan needs to know of the data."""

    longest_document: int
    is_pairs: bool = False
    longest_path: int = 0  # in the tree
    concentration: float = 0.001  # the chance that two random words, of the text or the noise, are the same
    repeats: float = 1.0  # how many places of a window hold the same word as a given one, on average
    max_subwords: int = 0  # the most input rows of a word, if it has several
    mean_subwords: float = 0.0
    max_tags: int = 0  # of a document

    @property
    def input_mode(self) -> InputMode:
        if self.max_tags:
            return InputMode.TAGS_AND_WORDS
        return InputMode.SUBWORDS if self.max_subwords else InputMode.WORDS


def make_plan(settings: Word2VecSettings, profile: Profile, threads: int = 1) -> Plan:
    """Return the `KernelPlan` for data with this `profile`."""
    by_noise = settings.objective != "hierarchical"
    by_tree = not by_noise or profile.longest_path > 0
    source = _source(settings, profile, by_tree)
    is_dbow = source == Source.TAG_PREDICTS_WORDS
    # A word that fills several places of a window moves once for each, and a block learns of that too late.
    overshoots = settings.top_rate * profile.repeats > _MAX_PUSH
    is_single = (
        overshoots
        or is_dbow
        or settings.true_negatives
        or (by_tree and source != Source.CONTEXT_PREDICTS_CENTRE)
    )
    noise = _noise_plan(settings, profile, source, is_single)
    max_loss = 20 if noise.nce else 1  # NCE starts far above ln 2.
    token_cost = _token_cost(settings, profile, noise)
    chunk = int(np.clip(_COST_PER_JOB / token_cost // 24, 1, _CHUNK))
    chunks_per_job = 24 if threads <= 2 else max(2, _CHUNKS_UNDER_WAY // threads)
    if settings.deterministic and threads > 1:  # Skip-gram on two threads can bear longer rounds.
        is_sturdy = settings.sg and not profile.is_pairs and threads == 2
        chunks_per_job = max(1, _CHUNKS_PER_ROUND * (2 if is_sturdy else 1) // threads)
    return Plan(
        source=source,
        input_mode=profile.input_mode,
        block_size=1 if is_single else BLOCK,
        shrink_windows=settings.shrink_windows,
        window=settings.window,
        reach=0 if profile.is_pairs or is_dbow else min(settings.window, profile.longest_document),
        by_noise=by_noise,
        by_tree=by_tree,
        noise=noise,
        max_loss=max_loss if settings.top_rate <= _MAX_SHORTENED_RATE else math.inf,
        longest_path=profile.longest_path,
        max_subwords=profile.max_subwords,
        max_tags=profile.max_tags,
        run=_RUN if is_dbow else 0,
        frozen=False,
        columns=settings.columns,
        bias_column=settings.bias_column,
        bias=settings.bias,
        chunk=chunk + chunk % 2 if profile.is_pairs else chunk,
        chunks_per_job=min(chunks_per_job, math.ceil(_COST_PER_JOB / token_cost)),
        token_cost=token_cost,
    )


def make_sharing_plan(settings: Word2VecSettings, plan: Plan, data: Examples, threads: int) -> Plan:
    """Return the `SharingPlan` for training on `data` with `threads` threads."""
    if threads == 1:
        return DEFAULT_SHARING
    job_size = plan.chunk * plan.chunks_per_job
    if settings.deterministic:
        counts = data.context_counts if plan.source == Source.GIVEN_PAIRS else data.input_counts
        is_damped = counts * (threads * job_size / data.context_counts.sum()) > _MIN_DAMPED_COUNT
        return DEFAULT_SHARING.replace(
            mode=SharingMode.ROUNDS,
            threads=threads,
            n_damped_rows=max(_MIN_DAMPED_ROWS, int(np.flatnonzero(is_damped).max(initial=0)) + 1),
            partitions_noise=bool((np.diff(data.context_counts) <= 0).all()),
        )
    # A copy misses one job of every other thread, so more threads need fewer hot rows and smaller merges.
    limit = _HOT_ROWS if threads == 2 else max(_MIN_HOT_ROWS, _HOT_ROWS // threads)
    limit *= _SUBWORD_HOT_ROWS if plan.input_mode == InputMode.SUBWORDS else 1
    n_rows = n_nodes = min(limit, len(data.input_counts), job_size // 16)
    if (factor := min(1, 8 / (threads + 4))) < 1:  # A hot row must still get more updates than the mean.
        for counts in data.input_counts, data.context_counts:
            n_rows = int(np.count_nonzero(factor * counts[:n_rows] > counts.mean()))
    return DEFAULT_SHARING.replace(
        threads=threads, n_hot_rows=n_rows, n_hot_nodes=n_nodes, merge_factor=factor
    )


def _source(settings: Word2VecSettings, profile: Profile, by_tree: bool) -> Source:
    if profile.is_pairs:
        return Source.GIVEN_PAIRS
    if not settings.sg:
        return Source.MEAN_PREDICTS_CENTRE
    if profile.input_mode == InputMode.TAGS_AND_WORDS:
        return Source.TAG_PREDICTS_WORDS
    return Source.CONTEXT_PREDICTS_CENTRE if by_tree else Source.CENTRE_PREDICTS_CONTEXT


def _noise_plan(settings: Word2VecSettings, profile: Profile, source: Source, is_single: bool) -> Plan:
    has_windows = source == Source.CENTRE_PREDICTS_CONTEXT
    pairs = BLOCK * (settings.mean_context(profile.longest_document) if has_windows else 1)
    # The means of the baseline drift by this share in a step, and so the faster the fewer words there are.
    drift = settings.top_rate * pairs * max(1, settings.negative) * profile.concentration
    # With tags it would follow the last few documents, and the rows of a word in long runs would blow up.
    has_tags = profile.input_mode == InputMode.TAGS_AND_WORDS
    max_baseline = 0 if is_single or has_tags else _MAX_BASELINE_LAG / (BASELINE_MEMORY * drift)
    lacks_baseline = max_baseline < 0.5 / (1 + settings.negative)  # half of what it would settle at
    push = _MAX_CBOW_PUSH if source == Source.MEAN_PREDICTS_CENTRE else _MAX_PUSH
    weight = min(_MAX_WEIGHT / (1 + lacks_baseline), push / (settings.top_rate * profile.repeats))
    if source == Source.TAG_PREDICTS_WORDS:
        weight = min(_DBOW_WEIGHT, _DBOW_PUSH / settings.top_rate)
    return Plan(
        negative=settings.negative,
        rows_per_pair=settings.negative / max(1, weight),
        min_rows=6 if has_windows else 3,  # With CBOW's targets, 3 fill a vector of 16 scores.
        max_rows=12,
        fresh_share=1 if is_single else 0.33 if has_windows else 0.6,
        max_baseline=max_baseline,
        nce=settings.objective == "nce",
        true_negatives=settings.true_negatives,
    )


def _token_cost(settings: Word2VecSettings, profile: Profile, noise: Plan) -> float:
    context = settings.mean_context(profile.longest_document)
    rows_per_pair = 16 if settings.objective == "hierarchical" else 1 + 1.5 * noise.rows_per_pair
    rows_per_pair += 16 if profile.longest_path and settings.objective != "hierarchical" else 0
    rows_per_pair *= 6 if settings.true_negatives else 1
    rows = context * rows_per_pair if settings.sg else context + rows_per_pair
    if profile.input_mode == InputMode.TAGS_AND_WORDS:
        rows = profile.max_tags * rows_per_pair if settings.sg else rows + profile.max_tags
    return (rows + 2 * profile.mean_subwords + 8) * (settings.vector_size + 32)
