"""Word2vec's quality on many data sets, beside gensim: python -m benchmarks panel [TASK ...]

A figure is the mean of the seeds. It is starred, and the command fails, where ours is more than 0.01 below
gensim's (0.02 on rated pairs, which are noisy). The scores of gensim and of the commit are kept between runs.
"""

import argparse
import ast
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness.commit_builds import ROOT, build
from benchmarks.harness.datasets import CACHE, RATED_PAIRS
from benchmarks.harness.markdown_tables import print_rows
from benchmarks.harness.measurement import SEEDS, THREADS, mean
from benchmarks.quality.panel_tasks import EQUAL_SETTINGS, TASKS, Trained

MODES = {"skip-gram": True, "CBOW": False}
MOST_SENSITIVE = "eighth", "blogcatalog"  # the tasks on which too little noise shows first


def tolerance(measure):
    return 0.02 if measure.split(",")[0] in RATED_PAIRS else 0.01


def train_and_score(tool, task, mode, seed, **settings):
    """`tool` is "gensim" or the folder of a build."""
    text, own_settings, score = TASKS[task]
    settings = (
        {"sg": MODES[mode], "seed": seed, "workers": THREADS} | EQUAL_SETTINGS | own_settings | settings
    )
    with tempfile.TemporaryDirectory() as folder:
        script, target = Path(__file__).with_name("panel_training.py"), Path(folder, "trained.npz")
        subprocess.run([sys.executable, "-P", script, tool, text(), json.dumps(settings), target], check=True)
        with np.load(target) as arrays:
            trained = Trained(*(arrays[name] for name in Trained._fields))
            return score(trained, MODES[mode]) | {"seconds": float(arrays["seconds"])}


def kept_scores(peer, task, mode, seed):
    """`peer` is "gensim" or a commit. Times are not kept, since only those of one run can be compared."""
    tool = peer if peer == "gensim" else build(peer)
    path = CACHE / "panel" / f"{Path(tool).name}-{task}-{mode}-{seed}.json"
    if not path.exists():
        scores = train_and_score(tool, task, mode, seed)
        del scores["seconds"]
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(scores))
    return json.loads(path.read_text())


def compare(folder, task, mode, n_seeds, peers, **settings):
    """A row for each measure of the build in `folder`.

    `peers` has each peer's number of seeds. The first peer is the one to match.
    """
    theirs = {
        peer: mean([kept_scores(peer, task, mode, seed) for seed in range(peers[peer])]) for peer in peers
    }
    ours = mean([train_and_score(folder, task, mode, seed, **settings) for seed in range(n_seeds)])
    for measure, score in next(iter(theirs.values())).items():
        star = " *" if ours[measure] < score - tolerance(measure) else ""
        figures = {peer: f"{theirs[peer][measure]:.3f}" for peer in peers}
        yield {mode: task, "measure": measure, "textmodels": f"{ours[measure]:.3f}{star}", **figures}


def is_below(folder, tasks, modes, n_seeds, peers, **settings):
    """Prints a table for each mode. True if any figure is starred."""
    starred = False
    for mode in modes:
        rows = [row for task in tasks for row in compare(folder, task, mode, n_seeds, peers, **settings)]
        print_rows(rows)
        starred |= any(row["textmodels"].endswith("*") for row in rows)
    return starred


def has_lost_quality(folder, commit):
    return is_below(folder, MOST_SENSITIVE, MODES, len(SEEDS), {commit: len(SEEDS)})


def setting(text):
    name, value = text.split("=")
    return name, ast.literal_eval(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"{', '.join(TASKS)} (default: all)")
    parser.add_argument("--mode", choices=MODES, help="default: both")
    parser.add_argument("--seeds", type=int, default=len(SEEDS))
    parser.add_argument("--peer-seeds", type=int, help="fewer for gensim and the commit, to save time")
    parser.add_argument("--ref", help="a commit to score as well")
    parser.add_argument("--set", type=setting, action="append", default=[], help="such as learning_rate=0.1")
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(TASKS):
        parser.error(f"no task {unknown.pop()!r}; there are: {', '.join(TASKS)}")
    peers = dict.fromkeys(filter(None, ["gensim", arguments.ref]), arguments.peer_seeds or arguments.seeds)
    tasks, modes = arguments.tasks or TASKS, [arguments.mode] if arguments.mode else MODES
    return int(is_below(ROOT, tasks, modes, arguments.seeds, peers, **dict(arguments.set)))
