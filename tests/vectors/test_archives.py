"""Vector files in archives, and those with a row too many or a column too few."""

import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

import textmodels as tm
from textmodels.io import archives

TEXT = b"elm 0.5 0.25\noak 1.5 2.5\n"


def archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, content in files.items():
                zipped.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as tarred:
            for name, content in files.items():
                (entry := tarfile.TarInfo(name)).size = len(content)
                tarred.addfile(entry, io.BytesIO(content))
    return path


@pytest.fixture(params=["v.zip", "v.tar", "v.tar.gz"])
def path(request, tmp_path):
    return tmp_path / request.param


def assert_is_text(kv):
    assert (list(kv), kv.vectors.tolist()) == (["elm", "oak"], [[0.5, 0.25], [1.5, 2.5]])


@pytest.mark.parametrize("content", [TEXT, gzip.compress(TEXT), TEXT.decode().encode("utf-16")], ids=range(3))
def test_the_only_vectors_in_an_archive(path, content):
    archive(path, {"README": b"Trees, by a forester.", "__MACOSX/._v": TEXT, "out/v": content})
    assert_is_text(tm.load(path))
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_one_of_several_is_chosen_by_name(path):
    archive(path, {"1.txt": b"elm 1.5 2.5\n", "2d.txt": TEXT})
    with pytest.raises(tm.FormatError, match=r"'1.txt', '2d.txt'. Choose one with member="):
        tm.load(path)
    with pytest.raises(tm.FormatError, match=r"no member '3d\.txt'"):
        tm.KeyedVectors.load(path, member="3d.txt")
    assert_is_text(tm.KeyedVectors.load(path, member="2d.txt"))


def test_an_error_names_the_member(path):
    with pytest.raises(tm.FormatError, match=r"member 'v', line 3"):
        tm.KeyedVectors.load(archive(path, {"v": TEXT + b"ash 1.5\n"}))


def test_an_archive_that_is_cut_short(path):
    rows = b"".join(b"w%d %d.5 1.5\n" % (i, i**3) for i in range(5000))
    path.write_bytes(archive(path, {"v": rows}).read_bytes()[:15_000])
    with pytest.raises(tm.FormatError, match="cut short"):
        tm.KeyedVectors.load(path)


@pytest.mark.parametrize("name", ["v.zip", "v.tar.gz"])
def test_an_archive_that_unpacks_past_the_limit(name, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ANY_EXPANSION_UP_TO", 1000)
    with pytest.raises(tm.FormatError, match="over 200 times its size"):
        tm.KeyedVectors.load(archive(tmp_path / name, {"v": TEXT + b"\n" * 10**6}))


@pytest.mark.parametrize("names", [b"word 0 1", b"word\t1\t2", b"V1 V2", b'"word" "dim_1" "dim_2"\r'])
def test_a_row_of_column_names_is_no_vector(names, tmp_path):
    (path := tmp_path / "v").write_bytes(names + b"\n" + TEXT)
    assert_is_text(tm.load(path))


@pytest.mark.parametrize("number", ["%.8f", "%.18e", "%g"])
def test_rows_without_keys_are_refused(number, tmp_path):
    np.savetxt(path := tmp_path / "v", np.random.default_rng(0).normal(size=(30, 4)), number, "\t")
    with pytest.raises(tm.FormatError, match="without keys"):
        tm.KeyedVectors.load(path)


@pytest.mark.parametrize(("last", "is_read"), [(b"<unk>", True), (b"ash", False)])
def test_only_stanfords_unk_row_may_be_uncounted(last, is_read, tmp_path):
    (path := tmp_path / "v").write_bytes(b"2 2\n" + TEXT + last + b" 0.5 0.5\n")
    if is_read:
        assert list(tm.load(path)) == ["elm", "oak", "<unk>"]
    else:
        with pytest.raises(tm.FormatError, match="says 2 rows"):
            tm.load(path)


@pytest.mark.parametrize("first", [b"a 0 1", b"a 1 2", b"250.001 0.5 0.5"])
def test_a_first_row_that_is_a_vector_is_kept(first, tmp_path):
    (path := tmp_path / "v").write_bytes(first + b"\n401.901 0.5 0.5\n")
    assert len(tm.load(path)) == 2


def test_a_list_of_counts_is_not_chosen_for_the_vectors(path):
    archive(path, {"vocab": b"the 100\nof 50\n", "vectors": b"0.12 0.25 0.5\n-0.31 0.2 0.1\n"})
    with pytest.raises(tm.FormatError, match=r"'vectors'.* without keys"):
        tm.load(path)
