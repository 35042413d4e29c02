"""The expected results in tests/saved, and the assertion that a released checkpoint resumes."""

import json
import shutil
import warnings

from tests.support import examples
from tests.support.examples import STOPPED_AFTER


def answers(path):
    return json.loads(path.with_suffix(".json").read_text())


def assert_resumes(path, fit, tmp_path):
    """With its own words, from its own state, to the quality that its release reached."""
    expected, epochs = answers(path), []
    model = examples.RESUMABLE[path.stem.split(".")[1]]()
    with warnings.catch_warnings():
        if "459fdeb.glove" in path.stem:
            warnings.filterwarnings("ignore", ".* on another kind of CPU")
        fit(model, checkpoint=shutil.copy(path, tmp_path), callback=lambda _, epoch: epochs.append(epoch))
    found, history = examples.outcome(model), expected["history"]
    assert epochs == list(range(STOPPED_AFTER + 1, len(history) + 1))
    assert found["words"] == expected["words"]
    assert found["history"][:STOPPED_AFTER] == history[:STOPPED_AFTER]
    # A run that had lost its state would fall back by all that the first epochs gained.
    assert abs(found["history"][-1] - history[-1]) < 0.3 * abs(history[-1] - history[0])
