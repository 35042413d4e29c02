"""Runs the pages of docs/guide on the full data, and rewrites their output and pictures.

    python -m tools.generate_guide [PAGE ...]

An example's output goes into the text block right after it.
"""

import argparse
import contextlib
import gzip
import io
import lzma
import os
import re
import shutil
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("TEXTMODELS_DATA", ROOT.parent / "shared/data")).resolve()
FILES = {  # by their names in the docs
    "wordsim353.csv": "eval/wordsim353/combined.csv",
    "questions-words.txt": "eval/questions-words.txt",
    "news.jsonl.xz": "labelled/20newsgroups-bydate.jsonl.xz",
    "sotu.jsonl.xz": "metadata/sotu.jsonl.xz",
    "edges.tsv.xz": "graphs/cora.edges.tsv.xz",
    "labels.tsv.xz": "graphs/cora.labels.tsv.xz",
    "online-retail.csv.xz": "sessions/online-retail.csv.xz",
    "adult.csv.xz": "tables/adult.csv.xz",
    "coronary.csv.xz": "tables/coronary.csv.xz",
    "asia.bif.gz": "bayesnets/bif/asia.bif.gz",
}
_EXAMPLE = re.compile(r"^(```python\n((?s:.*?))^```\n)(\n```text\n(?s:.*?)^```\n)?", re.MULTILINE)


def rewrite(page):
    """In a folder that has the files."""
    names = {"__name__": "__main__"}

    def with_output(example):
        with contextlib.redirect_stdout(output := io.StringIO()):
            exec(compile(example[2], page.name, "exec"), names)
        return example[1] + (f"\n```text\n{output.getvalue()}```\n" if output.getvalue() else "")

    page.write_text(text := _EXAMPLE.sub(with_output, page.read_text("utf-8")), "utf-8")
    for picture in re.findall(r"\]\(\.\./pictures/(.+?)\)", text):
        shutil.copy(picture, ROOT / "docs/pictures")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", metavar="PAGE", help="such as topics (default: all)")
    names = parser.parse_args().pages
    pages = [ROOT / f"docs/guide/{name}.md" for name in names] or sorted(ROOT.glob("docs/guide/*.md"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, source in FILES.items():
            shutil.copy(DATA / source, name)
        with gzip.open("wiki.txt.gz", "wb", 1) as wiki:
            for part in sorted(DATA.glob("corpora/enwiki-part*.txt.xz")):
                wiki.write(lzma.decompress(Path(part).read_bytes()))
        for page in pages:
            rewrite(page)


if __name__ == "__main__":
    main()
