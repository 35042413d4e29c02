"""One table, in every format, gives one corpus and one set of metadata."""

import gzip
import io
import json
import pickle
import tarfile
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import textmodels as tm
from textmodels.tables.table import Table

COLUMNS = {
    "title": ["First", "Zweiter Teil", "=1+1", "Last"],
    "body": ['She said "no", twice;\nthen left', "Köln\tund Bonn", "東京 2020", "the end"],
    "year": [1999, 2004, 2020, 7],
    "score": [0.5, None, -2.25, 1e-7],
    "party": ["left", None, "right", "NA"],
    "code": ["007", "010", "123", "000"],
    "won": [True, False, True, True],
}
KEPT = ["year", "score", "party", "code", "won"]
TOKENS = [
    ["first", "she", "said", "no", "twice", "then", "left"],
    ["zweiter", "teil", "köln", "und", "bonn"],
    ["1", "1", "東京", "2020"],
    ["last", "the", "end"],
]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


def workbook(path, rows, at=(0, 0), before=None):
    book = openpyxl.Workbook()
    if before:
        book.active.append(before)
    sheet = book.create_sheet("Data") if before else book.active
    for r, row in enumerate(rows, at[0] + 1):
        for c, value in enumerate(row, at[1] + 1):
            cell = sheet.cell(r, c, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(path)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def tarred(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return path


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def frame():
    return pd.DataFrame(COLUMNS)


def csv(**options):
    return frame().to_csv(index=False, **options)


ROWS = [list(COLUMNS), *(list(record.values()) for record in RECORDS)]
SOURCES = {
    "csv": lambda d: written(d / "t.csv", csv()),
    "semicolons": lambda d: written(d / "t.csv", csv(sep=";").encode("utf-8-sig")),
    "tsv": lambda d: written(d / "t.tsv", csv(sep="\t").encode("utf-16")),
    "gzip": lambda d: written(d / "t.csv.gz", gzip.compress(csv().encode())),
    "xlsx": lambda d: workbook(d / "t.xlsx", ROWS),
    "xlsx with margins": lambda d: workbook(d / "t.xlsx", ROWS, (2, 1), before=["About this file"]),
    "parquet": lambda d: written(d / "t.parquet", frame().to_parquet()),
    "parquet by content": lambda d: written(d / "part-0", frame().to_parquet()),
    "json": lambda d: written(d / "t.json", json.dumps(RECORDS, indent=2)),
    "jsonl": lambda d: written(d / "t.jsonl", "\n".join(map(json.dumps, RECORDS))),
    "zip": lambda d: zipped(d / "t.zip", {"README.txt": "Hello", "data/t.csv": csv(), "__MACOSX/._t": "\0"}),
    "zipped parquet": lambda d: zipped(d / "t.zip", {"t.parquet": frame().to_parquet()}),
    "tar": lambda d: tarred(d / "t.tar.gz", {"t.csv": csv()}),
    "stream": lambda d: io.StringIO(csv()),
    "pandas": lambda d: frame().set_axis([9, 3, 3, 1]),
    "nullable pandas": lambda d: frame().convert_dtypes(),
    "polars": lambda d: pl.DataFrame(COLUMNS),
    "arrow": lambda d: pa.table(COLUMNS),
    "columns": lambda d: COLUMNS,
    "dicts": lambda d: iter(RECORDS),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_format_gives_the_same_corpus_and_metadata(kind, tmp_path):
    corpus = tm.Corpus(SOURCES[kind](tmp_path), field=["title", "body"], keep=KEPT)
    assert list(corpus) == TOKENS
    assert corpus.metadata == {**{name: COLUMNS[name] for name in KEPT}, "_source": range(4)}
    assert [column.dtype.kind for column in corpus.metadata.values()] == list("ifOObi")


@pytest.mark.parametrize("kind", SOURCES)
def test_rows_are_skipped_and_columns_found_by_position(kind, tmp_path):
    field = "title" if kind in ("json", "jsonl", "dicts", "xlsx with margins") else 0
    corpus = tm.Corpus(SOURCES[kind](tmp_path), field=field, keep="year", skip_rows=[0, 2])
    assert list(corpus) == [["zweiter", "teil"], ["last"]]
    assert corpus.metadata == {"year": [2004, 7], "_source": [1, 3]}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_wrong_field_lists_the_columns(kind, tmp_path):
    with pytest.raises(ValueError, match=r"'text'.*'title', 'body'"):
        tm.Corpus(SOURCES[kind](tmp_path), field="text")


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    for path in written(tmp_path / "t.csv", csv(header=False)), workbook(tmp_path / "t.xlsx", ROWS[1:]):
        corpus = tm.Corpus(path, field=[0, 1], keep=[2], header=False)
        assert list(corpus) == TOKENS
        assert corpus.metadata[2].tolist() == COLUMNS["year"]


@pytest.mark.parametrize("row", ["b,2,extra", "b"])
def test_a_row_of_another_width_is_refused(row, tmp_path):
    with pytest.raises(tm.FormatError, match="line 3"):
        tm.Corpus(written(tmp_path / "t.csv", f"text,n\na,1\n{row}\nc,3\n"), field="text")


def test_a_stray_quote_merges_no_rows(tmp_path):
    path = written(tmp_path / "t.tsv", 'text\tn\n"one\t1\ntwo\t2\nthree"\t3\n')
    assert list(tm.Corpus(path, field="text")) == [["one"], ["two"], ["three"]]


def test_an_error_names_the_row_that_the_spreadsheet_shows(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["a", "b", "score"], ["x", "y", 1], ["x", "z", "?"]], (3, 2))
    with pytest.raises(tm.FormatError, match="row 6"):
        tm.KeyedVectors(["x", "y"], np.eye(2)).evaluate_similarity(path)


def test_evaluation_sets_come_in_every_format(tmp_path):
    keys = ["#a", "b", "c", "d"]
    vectors = tm.KeyedVectors(keys, np.random.default_rng(0).normal(size=(4, 3)))
    pairs = pd.DataFrame({"word1": ["#a", "b", "c", "b"], "word2": list("bcdd"), "score": [1, 2.5, 4, 3]})
    expected = vectors.evaluate_similarity(pairs)
    assert expected != vectors.evaluate_similarity(pairs[1:])
    assert expected.coverage == 1
    for path in (
        written(tmp_path / "t.csv", "# rated pairs\n" + pairs.to_csv(index=False)),
        written(tmp_path / "t.parquet", pairs.to_parquet()),
        workbook(tmp_path / "t.xlsx", [["Ratings"], list(pairs), *pairs.to_numpy().tolist()]),
    ):
        assert vectors.evaluate_similarity(path) == expected


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_read_as_a_folder_and_never_unpacked(pack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = pack(tmp_path / "texts", {"b/2.txt": "two\nlines", "a.txt": "one", "c/../../up.txt": "three"})
    corpus = tm.Corpus(path, split="files")
    assert list(corpus)[:2] == [["one"], ["two", "lines"]]
    assert corpus.metadata["_source"].tolist()[:2] == ["a.txt", "b/2.txt"]
    assert list(tmp_path.iterdir()) == [path]
    assert not (tmp_path.parent / "up.txt").exists()


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("t.txt", "a")
        archive.filelist[0].file_size = 1 << 40
    with pytest.raises(tm.FormatError, match="unpack"):
        tm.Corpus(tmp_path / "t.zip")


def test_paragraphs_share_their_record_s_metadata():
    corpus = tm.Corpus(
        {"t": ["a\r\n \r\nb\nc", "", "d"], "n": [5, 6, 7]}, field="t", keep="n", split="paragraphs"
    )
    assert list(corpus) == [["a"], ["b", "c"], [], ["d"]]
    assert corpus.metadata == {"n": [5, 5, 6, 7], "_source": [0, 0, 1, 2]}


def test_metadata_follows_indexing_phrases_and_saving(tmp_path):
    corpus = tm.Corpus(COLUMNS, field="body", keep=KEPT)
    corpus.metadata["tags"] = [["a"], [], ["b", "c"], None]
    corpus.save(tmp_path / "corpus")
    phrased = tm.Phrases(min_count=1).fit_transform(corpus)
    for copy in tm.load(tmp_path / "corpus"), pickle.loads(pickle.dumps(corpus)), tm.Corpus(corpus), phrased:
        assert copy.metadata == corpus.metadata
        copy.metadata["other"] = range(4)
        assert "other" not in corpus.metadata
    for which in [3, 0], slice(1, 3), corpus.metadata["won"], []:
        assert corpus[which].metadata["year"].tolist() == np.array(COLUMNS["year"])[which].tolist()
    with pytest.raises(ValueError, match="has 2 rows, and the table 4"):
        corpus.metadata["short"] = [1, 2]


def test_a_table_prints_and_converts():
    table = Table({"word": ["<b>", "tea"], "weight": [0.5, 12.0]})
    assert repr(table) == "word  weight\n<b>      0.5\ntea       12\n[2 rows]"
    assert "<td>&lt;b&gt;</td>" in table._repr_html_()
    assert pd.DataFrame(table).to_dict("list") == {"word": ["<b>", "tea"], "weight": [0.5, 12.0]}
    with pytest.raises(KeyError, match="It has: 'word', 'weight'"):
        table["words"]


def test_a_kept_column_is_not_replaced_by_the_source():
    with pytest.raises(ValueError, match=r"'_source'.*rename"):
        tm.Corpus({"t": ["a"], "_source": ["nyt"]}, field="t", keep="_source")


def test_whole_decimals_stay_distinct():
    ids = [10**19 + 1, 10**19 + 2]
    table = pa.table(
        {"t": ["a", "b"], "id": [*map(Decimal, ids)], "price": [Decimal("1.50"), Decimal("2.00")]}
    )
    metadata = tm.Corpus(table, field="t", keep=["id", "price"]).metadata
    assert metadata["id"].tolist() == ids
    assert metadata["price"].tolist() == [1.5, 2.0]


def test_a_lower_case_na_is_missing_among_numbers(tmp_path):
    corpus = tm.Corpus(written(tmp_path / "t.csv", "t,n\na,n/a\nb,2\n"), field="t", keep="n")
    assert corpus.metadata["n"].dtype.kind == "f"


def test_every_way_to_add_a_column_is_checked():
    table = Table({"a": [1, 2]})
    table |= {"b": [3, 4]}
    table.setdefault("c", [5, 6])
    assert table.take([1]) == {"a": [2], "b": [4], "c": [6]}
    with pytest.raises(ValueError, match="rows"):
        table |= {"d": [1]}


def test_a_filtered_corpus_has_its_own_metadata():
    corpus = tm.Corpus({"t": ["a b"], "n": [1]}, field="t", keep="n")
    corpus.filter(stop_words=["a"]).metadata["n"][0] = 2
    assert corpus.metadata["n"].tolist() == [1]


def test_only_notices_and_locks_are_left_out_of_a_folder(tmp_path):
    workbook(tmp_path / "a.xlsx", [["t"], ["one"]])
    for name, text in {"~$a.xlsx": "\5Alice", "citations.txt": "t\ntwo\n", "LICENSE-MIT": "Free"}.items():
        written(tmp_path / name, text)
    assert list(tm.Corpus(tmp_path, field="t")) == [["one"], ["two"]]


def test_a_json_list_does_not_split_the_texts_beside_it_into_lines(tmp_path):
    written(tmp_path / "a.txt", "one\ndocument")
    written(tmp_path / "stop_words.json", '["the"]')
    with pytest.raises(ValueError, match=r"a\.txt is plain text among tables"):
        tm.Corpus(tmp_path)


def test_an_arrow_column_is_a_list_of_documents():
    assert list(tm.Corpus(pa.chunked_array([["a b"], [None]]), missing="empty")) == [["a", "b"], []]


def test_a_later_record_may_spell_a_field_in_another_case():
    records = [{"text": "a", "n": 1}, {"Text": "b", "N": 2}]
    corpus = tm.Corpus(records, field="text", keep="n", missing="empty")
    assert list(corpus) == [["a"], ["b"]]
    assert corpus.metadata["n"].tolist() == [1, 2]


def test_evaluation_sets_come_as_json_and_in_archives(tmp_path):
    vectors = tm.KeyedVectors(list("abcd"), np.random.default_rng(0).normal(size=(4, 3)))
    pairs = pd.DataFrame({"score": [1, 2.5, 4, 3], "word1": list("abcb"), "word2": list("bcdd")})
    for path in (
        written(tmp_path / "t.json", pairs.to_json(orient="records", indent=1)),
        written(tmp_path / "t.jsonl", pairs.to_json(orient="records", lines=True)),
        zipped(tmp_path / "t.zip", {"README": "Ratings", "t.csv": pairs.to_csv(index=False)}),
    ):
        assert vectors.evaluate_similarity(path) == vectors.evaluate_similarity(pairs)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_network_s_rows_come_in_an_archive(pack, tmp_path):
    network = tm.BayesianNetwork()
    network.add("rain", ["yes", "no"])
    network.fit(pack(tmp_path / "one", {"t.csv": "rain\nyes\nno\nno\nno\n"}), prior=0)
    assert network.query("rain")["rain"]["yes"] == pytest.approx(0.25)
    with pytest.raises(tm.FormatError, match=r"one table.*a\.csv.*b\.csv"):
        network.fit(pack(tmp_path / "two", {"a.csv": "rain\nyes\n", "b.csv": "rain\nno\n"}))
