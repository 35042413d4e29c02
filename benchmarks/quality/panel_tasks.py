"""The data sets of word2vec's quality panel, and how vectors are scored on each."""

import lzma
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import log_softmax
from scipy.stats import spearmanr

import textmodels as tm
from benchmarks.harness.datasets import (
    DATA,
    MEASURES,
    RATED_PAIRS,
    cached_text,
    part_of_wikipedia,
    vector_quality,
    wikipedia,
)

EQUAL_SETTINGS = {"epochs": 5, "sample": 1e-3}  # gensim's defaults. Ours depend on the corpus.


class Trained(NamedTuple):
    """What any tool learned, with the most frequent key first."""

    keys: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray
    counts: np.ndarray

    def vectors(self):
        return tm.KeyedVectors(self.keys.tolist(), self.inputs)


class Task(NamedTuple):
    text: Callable[[], Path]
    settings: dict
    score: Callable[[Trained, bool], dict[str, float]]  # given whether the model is a skip-gram


def lines_of(name):
    with (lzma.open if name.endswith(".xz") else open)(DATA / name, "rt", encoding="utf-8") as file:
        yield from file


def score_english(trained, _, measures=MEASURES):
    return vector_quality(trained.keys.tolist(), trained.inputs, measures)


def spanish(held_out=False):
    """In lines of 1,000 tokens. Every 50th article is held out."""

    def lines():
        for number, article in enumerate(lines_of("corpora/eswiki.txt.xz")):
            tokens = re.findall(r"[^\W_]+", article.lower()) if (number % 50 == 0) == held_out else []
            yield from (" ".join(tokens[at : at + 1000]) + "\n" for at in range(0, len(tokens), 1000))

    return cached_text("spanish-held-out.txt" if held_out else "spanish.txt", lines)


def score_spanish(trained, sg):
    return {"MEN, translated": translated_men(trained), "log p": held_out_likelihood(trained, sg)}


def translated_men(trained):
    """MEN's pairs, with each word replaced by its first translation in FreeDict that the model knows."""
    vectors, words = trained.vectors(), {}
    for english, translation in map(str.split, lines_of("dictionaries/freedict-eng-spa.tsv")):
        if translation in vectors:
            words.setdefault(english, translation)
    pairs = [line.split() for line in lines_of("eval/" + RATED_PAIRS["MEN"])]
    known = [(words[a], words[b], float(rating)) for a, b, rating in pairs if a in words and b in words]
    return spearmanr([vectors.similarity(a, b) for a, b, _ in known], [pair[2] for pair in known]).statistic


def held_out_likelihood(trained, sg, n_words=20_000, n_positions=10_000):
    """The mean log p(word | context) among the commonest words, on text that is subsampled as in training.

    Negative sampling learns scores for which p is in proportion to count^0.75 * exp(score).
    """
    rng, counts = np.random.default_rng(0), trained.counts[:n_words]
    ranked = sorted(zip(-counts, trained.keys.tolist(), range(n_words), strict=False))
    rows = {key: row for count, key, row in ranked if -count > counts[-1]}  # Tools order ties differently.
    ids = np.array([rows[word] for word in spanish(True).read_text("utf-8").split() if word in rows])
    rarity = 1e-3 * trained.counts.sum() / counts[ids]
    ids = ids[rng.random(len(ids)) < np.sqrt(rarity) + rarity]
    total = 0.0
    for at in np.split(rng.integers(3, len(ids) - 3, n_positions), 10):
        around = at[:, None] + [-3, -2, -1, 1, 2, 3]
        around = rng.permuted(around, axis=1)[:, :1] if sg else around
        scores = trained.inputs[ids[around]].mean(axis=1) @ trained.outputs[: len(rows)].T
        scores += 0.75 * np.log(counts[: len(rows)])
        total += log_softmax(scores, axis=1)[np.arange(len(at)), ids[at]].sum()
    return float(total) / n_positions


