"""Runs the examples of each page in order, in a folder that holds the files that they speak of."""

import csv
import gzip
import lzma
import re
import shlex
import shutil
from itertools import islice
from pathlib import Path

import pytest

from textmodels.cli import main
from tools.generate_guide import FILES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, code) for kind, code in blocks if kind == "python" or code.startswith("textmodels ")]


@pytest.fixture(scope="module")
def files(tmp_path_factory, articles, data):
    folder = tmp_path_factory.mktemp("docs")
    texts = [" ".join(tokens) for tokens in articles[:150]]
    (folder / "wiki.txt.gz").write_bytes(gzip.compress("\n".join(texts).encode(), 1))
    with open(folder / "posts.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *((i, text[:3000]) for i, text in enumerate(texts))])
    for name in "train.csv", "test.csv":
        (folder / name).write_text("text,label\ncheap pills,spam\nthe meeting,ham\n")
    for name, source in FILES.items():
        shutil.copyfile(data(source), folder / name)
    shortened = {
        "online-retail.csv.xz": slice(60_000),
        "news.jsonl.xz": slice(0, None, 25),
        "sotu.jsonl.xz": slice(0, None, 3),
    }
    for name, kept in shortened.items():
        with lzma.open(data(FILES[name])) as file:
            lines = b"".join(islice(file, kept.start, kept.stop, kept.step))
        (folder / name).write_bytes(lzma.compress(lines, preset=0))
    (folder / "seeds.txt").write_text("music: music, album\n")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
@pytest.mark.filterwarnings("ignore:.* rows are left out, since .* lack 'CustomerID'")
def test_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    names = {"__name__": "__main__"}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in code.splitlines():
                if "--html" in line:
                    pytest.importorskip("pyLDAvis")
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"), re.MULTILINE
        )
        assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], target
