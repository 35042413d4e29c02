"""Vector files beside gensim, translation beside SciPy, and sentiment beside naive Bayes."""

import json
import lzma
import tempfile
from pathlib import Path

import numpy as np

import textmodels as tm
from benchmarks.harness.datasets import CACHE, DATA
from benchmarks.harness.markdown_tables import print_rows, print_table
from benchmarks.harness.measurement import THREADS, measured, side_by_side


def trained(language):
    """Skip-gram at the defaults, on that language's Wikipedia."""
    path = CACHE / f"{language}wiki.safetensors"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        tm.Word2Vec(workers=THREADS).fit(DATA / f"corpora/{language}wiki*.xz").wv.save(path)
    return tm.load(path)


def load_ours(path, seed):
    load = tm.KeyedVectors.load
    with measured() as figures:
        load(path)
    return figures


def load_gensim(path):
    from gensim.models import KeyedVectors

    with measured() as figures:
        KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
    return figures


def time_vector_files():
    """The files are gensim's."""
    peer = trained("en").to_gensim()
    with tempfile.TemporaryDirectory() as folder:
        for path in Path(folder, "vectors.txt"), Path(folder, "vectors.bin"):
            peer.save_word2vec_format(path, binary=path.suffix == ".bin")
            title = "text" if path.suffix == ".txt" else "binary"
            yield side_by_side(f"loading vectors as {title}", load_ours, {"gensim": load_gensim}, path)


def dictionary(source, target):
    """FreeDict's pairs that both spaces have. Every fifth source word, in a seeded order, is for testing."""
    known = {}
    for line in (DATA / "dictionaries/freedict-spa-eng.tsv").read_text("utf-8").lower().splitlines():
        word, translation = line.split("\t")
        if word in source and translation in target:
            known.setdefault(word, set()).add(translation)
    held_out = set(np.random.default_rng(0).permutation(sorted(known))[::5].tolist())
    train = [(word, other) for word in known if word not in held_out for other in sorted(known[word])]
    return train, {word: known[word] for word in sorted(held_out)}


def compare_translation():
    from scipy.linalg import orthogonal_procrustes

    spanish, english = trained("es"), trained("en")
    train, test = dictionary(spanish, english)

    def by_scipy():
        left, right = (tm.KeyedVectors(kv, kv.get_normed_vectors()) for kv in (spanish, english))
        matrix, _ = orthogonal_procrustes(left[[a for a, _ in train]], right[[b for _, b in train]])
        return english.nearest(left[test] @ matrix, 5)[0].tolist()

    def by_ours(pairs=train, **settings):
        alignment = tm.Alignment(**settings).fit(spanish, english, pairs)
        return [[key for key, _ in alignment.translate(word)] for word in test]

    ways = {
        "Alignment": by_ours,
        "refine=False": lambda: by_ours(refine=False),
        "SciPy, nearest neighbours": by_scipy,
        "200 pairs": lambda: by_ours(train[:: len(train) // 200]),
        "200 pairs, refine=False": lambda: by_ours(train[:: len(train) // 200], refine=False),
        "no dictionary": lambda: by_ours(None),
    }
    rows = {}
    for name, way in ways.items():
        with measured() as figures:
            found = way()
        hits = np.array(
            [[key in right for key in keys] for keys, right in zip(found, test.values(), strict=True)]
        )
        rows[name] = {
            "seconds": figures["seconds"],
            "at 1": hits[:, 0].mean(),
            "at 5": hits.any(axis=1).mean(),
        }
    print_table(f"{len(train):,} pairs, {len(test)} test words", rows)


def compare_sentiment():
    """Logistic regression on standardised document vectors."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    with lzma.open(DATA / "labelled/movie-reviews-polarity.jsonl.xz", "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    train, test = (
        [[record[field] for record in records if record["split"] == split] for field in ("text", "label")]
        for split in ("train", "test")
    )
    spaces = {"Wikipedia": trained("en"), "the training reviews": tm.Word2Vec(epochs=20).fit(train[0]).wv}
    rows = []
    for name, vectors in spaces.items():
        rows.append({"vectors from": name})
        for method in "mean", "tfidf", "sif":
            steps = (
                tm.DocumentEmbedding(vectors, method=method),
                StandardScaler(),
                LogisticRegression(max_iter=2000),
            )
            rows[-1][method] = f"{make_pipeline(*steps).fit(*train).score(*test):.3f}"
    print_rows(rows)
    print(f"naive Bayes: {tm.NaiveBayes().fit(*train).score(*test):.3f}")
