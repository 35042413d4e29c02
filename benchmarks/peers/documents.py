"""On 18,846 newsgroup posts: TF-IDF, BM25, LSI and LDA, beside scikit-learn, bm25s, tomotopy and topica."""

import json
import lzma
import re
from collections import Counter
from functools import partial

import numpy as np

from benchmarks.harness.datasets import DATA, cached_text, missing
from benchmarks.harness.measurement import OURS, THREADS, measured, side_by_side

SWEEPS = {20: 200, 100: 200, 1000: 60}  # by number of topics


def posts():
    if not (path := DATA / "labelled/20newsgroups-bydate.jsonl.xz").exists():
        missing(path)
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line)["text"] for line in file]


def topic_text():
    """Runs of three or more letters that are no stop word and are in five posts or more."""

    def lines():
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        documents = [
            [w for w in re.findall("[a-z]{3,}", post.lower()) if w not in ENGLISH_STOP_WORDS]
            for post in posts()
        ]
        spread = Counter(word for document in documents for word in set(document))
        return (" ".join(word for word in document if spread[word] >= 5) + "\n" for document in documents)

    return cached_text("newsgroups.txt", lines)


def our_tfidf(longest=1, seed=0):
    import scipy.sparse  # noqa: F401  Imports are not timed, for any tool.

    from textmodels import TfIdf

    texts = posts()
    with measured() as figures:
        matrix = TfIdf(workers=THREADS, progress=False, ngram_range=(1, longest)).fit_transform(texts)
    return figures | {"cells": matrix.nnz}


def their_tfidf(longest=1):
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = posts()
    with measured() as figures:
        matrix = TfidfVectorizer(ngram_range=(1, longest)).fit_transform(texts)
    return figures | {"cells": matrix.nnz}


def subjects(texts):
    """Each post's subject line is a query, and that post is what it should find."""
    return [found[1] if (found := re.search("^Subject: (.*)", text, re.MULTILINE)) else "" for text in texts]


def found_in_ten(documents):
    return {"recall@10": float((documents == np.arange(len(documents))[:, None]).any(axis=1).mean())}


def our_bm25(seed):
    import scipy.sparse  # noqa: F401

    from textmodels import BM25

    queries, model = subjects(texts := posts()), BM25(workers=THREADS, progress=False)
    with measured() as indexing:
        model.fit(texts).search("index")
    with measured() as searching:
        documents, _ = model.search_many(queries)
    return searching | {"indexing": indexing["seconds"]} | found_in_ten(documents)


def their_bm25(backend="numpy"):
    import bm25s

    def tokens(texts):
        return bm25s.tokenize(texts, stopwords=None, show_progress=False)

    def search(queries):
        return model.retrieve(
            tokens(queries), k=10, n_threads=THREADS * (backend == "numba"), show_progress=False
        )

    queries, model = subjects(texts := posts()), bm25s.BM25(backend=backend)
    with measured() as indexing:
        model.index(tokens(texts), show_progress=False)
    search(queries[:10])  # Compiling is not timed.
    with measured() as searching:
        documents = search(queries).documents
    return searching | {"indexing": indexing["seconds"]} | found_in_ten(documents)


def lsi(seed=0, peer=False):
    """Both start from one matrix of counts, so that the norms compare, and use all its columns."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    from textmodels import LSI

    counts = CountVectorizer().fit_transform(posts())
    with measured() as figures:
        if peer:
            rows = TruncatedSVD(300, random_state=seed).fit_transform(
                TfidfTransformer().fit_transform(counts)
            )
        else:
            rows = LSI(300, min_df=1, seed=seed, workers=THREADS, progress=False).fit_transform(counts)
    return figures | {"squared norm kept": np.sum(rows.astype(float) ** 2) / len(rows)}


def our_lda(path, num_topics, seed, share=1):
    import scipy.sparse
    import scipy.special  # noqa: F401

    import textmodels as tm

    sweeps = round(share * SWEEPS[num_topics])
    model = tm.LDA(num_topics, epochs=sweeps, optimize_priors=False, min_df=1, max_df=1.0)
    with measured() as figures:
        model.set_params(seed=seed, workers=THREADS, progress=False).fit(path)
    return figures | {"log-likelihood": model.log_likelihood_[-1]}


def tomotopy(path, num_topics):
    import tomotopy

    with measured() as figures, open(path) as lines:
        model = tomotopy.LDAModel(k=num_topics, alpha=0.1, eta=0.01, seed=1)
        model.optim_interval = 0
        for line in filter(str.strip, lines):
            model.add_doc(line.split())
        model.train(SWEEPS[num_topics], workers=THREADS)
    return figures | {"log-likelihood": model.ll_per_word}


def topica(path, num_topics):
    import topica

    with measured() as figures, open(path) as lines:
        model = topica.LDA(
            num_topics, alpha_sum=0.1 * num_topics, beta=0.01, optimize_interval=0, num_threads=THREADS
        )
        model.fit(
            [line.split() for line in lines if line.strip()],
            iters=SWEEPS[num_topics],
            num_samples=1,
            sample_interval=1,
            keep_theta_draws=False,
            check_every=0,
        )
    return figures


def time_documents():
    yield side_by_side("TF-IDF", our_tfidf, {"scikit-learn": their_tfidf})
    yield side_by_side("TF-IDF with bigrams", our_tfidf, {"scikit-learn": their_tfidf}, 2)
    peers = {"bm25s": their_bm25, "bm25s with Numba": partial(their_bm25, "numba")}
    bm25 = side_by_side("BM25, 18,846 queries", our_bm25, peers)
    yield from reversed(bm25.split_off("indexing", "BM25, indexing"))
    yield side_by_side("LSI, 300 factors", lsi, {"scikit-learn": partial(lsi, peer=True)})


def time_lda():
    for num_topics, sweeps in SWEEPS.items():
        peers = {"tomotopy": tomotopy, "topica": topica}
        if num_topics < 1000:
            peers = {f"{OURS}, {sweeps * 4 // 5} sweeps": partial(our_lda, share=0.8), **peers}
        title = f"{num_topics:,} topics, {sweeps} sweeps"
        yield side_by_side(title, our_lda, peers, topic_text(), num_topics)
