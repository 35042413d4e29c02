"""What a release stored still opens. Never rewrite a released version's file in tests/saved."""

import pickle
import shutil

import numpy as np
import pytest

import textmodels as tm
from tests.support import compat_examples, examples
from tests.support.checkpoints import answers, assert_resumes
from tests.support.examples import CHECKPOINT_TEXT, SAVED, content
from tests.support.samples import run_python
from textmodels.serialization import FORMAT_VERSION

PICKLES = [
    (path, name)
    for path in sorted(SAVED.glob("pickles/*.pickle"))
    for name in pickle.loads(path.read_bytes())
]


def assert_shows(value, expected):
    """A later release may show more."""
    found = content(value)
    assert ({name: found[name] for name in expected} if isinstance(expected, dict) else found) == expected


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.safetensors")), ids=lambda path: path.stem)
@pytest.mark.parametrize("mmap", [False, True])
def test_an_old_file_opens_whole(path, mmap):
    assert_shows(examples.load(path.stem, path, mmap), answers(path))


def test_each_class_has_a_file_of_this_version():
    classes = [name for name in tm.__all__ if hasattr(getattr(tm, name), "save")]
    assert [name for name in classes if not (SAVED / f"{name}-{FORMAT_VERSION}.safetensors").exists()] == []


@pytest.mark.parametrize(("path", "name"), PICKLES, ids=[f"{path.stem}-{name}" for path, name in PICKLES])
def test_an_old_pickle_opens_whole_and_can_be_stored_again(path, name, tmp_path):
    value, expected = pickle.loads(pickle.loads(path.read_bytes())[name]), answers(path)[name]
    assert_shows(value, expected)
    assert_shows(pickle.loads(pickle.dumps(value)), expected)
    if name in examples.SAVEABLE:
        value.save(tmp_path / "again.safetensors")
        assert_shows(examples.load(name, tmp_path / "again.safetensors", False), expected)


@pytest.mark.parametrize("name", ["LDA", "Word2Vec-tree", "Trace"])
def test_an_old_pickle_opens_in_a_process_that_has_imported_nothing(name):
    code = """
        import pickle, sys
        with open(sys.argv[1], "rb") as file:
            print(type(pickle.loads(pickle.load(file)[sys.argv[2]])).__name__)
    """
    assert run_python(code, SAVED / "pickles/459fdeb.pickle", name) == name.split("-")[0]


def test_old_models_train_on():
    old = {name: pickle.loads(data) for name, data in pickle.loads(PICKLES[0][0].read_bytes()).items()}
    for name in "Word2Vec", "Word2Vec-hierarchical", "Word2Vec-nce":
        assert "tea" in old[name].partial_fit(["tea opens late"] * 5).wv
    old["compat.Word2Vec"].build_vocab([["tea", "late"]] * 5, update=True)
    assert old["compat.Word2Vec"].train([["tea", "late"]] * 5, epochs=1) == (10, 10)


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("checkpoints/local-*.checkpoint")), ids=lambda path: path.stem
)
def test_an_old_checkpoint_resumes(path, tmp_path):
    assert_resumes(path, examples.fit_resumable, tmp_path)


def test_an_old_glove_checkpoint_refuses_other_words(tmp_path):
    path = shutil.copy(SAVED / "checkpoints/local-459fdeb.glove.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="checkpoint of other data.*tokenizer.version = 1"):
        examples.RESUMABLE["glove"]().fit(["a b c d"] * 20, checkpoint=path)


def test_a_checkpoint_resumes_on_a_cpu_that_rounds_weights_otherwise(tmp_path):
    def fit(weight):
        model = tm.GloVe(4, epochs=2, cell_weight=weight)
        return model.fit(CHECKPOINT_TEXT, checkpoint=tmp_path / "run", callback=interrupt)

    def interrupt(model, epoch):
        raise InterruptedError(epoch)

    with pytest.raises(InterruptedError, match="1"):
        fit(np.sqrt)
    with pytest.raises(ValueError, match="checkpoint of other data"):
        fit(np.cbrt)
    with pytest.raises(InterruptedError, match="2"):
        fit(lambda counts: np.nextafter(np.sqrt(counts), 0))


@pytest.mark.parametrize("name", compat_examples.ADAPTERS)
def test_the_saved_adapters_open(name):
    paths = sorted(SAVED.glob(f"compat/{name}-*.safetensors"))
    assert paths
    for path in paths:
        things = (
            compat_examples.class_of(name).load(path),
            pickle.loads(path.with_suffix(".pickle").read_bytes()),
        )
        assert list(map(compat_examples.answers, things)) == [answers(path)] * 2
