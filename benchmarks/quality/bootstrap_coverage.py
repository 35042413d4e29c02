"""The coverage of the intervals of `Bootstrap` and `semantic_change`."""

import time
from collections import defaultdict

import numpy as np

import textmodels as tm
from benchmarks.harness.datasets import DATA, RATED_PAIRS, wikipedia
from benchmarks.harness.markdown_tables import print_rows
from benchmarks.quality.panel_tasks import EQUAL_SETTINGS


def samples(n_parts, seed):
    """Disjoint random samples of the lines, of a sixteenth each."""
    corpus = tm.Corpus(wikipedia())
    return [
        corpus[part]
        for part in np.array_split(np.random.default_rng(seed).permutation(len(corpus)), 16)[:n_parts]
    ]


def compare_bootstrap():
    """MEN's pairs, by the count of the rarer word. The fresh values are from three other samples."""
    own, *others = samples(4, 0)
    start = time.perf_counter()
    bootstrap = tm.Bootstrap(tm.Word2Vec(**EQUAL_SETTINGS)).fit(own)
    print(f"Ten runs on {own.n_tokens:,} tokens: {time.perf_counter() - start:.1f} s")
    fresh = [tm.Word2Vec(seed=seed, **EQUAL_SETTINGS).fit(corpus).wv for seed, corpus in enumerate(others)]
    counts, found = dict(zip(own.vocabulary, own.vocabulary.counts, strict=True)), []
    for a, b, _ in map(str.split, (DATA / "eval" / RATED_PAIRS["MEN"]).read_text().splitlines()):
        if all(a in wv and b in wv for wv in [*fresh, *bootstrap.vectors_]):
            _, low, high = bootstrap.similarity(a, b)
            held = np.mean([low <= wv.similarity(a, b) <= high for wv in fresh])
            found.append([min(counts[a], counts[b]), held, high - low])
    count, held, width = np.transpose(found)
    groups = {
        "all": count > 0,
        "under 30": count < 30,
        "30 to 99": (count >= 30) & (count < 100),
        "100 or more": count >= 100,
    }
    print_rows(
        [
            {
                "count": name,
                "pairs": chosen.sum(),
                "held": f"{held[chosen].mean():.0%}",
                "width": f"{width[chosen].mean():.3f}",
            }
            for name, chosen in groups.items()
        ]
    )


def compare_semantic_change():
    """Two random samples as they are; and then with two words swapped, and 50 made rare, in the second."""
    before, after = samples(2, 1)
    rng, swap = np.random.default_rng(0), {"music": "river", "river": "music"}
    thinned = set(after.vocabulary.words[100:200:2]) - set(swap)
    edited = [[swap.get(w, w) for w in line if w not in thinned or rng.random() < 0.07] for line in after]
    rows = []
    for name, second in {"unchanged": after, "edited": edited}.items():
        start = time.perf_counter()
        table = tm.semantic_change(before, second, model=tm.Word2Vec(**EQUAL_SETTINGS))
        is_thinned = np.isin(table["key"], list(thinned))
        rows.append(
            {
                "periods": name,
                "seconds": f"{time.perf_counter() - start:.0f}",
                "words": len(table["key"]),
                "low above 0": f"{np.mean(table['low'] > 0):.1%}",
                "of the 50": f"{np.sum(table['low'][is_thinned] > 0)} of {is_thinned.sum()}",
                "first": ", ".join(
                    f"{key} {change:.2f}"
                    for key, change in zip(table["key"][:4], table["change"], strict=False)
                ),
            }
        )
    print_rows(rows)


def compare_segments():
    """Random halves of the State of the Union messages, between which nothing changes."""
    paragraphs = tm.Corpus(DATA / "metadata/sotu.jsonl.xz", field="text", split="paragraphs")
    sources, model = paragraphs.metadata["_source"], tm.Word2Vec(32, epochs=5, sample=1e-3, workers=1)
    results = defaultdict(list)
    for seed in range(3):
        rng = np.random.default_rng(seed)
        is_before = (rng.random(sources.max() + 1) < 0.5)[sources]
        for unit in "messages", "paragraphs":
            before, after = paragraphs[is_before], paragraphs[~is_before]
            if unit == "paragraphs":
                del before.metadata["_source"], after.metadata["_source"]
            false_positives = np.mean(tm.semantic_change(before, after, model=model)["low"] > 0)
            bootstrap, other_vectors = tm.Bootstrap(model).fit(before), model.fit(after).wv
            pairs = np.random.default_rng(0).choice(paragraphs.vocabulary.words[100:1000], (500, 2))
            is_covered = []
            for a, b in pairs[pairs[:, 0] != pairs[:, 1]]:
                if all(a in vectors and b in vectors for vectors in [other_vectors, *bootstrap.vectors_]):
                    _, low, high = bootstrap.similarity(a, b)
                    is_covered.append(low <= other_vectors.similarity(a, b) <= high)
            results[unit].append([false_positives, np.mean(is_covered)])
    print_rows(
        [
            {
                "resampled": unit,
                "low above 0": f"{rate:.1%}",
                "other half's cosine covered": f"{coverage:.0%}",
            }
            for unit, values in results.items()
            for rate, coverage in [np.mean(values, axis=0)]
        ]
    )
