"""A subclass's parameters and fitted attributes survive `fit`, `clone` and `save`."""

import threading
from collections import Counter, OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import textmodels as tm
from tests.support.samples import planted_text
from textmodels.serialization import container
from textmodels.serialization.saveable import MODEL_CODEC
from textmodels.serialization.values import pack_attributes

TEXTS = planted_text(60)


class DomainModel(tm.Word2Vec):
    def __init__(self, domain, **options):
        super().__init__(sg=False, **options)
        self.domain, self._lock = domain, threading.Lock()

    def fit(self, X, y=None, **options):
        super().fit(X, **options)
        self.threshold_, self._offsets = np.float32(0.5), {"a": (1, np.arange(3))}
        self.labels_, self.index_ = np.array(["x", "yz"]), tm.TfIdf().fit(X)
        return self


@pytest.fixture
def model():
    return DomainModel("law", vector_size=4, epochs=2, workers=1).fit(TEXTS)


@pytest.mark.parametrize("load", [DomainModel.load, tm.load])
def test_save_keeps_parameters_and_fitted_attributes(model, load, tmp_path):
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.domain, loaded.vector_size, loaded.sg, loaded.threshold_) == ("law", 4, False, 0.5)
    np.testing.assert_equal(loaded._offsets, model._offsets)
    np.testing.assert_array_equal(loaded.labels_, model.labels_, strict=True)
    assert loaded.index_.search(TEXTS[0]) == model.index_.search(TEXTS[0])
    assert hasattr(loaded, "_lock") == (load is not tm.load)


def test_bootstrap_refits_a_subclass_that_fixes_a_parameter(model):
    first, second = tm.Bootstrap(model, runs=2).fit(TEXTS).vectors_
    assert first.vector_size == second.vector_size == 4


def test_clone_keeps_parameters_that_are_passed_as_kwargs(model):
    assert clone(model).get_params() == model.get_params()
    assert (model.get_params()["domain"], model.get_params()["epochs"]) == ("law", 2)


@pytest.mark.parametrize("base_class", [tm.Word2Vec, tm.FastText, tm.GloVe, tm.Doc2Vec, tm.LDA])
def test_subclass_that_exposes_no_base_parameter_checkpoints_and_loads(base_class, tmp_path):
    class FixedModel(base_class):
        def __init__(self, size=3):
            super().__init__(size, epochs=2, workers=1)
            self.size = size

    FixedModel(5).fit(TEXTS, checkpoint=tmp_path / "checkpoint").save(tmp_path / "model")
    loaded = FixedModel.load(tmp_path / "model")
    assert (loaded.size, loaded.epochs) == (5, 2)
    with pytest.raises(ValueError, match="was 5, not 6"):
        FixedModel(6).fit(TEXTS, checkpoint=tmp_path / "checkpoint")


@pytest.mark.parametrize("name", ["domain", "scorer_", "_scorer"])
def test_save_rejects_an_attribute_that_would_be_lost(model, name, tmp_path):
    setattr(model, name, lambda: None)
    with pytest.raises(ValueError, match=f"'{name}' holds .* pickle the model"):
        model.save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_subclass_of_vectors_keeps_its_attributes(tmp_path):
    class TaggedVectors(tm.KeyedVectors):
        pass

    vectors = TaggedVectors(["a"], [[1]])
    vectors.language = "pl"
    vectors.save(tmp_path / "vectors")
    assert TaggedVectors.load(tmp_path / "vectors").language == "pl"


@pytest.mark.parametrize("name", ["_ids", "vocabulary", "save"])
def test_file_cannot_replace_a_validated_attribute(name, tmp_path):
    tm.Corpus(TEXTS).save(path := tmp_path / "corpus")
    stored_name, _, state = container.read(path, mmap=False)
    container.write(path, stored_name, state | {"extra": pack_attributes({name: [-1]}, MODEL_CODEC)})
    with pytest.raises(tm.FormatError, match=name):
        tm.load(path)


@pytest.mark.parametrize(
    "value", [Counter("aab"), OrderedDict(b=1, a=2), defaultdict(list, a=[1]), Path("logs/run")], ids=type
)
def test_attribute_keeps_its_type(model, value, tmp_path):
    model.domain = value
    model.save(tmp_path / "model")
    assert repr(DomainModel.load(tmp_path / "model").domain) == repr(value)


def test_big_endian_array_keeps_its_values(model, tmp_path):
    model.domain = np.array([1, 2], ">i4")
    model.save(tmp_path / "model")
    assert DomainModel.load(tmp_path / "model").domain.tolist() == [1, 2]


@pytest.mark.parametrize(
    "value",
    [defaultdict(lambda: 1), np.ma.array([1, 2], mask=[0, 1]), np.timedelta64(3, "ns"), tm.TfIdf()],
    ids=type,
)
def test_save_names_an_attribute_that_would_load_differently(model, value, tmp_path):
    model.domain = value
    with pytest.raises(ValueError, match="'domain' holds"):
        model.save(tmp_path / "model")


def test_derived_vectors_keep_the_attributes_of_a_subclass(tmp_path):
    class NamedVectors(tm.KeyedVectors):
        pass

    vectors = NamedVectors(["a", "b"], np.eye(2))
    vectors.name = "law"
    vectors.save(tmp_path / "vectors")
    for derived in vectors.select_keys(["b"]), NamedVectors.load(tmp_path / "vectors", limit=1):
        assert (derived.name, len(derived.key_to_index)) == ("law", 1)
