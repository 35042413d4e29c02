"""Input of another kind is rejected, and legitimate input that resembles it is not."""

from pathlib import Path

import numpy as np
import pytest

import textmodels as tm

RNG = np.random.default_rng(0)
DENSE_COUNTS = RNG.poisson(20, (12, 12))
COUNT_MATRICES = {
    "symmetric": DENSE_COUNTS + DENSE_COUNTS.T,
    "triangular": np.triu(DENSE_COUNTS),
    "documents by terms": RNG.poisson(0.4, (40, 30)),
    "users by items": (RNG.random((40, 10)) < 0.8).astype(int),
    "nested lists": RNG.poisson(0.4, (40, 30)).tolist(),
}
STAR_WALKS = np.where(np.arange(10) % 2, RNG.integers(1, 9, (40, 10)), 0)


@pytest.fixture
def file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts").mkdir()
    for name in "posts/a.md", "posts/b.md", "101", "102", "103":
        Path(name).write_text("the heron waits")
    return ["posts/a.md", "posts/b.md"]


@pytest.mark.parametrize("name", COUNT_MATRICES)
@pytest.mark.parametrize("model", [tm.Word2Vec(), tm.GloVe(), tm.PMIEmbedding(), tm.Item2Vec()], ids=repr)
def test_a_count_matrix_is_not_read_as_sequences(model, name):
    with pytest.raises((ValueError, TypeError), match="Cooccurrence.from_matrix"):
        model.fit(COUNT_MATRICES[name])


def test_nested_lists_of_counts_are_not_documents():
    with pytest.raises(ValueError, match="csr_matrix"):
        tm.LDA(2).fit(COUNT_MATRICES["nested lists"])


@pytest.mark.parametrize(
    "rows",
    [STAR_WALKS, RNG.integers(4, size=(30, 30)), RNG.zipf(1.3, (50, 20)) % 1000 - 1, np.array([[0, 1]] * 30)],
    ids=["star graph", "four symbols", "ranked ids", "one pair"],
)
def test_sequences_with_a_frequent_id_0_are_accepted(rows):
    assert list(tm.Corpus(rows)) == [[item for item in row if item >= 0] for row in rows.tolist()]


@pytest.mark.parametrize("rows", [[[4, -7], [-3, 4]], [[5, -(2**40)], [5, 6]]])
def test_signed_ids_are_rejected_in_an_array_and_kept_in_lists(rows):
    with pytest.raises(ValueError, match="array.tolist"):
        tm.Corpus(np.array(rows))
    assert list(tm.Corpus(rows)) == rows


def test_file_names_are_rejected(file_names):
    model = tm.NaiveBayes().fit(["heron", "posts"], [0, 1])
    unresolved = [f"elsewhere_{index}.txt" for index in range(3)]
    for names in file_names, file_names[:1], ["posts", *file_names], ["101", "102", "103"], unresolved:
        for read in tm.Corpus, lambda documents: model.partial_fit(documents, [0]):
            with pytest.raises(ValueError, match="file names"):
                read(iter(names))
    assert list(tm.Corpus(map(Path, file_names), split="files")) == [["the", "heron", "waits"]] * 2
    assert tm.Corpus({"text": file_names}, field="text")[0] == ["posts", "a", "md"]


@pytest.mark.parametrize(
    "name", ["s3://bucket/a.jsonl.gz", "https://127.0.0.1/a.txt?v=1", "posts/*.txt", "archive/2020"]
)
def test_urls_globs_and_directories_are_rejected(file_names, name):
    Path("archive/2020").mkdir(parents=True)
    with pytest.raises(ValueError, match="file names"):
        tm.TfIdf().fit([name])


def test_urls_of_pages_are_text():
    assert tm.Corpus([f"https://127.0.0.1/page{index}.html" for index in range(3)])[2][-2] == "page2"


def test_a_query_is_text_unless_several_files_are_listed(file_names):
    model = tm.NaiveBayes().fit(["heron", "posts md txt"], [0, 1])
    for texts in file_names[:1], file_names[:1] * 2, [*file_names, "posts"], ["a.txt", "b.txt", "c.txt"]:
        assert model.predict(texts).tolist() == [1] * len(texts)
    assert model.predict(["~\0 posts"]).tolist() == [1]
    assert tm.Phrases().fit(["heron waits"]).transform(file_names[:1])[0] == ["posts", "a", "md"]
    with pytest.raises(ValueError, match="file names"):
        model.predict(file_names)


def test_square_sliding_windows_are_sequences():
    windows = [list(range(start, start + 5)) for start in range(5)]
    assert list(tm.Corpus(windows)) == windows


def test_text_that_equals_a_file_name_is_accepted(file_names):
    model = tm.BM25().fit([file_names[0], "other text", "more text"])
    assert model.search(file_names[0])[0][0] == 0
    assert len(tm.Corpus(["101"])) == len(tm.Corpus(["posts"])) == 1


@pytest.mark.parametrize(
    "make_arguments",
    [
        lambda url: {"source": url},
        lambda url: {"source": [Path(url)]},
        lambda url: {"source": [url], "split": "files"},
        lambda url: {"source": [url], "field": "text"},
    ],
)
def test_errors_omit_the_password_of_a_url(make_arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((OSError, ValueError), match=r"user:\*\*\*") as caught:
        tm.Corpus(**make_arguments("ftp://user:placeholder@127.0.0.1/a.txt"))
    assert "placeholder" not in str(caught.value)
