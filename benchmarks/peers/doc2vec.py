"""Doc2Vec beside gensim's, and beside TF-IDF and SIF, which are often the better choice."""

import json
import re
import time

import numpy as np
from scipy.stats import pearsonr

from benchmarks.harness.datasets import DATA, cached_text
from benchmarks.harness.measurement import THREADS, Comparison, measured, run, side_by_side
from benchmarks.quality.panel_tasks import lines_of

LABELLED = {"newsgroups": "20newsgroups-bydate", "movie reviews": "movie-reviews-polarity"}
MODES = {"DBOW": {}, "DM": {"dm": True}}
SETTINGS = {"epochs": 20, "sample": 1e-3, "workers": THREADS}  # for both tools


def tokens_of(text):
    """At most 10,000, where gensim cuts a document."""
    return re.findall(r"[^\W_]+", text.lower())[:10_000] or ["empty"]


def task(name):
    """The file to train on, the documents to infer, and the function that scores their vectors."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import normalize

    if name == "Lee":
        import lzma

        training = [tokens_of(line) for line in lines_of("corpora/lee_background.cor")]
        with lzma.open(DATA / "eval/lee.cor.xz", "rt", encoding="latin-1") as file:
            documents = list(map(tokens_of, file))
        pairs = np.triu_indices(len(documents), 1)
        ratings = np.loadtxt(lines_of("eval/lee-similarities.tsv.xz"))[pairs]

        def score(vectors):
            units = normalize(vectors.toarray() if hasattr(vectors, "toarray") else vectors)
            return pearsonr((units @ units.T)[pairs], ratings).statistic
    else:
        records = list(map(json.loads, lines_of(f"labelled/{LABELLED[name]}.jsonl.xz")))
        labels, is_train = np.array([r["label"] for r in records]), np.array([r["split"] for r in records])
        is_train, documents = is_train == "train", [tokens_of(record["text"]) for record in records]
        training = [tokens for tokens, chosen in zip(documents, is_train, strict=True) if chosen]

        def score(vectors):
            units = normalize(vectors)
            classifier = LogisticRegression(C=10, max_iter=500).fit(units[is_train], labels[is_train])
            return classifier.score(units[~is_train], labels[~is_train])

    order = np.random.default_rng(0).permutation(len(training))  # Sorted by label, they would harm gensim.
    path = cached_text(f"doc2vec-{name}.txt", lambda: (" ".join(training[at]) + "\n" for at in order))
    return path, documents, score


def inferred(infer, documents, score):
    start = time.perf_counter()
    vectors = infer(documents)
    return {"inference": time.perf_counter() - start, "score": score(vectors)}


def ours(name, **settings):
    from textmodels import Doc2Vec

    path, documents, score = task(name)
    with measured() as figures:
        model = Doc2Vec(progress=False, **SETTINGS, **settings).fit(path)
    return figures | inferred(model.transform, documents, score)


def gensim(name, dm=False):
    from gensim.models import Doc2Vec

    path, documents, score = task(name)
    with measured() as figures:
        model = Doc2Vec(corpus_file=str(path), dm=dm, **SETTINGS)
    return figures | inferred(lambda texts: np.array(list(map(model.infer_vector, texts))), documents, score)


def tfidf(name):
    from textmodels import TfIdf

    path, documents, score = task(name)
    with measured() as figures:
        model = TfIdf(sublinear_tf=True, workers=THREADS).fit(path)
    return figures | inferred(model.transform, documents, score)


def sif(name):
    import textmodels as tm

    path, documents, score = task(name)
    with measured() as figures:
        corpus = tm.Corpus(path)
        words = tm.Word2Vec(progress=False, **SETTINGS).fit(corpus)
        model = tm.DocumentEmbedding(words.wv).fit(corpus)
    return figures | inferred(model.transform, documents, score)


def time_doc2vec():
    for name in *LABELLED, "Lee":
        for mode, settings in MODES.items():
            both = side_by_side(f"{name}, {mode}", ours, {"gensim": gensim}, name, **settings)
            yield from both.split_off("inference", "its inference")
        others = {"our TF-IDF": [run(tfidf, name)], "our SIF": [run(sif, name)]}
        yield Comparison(name, others).split_off("inference", "")[0]
