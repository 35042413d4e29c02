"""The keys of `KeyedVectors` are read-only, and three methods return edited copies."""

import copy
import json
import operator
import pickle

import numpy as np
import pytest

import textmodels as tm


@pytest.fixture
def vectors():
    result = tm.KeyedVectors(["wheat", "corn", 7], np.arange(6).reshape(3, 2))
    result.counts, result.tokenizer = np.array([9, 5, 2]), tm.Tokenizer(min_length=2)
    return result


@pytest.mark.parametrize(
    "mutate",
    [
        lambda vectors: vectors.index_to_key.insert(0, "<pad>"),
        lambda vectors: vectors.index_to_key.sort(key=str),
        lambda vectors: operator.setitem(vectors.index_to_key, 0, "rye"),
        lambda vectors: operator.iadd(vectors.index_to_key, ["rye"]),
        lambda vectors: operator.setitem(vectors.key_to_index, "rye", 0),
        lambda vectors: vectors.key_to_index.pop("corn"),
        lambda vectors: setattr(vectors, "index_to_key", ["a", "b", "c"]),
        lambda vectors: setattr(vectors, "key_to_index", {}),
    ],
)
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_mutation_raises_and_names_the_methods(vectors, duplicate, mutate):
    vectors = duplicate(vectors)
    with pytest.raises((TypeError, AttributeError), match="add_vectors.*select_keys.*rename_keys"):
        mutate(vectors)
    assert vectors.key_to_index == {"wheat": 0, "corn": 1, 7: 2}


def test_keys_read_as_a_list_and_a_dict(vectors):
    assert json.dumps([vectors.index_to_key, vectors.key_to_index]) == (
        '[["wheat", "corn", 7], {"wheat": 0, "corn": 1, "7": 2}]'
    )
    for key_list in vectors.index_to_key[:], vectors.index_to_key.copy(), copy.deepcopy(vectors.index_to_key):
        assert type(key_list) is list
    assert type(vectors.key_to_index.copy()) is type(copy.deepcopy(vectors.key_to_index)) is dict


@pytest.mark.parametrize(
    ("edit", "expected", "expected_counts"),
    [
        (
            lambda vectors: vectors.add_vectors(["<pad>"], [[0, 0]]),
            {"wheat": [0, 1], "corn": [2, 3], 7: [4, 5], "<pad>": [0, 0]},
            [9, 5, 2, 0],
        ),
        (lambda vectors: vectors.select_keys([7, "wheat"]), {7: [4, 5], "wheat": [0, 1]}, [2, 9]),
        (
            lambda vectors: vectors.rename_keys({"wheat": "corn", "corn": "maize"}),
            {"corn": [0, 1], "maize": [2, 3], 7: [4, 5]},
            [9, 5, 2],
        ),
    ],
)
def test_edit_returns_an_independent_copy_that_saves(vectors, edit, expected, expected_counts, tmp_path):
    (edited := edit(vectors)).save(tmp_path / "vectors")
    for result in edited, tm.load(tmp_path / "vectors"):
        assert [(key, result[key].tolist()) for key in result] == list(expected.items())
        assert (result.counts.tolist(), result.tokenizer) == (expected_counts, vectors.tokenizer)
    assert not np.shares_memory(edited.vectors, vectors.vectors)
    assert vectors.index_to_key == ["wheat", "corn", 7]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda vectors: vectors.add_vectors(["corn"], [[0, 0]]), "already a key"),
        (lambda vectors: vectors.add_vectors(["rye"], [[0, 0, 0]]), "must have 2 columns"),
        (lambda vectors: vectors.add_vectors("rye", [[0, 0]]), "list of keys"),
        (lambda vectors: vectors.select_keys(["rye"]), "not in the vocabulary"),
        (lambda vectors: vectors.select_keys([7, 7]), "given twice"),
        (lambda vectors: vectors.rename_keys({"wheat": "corn"}), "given twice"),
        (lambda vectors: vectors.rename_keys({"rye": "oat"}), "not in the vocabulary"),
        (lambda vectors: vectors.rename_keys(str.upper), "must be a dict"),
    ],
)
def test_invalid_edit_is_rejected(vectors, edit, message):
    with pytest.raises((TypeError, ValueError, KeyError), match=message):
        edit(vectors)


def test_keys_view_of_an_index_dict_is_ordered_by_index():
    assert tm.KeyedVectors({"b": 1, "a": 0}.keys(), np.eye(2)).index_to_key == ["a", "b"]
    by_key = {"b": [0, 1], "a": [1, 0]}
    assert tm.KeyedVectors(by_key.keys(), list(by_key.values())).index_to_key == ["b", "a"]
