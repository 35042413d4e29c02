"""Which words changed their meaning between two periods, beyond what chance would show.

A word's distance is 1 - cosine between the periods' aligned spaces (Hamilton, Leskovec and Jurafsky, 2016).
Most of that is noise, the more the rarer the word. So the documents are also assigned to the periods at
random, and that distance is subtracted (Dubossarsky, Weinshall and Grossman, 2017).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.progress import progress_bar
from .._utils.spill_arrays import writable_copy
from .._utils.types import Doubles, Floats, Key, Longs
from ..corpus.corpus import Corpus, corpus_from, encoded, read_for_model
from ..corpus.encoded import Encoded, concatenated, rank
from ..embeddings.word2vec.model import Word2Vec
from ..tables.table import Table
from ..vectors.alignment import Alignment
from ..vectors.keyed_vectors import KeyedVectors, keyed
from .refitting import Refitter, enough_runs, get_cluster_ids, mean_and_margin

_LEVEL, _N_NEIGHBOURS = 0.95, 5


def semantic_change(
    before: Any, after: Any, *, model: Any = None, runs: int = 10, min_count: int = 30, seed: int | None = 0
) -> Table:
    """Return a table of the words that are frequent in both periods, the largest change first.

    `change` is a word's cosine distance between the periods, less that between shuffled periods with as
    many tokens. `low` and `high` bound it at 95%: of the words that did not change, about one in 40 has
    `low` above 0. `before` and `after` list its neighbours.

    Parameters
    ----------
    before, after : the documents of each period, as `model.fit` reads them. Segments of one document
        (`metadata["_source"]`) are shuffled together.
    model : a model of word vectors; by default `Word2Vec()`. It is copied.
    runs : how many times the model is fitted to both periods, real and shuffled.
    min_count : how often a word must occur in each period.
    seed : of the shuffles and of the model's seeds.

    Examples
    --------
    >>> speeches = tm.Corpus("sotu.jsonl.xz", field="text", keep="year", split="paragraphs")
    >>> is_early = speeches.metadata["year"] < 1920
    >>> table = tm.semantic_change(speeches[is_early], speeches[~is_early], runs=3)
    """
    runs, min_count = validation.integer("runs", runs, 2), validation.integer("min_count", min_count)
    rng, model = validation.generator(seed), Word2Vec() if model is None else model
    refitter = Refitter(model, rng)
    first, threads = refitter.read(before), refitter.threads
    tokenizer = first.tokenizer
    second = (
        refitter.read(after)
        if tokenizer is None
        else read_for_model(after, tokenizer, threads, model.progress)
    )
    clusters = get_cluster_ids(first, "before", 2), get_cluster_ids(second, "after", 2)
    frequent = [_frequent(corpus, min_count) for corpus in (first, second)]
    if not (keys := list(filter(set(frequent[1]).__contains__, frequent[0]))):
        raise ValueError(f"No word occurs min_count={min_count} times in both periods. Lower it.")
    (first, first_indices), (second, second_indices) = (
        _match_document_lengths(first, second, rng),
        _match_document_lengths(second, first, rng),
    )
    periods = (
        _matched(first, second, min_count, rng, threads),
        _matched(second, first, min_count, rng, threads),
    )
    pooled = corpus_from(concatenated(encoded(periods[0]), encoded(periods[1]), threads), tokenizer)
    pooled_clusters = np.append(clusters[0][first_indices], len(clusters[0]) + clusters[1][second_indices])

    real, shuffled, spaces = [], [], []
    with progress_bar(model.progress, "Semantic change", "runs", runs) as bar:
        for _ in range(runs):
            pair = [refitter.vectors(corpus) for corpus in periods]
            real.append(_distances(pair, keys))
            spaces.append([_units(vectors, words) for vectors, words in zip(pair, frequent, strict=True)])
            is_before = _shuffle_periods(pooled_clusters, pooled.lengths, periods[0].n_tokens, rng)
            halves = pooled[is_before], pooled[~is_before]
            shuffled.append(_distances(list(map(refitter.vectors, halves)), keys))
            bar.advance(1)

    n_runs = np.count_nonzero(~np.isnan(shuffled), axis=0)
    kept = np.flatnonzero((n_runs >= enough_runs(runs)) & ~np.isnan(real).any(axis=0))
    expected, margins = mean_and_margin(np.array(shuffled)[:, kept], _LEVEL)
    # Without change, the real periods are one more shuffle. So this is a prediction interval.
    changes, margins = np.mean(real, axis=0)[kept] - expected, margins * np.sqrt(1 + 1 / n_runs[kept])
    listed = [keys[at] for at in kept]
    table = Table({"key": listed, "change": changes, "low": changes - margins, "high": changes + margins})
    for name, words, units in zip(["before", "after"], frequent, zip(*spaces, strict=True), strict=True):
        # With the runs side by side, a cosine is the mean of theirs.
        table[name] = keyed(words, np.hstack(units), None).nearest(listed, _N_NEIGHBOURS)[0].tolist()
    return table.take(np.argsort(-changes, kind="stable"))


def _shuffle_periods(
    cluster_ids: Longs, lengths: Longs, token_count: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Return a mask of the documents of random clusters that have about `token_count` tokens in total."""
    sizes = np.bincount(cluster_ids, lengths)
    order = rng.permutation(np.flatnonzero(sizes))
    count = 1 + np.abs(sizes[order[:-1]].cumsum() - token_count).argmin()
    return np.isin(cluster_ids, order[:count])


