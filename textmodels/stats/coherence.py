"""Topic coherence: NPMI (Lau et al., 2014), UMass (Mimno et al., 2011) and C_v (Röder et al., 2015)."""

import numpy as np

from .._ext.topics import overlaps
from .._utils.arrays import offsets_of, weighted_spans
from .._utils.linalg.sparse import Csr
from .._utils.types import Doubles, Key, Longs
from ..corpus.encoded import Encoded

Runs = tuple[Longs, Longs]  # starts and stops among the windows of all documents, numbered in one row

MEASURES = ["npmi", "umass", "c_v"]
C_V_WINDOW, EPSILON = 110, 1e-12
_STEPS_PER_CALL, _STEPS_PER_PAIR = 1 << 28, 1 << 8  # These bound the wait for Ctrl-C, and the memory.


def coherences(counts: Csr, top_columns: Longs, measure: str, threads: int) -> Doubles:
    """For each row of columns, best first, the mean of the measure over its pairs."""
    by_word, n_documents = (counts > 0).T.tocsr(), counts.shape[0]
    offsets, documents = by_word.indptr.astype(np.int64), by_word.indices.astype(np.int32, copy=False)
    alone = np.diff(offsets)[top_columns].astype(np.float64)
    earlier, later = np.triu_indices(top_columns.shape[1], 1)
    scratch = np.zeros((min(threads, len(top_columns)), n_documents), np.uint8)
    score, means = _npmi if measure == "npmi" else _umass, np.empty(len(top_columns))
    steps = alone.sum(axis=1).astype(np.int64) * top_columns.shape[1] + _STEPS_PER_PAIR * len(later)
    for some in weighted_spans(steps, _STEPS_PER_CALL):
        shared = np.empty((len(means[some]), len(later)), np.int64)
        overlaps.shared_documents(offsets, documents, top_columns[some], scratch, shared)
        scores = score(shared.astype(np.float64), alone[some, earlier], alone[some, later], n_documents)
        means[some] = scores.mean(axis=1)
    return means


def _npmi(both: Doubles, first: Doubles, second: Doubles, n_documents: int) -> Doubles:
    """-1 for words that never meet, and 1 for those that are never apart."""
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both * n_documents / (first * second)) / np.log(n_documents / both)
    return np.select([both == 0, both == n_documents], [-1.0, 1.0], npmi)


def _umass(both: Doubles, first: Doubles, second: Doubles, n_documents: int) -> Doubles:
    """A first word that is in no document counts as if in all, which gives the lowest score."""
    scores: Doubles = np.log((both + 1) / np.where(first, first, n_documents))
    return scores


def c_v(text: Encoded, top_words: list[list[Key]]) -> Doubles:
    """Return each topic's C_v over the sliding windows of `text`."""
    runs, n_windows = window_runs(text, top_words, C_V_WINDOW)
    return np.array([compute_c_v_cosines(shared_windows(topic) / n_windows).mean() for topic in runs])


def compute_pmi(joint: Doubles, *, normalize: bool) -> Doubles:
    """Return the smoothed PMI or NPMI of each pair of words, or 0 if a word has probability 0.

    `joint` has each pair's probability of co-occurrence, and each word's probability on its diagonal.
    """
    independent = np.outer(joint.diagonal(), joint.diagonal())
    pmi = np.log(np.divide(joint + EPSILON, independent, out=np.ones_like(joint), where=independent != 0))
    return np.asarray(pmi / -np.log(joint + EPSILON) if normalize else pmi)


def compute_c_v_cosines(joint: Doubles) -> Doubles:
    """Return the cosine of each word's vector of NPMIs with the sum of those vectors. C_v is their mean."""
    npmi = compute_pmi(joint, normalize=True)
    norms = np.linalg.norm(npmi, axis=1) * np.linalg.norm(topic_vector := npmi.sum(axis=0))
    return np.asarray(npmi @ topic_vector / np.where(norms, norms, 1))


def window_runs(text: Encoded, top_words: list[list[Key]], window: int) -> tuple[list[list[Runs]], int]:
    """For each topic and word, the sliding windows that each token is in; and the number of all windows."""
    index, n_windows = text.vocabulary.index, np.maximum(np.diff(text.offsets) - window + 1, 1)
    is_wanted = np.zeros(len(index), bool)
    is_wanted[[index[word] for words in top_words for word in words if word in index]] = True
    at = np.flatnonzero(is_wanted[text.ids])
    at = at[np.argsort(text.ids[at], kind="stable")]
    ids, documents = text.ids[at], np.searchsorted(text.offsets, at, "right") - 1
    first, within = offsets_of(n_windows)[documents], at - text.offsets[documents]
    starts = first + np.maximum(within - window + 1, 0)
    stops = first + np.minimum(within + 1, n_windows[documents])

    def runs_of(word: Key) -> Runs:
        number = index.get(word, -1)
        part = slice(*np.searchsorted(ids, np.array([number, number + 1], ids.dtype)))
        return starts[part], stops[part]

    return [list(map(runs_of, words)) for words in top_words], int(n_windows.sum())


def shared_windows(runs: list[Runs]) -> Doubles:
    """For each pair of words, how many windows have both. Each word's runs come in order."""
    edges = np.unique(np.concatenate([edge for run in runs for edge in run]))
    covered = np.array(
        [
            np.searchsorted(starts, edges[:-1], "right") > np.searchsorted(stops, edges[:-1], "right")
            for starts, stops in runs
        ],
        np.float64,
    )
    return np.asarray(covered * np.diff(edges) @ covered.T)
