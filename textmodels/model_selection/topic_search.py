"""Compares numbers of topics."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from .._utils import validation
from .._utils.threads import thread_count
from .._utils.types import Doubles, Longs
from ..base.estimator import check_settings
from ..corpus.corpus import Corpus, read_for_fit
from ..corpus.records import SOURCE
from ..documents.base import has_counts, is_matrix
from ..stats import top_words as reading
from ..stats.groups import grouped
from ..tables.table import Table
from ..topics.dmr import DMR
from ..topics.lda import LDA
from .refitting import copy_model

_HELD_OUT = 0.1  # of the sources


def search_topics(
    X: Any, num_topics: Iterable[int], *, seeds: int = 3, model: LDA | DMR | None = None
) -> Table:
    """Fit copies of `model` with so many seeds, and give a row of their means for each number of topics.

    A tenth of the documents is held out for `perplexity`; the segments of one source stay together.
    `coherence` and `exclusivity` are as in `summary`.
    `stability` is the mean cosine between two seeds' topics, once they are matched one to one.
    """
    if not isinstance(model := LDA() if model is None else model, LDA | DMR):
        raise TypeError(f"model must be an LDA or a DMR, not {model!r:.60}.")
    if not isinstance(num_topics, Iterable) or not (
        sizes := [validation.integer("num_topics", n) for n in num_topics]
    ):
        raise TypeError(f"num_topics must list the numbers to try, such as [10, 20, 40], not {num_topics!r}.")
    first_seed, seeds = model.seed or 0, validation.integer("seeds", seeds)
    check_settings(copy_model(model, num_topics=min(sizes), seed=first_seed))
    is_counts = has_counts(X)
    documents: Any = X.tocsr() if is_matrix(X) else X
    if not is_counts:
        documents = read_for_fit(X, model.tokenizer, thread_count(model.workers), model.progress)
    if (n_documents := documents.shape[0] if is_counts else len(documents)) < 2:
        raise ValueError("search_topics needs at least two documents, since it holds some out.")
    sources = _encode_sources(documents, n_documents)
    n_sources = int(sources.max()) + 1
    is_held = np.random.default_rng(0).permutation(n_sources)[sources] < _HELD_OUT * n_sources
    train, held, rows = documents[~is_held], documents[is_held], []
    for size in sizes:
        scores, topics = [], []
        for seed in range(first_seed, first_seed + seeds):
            fitted = copy_model(model, num_topics=size, seed=seed).fit(train)
            exclusivity = reading.exclusivity(fitted.topic_word_, reading.top_columns(fitted.topic_word_, 10))
            scores.append([fitted.perplexity(held), fitted.coherence(train).mean(), exclusivity.mean()])
            topics.append(fitted.topic_word_)
        stability = np.mean([_agreement(*pair) for pair in combinations(topics, 2)] or np.nan)
        rows.append([*np.mean(scores, axis=0), stability])
    measures = zip(["perplexity", "coherence", "exclusivity", "stability"], np.array(rows).T, strict=True)
    return Table({"num_topics": sizes, **dict(measures)})


def _encode_sources(documents: Any, n_documents: int) -> Longs:
    """Return each document's source index. The segments of a single source count as separate sources."""
    if isinstance(documents, Corpus) and SOURCE in documents.metadata:
        sources, indices = grouped(SOURCE, documents.metadata[SOURCE])
        if len(sources) > 1:
            return indices
    return np.arange(n_documents)


def _agreement(ours: Doubles, theirs: Doubles) -> float:
    from scipy.optimize import linear_sum_assignment

    cosines = ours @ theirs.T / np.outer(np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1))
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())