@cache
def graph_table(name):
    return np.array([line.split()[:2] for line in lines_of(f"graphs/{name}.tsv.xz")], np.int64)


def walks(graph):
    """DeepWalk's: 10 uniform walks of 80 nodes from each node, along undirected edges."""

    def lines():
        rng, edges = np.random.default_rng(0), graph_table(f"{graph}.edges")
        links = csr_matrix((np.ones(2 * len(edges)), (edges.ravel(), edges[:, ::-1].ravel())))
        degrees = np.diff(links.indptr)
        for _ in range(10):
            steps = [rng.permutation(np.flatnonzero(degrees))]
            for _ in range(79):
                steps.append(links.indices[links.indptr[steps[-1]] + rng.integers(degrees[steps[-1]])])
            yield from (" ".join(map(str, walk)) + "\n" for walk in np.transpose(steps).tolist())

    return cached_text(f"walks-{graph}.txt", lines)


def score_nodes(graph, trained, _):
    """One-vs-rest logistic regression on half the nodes; a test node gets its true number of labels."""
    from sklearn.linear_model import LogisticRegression

    nodes, labels = graph_table(f"{graph}.labels").T
    nodes, rows = np.unique(nodes, return_inverse=True)
    truth = csr_matrix((np.ones(len(rows), bool), (rows, labels))).toarray()
    features, scores = trained.vectors()[list(map(str, nodes))], []
    for split in range(3):
        train, test = np.array_split(np.random.default_rng(split).permutation(len(nodes)), 2)
        margins = np.full(truth[test].shape, -np.inf)
        for label in np.flatnonzero(truth[train].any(axis=0)):
            model = LogisticRegression(max_iter=500).fit(features[train], truth[train, label])
            margins[:, label] = model.decision_function(features[test])
        given = (-margins).argsort(axis=1).argsort(axis=1) < truth[test].sum(axis=1, keepdims=True)
        scores.append((given & truth[test]).sum() / given.sum())
    return {"Micro-F1": float(np.mean(scores))}


def sessions():
    return [line.split() for line in lines_of("sessions/online-retail-sessions.txt.xz")]


def sessions_without_last_items():
    return cached_text("sessions.txt", lambda: (" ".join(items[:-1]) + "\n" for items in sessions()))


def score_next_items(trained, _):
    """How often a session's last item is among the ten nearest to the one before it."""
    vectors, ends = trained.vectors(), np.array([items[-2:] for items in sessions()])
    nearest, _ = vectors.nearest(ends[:, 0].tolist())
    return {"hit rate at 10": float((nearest == ends[:, 1:]).any(axis=1).mean())}


def graph_task(graph):
    settings = {"vector_size": 128, "window": 10, "epochs": 1, "min_count": 1, "workers": 1}
    return Task(partial(walks, graph), settings, partial(score_nodes, graph))


a_quarter = partial(part_of_wikipedia, 4, 1)
TUNED_ON = {
    "wikipedia": Task(wikipedia, {}, score_english),
    "eighth": Task(partial(part_of_wikipedia, 8, 0), {}, partial(score_english, measures=["MSR"])),
    "blogcatalog": graph_task("blogcatalog"),
    "ppi": graph_task("ppi"),
    "cora": graph_task("cora"),
    "sessions": Task(sessions_without_last_items, {"min_count": 1, "epochs": 20}, score_next_items),
    "50-dimensions": Task(a_quarter, {"vector_size": 50}, score_english),
}
HELD_OUT = {
    "spanish": Task(spanish, {}, score_spanish),
    "wikipedia-pos": graph_task("wikipedia-pos"),
    "dblp": graph_task("dblp"),
    "two-epochs": Task(wikipedia, {"epochs": 2}, score_english),
    "300-dimensions": Task(a_quarter, {"vector_size": 300}, score_english),
}
TASKS = TUNED_ON | HELD_OUT
