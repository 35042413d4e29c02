import bz2
import gzip
import io
import json
import lzma

import pytest

import textmodels as tm
from textmodels.io import files

TEXT = "Café au lait\n\nthe last word"
TOKENS = [["café", "au", "lait"], [], ["the", "last", "word"]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="text.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(tm.Corpus(tmp_path / name, **options))

    return read


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(read, compress, encoding, end):
    assert read(compress(TEXT.replace("\n", end).encode(encoding))) == TOKENS
    assert (
        read(
            compress((TEXT + "\n").replace("\n", end).encode(encoding)),
            tokenizer=tm.Tokenizer(pattern=r"\w+"),
        )
        == TOKENS
    )


@pytest.mark.parametrize("block", range(4, 12))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_block_borders_may_fall_anywhere(read, monkeypatch, block, encoding):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    assert read(((TEXT + "\n") * 3).replace("\n", "\r\n").encode(encoding)) == TOKENS * 3


def test_bad_bytes_name_the_file_the_line_and_the_cure(read):
    content = ("plain words\n" * 200_000 + TEXT).encode("cp1252")
    with pytest.raises(tm.FormatError, match=r"text\.txt, line 200001: .*encoding="):
        read(content)
    assert read(content, encoding="cp1252")[-3:] == TOKENS
    assert read(content, errors="replace")[-3] == ["caf", "au", "lait"]


def test_a_bad_byte_just_after_a_buffer_that_ends_in_a_return_has_the_right_line(read):
    with pytest.raises(tm.FormatError, match="line 1025:"):
        read(b"abc def\r" * 1024 + b"\xe9 x\rmore")


def test_an_occasional_nul_in_a_script_of_wide_characters_is_text(read):
    assert len(read("日本語の文章です日本語の文章\0\n" * 300, tokenizer=str.split)) == 300


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT.encode() * 99)[:-20], "cut short"),
        (lzma.compress(TEXT.encode() * 99)[:-20], "cut short"),
        ("café".encode()[:-1], "line 1"),
        ("plain words".encode("utf-16-le"), "UTF-16 without a BOM"),
        (b"PK\3\4....", "archive is damaged"),
    ],
    ids=range(5),
)
def test_what_is_not_whole_text_is_refused(read, content, cause):
    with pytest.raises(tm.FormatError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,"Café, au\nlait"\n2,\n3,the last word\n'),
        ("a.csv", "\ufeffID;Text\r\n1;Café, au lait\r\n\r\n3;the last word"),
        ("a.csv", "sep=|\ntext|id\nCafé au lait|1\n|2\nthe last word|3\n"),
        ("a.csv", "text\nCafé, au lait\n\nthe last word\n"),
        ("a.tsv", 'id\ttext\n1\t"Café au lait\n2\t\n3\tthe "last" word\n'),
        ("a.jsonl", "\n".join(json.dumps({"text": line}) for line in TEXT.split("\n"))),
        ("a.jsonl", "\n".join(json.dumps({"text": tokens}) for tokens in TOKENS)),
    ],
    ids=range(7),
)
def test_records(read, name, content):
    assert read(content, name, field="text") == TOKENS
    assert read(gzip.compress(content.encode()), name + ".gz", field="text") == TOKENS


@pytest.mark.parametrize(
    ("name", "content", "field", "cause"),
    [
        ("a.csv", "id,body\n1,a\n", None, "field=.*'id', 'body'"),
        ("a.jsonl", '{"id": 1, "body": "a"}', None, "field=.*'id', 'body'"),
        ("a.csv", "id,body\n1,a\n", "text", "no field 'text'.*'body'"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "text", "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "text", "line 2: a quote"),
        ("a.jsonl", '{"text": "a"}\n{"text": null}', "text", "line 2.*missing="),
        ("a.jsonl", '{"text": "a"}\n{"text": 3}', "text", "line 2.*not a string"),
        ("a.jsonl", '{"text": "a"}\n{"text"', "text", "line 2: not JSON"),
    ],
    ids=range(8),
)
def test_bad_records_are_named(read, name, content, field, cause):
    with pytest.raises(tm.FormatError, match=cause):
        read(content, name, field=field)


def test_a_cell_may_be_longer_than_the_csv_module_allows(read):
    assert len(read(f'id,text\n1,"{"word " * 100_000}"\n', "a.csv", field="text")[0]) == 100_000


def test_folders_globs_and_lists_of_paths(tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in {"b.txt": "b1\nb2", "a.txt": "a1", "deep/c.txt": "", ".hidden": "no"}.items():
        (tmp_path / name).write_text(text)
    assert list(tm.Corpus(tmp_path)) == [["a1"], ["b1", "b2"], []]
    assert list(tm.Corpus(f"{tmp_path}/*.txt")) == [["a1"], ["b1"], ["b2"]]
    assert list(tm.Corpus([tmp_path / "b.txt", tmp_path / "a.txt"])) == [["b1"], ["b2"], ["a1"]]


def test_real_records_equal_a_plain_reading(data):
    path = data("labelled/movie-reviews-polarity.jsonl.xz")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        expected = [json.loads(line)["text"].split() for line in file]
    assert list(tm.Corpus(path, field="text", tokenizer="whitespace")) == expected


@pytest.mark.parametrize("content", ["\ufeffid,text\n1,Hi there\n", '\ufeff{"text": "Hi there"}\n'])
def test_an_open_stream_of_records_reads_like_its_file(content):
    assert list(tm.Corpus(io.StringIO(content), field="text")) == [["hi", "there"]]


def test_a_title_above_the_header_is_skipped_unless_it_could_be_the_header(read):
    rows = "id;Text\n1;a b\n2;c"
    for title in "Posts of May\n", 'All posts\n\n"as of 3 May";\n;\n':
        assert read((title + rows).encode(), "t.csv", field="text") == [["a", "b"], ["c"]]
    with pytest.raises(tm.FormatError, match="line 1: .*'kind'.* If line 2 is the header, delete"):
        read(b"id,kind\n1,text\n2,picture", "t.csv", field="text")


def test_stray_quotes_in_a_tsv_file_join_no_rows(read):
    assert read('id\ttext\n1\t"a\n2\tb\n3\tc"\n', "a.tsv", field="text") == [["a"], ["b"], ["c"]]
    assert read('id\ttext\n1\t"a\nb"\n', "a.tsv", field="text") == [["a", "b"]]


def test_a_short_row_is_an_error_unless_allowed(read):
    with pytest.raises(tm.FormatError, match="line 2: 2 cells.*missing="):
        read("id,text,label\n1,a\n", "a.csv", field="text")
    assert read("id,text,label\n1,a\n2\n", "a.csv", field="text", missing="empty") == [["a"], []]


def test_options_that_cannot_apply_are_refused(read):
    with pytest.raises(ValueError, match="field="):
        read("a;b", delimiter=";")
    with pytest.raises(ValueError, match="field='text' needs"):
        tm.Corpus(['{"text": "a"}'], field="text")
    with pytest.raises(tm.FormatError, match="BOM says UTF-8"):
        read("\ufeffcafé", encoding="cp1252")
