import io
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from tests.support.samples import planted_text
from textmodels._utils import spill_arrays

TEXTS = ["b a b", "", "c b a d"]
TOKENS = [text.split() for text in TEXTS]


@pytest.mark.parametrize(
    "make",
    [
        lambda: TEXTS,
        lambda: iter(TEXTS),
        lambda: io.StringIO("\n".join(TEXTS)),
        lambda: pd.Series(TEXTS, index=[7, 8, 9]),
        lambda: np.array(TEXTS),
        lambda: TOKENS,
        lambda: map(tuple, TOKENS),
        lambda: [np.array(tokens, str) for tokens in TOKENS],
        lambda: tm.Corpus(TEXTS),
        lambda: pickle.loads(pickle.dumps(tm.Corpus(TEXTS))),
    ],
)
def test_every_kind_of_source(make):
    corpus = tm.Corpus(make())
    assert list(corpus) == TOKENS
    assert (len(corpus), corpus.n_tokens, corpus.lengths.tolist()) == (3, 7, [3, 0, 4])
    vocabulary = corpus.vocabulary
    assert (vocabulary.words, vocabulary.counts.tolist()) == (["b", "a", "c", "d"], [3, 2, 1, 1])
    assert (vocabulary.index["c"], len(vocabulary), "d" in vocabulary, "e" in vocabulary) == (
        2,
        4,
        True,
        False,
    )


def test_tokens_are_taken_exactly_as_they_are():
    documents = [["New York", "", 1, "1", "\n"], [2**70, -1]]
    assert list(tm.Corpus(documents)) == documents


def test_a_generator_may_fill_one_list_again():
    def documents():
        tokens = []
        for word in "abc":
            tokens[:] = [word, word]
            yield tokens

    assert list(tm.Corpus(documents())) == [["a", "a"], ["b", "b"], ["c", "c"]]


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_integer_rows_keep_their_keys_and_lose_their_padding(dtype):
    corpus = tm.Corpus(np.array([[5, 0, -1], [-1, -1, -1], [5, -1, 99]], dtype))
    assert list(corpus) == [[5, 0], [], [5, 99]]
    assert {type(word) for word in corpus.vocabulary} == {int}


@pytest.mark.parametrize("workers", [1, 3, 40])  # With many, one thread reads while the others scan.
def test_a_large_text_is_counted_exactly(workers):
    rng = np.random.default_rng(0)
    documents = [[f"é{n:x}" * (n % 5 + 1) for n in rng.zipf(1.2, size)] for size in (600_000, 0, 3, 50_000)]
    corpus = tm.Corpus(map(" ".join, documents), workers=workers)
    assert list(corpus) == documents
    expected = Counter(word for document in documents for word in document).most_common()
    assert list(zip(corpus.vocabulary, corpus.vocabulary.counts, strict=True)) == expected


def test_a_corpus_past_the_memory_limit_is_mapped_and_trains_alike(monkeypatch):
    held = tm.Corpus(planted_text(), tokenizer=tm.Tokenizer(stop_words=["w1"]))
    monkeypatch.setattr(spill_arrays, "spill_threshold", lambda: 100)
    mapped = tm.Corpus(planted_text(), tokenizer=held.tokenizer)
    assert spill_arrays.is_mapped(mapped._ids)
    assert list(mapped) == list(held)
    first, second = (tm.Word2Vec(8, workers=1).fit(corpus).wv.vectors for corpus in (held, mapped))
    assert np.array_equal(first, second)


def test_indexing():
    corpus = tm.Corpus(TEXTS)
    assert corpus[-1] == TOKENS[2]
    assert list(corpus[1:]) == list(corpus[np.array([False, True, True])]) == TOKENS[1:]
    assert len(corpus[[]]) == 0
    again = corpus[[0, 1, 0]]
    assert list(again) == [TOKENS[0], [], TOKENS[0]]
    assert (again.vocabulary.words, again.vocabulary.counts.tolist()) == (["b", "a"], [4, 2])
    for beyond in 3, [3]:
        with pytest.raises(IndexError):
            corpus[beyond]