def _frequent(corpus: Corpus, min_count: int) -> list[Key]:
    return corpus.vocabulary.words[: np.count_nonzero(corpus.vocabulary.counts >= min_count)]


def _units(vectors: KeyedVectors, keys: list[Key]) -> Floats:
    """Zeros for a word that the model left out."""
    units, rows = vectors.get_normed_vectors(), [vectors.key_to_index.get(key, -1) for key in keys]
    return np.where(np.array(rows)[:, None] >= 0, units[rows], 0)


def _distances(pair: list[KeyedVectors], keys: list[Key]) -> Doubles:
    """NaN for a word that one of the two lacks."""
    if not (shared := [key for key in keys if all(key in vectors for vectors in pair)]):
        raise ValueError("The model keeps none of the words that are frequent enough. Lower its min_count.")
    found = dict(Alignment(refine=False).fit(pair[0], pair[1]).drift(shared, topn=len(shared)))
    return np.array([found.get(key, np.nan) for key in keys])


def _matched(corpus: Corpus, other: Corpus, min_count: int, rng: np.random.Generator, threads: int) -> Corpus:
    """With each word thinned to its share in the other period, but to no fewer than `min_count`.

    Shuffling evens out a word's counts. Without this, one that only became rarer would seem to have changed.
    """
    (ids, offsets, vocabulary), index = encoded(corpus), other.vocabulary.index
    theirs = np.append(other.vocabulary.counts, 0)[[index.get(word, -1) for word in vocabulary]]
    wanted = np.maximum(theirs * (corpus.n_tokens / other.n_tokens), min_count)
    chances = np.where(theirs >= min_count, wanted / vocabulary.counts, 1)
    ids, dropped = writable_copy(ids), len(vocabulary)
    for part in spans(len(ids), BLOCK):
        ids[part][rng.random(part.stop - part.start) >= chances[ids[part]]] = dropped
    new_ids = np.append(np.arange(dropped, dtype=np.int32), np.int32(-1))
    return corpus_from(rank(ids, offsets.copy(), vocabulary.words, new_ids, threads), corpus.tokenizer)


def _match_document_lengths(corpus: Corpus, other: Corpus, rng: np.random.Generator) -> tuple[Corpus, Longs]:
    """Split documents until they are as short as those of `other`. Also return each one's original index.

    Document boundaries truncate context windows, so lengths alone would change the vectors.
    """
    (ids, offsets, vocabulary), other_lengths = encoded(corpus), other.lengths[other.lengths > 0]
    length_ratio = other_lengths.mean() * np.count_nonzero(corpus.lengths) / corpus.n_tokens
    if length_ratio >= 1:
        return corpus, np.arange(len(corpus))
    boundaries = rng.choice(other_lengths, int(corpus.n_tokens / other_lengths.mean())).cumsum()
    # The existing boundaries already supply the fraction `length_ratio` of the required number.
    boundaries = boundaries[(rng.random(len(boundaries)) >= length_ratio) & (boundaries < corpus.n_tokens)]
    new_offsets = np.union1d(offsets, boundaries)
    document_indices = np.searchsorted(offsets, new_offsets[:-1], side="right") - 1
    return corpus_from(Encoded(ids, new_offsets, vocabulary), corpus.tokenizer), document_indices
