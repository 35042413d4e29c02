import gzip
import pickle
import sys

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.samples import run_python
from textmodels.io import files

FORMATS = ["word2vec", "word2vec-binary", "glove"]
load = tm.KeyedVectors.load


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "vectors").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "vectors"

    return write


def assert_same(ours, keys, vectors):
    assert list(ours) == list(keys)
    assert ours.vectors.tobytes() == np.asarray(vectors, np.float32).tobytes()


def by_gensim(path, format, **settings):
    flags = {"binary": format == "word2vec-binary", "no_header": format.startswith("glove")}
    peer = gensim.models.KeyedVectors.load_word2vec_format(path, **flags, **settings)
    return peer.index_to_key, peer.vectors


def test_real_files_read_as_in_gensim(data):
    paths = sorted(data("vectors").glob("*/*"))
    assert len(paths) >= 9
    for path in paths:
        if path.name == "lee_fasttext.bin":
            rounded = load(path.with_suffix(".vec"))
            np.testing.assert_allclose(load(path)[rounded], rounded.vectors, atol=1e-3)
        elif path.name.startswith("pang_lee"):
            with pytest.raises(tm.FormatError, match=r"row \d+: .* errors="):
                load(path)
            assert_same(
                load(path, errors="backslashreplace"), *by_gensim(path, "", unicode_errors="backslashreplace")
            )
            assert len(load(path, errors="replace")) == len(load(path, errors="ignore")) == 1694
        else:
            assert_same(tm.load(path), *by_gensim(path, path.parent.name))
            assert_same(load(path, limit=7), *by_gensim(path, path.parent.name, limit=7))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2"])