@pytest.mark.parametrize("hole", [None, float("nan"), pd.NA])
@pytest.mark.parametrize("document", ["a b", ["a", "b"]])
def test_a_missing_value_is_named_or_blank(hole, document):
    documents = [document] * 5000 + [hole, document]
    with pytest.raises(ValueError, match="Item 5000 .*missing="):
        tm.Corpus(documents)
    assert list(tm.Corpus(documents, missing="empty"))[-3:] == [["a", "b"], [], ["a", "b"]]


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    [
        ("the quick brown fox", FileNotFoundError, r"taken as a path.*\[text\]"),
        ("long text " * 1000, FileNotFoundError, "taken as a path"),
        (pd.DataFrame({"id": [1], "body": ["a"]}), ValueError, "'id', 'body'"),
        (np.ones((2, 2)), TypeError, "integers"),
        (["a b", ["a"]], TypeError, "Item 1"),
        ([["a"], ["b", 1.5]], TypeError, "Item 1.*1.5"),
        ([b"bytes"], TypeError, "Item 0"),
        ([1, 2], TypeError, "Item 0"),
        ({"a": "b"}, TypeError, "dict"),
        (None, TypeError, "NoneType"),
    ],
    ids=range(10),
)
def test_wrong_shapes_are_refused(source, error, cause):
    with pytest.raises(error, match=cause):
        tm.Corpus(source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([["red fox ran"], ["blue jay sang"]], "Each document is one token"),
        ([("this film was a joy to watch", "good")], "whole sentences"),
        (["我们今天去公园散步，天气非常好。"], "tokenizer="),
        (["ภาษาไทยไม่มีการเว้นวรรคระหว่างคำ"], "tokenizer="),
    ],
)
def test_doubtful_shapes_warn_at_the_callers_line(source, cause):
    with pytest.warns(tm.DataWarning, match=cause) as caught:
        tm.Corpus(source)
    assert caught[0].filename == __file__


def test_segmented_chinese_is_no_cause_for_warning():
    assert tm.Corpus(["我们 今天 去 公园"]).n_tokens == tm.Corpus(["我们今天"], tokenizer=list).n_tokens == 4


def test_a_field_of_a_data_frame_or_of_dicts():
    frame = pd.DataFrame({"id": range(3), "body": TEXTS})
    assert (
        list(tm.Corpus(frame, field="body"))
        == list(tm.Corpus(frame.to_dict("records"), field="body"))
        == TOKENS
    )


def test_a_thread_reads_on_after_the_main_thread_has_ended():
    script = (
        "import threading, textmodels as tm\n"
        "tm.Corpus(['a'])\n"
        "def read(): threading.main_thread().join(); print(len(tm.Corpus(['a b' * 10**5] * 30, workers=4)))\n"
        "threading.Thread(target=read).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"30"


@pytest.mark.parametrize("step", [300_001, 3_000_001])
def test_threads_that_fetch_pages_ahead_overwrite_nothing(step):
    from textmodels._utils.spill_arrays import GrowingArray

    values = np.random.default_rng(0).integers(1, 256, 40_000_000, np.uint8)
    with GrowingArray(np.uint8) as grown:
        for turn, start in enumerate(range(0, len(values), step)):
            grown.extend(values[start : start + step], threads=1 if turn % 5 == 4 else 3)
        assert np.array_equal(grown.finish(), values)


def test_assigned_metadata_keeps_the_source_of_each_segment():
    corpus = tm.Corpus(["a b\n\nc d", "e f"], split="paragraphs")
    corpus.metadata = {"party": ["x", "x", "y"]}
    assert corpus.metadata == {"party": ["x", "x", "y"], "_source": [0, 0, 1]}
