import json
import os
import pickle

import numpy as np
import pytest
import safetensors.numpy

import textmodels as tm
from tests.support.samples import planted_text


@pytest.fixture
def path(tmp_path):
    tm.Word2Vec(4).fit(planted_text()).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    """Edits a file through the safetensors library, which also shows that it reads ours and we read its."""
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load_file(path)
    change(arrays, metadata)
    safetensors.numpy.save_file(arrays, path.with_name("changed"), metadata)
    return path.with_name("changed")


def test_it_is_a_safetensors_file(path):
    assert np.array_equal(safetensors.numpy.load_file(path)["wv.vectors"], tm.load(path).wv.vectors)
    assert list(tm.load(rewrite(path, lambda *_: None), mmap=True).wv) == list(tm.load(path).wv)


def test_mapped_arrays_are_read_only_and_survive_saving_over_them(path):
    model = tm.load(path, mmap=True)
    before = model.most_similar("w1")
    assert not model.wv.vectors.flags.writeable
    assert tm.load(path).wv.vectors.flags.writeable
    if os.name != "nt":  # Windows refuses: see test_build.py.
        model.save(path)
        tm.KeyedVectors(["a"], [[1]]).save(path)
    assert model.most_similar("w1") == before


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_cut_anywhere_is_refused(path, mmap):
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 37), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(tm.FormatError, match="model"):
            tm.load(path, mmap=mmap)


def test_a_pickle_is_named_and_never_run(path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("ran")),)

    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(tm.FormatError, match="pickle"):
        tm.load(path)
    assert not path.with_name("ran").exists()


def as_bytes(keys):
    return np.frombuffer(json.dumps(keys).encode(), np.uint8)


@pytest.mark.parametrize(
    ("arrays", "metadata", "cause"),
    [
        ({}, {"version": "99"}, "format version 99"),
        ({}, {"format": "pt"}, "did not write"),
        ({}, {"class": "show_config"}, "does not know"),
        ({}, {"class": "os.system"}, "does not know"),
        ({}, {"state": "[]"}, "damaged"),
        ({}, {"state": "{"}, "damaged"),
        ({"wv.vectors": np.ones((39, 4), np.float32)}, {}, "shape"),
        ({"wv.vectors": np.ones((40, 4))}, {}, "float32"),
        ({"context": np.ones((40, 4), np.float16)}, {}, "damaged"),
        ({"wv.keys": as_bytes(["a"] * 40)}, {}, "twice"),
        ({"wv.keys": as_bytes([[1]] * 40)}, {}, "strings and integers"),
    ],
)
def test_a_changed_model_is_refused(path, arrays, metadata, cause):
    with pytest.raises(tm.FormatError, match=cause):
        tm.load(rewrite(path, lambda old, header: (old.update(arrays), header.update(metadata))))


@pytest.mark.parametrize(
    ("name", "position", "value"),
    [("ids", 2, 3), ("ids", 0, -1), ("offsets", 1, 9), ("offsets", 2, 3), ("offsets", 0, 1)],
)
def test_an_index_out_of_range_reaches_no_kernel(path, name, position, value):
    tm.Corpus(["a b", "c a"]).save(path)
    with pytest.raises(tm.FormatError, match="out of range|offsets"):
        tm.load(rewrite(path, lambda arrays, _: np.put(arrays[name], position, value)))


def test_the_typed_load_names_another_class(path):
    with pytest.raises(tm.FormatError, match="holds a Word2Vec, not a Corpus"):
        tm.Corpus.load(path)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(path, monkeypatch, error):
    def fail(descriptor):
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(error)):
        tm.Corpus(["a"]).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_any_key_is_saved(path):
    keys = ["", "a b\n", "\ud800", "1", 1, -(2**80), "$array"]
    tm.KeyedVectors(keys, np.eye(7)).save(path)
    assert list(tm.load(path)) == keys
