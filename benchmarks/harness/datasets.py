"""The benchmark corpora as plain files that every tool reads alike, and the quality of vectors."""

import lzma
import os
import re
from functools import cache
from pathlib import Path

from benchmarks.harness.commit_builds import ROOT

DATA = Path(os.environ.get("TEXTMODELS_DATA", ROOT.parent / "shared/data"))
CACHE = Path(os.environ.get("TEXTMODELS_BENCHMARK_CACHE", ROOT / "build/benchmarks"))
RATED_PAIRS = {
    "WordSim": "wordsim353/combined.tab",
    "SimLex": "gensim-simlex999.txt",
    "MEN": "MEN/MEN_dataset_natural_form_full",
    "rare words": "EN-RW-STANFORD.txt",
}
ANALOGIES = {"Google": "questions-words.txt", "MSR": "msr.txt"}
MEASURES = *ANALOGIES, *RATED_PAIRS


def cached_text(name, make_lines):
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with open(partial, "w", encoding="utf-8") as file:
            file.writelines(make_lines())
        partial.rename(path)
    return path


@cache
def wikipedia(line=1000, every=1):
    """Lower-cased runs of letters and digits, from every so many articles.

    A line has at most `line` tokens; gensim cuts longer ones. With None, the whole text is one line.
    """

    def lines():
        for part in sorted(DATA.glob("corpora/enwiki-part*.txt.xz")) or missing("corpora/enwiki-part*"):
            with lzma.open(part, "rt", encoding="utf-8") as articles:
                for number, article in enumerate(articles):
                    tokens = re.findall(r"[^\W_]+", article.lower()) if number % every == 0 else []
                    step = line or len(tokens) + 1
                    for start in range(0, len(tokens), step):
                        yield " ".join(tokens[start : start + step]) + ("\n" if line else " ")

    return cached_text(f"wikipedia-{line}-{every}.txt", lines)


def part_of_wikipedia(every, first):
    def lines():
        with open(wikipedia(), encoding="utf-8") as whole:
            yield from (line for number, line in enumerate(whole) if number % every == first)

    return cached_text(f"wikipedia-lines-{first}-of-{every}.txt", lines)


def missing(name):
    raise SystemExit(f"{DATA / name} is missing. Point TEXTMODELS_DATA at the data folder.")


def vector_quality(keys, vectors, measures=MEASURES):
    """By our own evaluation for every tool. The tests hold it equal to gensim's."""
    import textmodels as tm

    def score(name):
        if name in ANALOGIES:
            return kv.evaluate_analogies(DATA / "eval" / ANALOGIES[name]).accuracy
        return kv.evaluate_similarity(DATA / "eval" / RATED_PAIRS[name]).spearman

    kv = tm.KeyedVectors(keys, vectors)
    return {name: score(name) for name in measures}
