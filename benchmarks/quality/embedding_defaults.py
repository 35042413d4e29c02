"""Word2Vec, FastText and Doc2Vec at their defaults, beside gensim at its own.

Both tools read the same file on two threads, gensim through `corpus_file`. Its defaults are CBOW with
5 epochs, and DM with 10. The task "updates" measures `partial_fit`.
"""

import argparse
import json
import time
from functools import cache

import gensim.models
import numpy as np
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

import textmodels as tm
from benchmarks.harness.datasets import DATA, RATED_PAIRS, cached_text, part_of_wikipedia
from benchmarks.harness.markdown_tables import duration, print_rows
from benchmarks.harness.measurement import THREADS, mean
from benchmarks.peers.doc2vec import tokens_of
from benchmarks.quality.panel_tasks import lines_of, spanish

TOKEN_COUNTS = 1_000, 10_000, 100_000, 1_000_000, 3_000_000
MAX_SMALL_TOKENS, SMALL_SAMPLE_COUNT = 10_000, 5  # Scores of small corpora are noisy, so they are averaged.
MIN_RATED_PAIRS = 300
LINE_LENGTH = 100
# The defaults were tuned on English Wikipedia, the newsgroups and Banking77.
WORD_CORPORA = {"Wikipedia": TOKEN_COUNTS, "Spanish": TOKEN_COUNTS[:4]}
DOCUMENT_CORPORA = {
    "20newsgroups-bydate": TOKEN_COUNTS[1:],
    "banking77": TOKEN_COUNTS[:3],
    "reuters-modapte": TOKEN_COUNTS[1:4],
}


def write_samples(name, documents, token_count):
    """Yield the path and the slice of `documents` of disjoint samples with `token_count` tokens each."""
    ends, start = np.cumsum([0, *map(len, documents)]), 0
    for index in range(SMALL_SAMPLE_COUNT if token_count <= MAX_SMALL_TOKENS else 1):
        rows = slice(start, start := min(len(documents), np.searchsorted(ends, ends[start] + token_count)))
        lines = (" ".join(tokens) + "\n" for tokens in documents[rows])
        yield cached_text(f"defaults-{name}-{token_count}-{index}.txt", lines.__iter__), rows


@cache
def read_word_corpus(name):
    """Return shuffled lines to train on, and reference vectors from the counts of other lines."""
    if name == "Wikipedia":
        training, held_out = (part_of_wikipedia(8, i).read_text("utf-8").splitlines() for i in (0, 1))
    else:
        lines = spanish().read_text("utf-8").splitlines()
        training, held_out = lines[::8], lines[1::8]
    shuffled = (training[index].split() for index in np.random.default_rng(0).permutation(len(training)))
    documents = [
        tokens[start : start + LINE_LENGTH]
        for tokens in shuffled
        for start in range(0, len(tokens), LINE_LENGTH)
    ]
    return documents, tm.PMIEmbedding(max_vocab=10_000, progress=False).fit(held_out).wv


def compute_agreement(vectors, reference, words, targets):
    """The mean over `words` of the correlation between two models' cosines with the other `targets`."""
    words, targets = ([word for word in keys if word in reference] for keys in (words, targets))
    cosines = [normalize(model[words]) @ normalize(model[targets]).T for model in (vectors, reference)]
    is_other = np.not_equal.outer(np.array(words), np.array(targets))
    rows = zip(*cosines, is_other, strict=True)
    return float(np.mean([np.corrcoef(left[mask], right[mask])[0, 1] for left, right, mask in rows]))


def score_men(vectors):
    """Empty if the vocabulary has too few of the pairs."""
    pairs = [line.split() for line in lines_of("eval/" + RATED_PAIRS["MEN"])]
    if sum(first in vectors and second in vectors for first, second, _ in pairs) < MIN_RATED_PAIRS:
        return {}
    return {"MEN": vectors.evaluate_similarity(DATA / "eval" / RATED_PAIRS["MEN"]).spearman}


def score_neighbor_labels(vectors, labels):
    """How often the three nearest documents have a document's label, for the first 3,000 documents."""
    queries = np.arange(min(len(labels), 3000))
    neighbors, _ = tm.KeyedVectors(range(len(labels)), vectors).nearest(queries, 3)
    return float(np.mean(labels[neighbors] == labels[queries, None]))


