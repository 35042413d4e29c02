"""`save` follows the extension and replaces only its own kind of file; `load` needs no mmap."""

import errno
import gzip
import mmap
import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

import textmodels as tm
from textmodels import compat

TEXTS = ["red fox runs", "blue jay sings"] * 9
VECTORS = tm.KeyedVectors(["fox", "jay"], [[1, 0], [0, 2]])


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    [("v.txt", b"2 2\nfox 1"), ("v.VEC", b"2 2\nfox 1"), ("v.bin", b"2 2\nfox \0\0\x80?")],
)
@pytest.mark.parametrize("compression", ["", ".gz"])
def test_extension_selects_the_vector_format(name, expected_prefix, compression, tmp_path):
    VECTORS.save(path := tmp_path / (name + compression))
    assert (gzip.decompress if compression else bytes)(path.read_bytes()).startswith(expected_prefix)
    np.testing.assert_array_equal(tm.load(path).vectors, VECTORS.vectors)


def test_format_overrides_the_extension(tmp_path):
    VECTORS.save(tmp_path / "v.bin", format="native")
    assert not tm.load(tmp_path / "v.bin", mmap=True).vectors.flags.writeable


def test_bin_extension_keeps_subwords(tmp_path):
    vectors = tm.FastText(4, min_count=1, buckets=100, epochs=1).fit(TEXTS).wv
    vectors.save(tmp_path / "v.bin")
    np.testing.assert_allclose(tm.load(tmp_path / "v.bin")["foxes"], vectors["foxes"], atol=1e-6)


def test_model_is_compressed_by_extension(tmp_path):
    model = tm.TfIdf().fit(TEXTS)
    for _ in range(2):  # The second call replaces the compressed file.
        model.save(path := tmp_path / "model.safetensors.gz")
    assert b"textmodels" in gzip.decompress(path.read_bytes())
    assert tm.load(path).words_ == model.words_


@pytest.mark.parametrize("name", ["model.txt", "model.csv.gz"])
def test_model_with_a_text_extension_is_rejected(name, tmp_path):
    with pytest.raises(ValueError, match="binary format"):
        tm.TfIdf().fit(TEXTS).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "write_file",
    [lambda path: path.write_text("text,label\n"), lambda path: save_file({"weights": np.ones(2)}, path)],
    ids=["text", "safetensors of another library"],
)
@pytest.mark.parametrize("model", [VECTORS, tm.Corpus(TEXTS), compat.corpora.Dictionary([["a"]])], ids=type)
def test_save_does_not_replace_a_file_of_another_kind(model, write_file, tmp_path):
    write_file(path := tmp_path / "data")
    original = path.read_bytes()
    with pytest.raises(FileExistsError):
        model.save(path)
    assert path.read_bytes() == original


def test_compat_replaces_the_pickle_that_gensim_saved(tmp_path):
    (path := tmp_path / "words.dict").write_bytes(pickle.dumps({"a": 0}))
    compat.corpora.Dictionary([["b"]]).save(path)
    assert compat.corpora.Dictionary.load(path).token2id == {"b": 0}


def test_loading_and_resuming_work_where_mmap_is_denied(tmp_path, monkeypatch):
    def deny_mmap(*args, **kwargs):
        raise OSError(errno.ENODEV, "No such device")

    def fit_model():
        return tm.Word2Vec(4, min_count=1, epochs=2, workers=1).fit(TEXTS, checkpoint=tmp_path / "checkpoint")

    (model := fit_model()).save(tmp_path / "model")
    monkeypatch.setattr(mmap, "mmap", deny_mmap)
    for result in tm.load(tmp_path / "model"), fit_model():
        np.testing.assert_array_equal(result.wv.vectors, model.wv.vectors)
    with pytest.raises(OSError, match="mmap=False"):
        tm.load(tmp_path / "model", mmap=True)
