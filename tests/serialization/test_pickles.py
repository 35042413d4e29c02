"""A pickle holds stored keys and a format version, so private attributes can be renamed."""

import copy
import io
import pickle
import pickletools
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import textmodels as tm
from tests.support import compat_examples, examples
from tests.support.samples import run_python
from textmodels.serialization import FORMAT_VERSION, pickling

TEXTS = ["red fox runs", "blue jay sings", "red jay runs"]


@pytest.fixture(scope="module")
def example_objects(tmp_path_factory):
    objects = examples.picklable(tmp_path_factory.mktemp("examples"))
    del objects["classes"]  # Pickle refers to a class, unlike an instance, by its module.
    for value in objects.values():
        examples.content(value)  # fills the caches
    return objects | {f"compat.{name}": make() for name, make in compat_examples.ADAPTERS.items()}


def test_pickles_hold_no_private_attribute_name(example_objects, monkeypatch):
    private_names = set()

    def record_names(stored_name, version, attributes, state):
        private_names.update(f"{stored_name}.{name}" for name in attributes if name.startswith("_"))
        return restore_attributes(stored_name, version, attributes, state)

    data, restore_attributes = pickle.dumps(example_objects), pickling.restore_attributes
    monkeypatch.setattr(pickling, "restore_attributes", record_names)
    assert len(pickle.loads(data)) == len(example_objects)
    assert private_names == set()


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_pickles_name_only_stable_modules(example_objects, protocol):
    module_names = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            module_names.add(module)
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(pickle.dumps(example_objects, protocol))).load()
    gensim_modules = {"textmodels.compat.models.phrases", "textmodels.compat.models.tfidfmodel"}  # functions
    expected = {"textmodels", "textmodels.serialization.pickling", *gensim_modules}
    assert {name for name in module_names if "textmodels" in name} == expected


def test_pickles_survive_the_renaming_of_private_attributes(tmp_path):
    """A copy of the package, with the attributes renamed, opens a current pickle and the released ones."""
    package = shutil.copytree(Path(tm.__file__).parent, tmp_path / "textmodels")
    for path in package.rglob("*.py"):
        if "migrations" not in path.parts:
            source = path.read_text("utf-8")
            path.write_text(re.sub(r"\b_(ngram_range|documents|form)\b", r"_renamed_\1", source), "utf-8")
    pickles = [pickle.dumps(examples.SAVEABLE["TfIdf-cleaned"]())]
    pickles += [pickle.loads((examples.SAVED / "pickles/v0_2_0.pickle").read_bytes())["TfIdf-cleaned"]]
    pickles += [pickle.loads((examples.SAVED / "pickles/459fdeb.pickle").read_bytes())["TfIdf"]]
    (tmp_path / "pickles").write_bytes(pickle.dumps(pickles))
    code = """
        import pickle, sys
        sys.path.insert(0, sys.argv[1])
        with open(sys.argv[1] + "/pickles", "rb") as file:
            models = list(map(pickle.loads, pickle.load(file)))
        assert all("_renamed_ngram_range" in vars(model) for model in models)
        print([model.transform([sys.argv[2]]).toarray().tolist() for model in models])
    """
    text = examples.TEXTS[0]
    expected = [pickle.loads(data).transform([text]).toarray().tolist() for data in pickles]
    assert run_python(code, tmp_path, text) == str(expected)


def test_pickle_of_a_newer_format_version_is_rejected(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "FORMAT_VERSION", FORMAT_VERSION + 1)
        data = pickle.dumps(tm.TfIdf())
    with pytest.raises(ValueError, match=f"format version {FORMAT_VERSION + 1}"):
        pickle.loads(data)


def test_named_tuple_is_pickled_by_key():
    interval = tm.Bootstrap(examples.word2vec(min_count=1), runs=2).fit(TEXTS * 9).similarity("red", "jay")
    strings = {argument for _, argument, _ in pickletools.genops(pickle.dumps(interval))}
    assert {"estimate", "low", "high"} <= strings
    assert pickle.loads(pickle.dumps(interval)) == interval


def test_pickle_keeps_an_edit_that_save_rejects(tmp_path):
    model = tm.Word2Vec(4, min_count=1, epochs=1).fit(TEXTS * 9)
    model.wv = model.wv.select_keys(["red", "jay"])
    with pytest.raises(ValueError, match="keys of wv were changed"):
        model.save(tmp_path / "model")
    assert pickle.loads(pickle.dumps(model)).wv.index_to_key == ["red", "jay"]


class LockingModel(tm.TfIdf):
    def __getstate__(self):
        return {name: value for name, value in super().__getstate__().items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.Lock())


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_subclass_keeps_its_class_and_its_own_pickle_hooks(duplicate):
    model = LockingModel(ngram_range=(1, 2)).fit(TEXTS)
    model.lock, model._note = threading.Lock(), "kept"
    result = duplicate(model)
    assert (type(result), result._note, result.lock is model.lock) == (LockingModel, "kept", False)
    np.testing.assert_array_equal(result.transform(TEXTS).toarray(), model.transform(TEXTS).toarray())
