"""Seed words, which steer topics through their prior over words (Lu et al., 2011)."""

from collections.abc import Collection, Mapping

import numpy as np

from .._utils import validation
from .._utils.arrays import BLOCK, weighted_spans
from .._utils.errors import warn
from .._utils.key_errors import close_keys
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.types import Ids, Key, Longs
from ..corpus import tokenizer as tokenizers
from ..corpus.layers import spelt, taken_apart
from ..documents.base import Terms
from . import priors
from .gibbs.tokens import TokenArrays


def checked_seeds(given: object, n_topics: int) -> dict[str, list[Key]]:
    if not isinstance(given, Mapping):
        raise TypeError(f'seed_words must be a dict such as {{"health": ["medicare"]}}, not {given!r:.60}.')
    if len(given) > n_topics:
        raise ValueError(f"seed_words has {len(given)} topics, and num_topics is {n_topics}.")
    for name, words in given.items():
        if not isinstance(name, str) or isinstance(words, str) or not isinstance(words, Collection):
            raise TypeError(
                f"seed_words maps a topic's name to a list of words, not {name!r} to {words!r:.60}."
            )
    # A set has no order of its own, and a checkpoint compares these lists.
    return {name: sorted(map(validation.key, words), key=repr) for name, words in given.items()}


def seed_counts(
    seeds: dict[str, list[Key]], weight: float, terms: Terms, totals: Longs, n_topics: int
) -> Csr:
    """Words by topics: `weight` times the word's number of tokens, rounded up. Reports unknown words."""
    from scipy.sparse import csr_matrix

    column_of = {word: column for column, word in enumerate(terms.words) if totals[column]}
    cells, unknown = set(), []
    for topic, (name, words) in enumerate(seeds.items()):
        found = {word: _column(word, terms, column_of) for word in words}
        if all(column is None for column in found.values()):
            raise ValueError(f"No seed word of {name!r} is in the vocabulary. {_reasons(list(found), terms)}")
        cells |= {(column, topic) for column in found.values() if column is not None}
        unknown += [word for word, column in found.items() if column is None]
    if unknown:
        warn(f"Some seed words are not in the vocabulary, and steer nothing. {_reasons(unknown, terms)}")
    columns, topics = np.array(sorted(cells)).T
    counts = csr_matrix((np.ceil(weight * totals[columns]), (columns, topics)), (len(totals), n_topics))
    if (counts @ np.ones(n_topics) + totals).max() >= 2**31:
        raise ValueError(f"seed_weight={weight:g} is too large: a word would count over 2,147,483,647 times.")
    return counts


def _column(word: Key, terms: Terms, column_of: dict[Key, int]) -> int | None:
    """As it is, or as the tokenizer would write it: in lower case, as its stem, or as a phrase."""
    spellings = [word]
    if isinstance(word, str) and terms.tokenizer is not None:
        base = taken_apart(terms.tokenizer)[0]
        spellings.append(spelt(base(word) if callable(base) else word.split()))
    return next((column_of[spelling] for spelling in spellings if spelling in column_of), None)


def _reasons(words: list[Key], terms: Terms) -> str:
    dropped = set(terms.dropped)
    common = [word for word in words if tokenizers.spellings(terms.tokenizer, "seed_words", [word]) & dropped]
    rare = [word for word in words if word not in common]
    reasons = [(common, "Dropped as common (see max_df)"), (rare, "Absent, or too rare (see min_df)")]
    told = " ".join(f"{reason}: {', '.join(map(repr, some))}." for some, reason in reasons if some)
    known = dict.fromkeys(terms.words, 0)
    close = [key for word in rare[:5] for key in close_keys(word, known)[:1]]
    return f"{told} The vocabulary has {', '.join(map(repr, close))}." if close else told


def start_from_seeds(topics: Ids, tokens: TokenArrays, seeds: Csr, rng: np.random.Generator) -> None:
    """A seed word starts in its topic. Its document's other tokens may follow: more, with more seeds."""
    n_choices, lengths = np.diff(seeds.indptr), np.diff(tokens.offsets)
    for some in weighted_spans(lengths + 1, BLOCK):
        part = slice(tokens.offsets[some.start], tokens.offsets[some.stop])
        words, own = tokens.words[part], topics[part]
        documents = np.repeat(np.arange(some.stop - some.start), lengths[some])
        at = np.flatnonzero(n_choices[words])
        own[at] = chosen = seeds.indices[seeds.indptr[words[at]] + rng.integers(n_choices[words[at]])]
        n_seeds = np.bincount(documents[at], minlength=some.stop - some.start)
        draws = rng.integers(n_seeds[documents] + 1 + lengths[some][documents] // 100)
        follows = (draws < n_seeds[documents]) & (n_choices[words] == 0)
        own[follows] = chosen[(n_seeds.cumsum() - n_seeds)[documents[follows]] + draws[follows]]


def evidence_of_seeds(seeds: Csr, eta: float) -> float:
    """What they add to the log of the joint probability, when they are counted as tokens."""
    from scipy.special import gammaln

    of_cells = float(np.sum(gammaln(seeds.data + eta) - gammaln(eta)))
    return of_cells + priors.row_evidence(sparse.column_totals(seeds).astype(np.int64), seeds.shape[0] * eta)
