import pickle
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm

TRICKY = st.text("aBc_9 '’\n\t.-éÉe\u0301ßİΣσकि中\u00a0\u2028\x85\x00\U0001d4d0\U0001f600\ud800", max_size=40)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The fox's 2nd_den, isn’t it?", ["the", "fox's", "2nd_den", "isn't", "it"]),
        ("'quoted' rock'n'roll dogs' a''b", ["quoted", "rock'n'roll", "dogs", "a", "b"]),
        ("किताब C", ["किताब", "c"]),
        ("café cafe\u0301 CAFÉ", ["café"] * 3),
        ("x" * 5000, ["x" * 5000]),
        ("ΟΔΟΣ—a\u00a0b", ["οδος", "a", "b"]),
        ("", []),
    ],
    ids=range(7),
)
def test_the_default_rule(text, tokens):
    assert tm.Tokenizer()(text) == tm.Corpus([text])[0] == tokens


@given(st.lists(TRICKY | st.text(max_size=20), max_size=5), st.booleans())
def test_the_compiled_scanner_equals_the_python_rule(documents, lowercase):
    tokenizer = tm.Tokenizer(lowercase=lowercase)
    assert list(tm.Corpus([*documents, "a b c " * 50], tokenizer=tokenizer))[:-1] == list(
        map(tokenizer, documents)
    )


@given(st.lists(TRICKY, max_size=5))
def test_the_whitespace_tokenizer_is_str_split(documents):
    documents.append("<unk> C " * 50)
    assert list(tm.Corpus(documents, tokenizer="whitespace")) == [text.split() for text in documents]


def test_every_character_is_classed_by_its_category():
    characters = [
        chr(point) for point in range(sys.maxunicode + 1) if unicodedata.category(chr(point)) != "Cn"
    ]
    corpus = tm.Corpus(
        [f"1{character}1" for character in characters], tokenizer=tm.Tokenizer(lowercase=False)
    )
    joins = [
        unicodedata.category(character)[0] in "LMN" or character in "_'’\xad" for character in characters
    ]
    assert (corpus.lengths == 1).tolist() == joins


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({"lowercase": False}, ["The", "Mice", "were", "running", "a", "race"]),
        ({"min_length": 4}, ["mice", "were", "running", "race"]),
        ({"pattern": r"(r)\w+"}, ["re", "running", "race"]),
        ({"stop_words": ["THE", "a"]}, ["mice", "were", "running", "race"]),
        ({"stop_words": "english"}, ["mice", "running", "race"]),
        ({"stop_words": "en", "stem": "english"}, ["mice", "run", "race"]),
        ({"lemmatize": "english"}, ["the", "mouse", "be", "run", "a", "race"]),
    ],
)
def test_options(options, tokens, tmp_path):
    tokenizer, text = tm.Tokenizer(**options), "The Mice were running a race"
    corpus = tm.Corpus([text, "", text], tokenizer=tokenizer)
    assert list(corpus) == [tokens, [], tokens]
    corpus.save(tmp_path / "corpus")
    for copy in tokenizer, tm.load(tmp_path / "corpus").tokenizer, pickle.loads(pickle.dumps(tokenizer)):
        assert copy == tokenizer
        assert copy(text) == tokens


@pytest.mark.parametrize(
    "options",
    [
        {"stop_words": "klingon"},
        {"stem": "klingon"},
        {"lemmatize": "klingon"},
        {"pattern": "("},
        {"min_length": 0},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tm.Tokenizer(**options)


def test_a_missing_extra_names_its_packages(monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    with pytest.raises(ImportError, match="pip install PyStemmer"):
        tm.Tokenizer(stem="english")
