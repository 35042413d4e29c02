"""A value means the same in every container, and nothing is dropped without a word."""

import array
import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from gensim.corpora import Dictionary

import textmodels as tm
from tests.support.samples import planted_text
from textmodels import compat
from textmodels.cli import main


@pytest.mark.parametrize(
    ("train", "test"), [("1.0 0.0", "1 0"), ("TRUE FALSE", "True false"), ("caf\u00e9 b", "cafe\u0301 b")]
)
def test_classify_knows_a_label_in_another_spelling(train, test, tmp_path, capsys):
    for name, labels in ("a.csv", train), ("b.csv", test):
        (tmp_path / name).write_text("text,label\npills,{}\nnotes,{}\n".format(*labels.split()), "utf-8")
    assert main(["classify", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["accuracy"], set(found["classes"])) == (1, set(train.split()))


def test_two_spellings_of_a_label_warn():
    with pytest.warns(tm.DataWarning, match="two classes"):
        tm.NaiveBayes().fit(["a", "b"], ["caf\u00e9", "cafe\u0301"])


@pytest.mark.parametrize("labels", [[2**63 + 1, 2**63 + 2, 5], [2**53 + 1, 2**53, 5.0], [-(2**70), 2**70, 5]])
def test_huge_labels_stay_distinct(labels, tmp_path):
    tm.NaiveBayes().fit(["a", "b", "c"], labels).save(tmp_path / "model")
    assert tm.load(tmp_path / "model").predict(["a", "b", "c"]).tolist() == labels


def test_swapped_texts_and_labels_are_refused_before_allocating():
    with pytest.raises(tm.TooLarge, match="swapped"):
        tm.NaiveBayes().fit(["spam"] * 100_001, ["a" * 10**7, *["b"] * 100_000])


@pytest.mark.parametrize(
    "kind", [pd.array, pd.Series, pd.Index, pd.Categorical, lambda ids: array.array("i", ids)]
)
def test_any_flat_array_is_a_document(kind):
    assert list(tm.Corpus([kind([3, 1, 3]), kind([2])])) == [[3, 1, 3], [2]]


def test_signed_ids_are_not_taken_for_padding_in_silence(recwarn):
    assert list(tm.Corpus(np.array([[7, 8, -100], [9, -100, -100]]))) == [[7, 8], [9]]
    assert not recwarn
    with pytest.raises(ValueError, match="-9, -5"):
        tm.Corpus(np.array([[-5, 7, -9, 42]]))


def test_several_texts_as_one_query_are_rejected():
    with pytest.raises(ValueError, match="Use search_many"):
        tm.TfIdf().fit(["red fox", "old dog"]).search(["red fox", "old dog"])


@pytest.mark.parametrize("cell", ["#DIV/0!", "7..5", "?", "n/a"])
def test_a_failed_first_rating_is_no_header(cell, tmp_path):
    (path := tmp_path / "pairs.tsv").write_text(f"a\tb\t{cell}\na\tc\t1\nb\tc\t2\n")
    with pytest.raises(tm.FormatError, match="line 1"):
        tm.KeyedVectors(list("abc"), np.eye(3)).evaluate_similarity(path)


@pytest.mark.parametrize("d", [Dictionary([["b", "a"]]), {"b": 1, "a": 0}])
def test_the_advice_for_a_mapping_of_words_is_right(d):
    counts = scipy.sparse.csr_matrix(np.eye(2))
    with pytest.raises(TypeError, match="For a mapping d, pass ") as caught:
        tm.TfIdf().fit(counts, words=d)
    advised = eval(str(caught.value).partition("pass ")[2].rstrip("."), {"d": d})
    assert tm.TfIdf().fit(counts, words=advised).words_ == ["a", "b"]


def test_a_checkpoint_inside_the_folder_is_no_document(tmp_path):
    for number, text in enumerate(planted_text()):
        (tmp_path / f"{number}.txt").write_text(text)
    model, path = tm.Word2Vec(8, epochs=2, workers=1), tmp_path / "run.checkpoint"
    whole = model.fit(tmp_path).wv.vectors
    model.fit(tmp_path, checkpoint=path, callback=lambda *_: True)
    assert np.array_equal(model.fit(tmp_path, checkpoint=path).wv.vectors, whole)


def test_compat_takes_an_integer_array_for_a_vector_and_lacks_gensim_3_names():
    kv = compat.KeyedVectors(2)
    kv.add_vectors(list("abc"), [[1, 0], [0, 1], [1, 1]])
    assert kv.most_similar(np.array([1, 0]), topn=1)[0][0] == "a"
    for old, new in ("index2word", "index_to_key"), ("vocab", "key_to_index"):
        assert list(getattr(kv, new)) == list("abc")
        with pytest.raises(AttributeError, match=f"no attribute '{old}'"):
            getattr(kv, old)


@pytest.mark.parametrize(
    ("command", "later_step"),
    [
        ("topics a.csv --field text --epochs 2", "LDA.top_words"),
        ("classify a.csv a.csv", "documents.naive_bayes.predict_with_probability"),
    ],
)
def test_a_command_saves_before_anything_else_can_fail(command, later_step, tmp_path, monkeypatch, capsys):
    def run_out(*_):
        raise MemoryError

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(f"textmodels.{later_step}", run_out)
    (tmp_path / "a.csv").write_text("text,label\ncheap pills,a\nmeeting notes,b\n")
    assert main([*command.split(), "-o", "model"]) == 2
    assert "Out of memory." in capsys.readouterr().err
    assert len(tm.load("model").words_) == 4
