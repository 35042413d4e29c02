"""Input past a documented limit is refused by a process that may use little memory and little CPU time."""

import gzip
import json
import os
import sys

import pytest

from tests.support.samples import run_python

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits"),
    pytest.mark.skipif(
        "TEXTMODELS_CHECKED" in os.environ, reason="the sanitizer needs terabytes of addresses"
    ),
]


def bif(n_parents, n_children):
    names = [f"v{i}" for i in range(n_parents + n_children)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}\n" for name in names)
    for i, name in enumerate(names):
        given = f"| {', '.join(names[:n_parents])}" if i >= n_parents else ""
        text += f"probability ({name} {given}) {{ default 0.5, 0.5; }}\n"
    return text.encode()


def model_file(header):
    return len(header).to_bytes(8, "little") + header


def bomb(opening, filler, megabytes):
    return gzip.compress(opening) + gzip.compress(filler * (1 << 20)) * megabytes


NESTED = {"format": "textmodels", "version": "1", "class": "Corpus", "state": "[" * 100_000}
LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
FILES = {
    "table.bif": (bif(30, 1), "The limits are 31 and 134,217,728"),
    "tables.bif": (bif(25, 50), "TooLarge: Loading"),
    "states.uai": (b"BAYES 1 999999999", "that this file can hold"),
    "nested.xml": (b"<a>" * 1_000_000, "nested over 100 deep"),
    "laughs.xml": (f'<!DOCTYPE BIF [<!ENTITY e0 "ha">{LAUGHS}]><BIF>&e12;</BIF>'.encode(), "entity"),
    "long.bif.gz": (bomb(b"", b" ", 5000), "536,870,912 characters"),
    "rows.vec": (b"999999999999 300\na" + b" 1" * 300, "the header says 999,999,999,999 rows"),
    "wide.vec": (b"1 99999999\na 1", "1 to 524,288 numbers"),
    "line.vec.gz": (bomb(b"2 1\na 1\n", b"x", 5000), "a line may have 16,777,216 bytes"),
    "header.safetensors": ((2**40).to_bytes(8, "little") + b"{}", "a header may have 100,000,000 bytes"),
    "header.safetensors.gz": (bomb((2**40).to_bytes(8, "little") + b"{", b" ", 5000), "a header may have"),
    "tail.safetensors.gz": (bomb(model_file(b"{}"), b" ", 5000), "damaged"),
    "nested.safetensors": (model_file(json.dumps({"__metadata__": NESTED}).encode()), "damaged"),
    "nested.jsonl": (b'{"text": ' + b"[" * 1_000_000, "line 1: not JSON Lines"),
}
CAPPED = """
    import resource, sys
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    import numpy as np, scipy.sparse
    import textmodels as tm
    words = [list(range(3000))] * 2
    for code in sys.argv[1:]:
        try:
            print("not refused", eval(code))
        except (tm.FormatError, tm.TooLarge) as error:
            print(f"{type(error).__name__}: {error}")
"""


def refusals(jobs):
    return run_python(CAPPED, *jobs, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1").splitlines()


def test_files_past_a_limit(tmp_path):
    for name, (content, _) in FILES.items():
        (tmp_path / name).write_bytes(content)
    readers = {"vec": "tm.KeyedVectors.load({!r})", "jsonl": "tm.Corpus({!r}, field='text')"}
    jobs = [readers.get(name.split(".")[1], "tm.load({!r})").format(str(tmp_path / name)) for name in FILES]
    for (name, (_, cause)), said in zip(FILES.items(), refusals(jobs), strict=True):
        assert name in said and cause in said


def test_models_too_large_for_memory_say_so(tmp_path):
    byte_count = 3 << 30
    header = {  # It must be valid, since `load` validates it before it allocates the arrays.
        "__metadata__": {"format": "textmodels", "version": "1", "class": "Corpus", "state": "{}"},
        "ids": {"dtype": "U8", "shape": [byte_count], "data_offsets": [0, byte_count]},
    }
    with open(tmp_path / "large", "wb") as file:
        file.truncate(file.write(model_file(json.dumps(header).encode())) + byte_count)
    jobs = [
        "tm.Word2Vec(10**6, min_count=1).fit(words)",
        "tm.FastText(10**6, min_count=1).fit(words)",
        "tm.Doc2Vec(10**6, min_count=1).fit(words)",
        "tm.GloVe(10**6, min_count=1).fit(words)",
        "tm.PMIEmbedding(10**6, min_count=1).fit(words)",
        "tm.LSI(10**6).fit(words)",
        "tm.LDA(10**6, epochs=1, max_df=1.0).fit(words).topic_word_",
        "tm.LDA().fit(scipy.sparse.csr_matrix(np.full((3, 3), 10**8)))",
        "tm.NaiveBayes().fit([[i] for i in range(20_000)], range(20_000))",
        "tm.KeyedVectors(range(10**5), np.ones((10**5, 2))).nearest(range(10**5), 10**4)",
        "tm.BayesianNetwork().add('a', [0, 1], table=[0.5, 0.5]).gibbs(samples=10**9)",
        f"tm.load({str(tmp_path / 'large')!r})",
    ]
    for job, said in zip(jobs, refusals(jobs), strict=True):
        assert said.startswith("TooLarge") and "GB" in said, job
