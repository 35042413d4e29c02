"""Trains one model of the quality panel. It runs as a script, so that it can import any build of ours.

Arguments: "gensim" or the folder of a build, the text, the settings as JSON, and the file to write.
"""

import json
import os
import sys
import time

import numpy as np


def by_gensim(text, settings):
    from gensim.models import Word2Vec

    start = time.perf_counter()
    model = Word2Vec(corpus_file=text, **settings)
    seconds, wv = time.perf_counter() - start, model.wv
    return seconds, wv.index_to_key, wv.vectors, model.syn1neg, wv.expandos["count"]


def by_build(folder, text, settings):
    sys.path.insert(0, folder)
    import textmodels as tm

    assert tm.__file__.startswith(folder)
    start = time.perf_counter()
    model = tm.Word2Vec(progress=False, **settings).fit(tm.Corpus(text, tokenizer="whitespace"))
    seconds, wv = time.perf_counter() - start, model.wv
    return seconds, wv.index_to_key, wv.vectors, model.context_vectors_.vectors, wv.counts


def main(tool, text, settings, target):
    settings = json.loads(settings)
    found = by_gensim(text, settings) if tool == "gensim" else by_build(tool, text, settings)
    with open(f"{target}.partial", "wb") as file:
        np.savez(file, **dict(zip(["seconds", "keys", "inputs", "outputs", "counts"], found, strict=True)))
    os.replace(f"{target}.partial", target)


if __name__ == "__main__":
    main(*sys.argv[1:])