def test_any_float_comes_back_exactly(tmp_path, format, suffix, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    rng = np.random.default_rng(0)
    bits = rng.integers(2**32, size=(300, 20), dtype=np.uint32).view(np.float32)
    edges = [[0, -0.0, 1, 10, 1e-45, 3.4028235e38, 1e9, 0.1, 999999.94, 1e-4] * 2]
    vectors = np.vstack([np.where(np.isfinite(bits), bits, 0), rng.normal(size=(300, 20)), edges])
    kv = tm.KeyedVectors(["5", "a\x85", "b\xa0c", "\u2028d", *(f"é{i}" for i in range(597))], vectors)
    kv.save(path := tmp_path / f"vectors{suffix}", format=format)
    assert_same(load(path), kv, kv.vectors)
    assert_same(kv, *by_gensim(path, format))


@given(
    st.lists(
        st.from_regex(r"[-+]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE]-?[01]?[0-9])?", fullmatch=True),
        min_size=1,
    )
)
def test_numbers_read_as_in_python(tmp_path_factory, numbers):
    numbers = [number if abs(float(number)) < 1e38 else "1" for number in numbers]
    (path := tmp_path_factory.getbasetemp() / "numbers").write_text("key " + " ".join(numbers))
    assert_same(load(path), ["key"], [list(map(float, numbers))])


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().encode("utf-16"),
        lambda text: text.replace(" -", "\t-").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_as_people_save_them(file, header, saved):
    kv = load(file(saved(header + "san jose 0.5 -1\n. . . 1e-1 2\n1984 3 4\n")))
    assert_same(kv, ["san jose", ". . .", "1984"], [[0.5, -1], [0.1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 1 2\n", "says 3 rows, and the file has 2"),
        ("1 2\na 1 2\nb 1 2\n", "says 1 rows, and the file has 2"),
        ("999999999999 300\n" + "a" * 23, "says 999,999,999,999 rows"),
        ("2 999999999999\na 1 2\n", "a vector has 1 to"),
        ("2 3\na 1 2 3\nnew 1 2", "line 3: expected 3 numbers after 'new', found 2. The file may be cut"),
        ("2 3\na 1 2\nb 1 2\n", "line 2: expected 3 numbers after 'a', found 2"),
        ("2 1\na 0.5 2\nb 1 2\n", "line 2: expected 1 numbers after 'a', found 2"),
        ("a 1 2\nb 1 2\nc 0,5 2\n", "line 3: '0,5', after 'c', is not a number. .* points"),
        (b"2 1\na \0\0\0\0\nb \0\0", "row 2: .* cut short"),
        (b"2 1\na \0\0\0\0\0\0\0\0\nb \0\0\0\0\0\0\0\0\n", "row 2: this is no key"),
        (pickle.dumps({"a": [1.0]}), "pickle"),
        ("<!DOCTYPE html>\n<p>404", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\nsize 5\n", "Git LFS"),
        ("just some words\n", "not a file of vectors"),
        ("", "empty"),
    ],
)
def test_a_bad_file_names_its_fault(file, content, message):
    with pytest.raises(tm.FormatError, match=message):
        load(file(content))


@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_keys_cut_in_mid_character_stay_apart(file, errors):
    path = file(b"3 1\nab\xe2\x80 1\nab\xe3\x81 2\nab 3\n")
    with pytest.raises(tm.FormatError, match="row 1: .* errors="):
        load(path)
    kv = load(path, errors=errors)
    assert (len(set(kv)), kv["ab"], kv["ab\\xe3\\x81"]) == (3, 3, 2)


@pytest.mark.parametrize(
    ("content", "message", "keys"),
    [
        ("a 1\nb 2\na 3\nc 4\n", "repeat a key, such as 'a'", {"a": 1, "b": 2, "c": 4}),
        ("2 1\nwindows 95 1\nb 2\n", "a number too many", {"windows 95": 1, "b": 2}),
        ("a 1\nb -Inf\n", "'b' holds NaN or infinity", {"a": 1, "b": -np.inf}),
    ],
)
def test_doubtful_rows_warn(file, content, message, keys):
    with pytest.warns(tm.DataWarning, match=message):
        assert_same(load(file(content)), keys, list(keys.values()))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("keys", [["san jose"], ["a\nb"], [""], ["\udc80"], [7, "7"]])
def test_export_refuses_what_only_our_format_holds(tmp_path, format, keys):
    kv = tm.KeyedVectors(keys, np.ones((len(keys), 2)))
    kv.save(path := tmp_path / "vectors")
    with pytest.raises(ValueError, match="format cannot"):
        kv.save(path, format=format)
    assert list(load(path)) == keys


def test_tiny_binary_files_are_not_taken_for_text(file):
    rows = np.frombuffer(b"7a\x80?bc\x90>de\xa0?fg\xb0?", np.float32).reshape(2, 2)
    tm.KeyedVectors(["a", "b"], rows).save(path := file(""), format="word2vec-binary")
    assert_same(load(path), "ab", rows)


def test_our_own_format_compressed(file, tmp_path):
    tm.KeyedVectors([1, 2], np.eye(2)).save(tmp_path / "plain")
    path = file(gzip.compress((tmp_path / "plain").read_bytes()))
    assert_same(load(path, limit=1), [1], [[1, 0]])
    for make in lambda: path, lambda: file("a 1 2\n"):
        with pytest.raises(ValueError, match="cannot be mapped"):
            load(make(), mmap=True)


@pytest.mark.parametrize("format", FORMATS)
@given(place=st.floats(0, 1), cut=st.integers(0, 9), inserted=st.binary(max_size=3))
@pytest.mark.filterwarnings("ignore::textmodels.DataWarning")
def test_a_damaged_file_gives_vectors_or_a_format_error(tmp_path_factory, format, place, cut, inserted):
    (path := tmp_path_factory.getbasetemp() / "v").unlink(missing_ok=True)
    tm.KeyedVectors(["a", "b", "c"], np.eye(3) / 7).save(path, format=format)
    at = int(place * len(content := path.read_bytes()))
    path.write_bytes(content[:at] + inserted + content[at + cut :])
    try:
        assert 1 <= len(load(path)) <= 4
    except tm.FormatError as error:
        assert str(path) in str(error)


def test_to_gensim_and_back():
    kv = tm.Word2Vec(4, min_count=1, sample=0).fit(["a b c a b a a"]).wv
    peer = kv.to_gensim()
    assert [key for key, _ in peer.most_similar("a")] == [key for key, _ in kv.most_similar("a")]
    assert peer.get_vecattr("a", "count") == 4
    assert_same(back := tm.KeyedVectors.from_gensim(peer), kv, kv.vectors)
    assert back.counts.tolist() == [4, 2, 1] and not np.shares_memory(peer.vectors, kv.vectors)
    assert tm.KeyedVectors([1, 0], np.eye(2)).to_gensim()["1"].tolist() == [1, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_mapped_vectors_stay_shared(tmp_path):
    tm.KeyedVectors(range(10_000), np.ones((10_000, 2500), np.float32)).save(tmp_path / "v")
    code = f"""
        import textmodels as tm
        private = lambda: int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]) / 1000
        tm.KeyedVectors([0], [[1.0]]).most_similar(0)
        before = private()
        kv = tm.load({str(tmp_path / "v")!r}, mmap=True)
        kv.most_similar(5), kv.nearest([1, 2]), kv.similarity(1, 2)
        print(private() - before)
    """
    assert float(run_python(code)) < 15  # MB, of the file's 100


def test_new_vectors_leave_no_stale_norms():
    kv = tm.KeyedVectors(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    assert kv.most_similar("a")[0][0] == "b"
    kv.vectors = [[1, 0], [0, 1], [9, 0]]
    assert kv.most_similar("a")[0] == ("c", 1)


def test_a_vocabulary_with_counts_is_not_loaded_as_vectors(file, tmp_path):
    with pytest.raises(tm.FormatError, match="vocabulary with counts"):
        load(file("the 90\nof 41\n1984 12\nfox 7\njay 7\n"))
    vectors = tm.KeyedVectors(list("abcdef"), np.arange(6)[:, None])
    for _ in range(2):
        vectors.save(tmp_path / "integers", format="glove")
    assert_same(load(tmp_path / "integers"), vectors, vectors.vectors)


@pytest.mark.parametrize(
    "content",
    [
        '"V1" "V2"\n"fox" 0.5 1\n"new york" 2 3\n"5\\"" 4 5\n',
        '"fox"\t0.5\t1\n"new york"\t2\t3\n"5"""\t4\t5\n',
        '"word" "X1" "X2"\n"1" "fox" 0.5 1\n"2" "new york" 2 3\n"3" "5\\"" 4 5\n',
    ],
)
def test_keys_that_r_quoted_are_unquoted(file, content):
    assert_same(load(file(content)), ["fox", "new york", '5"'], [[0.5, 1], [2, 3], [4, 5]])


def test_quotes_are_kept_unless_every_key_has_them(tmp_path):
    tm.KeyedVectors(['"a"', "a"], np.eye(2)).save(path := tmp_path / "vectors.txt")
    assert list(load(path)) == ['"a"', "a"]
    with pytest.raises(ValueError, match="Every key is in double quotes"):
        tm.KeyedVectors(['"a"', '"b"'], np.eye(2)).save(path)