def compare_tools(model_name, corpus_name, documents, token_count, score):
    """Return a table row. `score(model, rows)` gives the measures of a model of `documents[rows]`."""
    trainers = {
        "": lambda path: getattr(tm, model_name)(workers=THREADS, progress=False).fit(path),
        ", gensim": lambda path: getattr(gensim.models, model_name)(corpus_file=str(path), workers=THREADS),
    }
    runs = {suffix: [] for suffix in trainers}
    for path, rows in write_samples(corpus_name, documents, token_count):
        for suffix, train in trainers.items():
            start = time.perf_counter()
            model = train(path)
            runs[suffix].append({"time": time.perf_counter() - start} | score(model, rows))
    results = {suffix: mean(runs[suffix]) for suffix in runs}
    row = {"model": model_name, "corpus": corpus_name, "tokens": f"{sum(map(len, documents[rows])):,}"}
    return row | {
        measure + suffix: duration(figures[measure]) if measure == "time" else f"{figures[measure]:.3f}"
        for measure in results[""]
        for suffix, figures in results.items()
    }


def compare_word_models(model_name, max_tokens):
    for name, token_counts in WORD_CORPORA.items():
        documents, reference = read_word_corpus(name)

        def score(model, rows, name=name, reference=reference):
            vectors = tm.KeyedVectors(model.wv.index_to_key, model.wv.vectors)
            words = [word for word in reference if word in vectors][:2000]
            agreement = compute_agreement(vectors, reference, words, words)
            return {"agreement": agreement} | (score_men(vectors) if name == "Wikipedia" else {})

        for token_count in (count for count in token_counts if count <= max_tokens):
            yield compare_tools(model_name, name, documents, token_count, score)


def compare_document_models(max_tokens):
    for name, token_counts in DOCUMENT_CORPORA.items():
        records = list(map(json.loads, lines_of(f"labelled/{name}.jsonl.xz")))
        records = [records[index] for index in np.random.default_rng(0).permutation(len(records))]
        documents = [tokens_of(record["text"]) for record in records]
        labels = np.array([record.get("label") or record["labels"][0] for record in records])

        def score(model, rows, labels=labels):
            return {"labels": score_neighbor_labels(model.dv.vectors, labels[rows])}

        for token_count in (count for count in token_counts if count <= max_tokens):
            yield compare_tools("Doc2Vec", name, documents, token_count, score)


def compute_log_likelihood(model, words, pairs):
    """The mean log p(context | word) of `pairs` of indices into `words`, among those contexts alone."""
    counts = model.wv.select_keys(words).counts
    scores = model.wv[words] @ model.context_vectors_[words].T
    scores += model.ns_exponent * np.log(counts, dtype=np.float32)
    return float(log_softmax(scores, axis=1)[pairs].mean(dtype=np.float64))


def measure_updates(model_name):
    """Fit on the first 4,000 Reuters stories, and update with the later training stories in twelve batches.

    MEN and log p are of the first fit's words, and log p is on test stories. "known words" and "new words"
    are their agreement with a PMI model of all stories.
    """
    records = list(map(json.loads, lines_of("labelled/reuters-modapte.jsonl.xz")))
    training, test = (
        [tokens_of(record["text"]) for record in records if record["split"] == split]
        for split in ("train", "test")
    )
    reference = tm.PMIEmbedding(progress=False).fit(training + test).wv
    options = {"workers": THREADS, "progress": False}
    model = getattr(tm, model_name)(**options).fit(training[:4000])
    first_words = model.wv.index_to_key
    indices = model.wv.key_to_index
    held_out = [[indices[word] for word in tokens if word in indices] for tokens in test]
    pairs = [pair for ids in held_out for gap in range(1, 6) for pair in zip(ids, ids[gap:], strict=False)]
    pairs = tuple(np.transpose(pairs))

    def score(stage, model):
        figures = score_men(model.wv.select_keys(first_words))
        figures["log p"] = compute_log_likelihood(model, first_words, pairs)
        figures["known words"] = compute_agreement(model.wv, reference, first_words[::4], first_words[:2000])
        if new_words := sorted(set(model.wv) - set(first_words)):
            figures["new words"] = compute_agreement(model.wv, reference, new_words, first_words[:2000])
        row = {"model": model_name, "stage": stage, "words": f"{len(model.wv):,}"}
        return row | {measure: f"{value:.3f}" for measure, value in figures.items()}

    yield score("first fit", model)
    for batch in np.array_split(np.arange(4000, len(training)), 12):
        model.partial_fit([training[index] for index in batch])
    yield score("twelve updates", model)
    yield score("one fit on all", getattr(tm, model_name)(**options).fit(training))


def main():
    tasks = {
        "word2vec": lambda max_tokens: compare_word_models("Word2Vec", max_tokens),
        "fasttext": lambda max_tokens: compare_word_models("FastText", max_tokens),
        "doc2vec": compare_document_models,
        "updates": lambda _: [*measure_updates("Word2Vec"), *measure_updates("FastText")],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=tasks, action="append", help="may be repeated (default: all)")
    parser.add_argument("--max-tokens", type=int, default=max(TOKEN_COUNTS), help="skip larger corpora")
    arguments = parser.parse_args()
    for task in arguments.task or tasks:
        print_rows(tasks[task](arguments.max_tokens))
