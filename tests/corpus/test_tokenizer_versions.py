"""The typography rules of tokenizer version 3, and corpora and models of different versions."""

import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from textmodels.corpus.corpus import corpus_from, encoded, read_for_fit

FRAGMENTS = [*"aI İ’'\xadﬁĲ\u0301\u0307\nm", "\x1b", "[", "\x1b[1;31m", "\x1b[K", "&shy;"]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), max_size=4)
OPTIONS = st.sampled_from(
    [
        {},
        {"lowercase": False},
        {"pattern": r"[\w']+"},
        {"pattern": r"[\w’]+"},
        {"strip": "html"},
        {"stem": "en"},
    ]
)


def make_tokenizer(version, **options):
    tokenizer = tm.Tokenizer(**options)
    tokenizer.version = version
    return tokenizer


@pytest.mark.parametrize(
    ("text", "expected", "expected_in_version_2"),
    [
        ("Parkinson’s ‘cure’", ["parkinson's", "cure"], ["parkinson’s", "cure"]),
        ("eﬃcient Ĳssel cœur", ["efficient", "ijssel", "cœur"], ["eﬃcient", "ĳssel", "cœur"]),
        ("\xadBundes\xadtag\xad", ["bundestag"], ["bundes", "tag"]),
        ("\x1b[1;33mWARN\x1b(B\x1b[m low", ["warn", "low"], ["1", "33mwarn", "b", "m", "low"]),
        ("time\x1b[01m\x1b[Kout", ["timeout"], ["time", "01m", "kout"]),
    ],
)
def test_typography_is_normalized_from_version_3(text, expected, expected_in_version_2, tmp_path):
    (path := tmp_path / "text.txt").write_text(text, "utf-8")
    for tokenizer, tokens in (tm.Tokenizer(), expected), (make_tokenizer(2), expected_in_version_2):
        assert tokenizer(text) == tokens
        assert list(tm.Corpus([text], tokenizer=tokenizer)) == [tokens]
        assert list(tm.Corpus(path, tokenizer=tokenizer)) == [tokens]


def test_ansi_codes_are_removed_at_chunk_boundaries(tmp_path):
    (path := tmp_path / "log.txt").write_text("\x1b[31mdisk\x1b[0m " * 200_000 + "\n\x1b[0m")
    corpus = tm.Corpus(path, workers=2)
    assert (corpus.vocabulary.words, corpus.lengths.tolist()) == (["disk"], [200_000, 0])


@pytest.mark.parametrize("pattern", [r"[\w']+", r"[\w’]+", r"[\w\u2019]+"])
def test_a_pattern_matches_either_apostrophe(pattern):
    assert tm.Tokenizer(pattern=pattern)("Don’t ﬁ\xadle") == ["don't", "file"]


@given(TEXTS, OPTIONS, st.integers(1, 3))
def test_the_scanner_equals_the_python_path(texts, options, version):
    tokenizer = make_tokenizer(version, **options)
    assert list(tm.Corpus(texts, tokenizer=tokenizer)) == list(map(tokenizer, texts))


@given(TEXTS, OPTIONS, st.integers(1, 3), st.integers(1, 3))
def test_a_corpus_of_another_version_gives_the_same_answer_or_an_error(
    texts, options, model_version, corpus_version
):
    texts = [*texts, "plain"]
    model = tm.TfIdf(tokenizer=make_tokenizer(model_version, **options)).fit(texts)
    corpus = tm.Corpus(texts, tokenizer=make_tokenizer(corpus_version, **options))
    try:
        weights = model.transform(corpus)
    except ValueError as error:
        assert model_version != corpus_version
        assert "tokenizer=model.tokenizer_" in str(error)
        assert not re.fullmatch("[aI '\n[m]*", "".join(texts[:-1]))
    else:
        assert not (weights != model.transform(texts)).nnz


@pytest.mark.parametrize(("model_version", "corpus_version"), [(2, 3), (3, 2)])
@pytest.mark.parametrize("text", ["it’s", "ﬁle", "Bundes\xadtag", "\x1b[31mred"])
def test_copies_of_a_corpus_keep_their_version_check(text, model_version, corpus_version, tmp_path):
    model = tm.TfIdf(tokenizer=make_tokenizer(model_version)).fit([text, "it's İzmir"])
    for source, is_rejected in (text, True), ("it's İzmir", False):
        corpus = tm.Corpus([source, "other"], tokenizer=make_tokenizer(corpus_version))
        corpus.save(tmp_path / "corpus")
        for copy in corpus[:1], tm.load(tmp_path / "corpus"), pickle.loads(pickle.dumps(corpus)):
            if is_rejected:
                with pytest.raises(ValueError, match=f"version {corpus_version}.*version {model_version}"):
                    model.transform(copy)
            else:
                assert not (model.transform(copy)[:1] != model.transform([source])).nnz


def test_a_corpus_without_a_record_is_checked_by_its_vocabulary():
    model, older = tm.TfIdf().fit(["it’s here"]), make_tokenizer(2)
    plain, typographic = (
        corpus_from(encoded(tm.Corpus([text], tokenizer=older)), older) for text in ["it's", "it’s"]
    )
    assert model.transform(plain).nnz == 1
    with pytest.raises(ValueError, match="version 2"):
        model.transform(typographic)


def test_a_stemmer_makes_the_apostrophe_independent_of_the_version():
    model = tm.TfIdf(tokenizer=make_tokenizer(2, stem="english")).fit(["O’Neill’s dogs"])
    assert model.transform(tm.Corpus(["O’Neill"], tokenizer=tm.Tokenizer(stem="english"))).nnz == 1


@pytest.mark.parametrize(("start_version", "expected"), [(1, ["i\u0307l’s"]), (2, ["il’s"]), (3, ["il's"])])
def test_a_checkpoint_is_tokenized_by_its_start_version(start_version, expected):
    for tokenizer in None, tm.Tokenizer():
        assert read_for_fit(["İl’s"], tokenizer, 1, False, start_version)[0] == expected
