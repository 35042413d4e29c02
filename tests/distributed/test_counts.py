"""The models that count give on a cluster what they give on one machine, from any source."""

import gzip
import json
import pickle
import zipfile

import dask.bag
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.clusters import assert_same_tfidf
from tests.support.samples import run_python
from textmodels.distributed import fit, input_splits, reading, segments, tasks

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_pieces")]
TEXTS = ["b a c a", "", "c d é b", "a a e f g", "", "h c b", ""]


@pytest.mark.parametrize("options", [{}, {"min_df": 4, "max_df": 0.2, "max_vocab": 50, "idf": "textbook"}])
def test_tfidf(client, files, options):
    model = tm.TfIdf(**options)
    assert fit(model, files / "text.txt", client) is model
    assert_same_tfidf(model, tm.TfIdf(**options).fit(files / "text.txt"))


@pytest.mark.parametrize("options", [{}, {"weighting": "uniform", "symmetric": False, "max_vocab": 30}])
def test_cooccurrence(client, files, options, monkeypatch):
    monkeypatch.setattr(tm.distributed.counts, "_CELLS_PER_MESSAGE", 500)
    found = fit(tm.Cooccurrence(**options), files / "text.txt", client)
    expected = tm.Cooccurrence(**options).fit(files / "text.txt")
    assert found.words_ == expected.words_
    np.testing.assert_array_equal(found._word_counts, expected._word_counts)
    np.testing.assert_allclose(found.matrix_.toarray(), expected.matrix_.toarray(), rtol=1e-13)


