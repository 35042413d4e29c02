"""Damaged tables, archives, edge files and the like give a result or one of our errors.

For a longer search, raise TEXTMODELS_EXAMPLES and run it under `make sanitize`.
"""

import gzip
import io
import json
import tarfile
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from tests.support.settings import EXAMPLES
from textmodels._utils.key_errors import UnknownKey
from textmodels.compat.corpora import Dictionary, MmCorpus

TABLE = pd.DataFrame({"text": ["a b", 'say "c"', "é\nd"], "year": [1, 2, 3]})
EVENTS = (
    "who,what,when\n1,a,2010-12-01 08:26:00+01:00\n1,b,2010-12-01T09:00Z\n2,a,2011-01-01 00:00:00.5-0300\n"
)
ODD = [*(bytes([byte]) for byte in b"\0\xff\n\r\t \"',;#%-.9e\\[{"), b"9" * 25, b"\xff" * 8, b"1e999", b"nan"]


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "a.txt", "b.txt":
            archive.writestr(zipfile.ZipInfo(name), "some words " * 5, zipfile.ZIP_DEFLATED)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        (member := tarfile.TarInfo("a.txt")).size = 10
        archive.addfile(member, io.BytesIO(b"some words"))


def fasttext_bin(folder):
    model = tm.FastText(2, min_count=1, buckets=8, epochs=1, sample=0, workers=1).fit(["ab cd ab é"] * 5)
    model.wv.save(folder / "whole.bin", format="fasttext")
    return (folder / "whole.bin").read_bytes()


def read_table(path):
    return tm.Corpus(path, field="text", keep="year")


def read_graph(path):
    return tm.Graph(path).walks(1, 5, p=0.5, q=2)


def read_events(path):
    return tm.Corpus.from_events(path, session="who", item="what", time="when", gap="30min")


FILES = {  # by name: a function from a folder to the file's bytes, and the reader
    "t.csv": (lambda _: TABLE.to_csv(index=False).encode(), read_table),
    "t.json": (lambda _: json.dumps(TABLE.to_dict("records"), indent=1).encode(), read_table),
    "t.parquet": (lambda _: written(TABLE.to_parquet), read_table),
    "t.xlsx": (lambda _: written(lambda file: TABLE.to_excel(file, index=False)), read_table),
    "t.zip": (lambda _: written(zipped), tm.Corpus),
    "t.tar": (lambda _: written(tarred)[:1536], tm.Corpus),
    "t.tar.gz": (lambda _: gzip.compress(written(tarred), mtime=0), tm.Corpus),
    "t.html": (
        lambda _: b"<p a='>'>x &amp; y<!-- c --><script>z</script> http://a.b/c &#233;\n",
        lambda path: tm.Corpus(path, tokenizer=tm.Tokenizer(strip=["html", "urls"])),
    ),
    "edges.tsv": (lambda _: b"# a b\n1\t2\n2\t30\n30\t1\nx\t1\n", read_graph),
    "weighted.csv": (lambda _: b'source,target,weight\n"a",b,1.5\nb,c,2e3\nc,a,1\n', read_graph),
    "iso.csv": (lambda _: EVENTS.encode(), read_events),
    "days.csv": (lambda _: b"who,what,when\n1,a,13/12/2010 8:26 pm\n1,b,1-Dec-2010\n", read_events),
    "unix.csv": (lambda _: b"who,what,when\n1,a,1291191960\n1,b,1291199960.5\n", read_events),
    "cases.csv": (
        lambda _: b"a,b,n\n" + b"x,y,1.5\nx,z,2\nw,NA,70\n" * 2,
        lambda path: tm.BayesianNetwork.learn(path, bins={"n": 2}, missing="NA", starts=1),
    ),
    "v.bin": (fasttext_bin, lambda path: tm.KeyedVectors.load(path).most_similar("abc")),
    "c.mm": (
        lambda _: b"%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 1\n1 3 2.5\n2 2 1\n",
        lambda path: [bag for _, bag in zip(range(99), MmCorpus(str(path)), strict=False)],
    ),
    "d.txt": (lambda _: b"3\n0\ta\t2\n1\tb\t1\n", lambda path: Dictionary.load_from_text(str(path))),
}


def damaged(content, rng):
    for _ in range(rng.integers(1, 4)):
        at, odd = int(rng.integers(len(content) + 1)), ODD[rng.integers(len(ODD))]
        new, length = [(odd, 0), (odd, len(odd)), (rng.bytes(1), 1), (b"", rng.integers(20))][rng.integers(4)]
        content = content[:at] + new + content[at + length :]
    return content


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(name, tmp_path):
    (make, read), path, rng = FILES[name], tmp_path / name, np.random.default_rng(0)
    path.write_bytes(whole := make(tmp_path))
    with warnings.catch_warnings(action="ignore", category=tm.DataWarning):
        assert read(path) is not None
        for _ in range(EXAMPLES):
            path.write_bytes(damaged(whole, rng))
            with suppress(ValueError, UnknownKey, tm.TooLarge):
                read(path)
