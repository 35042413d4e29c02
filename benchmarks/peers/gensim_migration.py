"""Programs that were written for gensim, as they are and with the import replaced, on 20 Newsgroups."""

import json
import lzma
import warnings

import numpy as np

from benchmarks.harness.datasets import DATA, vector_quality, wikipedia
from benchmarks.harness.markdown_tables import cell, duration, ratio
from benchmarks.harness.measurement import OURS, measured, run
from tests.support.gensim_programs import program


def newsgroups():
    """Texts and labels: the training set, and every fourth of the test set."""
    with lzma.open(DATA / "labelled/20newsgroups-bydate.jsonl.xz", "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    parts = ([record for record in records if record["split"] == split] for split in ("train", "test"))
    return [
        ([r["text"] for r in part[::step]], [r["label"] for r in part[::step]])
        for part, step in zip(parts, (1, 4), strict=True)
    ]


def accuracy(found, labels, later_labels):
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import normalize

    classifier = LogisticRegression(C=10, max_iter=300).fit(normalize(found["vectors"]), labels)
    return classifier.score(normalize(found["later"]), later_labels)


def job(name, is_swapped, **options):
    """The time includes the import."""
    (texts, labels), (later, later_labels) = newsgroups()
    if name in ("phrases", "subwords"):
        inputs = [list(map(str.split, wikipedia(every=8).read_text("utf-8").splitlines()))]
    else:
        inputs = [texts] if name == "search" else [texts, later]
    with measured() as figures:
        found = program(name, is_swapped)(*inputs, **options)
    if name == "search":
        neighbours = np.argsort(found["by factors"], axis=1)[:, -11:-1]
        return figures | {"precision at 10": np.mean(labels[:500] == np.array(labels)[neighbours].T)}
    if "wv" in found:
        return figures | vector_quality(found["wv"].index_to_key, found["wv"].vectors, ["Google", "WordSim"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figures["accuracy"] = accuracy(found, labels, later_labels)
    return figures | {measure: found[measure] for measure in ("c_v", "NPMI", "bound") if measure in found}


CASES = {
    "dictionary, TF-IDF, LSI, similarity": ("search", {}),
    "LDA with coherence": ("topics", {}),
    "phrases to Word2Vec": ("phrases", {}),
    "Doc2Vec, DM": ("documents", {}),
    "Doc2Vec, DBOW": ("documents", {"dm": 0}),
    "FastText": ("subwords", {}),
}


def time_programs():
    for title, (name, options) in CASES.items():
        runs = {tool: run(job, name, tool == OURS, **options) for tool in (OURS, "gensim")}
        ours, theirs = runs.values()
        measures = [measure for measure in ours if measure not in ("seconds", "peak MB")]
        yield {
            "program": title,
            **{tool: duration(runs[tool]["seconds"]) for tool in runs},
            "ratio": ratio(theirs["seconds"] / ours["seconds"]),
            "quality: ours, gensim's": "; ".join(
                f"{m} {cell(m, ours[m])}, {cell(m, theirs[m])}" for m in measures
            ),
        }
