"""Adds to tests/saved what a release stores, with the answers that it must give. It replaces no file.

Run it on the commit of a release, with a name that has no dot:

    python -m tests.backward_compatibility.record v0_2_0
"""

import json
import pickle
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from distributed import Client

import textmodels as tm
from tests.support import compat_examples, examples
from tests.support.examples import CHECKPOINT_TEXT, SAVED, content
from tests.support.samples import planted_text
from textmodels.serialization import FORMAT_VERSION


def write_json(path, value):
    path.write_text(json.dumps(value) + "\n")


def record_files():
    for name, make in examples.SAVEABLE.items():
        if not (path := SAVED / f"{name}-{FORMAT_VERSION}.safetensors").exists():
            (example := make()).save(path)
            write_json(path.with_suffix(".json"), content(example))


def record_adapters():
    (SAVED / "compat").mkdir(exist_ok=True)
    for name, make in compat_examples.ADAPTERS.items():
        if not (path := SAVED / f"compat/{name}-{FORMAT_VERSION}.safetensors").exists():
            (example := make()).save(path)
            path.with_suffix(".pickle").write_bytes(pickle.dumps(example))
            write_json(path.with_suffix(".json"), compat_examples.answers(example))


def record_pickles(release):
    if not (path := SAVED / f"pickles/{release}.pickle").exists():
        with tempfile.TemporaryDirectory() as folder:
            objects = examples.picklable(Path(folder))
        answers = {name: content(value) for name, value in objects.items()}  # This also fills their caches.
        path.write_bytes(pickle.dumps({name: pickle.dumps(value) for name, value in objects.items()}))
        write_json(path.with_suffix(".json"), answers)


def interrupt_training(model, epoch):
    if epoch == examples.STOPPED_AFTER:
        raise InterruptedError


def record_checkpoint(path, make, fit):
    if not path.exists():
        with suppress(InterruptedError):
            fit(make(), checkpoint=path, callback=interrupt_training)
        write_json(path.with_suffix(".json"), examples.outcome(fit(make())))


def record_checkpoints(release):
    if not CHECKPOINT_TEXT.exists():  # Other rules for tokens or for LDA's vocabulary would change its words.
        rare = (" ".join(f"r{i}{letter}" for letter in "abcdefg") for i in range(150))
        texts = (text.replace("w", "word") for text in planted_text(150, groups=8, length=12))
        pairs = enumerate(zip(texts, rare, strict=True))
        lines = (f"The {text} {words}. İzmir's {i % 3}\n" for i, (text, words) in pairs)
        CHECKPOINT_TEXT.write_text("".join(lines), "utf-8")
    for name, make in examples.RESUMABLE.items():
        path = SAVED / f"checkpoints/local-{release}.{name}.checkpoint"
        record_checkpoint(path, make, examples.fit_resumable)
    with Client(n_workers=3, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        for name in examples.RESUMABLE_ON_A_CLUSTER:
            path = SAVED / f"checkpoints/cluster-{release}.{name}.checkpoint"
            fit = partial(tm.distributed.fit, source=CHECKPOINT_TEXT, client=client)
            record_checkpoint(path, examples.RESUMABLE[name], fit)


if __name__ == "__main__":
    (release,) = sys.argv[1:]
    record_files()
    record_adapters()
    record_pickles(release)
    record_checkpoints(release)