@pytest.mark.parametrize("kind", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("as_bag", [False, True])
def test_naive_bayes(client, files, kind, as_bag):
    path = files / "posts.jsonl"
    source = dask.bag.read_text(path, blocksize=50_000).map(json.loads) if as_bag else path
    found = fit(tm.NaiveBayes(kind=kind), source, client, field="text", label="label")
    corpus, labels = (
        tm.Corpus(path, field="text"),
        [json.loads(r)["label"] for r in path.read_text().split("\n")],
    )
    expected = tm.NaiveBayes(kind=kind).fit(corpus, labels)
    assert (found.words_, found.classes_.tolist()) == (expected.words_, [0, 1, 2, 3])
    np.testing.assert_array_equal(found.predict_proba(corpus), expected.predict_proba(corpus))


def test_every_kind_of_source(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, folder = "\n".join(TEXTS) + "\n", tmp_path / "folder"
    folder.mkdir()
    for i, document in enumerate(TEXTS):
        (folder / f"{i}.txt").write_text(document.replace(" ", "\n"), "utf-8")
        (tmp_path / f"part{i}").write_text(document + "\n", "utf-8")
    (folder / ".hidden").write_text("not this")
    (tmp_path / "t.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "windows").write_text(text, "utf-8-sig", newline="\r\n")
    (tmp_path / "mac").write_text(text, "utf-8", newline="\r")
    (tmp_path / "wide").write_text(text, "utf-16")
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("inside.txt", text)
    urls = [f"file://{folder}", f"file://{tmp_path}/part*", f"zip://*.txt::file://{tmp_path}/t.zip"]
    parts, bag = sorted(tmp_path.glob("part*")), dask.bag.from_sequence(TEXTS, npartitions=7)
    for source in ["folder", "part*", "t.gz", "windows", "mac", "wide", *urls, parts, bag]:
        assert_same_tfidf(fit(tm.TfIdf(), source, client), tm.TfIdf().fit(TEXTS))


def test_the_options_of_corpus(client, tmp_path):
    (path := tmp_path / "t.csv").write_text('id:body\n1:"Cafés\nrunning"\n2\n3:runs', "cp1252")
    options = {"field": "body", "delimiter": ":", "encoding": "cp1252", "missing": "empty"}
    for tokenizer in tm.Tokenizer(stem="english"), "whitespace", str.split:
        expected = tm.TfIdf().fit(tm.Corpus(path, tokenizer=tokenizer, **options))
        assert_same_tfidf(fit(tm.TfIdf(), path, client, tokenizer=tokenizer, **options), expected)


def test_a_bag_of_token_lists_keeps_its_keys(client):
    walks = [[3, 1, 3], [], [2, 1]]
    assert_same_tfidf(fit(tm.TfIdf(), dask.bag.from_sequence(walks), client), tm.TfIdf().fit(walks))


@given(st.text("ab\n", max_size=30), st.integers(1, 8))
def test_segments_hold_each_line_once(tmp_path_factory, text, size):
    (path := tmp_path_factory.getbasetemp() / "lines").write_bytes(text.encode())
    found = []
    for segment in input_splits._segments(segments.SourceFile(str(path), len(text)), size, {}, None):
        segment.copy_to(copy := path.with_name("copy"), numbered=False)
        found += filter(None, [copy.read_bytes()])
    assert b"".join(found) == text.encode()
    assert all(content.endswith(b"\n") for content in found[:-1])


def test_arrays_from_a_message_are_aligned():
    askew = np.frombuffer(bytes(range(13)), np.int32, offset=1)
    [found] = tasks.aligned({"parts": [reading.Part(askew, askew)]})["parts"]
    assert (askew.flags.aligned, found.ids.flags.aligned, found.ids.tolist()) == (False, True, askew.tolist())


def test_a_worker_that_joins_late_imports_what_it_needs_before_its_first_task():
    code = (
        "import pickle, sys; pickle.loads(bytes.fromhex(sys.argv[1])); print('scipy.sparse' in sys.modules)"
    )
    from_the_scheduler = pickle.dumps(pickle.loads(pickle.dumps(tasks.Imports("scipy.sparse"))))
    assert run_python(code, from_the_scheduler.hex()) == "True"


def test_an_error_names_the_file_and_its_true_line(client, tmp_path):
    (path := tmp_path / "bad.txt").write_bytes(b"some good words\n" * 900 + b"caf\xe9\n")
    with pytest.raises(tm.FormatError, match=f"^{path}, line 901: .* encoding="):
        fit(tm.TfIdf(), path, client)


def test_a_workers_warning_reaches_the_user(client):
    with pytest.warns(tm.DataWarning, match="Each document is one token"):
        fit(tm.TfIdf(), dask.bag.from_sequence([["red fox ran"], ["blue jay sang"]]), client)


class Custom(tm.Word2Vec):
    def fit(self, X):
        return super().fit(X)


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (tm.LSI(), {}, TypeError, "LSI cannot .* These can: Word2Vec, FastText, GloVe"),
        (tm.Doc2Vec(), {}, TypeError, "Doc2Vec cannot be fitted on a cluster"),
        (tm.Node2Vec(), {}, TypeError, "Node2Vec cannot"),
        (tm.Item2Vec(), {}, TypeError, "Item2Vec cannot"),
        (tm.BM25(), {}, TypeError, "BM25 cannot"),
        (tm.LabeledLDA(), {}, TypeError, "LabeledLDA cannot"),
        (tm.DMR(covariates=["year"]), {}, TypeError, "DMR cannot"),
        (tm.TfIdf(), {"storage_options": "secret"}, TypeError, "must be a dict, not a str.$"),
        (Custom(), {}, TypeError, "Custom has a fit method of its own"),
        (tm.Word2Vec(objective="softmax"), {}, ValueError, "objective='softmax'"),
        (tm.GloVe(optimizer="gd"), {}, ValueError, "optimizer='gd'"),
        (tm.Word2Vec(epochs=0), {}, ValueError, "epochs"),
        (tm.NaiveBayes(), {}, ValueError, "needs label="),
        (tm.TfIdf(), {"checkpoint": "c"}, ValueError, "has no epochs"),
        (tm.TfIdf(), {"client": "tcp://127.0.0.1:1"}, TypeError, "distributed.Client"),
        (tm.TfIdf(), {"source": "nowhere*"}, FileNotFoundError, "nowhere"),
        (tm.TfIdf(), {"source": [["a"]]}, TypeError, "or a Dask bag"),
        (tm.TfIdf(), {"source": dask.bag.from_sequence(["a", ["b"]])}, TypeError, "one form"),
        (tm.LDA(), {"source": dask.bag.from_sequence([""])}, ValueError, "no words"),
        (tm.Word2Vec(min_count=10**6), {}, ValueError, "the largest count is"),
        (tm.Word2Vec(min_count=1), {"source": dask.bag.from_sequence(["a", "b"])}, ValueError, "two words"),
        (tm.GloVe(min_count=1), {"source": dask.bag.from_sequence(["a", "b"])}, ValueError, "two words"),
    ],
)
def test_refusals(client, files, model, options, error, message):
    with pytest.raises(error, match=message):
        fit(model, **{"source": files / "text.txt", "client": client} | options)
    assert not model.__sklearn_is_fitted__()


def test_the_output_folder_of_another_tool(client, tmp_path):
    """With an empty first file, hidden ones, an odd name, and a long run of records without the field."""
    (tmp_path / ".cache").mkdir()
    records = '{"text": "a b"}\n' * 50 + "{}\n" * 200
    for name in "part?.jsonl", ".part.jsonl", ".cache/part.jsonl":
        (tmp_path / name).write_text(records)
    (tmp_path / "_SUCCESS").touch()
    expected = tm.TfIdf().fit(tm.Corpus(tmp_path, field="text", missing="empty"))
    for source in tmp_path, f"file://{tmp_path}", f"file://{tmp_path}/**/*.jsonl":
        assert_same_tfidf(fit(tm.TfIdf(), source, client, field="text", missing="empty"), expected)
    with pytest.raises(tm.FormatError, match="has columns"):
        fit(tm.TfIdf(), tmp_path / "part?.jsonl", client)


def test_a_missing_label_is_named_in_its_own_file(client, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,x")
    (tmp_path / "b.csv").write_text("text,label\nb,y\nc,\n" + "d,y\n" * 50)
    with pytest.raises(tm.FormatError, match="b.csv, record 2"):
        fit(tm.NaiveBayes(), tmp_path, client, field="text", label="label")


def test_parquet_is_split_by_row_groups(client, files, tmp_path):
    records = [json.loads(line) for line in (files / "posts.jsonl").read_text().split("\n")]
    table = pa.Table.from_pylist(records).append_column("id", [np.arange(len(records))])
    pq.write_table(table, path := tmp_path / "posts.parquet", row_group_size=100)
    planned = input_splits._segments(segments.SourceFile(str(path), 90), 30, {"field": "text"}, None)
    assert len(planned) >= 3 and all(segment.columns == ["text"] for segment in planned)
    assert [group for segment in planned for group in range(segment.start, segment.stop)] == list(range(15))
    for field in "text", 0, ["text", "text"]:
        expected = tm.TfIdf().fit(corpus := tm.Corpus(path, field=field))
        assert_same_tfidf(fit(tm.TfIdf(), path, client, field=field), expected)
    found = fit(tm.NaiveBayes(), path, client, field="text", label="label")
    expected = tm.NaiveBayes().fit(tm.Corpus(path, field="text"), table["label"].to_pylist())
    np.testing.assert_array_equal(found.predict_proba(corpus), expected.predict_proba(corpus))


@pytest.mark.parametrize(("field", "end"), [("text", None), ("txt", None), (None, None), ("text", -9)])
def test_a_parquet_error_is_that_of_one_machine(client, tmp_path, field, end):
    texts = [f"word {i}" for i in range(900)] + [None]
    pq.write_table(pa.table({"text": texts, "id": range(901)}), path := tmp_path / "t.pq", row_group_size=100)
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(tm.FormatError) as here:
        tm.Corpus(path, field=field)
    with pytest.raises(tm.FormatError) as there:
        fit(tm.TfIdf(), path, client, field=field)
    assert str(there.value) == str(here.value)
