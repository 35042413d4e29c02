"""After any edits of public attributes, `save` refuses and leaves the old file, or saves the live model."""

import pickle
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.models import LABELS, MODELS, TEXTS, data_for, learned
from textmodels import compat

REFUSAL = ValueError, TypeError, AttributeError, LookupError
MAKERS = {name: lambda make=make: make().fit(data_for(make()), LABELS) for name, make in MODELS.items()}
MAKERS["vectors"] = lambda: fitted("skip-gram").wv
MAKERS["documents"] = lambda: tm.DocumentEmbedding(fitted("skip-gram").wv).fit(TEXTS)


@cache
def pickled(name):
    return pickle.dumps(MAKERS[name]())


def fitted(name):
    return pickle.loads(pickled(name))


def places(thing):
    """Each public attribute that holds a list or an array, with the object that has it."""
    names = ["index_to_key", "vectors", "counts"] if isinstance(thing, tm.KeyedVectors) else learned(thing)
    for name in names:
        if isinstance(value := getattr(thing, name), tm.KeyedVectors):
            yield from places(value)
        elif isinstance(value, list | np.ndarray):
            yield thing, name


def in_place(change):
    def edit(value):
        change(value)
        return value

    return edit


def swap(value):
    value[1:3] = value[2:0:-1].copy()


EDITS = [
    lambda value: value[::-1].copy(),
    lambda value: value[:-1].copy(),
    lambda value: value[:, :-1].copy(),
    lambda value: value.astype(np.float16),
    lambda value: np.concatenate([value, value[:1]]) if isinstance(value, np.ndarray) else [*value, "<pad>"],
    in_place(lambda value: value.append("<pad>")),
    in_place(lambda value: value.sort()),
    in_place(lambda value: value.__setitem__(1, "renamed")),
    in_place(lambda value: value.__setitem__(1, value[2])),
    in_place(swap),
]


def answers(thing):
    """Each is a result, or the kind of error."""
    queries = [
        lambda: thing.transform(TEXTS[:9]),
        lambda: thing.predict(TEXTS[:9]),
        lambda: thing.top_words(),
        lambda: thing.recommend(TEXTS[0].split()[:2], exclude=[]),
        lambda: thing.search(TEXTS[0]),
        lambda: thing.log_likelihood(TEXTS[:9]),
    ]
    if vectors := getattr(thing, "wv", thing if isinstance(thing, tm.KeyedVectors) else None):
        keys = [*TEXTS[0].split()[:3], "renamed", "<pad>", *vectors.index_to_key[:3]]
        queries += [lambda key=key: (vectors[key], vectors.most_similar(key)) for key in keys]
        queries += [lambda: vectors.nearest(keys[-3:])]
    found = []
    for query in queries:
        try:
            result = query()
            result = result.toarray() if hasattr(result, "toarray") else result
            found.append(list(result) if isinstance(result, tm.Corpus) else result)
        except REFUSAL as error:
            found.append(type(error))
    return found


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("name", MAKERS)
@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(EDITS)), min_size=1, max_size=3))
def test_save_refuses_or_keeps_the_live_models_answers(name, tmp_path_factory, edits):
    thing, path = fitted(name), tmp_path_factory.getbasetemp() / "edited"
    tm.KeyedVectors(["old"], [[1]]).save(path)
    old_bytes = path.read_bytes()
    answers(thing)  # to fill every cache
    editable = list(places(thing))
    for number, edit in edits if editable else ():
        owner, attribute = editable[number % len(editable)]
        with suppress(*REFUSAL):
            setattr(owner, attribute, edit(getattr(owner, attribute)))
    try:
        thing.save(path)
    except (ValueError, TypeError):
        assert path.read_bytes() == old_bytes
    else:
        np.testing.assert_equal(answers(thing), answers(tm.load(path)))


@pytest.mark.parametrize("name", MAKERS)
def test_a_model_that_was_only_queried_is_saved(name, tmp_path):
    before = answers(thing := fitted(name))
    thing.save(tmp_path / "model")
    np.testing.assert_equal(answers(tm.load(tmp_path / "model")), before)


def test_reordered_topics_are_refused_by_name(tmp_path):
    model = fitted("lda")
    model.topic_word_ = model.topic_word_[::-1]
    with pytest.raises(ValueError, match="its topic_word_ would load differently"):
        model.save(tmp_path / "model")


def test_compat_does_not_save_what_it_cannot_load(tmp_path):
    model = compat.Word2Vec([text.split() for text in TEXTS], vector_size=8, epochs=1)
    model.wv.vectors = model.wv.vectors[:, :4]
    with pytest.raises(ValueError, match="could not be loaded again"):
        model.save(tmp_path / "model")


def test_compat_saves_counts_that_were_set_on_a_mapped_model(tmp_path):
    compat.Word2Vec([text.split() for text in TEXTS], vector_size=8, epochs=1).save(tmp_path / "first")
    model = compat.Word2Vec.load(tmp_path / "first", mmap="r")
    model.wv.set_vecattr(0, "count", 9)
    model.save(tmp_path / "second")
    assert compat.Word2Vec.load(tmp_path / "second").wv.get_vecattr(0, "count") == 9
