"""Measures all of docs/performance.md in one run, and rewrites it, the README's table and its picture.

    python -m benchmarks figures [--resume]

On a page, the lines between `<!-- name -->` and the next blank line come from the suite of that name.
"""

import argparse
import pickle
import platform
import re
import shutil
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.commit_builds import ROOT
from benchmarks.harness.datasets import CACHE
from benchmarks.harness.markdown_tables import cell, markdown, ratio, spread
from benchmarks.harness.measurement import OURS, mean
from benchmarks.harness.suites import suites

PAGE, README, RESULTS = ROOT / "docs/performance.md", ROOT / "README.md", CACHE / "figures"
HEADLINES = {  # each row's suite, the start of its job's name, and its measure of quality
    "word2vec, skip-gram": ("word2vec", "skip-gram", "Google"),
    "word2vec, CBOW": ("word2vec", "CBOW", "Google"),
    "GloVe": ("glove", "counting and GloVe, an eighth", "MEN"),
    "FastText": ("subwords", "skip-gram, an eighth", "Google"),
    "Doc2Vec": ("doc2vec", "newsgroups, DBOW", "score"),
    "node2vec": ("node2vec", "blogcatalog", "Micro-F1"),
    "TF-IDF": ("documents", "TF-IDF", None),
    "LDA, 20 topics": ("lda", "20 topics", "log-likelihood"),
    "LDA, 100 topics": ("lda", "100 topics", "log-likelihood"),
    "a network's marginals": ("exact", "pigs", None),
    "a network's graph": ("structure", "alarm", "errors"),
}
_NAMES = {"Google": "analogies", "MEN": "rated pairs", "score": "accuracy", "errors": "wrong arcs"}
_PEERS = "gensim fasttext scikit-learn bm25s tomotopy topica implicit pyAgrum bayesian-cpp"
_BLOCK = re.compile(r"^(<!-- ([\w-]+) -->\n)(?:.+\n)*", re.MULTILINE)


def blocks_of(text):
    return [name for _, name in _BLOCK.findall(text)]


def filled(text, blocks):
    return _BLOCK.sub(lambda block: f"{block[1]}{blocks[block[2]]}\n", text)


def cpu_name():
    """A virtual machine may hide the model's name, and not its numbers."""
    if not (path := Path("/proc/cpuinfo")).exists():
        return platform.processor()
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", path.read_text(), re.MULTILINE))
    if "cpu family" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def machine():
    from textmodels import __version__
    from textmodels._ext import ISA

    return f"Measured with textmodels {__version__} and its {ISA} kernels, on two cores of one {cpu_name()}."


def headlines(results):
    """Each beside the fastest of its peers."""
    for title, (suite, job, measure) in HEADLINES.items():
        found = next(comparison for comparison in results[suite] if comparison.job.startswith(job))
        peer = min((tool for tool in found.runs if not tool.startswith(OURS)), key=found.ratio)
        scores = ", ".join(cell(measure, mean(found.runs[tool])[measure]) for tool in (OURS, peer) if measure)
        yield {
            "": title,
            OURS: spread(found.seconds(OURS)),
            "the fastest peer": f"{peer}: {spread(found.seconds(peer))}",
            "ratio": ratio(found.ratio(peer)),
            "quality, ours and theirs": f"{_NAMES.get(measure, measure)} {scores}" if measure else "",
        }


def draw(rows):
    from matplotlib.figure import Figure

    figure = Figure((8, 0.7 + 0.33 * len(rows)), dpi=110, layout="constrained")
    ax = figure.subplots()
    bars = ax.barh([row[""] for row in rows], [float(row["ratio"]) for row in rows])
    labels = [f"{row['ratio']}× {row['the fastest peer'].split(':')[0]}" for row in rows]
    ax.bar_label(bars, labels, padding=4)
    ax.set(xlabel="times as fast as the fastest peer, on two cores", xmargin=0.2)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def measured_suites(names, resume):
    """Each result is kept at once, so that a run which stops can go on."""
    noted, known = RESULTS / "machine.txt", suites()
    if resume and (not noted.exists() or noted.read_text() != machine()):
        raise SystemExit("There is no run on this machine to resume.")
    if not resume:
        shutil.rmtree(RESULTS, ignore_errors=True)
        RESULTS.mkdir(parents=True)
        noted.write_text(machine())
    for name in names:
        if not (path := RESULTS / f"{name}.pickle").exists():
            start, items = time.monotonic(), list(known[name]())
            path.write_bytes(pickle.dumps(items))
            print(f"\n{name}, {(time.monotonic() - start) / 60:.1f} minutes\n{markdown(items)}", flush=True)
        yield name, pickle.loads(path.read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--resume", action="store_true", help="go on with a run that stopped")
    resume = parser.parse_args().resume
    if missing := [tool for tool in ("Rscript", "fasttext", "gcc") if not shutil.which(tool)]:
        sys.exit(f"{missing[0]} is missing: see docs/development.md.")
    blocks = {"machine": machine(), "peers": ", ".join(f"{p} {version(p)}" for p in _PEERS.split()) + "."}
    names = [name for name in blocks_of(PAGE.read_text("utf-8")) if name not in blocks]
    results = dict(measured_suites(names, resume))
    blocks |= {name: markdown(items) for name, items in results.items()}
    blocks["headlines"] = markdown(rows := list(headlines(results)))
    for page in PAGE, README:
        page.write_text(filled(page.read_text("utf-8"), blocks), "utf-8")
    draw(rows).savefig(ROOT / "docs/pictures/speed.png")
