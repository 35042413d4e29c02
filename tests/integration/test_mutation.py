"""Damaged model files and text: a result or a clear error, never a crash. `make sanitize` makes that strict.

The vector and network formats have the same test beside their others.
"""

import json
import warnings
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.examples import SAVED, TEXTS
from textmodels.serialization import container as storage

FILES = sorted(SAVED.glob("*.safetensors"))
ODD_VALUES = [None, True, -1, 0, 1, 3, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [0], [[]], {}, {"a": 1}]
USES = [
    lambda model: model.most_similar("café"),
    lambda model: model.wv.nearest(["open"]),
    lambda model: model.similarity("cafe", "opened"),
    lambda model: model.recommend(["the", "café"]),
    lambda model: model.transform(TEXTS),
    lambda model: model.predict_proba(TEXTS),
    lambda model: model.search("open"),
    lambda model: model.top_words(),
    lambda model: model.perplexity(TEXTS),
    lambda model: model.predict_context("open"),
    lambda model: model.translate("open"),
    lambda model: model.query(),
    lambda model: model.gibbs(samples=10, burn_in=1),
    lambda model: model.set_params(epochs=1, negative=2, window=2, workers=1).partial_fit(TEXTS),
    lambda model: tm.GloVe(2, epochs=1, min_count=1).fit(model),
]


def load_and_use(path):
    try:
        model = tm.load(path)
    except tm.FormatError as error:
        assert str(path) in str(error)
        return
    with warnings.catch_warnings(action="ignore"):
        for use in USES:
            with suppress(AttributeError, ValueError, TypeError, KeyError, MemoryError):
                use(model)


def places(node):
    """Each container of a state, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged(value, draw):
    if not isinstance(value, np.ndarray) or not value.size or not draw(st.integers(0, 9)):
        return draw(st.sampled_from(ODD_VALUES))
    if not draw(st.integers(0, 3)):
        return draw(
            st.sampled_from([value[:-1], value[:0], value[::-1], value.T, value[None], value.astype("f")])
        )
    odd = [0, -1, 1e38, np.nan, np.inf] if value.dtype.kind == "f" else [0, -1, 1, 2, 3, 48, 2**31 - 1, 2**62]
    changed = value.copy()
    changed.flat[draw(st.integers(0, value.size - 1))] = np.array(draw(st.sampled_from(odd))).astype(
        value.dtype
    )
    return changed


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
@given(data=st.data())
def test_a_sound_file_with_a_damaged_state(tmp_path_factory, file, data):
    kind, _, state = storage.read(file, mmap=False)
    node, key = data.draw(st.sampled_from(list(places(state))))
    node[key] = damaged(node[key], data.draw)
    storage.write(path := tmp_path_factory.getbasetemp() / "damaged", kind, state)
    load_and_use(path)


@given(st.sampled_from(FILES), st.floats(0, 1), st.binary(min_size=1, max_size=8), st.integers(0, 8))
def test_damaged_bytes_of_a_model_file(tmp_path_factory, file, place, inserted, cut):
    at = int(place * len(content := file.read_bytes()))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:at] + inserted + content[at + (cut or len(inserted)) :])
    load_and_use(path)


PIECES = [
    b"a",
    b"Word",
    b" ",
    b"\n",
    b"\r",
    b"'",
    b"\xff",
    b"\xc3",
    b"\xf0\x9f",
    b"\0",
    b"x" * 7,
    b'"',
    b",",
    b"\t",
]
PIECES += [text.encode() for text in ("é", "’", "\u0301", "語", "\U0001d400", "\U0010ffff", "\ufeff")]
DAMAGE = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)


@given(DAMAGE, st.sampled_from(["replace", "ignore", "surrogateescape"]), st.booleans())
def test_any_bytes_are_split_as_the_python_tokenizer_splits_them(
    tmp_path_factory, content, errors, by_spaces
):
    (path := tmp_path_factory.getbasetemp() / "bytes.txt").write_bytes(b"clean words " * 60 + content)
    with open(path, encoding="utf-8", errors=errors) as file:
        expected = list(map(str.split if by_spaces else tm.Tokenizer(), file))
    assert list(tm.Corpus(path, errors=errors, tokenizer="whitespace" if by_spaces else None)) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'id,text\n1,"a, ""b""\nc"\n2,d\n'),
        ("t.tsv", 'id\ttext\n1\t"a\n2\td\n'),
        ("t.jsonl", json.dumps({"text": "a b"}) + '\n{"text": "c"}'),
    ],
)
@given(place=st.integers(0, 30), cut=st.integers(0, 4), inserted=DAMAGE)
def test_damaged_records(tmp_path_factory, name, text, place, cut, inserted):
    path, content = tmp_path_factory.getbasetemp() / name, text.encode()
    path.write_bytes(content[:place] + inserted + content[place + cut :])
    try:
        assert len(tm.Corpus(path, field="text")) <= 40
    except tm.FormatError as error:
        assert str(path) in str(error)
