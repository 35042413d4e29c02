"""Outputs: which files they replace, atomic writes on restrictive file systems, and URL redaction."""

import errno
import os
import time
from pathlib import Path

import numpy as np
import pytest

import textmodels as tm
from textmodels.io import atomic_write, outputs

VECTORS = tm.KeyedVectors(["fox", "jay"], np.eye(2))
TABLE = "document,label,text\n" + "1,x,red fox\n2,y,blue jay\n" * 5
URL = "https://ann:made-up-password@example.invalid/data.txt?signature=made-up-signature"


def fail_if_called(*args, **kwargs):
    raise AssertionError("The command read its input.")


@pytest.mark.parametrize(
    "command",
    [
        "train text.txt -o {}",
        "train text.txt -o {} --stop-words {}",
        "train text.txt -o new --checkpoint {}",
        "topics text.txt -o {}",
        "topics text.txt --rows {}",
        "topics text.txt --report {}",
        "topics text.txt --html {}",
        "classify table.csv -o {}",
        "classify table.csv --cv 2 --rows {}",
        "learn table.csv -o {}",
        "convert model {}",
        "convert model {} --format glove",
        "plot model w1 -o {}",
    ],
)
def test_a_command_rejects_a_file_of_another_kind_before_reading(run, monkeypatch, command):
    Path("table.csv").write_text(TABLE)
    monkeypatch.setattr(tm.Corpus, "_read", fail_if_called)
    monkeypatch.setattr(tm.BayesianNetwork, "learn", fail_if_called)
    for name in "old", "old.csv", "old.txt", "old.bin", "old.safetensors", "old.xml", "old.svg":
        Path(name).write_text(TABLE)
        assert run(command.replace("{}", name))[0] == 2
        assert Path(name).read_text() == TABLE


@pytest.mark.parametrize(
    "command",
    [
        "train text.txt -o new.safetensors --epochs 1",
        "train text.txt -o new.vec.gz --epochs 1",
        "train text.txt -o new.bin --epochs 1 --model fasttext --buckets 100 --vector-size 4",
        "topics text.txt --num-topics 2 --epochs 2 --rows new.csv --report new.html",
        "classify table.csv --cv 2 --rows new.csv -o new",
        "learn table.csv -o new.bif",
        "plot model w1 -o new.svg",
    ],
)
def test_a_command_replaces_its_earlier_output(run, command):
    Path("table.csv").write_text(TABLE)
    assert [run(command)[0], run(command)[0]] == [0, 0]


def test_output_format_follows_the_extension_and_lost_subwords_are_reported(run):
    assert run("train text.txt -o new.safetensors --model fasttext --buckets 100 --epochs 1")[0] == 0
    expected = tm.load("new.safetensors").wv["w1w2"]
    assert run("convert new.safetensors new.bin")[::2] == (0, "")
    np.testing.assert_allclose(tm.load("new.bin")["w1w2"], expected, atol=1e-6)
    assert "has no subwords" in run("convert new.safetensors new.txt")[2]
    assert run("train text.txt -o other.txt --vector-size 3 --epochs 1")[0] == 0
    assert Path("other.txt").read_text().startswith("40 3\n")


def test_a_model_is_saved_natively_if_the_export_cannot_hold_its_keys(run):
    status, _, errors = run("train text.txt -o new.txt --epochs 1 --pattern 'w[0-9]+ w' --min-count 1")
    assert status == 2 and "new.txt.safetensors" in errors
    assert isinstance(tm.load("new.txt.safetensors"), tm.Word2Vec)


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove", "fasttext"])
@pytest.mark.parametrize(
    "content",
    [
        "Chapter 1\nIt was dark.\n",
        "1 2\n2 3\n3 1\n",
        "4 5 6\n7 8 9\n",
        "the 90\nof 41\n",
        "10 20\nsome notes\n",
        "cat\tdog\t7.5\nsun\tmoon\t3.0\n",
    ],
)
def test_an_export_replaces_only_vectors(tmp_path, format, content):
    (path := tmp_path / "file").write_text(content)
    with pytest.raises(FileExistsError, match="is not a file of vectors"):
        VECTORS.save(path, format=format)
    assert path.read_text() == content
    path.write_text("2 2\nold 1 0\nkeys 0 1\n")
    for _ in range(2):
        VECTORS.save(path, format=format)
    assert list(tm.load(path)) == ["fox", "jay"]


@pytest.mark.parametrize("existing_format", ["native", "fasttext"])
def test_plain_vectors_do_not_replace_a_model(tmp_path, existing_format):
    VECTORS.save(tmp_path / "model", format=existing_format)
    with pytest.raises(FileExistsError):
        VECTORS.save(tmp_path / "model", format="word2vec-binary")


def test_network_files_of_other_tools_are_recognized(data, tmp_path):
    paths = [path for path in data("bayesnets").glob("*/*") if path.suffix != ".evid"]
    assert [path.name for path in paths if not outputs.NETWORK.matches(path)] == ["pgmpy-grid4x4.uai"]
    for content in "*Vertices 2\n1 a\n", "<?xml version='1.0'?><project/>", "network notes\n":
        (tmp_path / "file").write_text(content)
        assert not outputs.NETWORK.matches(tmp_path / "file")


def test_concurrent_saves_keep_each_others_temporary_files(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with atomic_write.atomic_write(path := tmp_path / "file") as outer:
        outer.write(b"outer")
        with atomic_write.atomic_write(path) as inner:
            inner.write(b"inner")
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"outer", ["file"])


def test_a_temporary_file_of_another_host_is_removed_after_an_hour(tmp_path):
    recent, stale = (tmp_path / f".textmodels-00000000-99999999-{digit * 12}.tmp" for digit in "ab")
    for path, age in (recent, 3000), (stale, 4000), (tmp_path / ".notes.tmp", 4000):
        path.touch()
        os.utime(path, (time.time() - age,) * 2)
    VECTORS.save(tmp_path / "model")
    assert set(os.listdir(tmp_path)) == {recent.name, ".notes.tmp", "model"}


@pytest.mark.parametrize(("function", "code"), [("chmod", errno.EPERM), ("fsync", errno.EINVAL)])
def test_saving_works_where_the_file_system_denies_a_call(tmp_path, monkeypatch, function, code):
    def deny(*args):
        raise OSError(code, os.strerror(code))

    (path := tmp_path / "model").touch(0o600)
    mode = path.stat().st_mode
    monkeypatch.setattr(os, function, deny)
    VECTORS.save(path)
    assert (list(tm.load(path)), path.stat().st_mode) == (["fox", "jay"], mode)


def test_a_blocked_rename_is_retried_until_a_timeout(tmp_path, monkeypatch):
    def replace(source, target):
        if sum(delays) < blocked_seconds:
            raise PermissionError(errno.EACCES, "Access is denied")
        real_replace(source, target)

    delays, blocked_seconds, real_replace = [], 3, os.replace
    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(time, "sleep", delays.append)
    VECTORS.save(path := tmp_path / "model")
    blocked_seconds = 1000
    with pytest.raises(PermissionError, match="open in another program"):
        tm.KeyedVectors(["new"], [[1]]).save(path)
    assert (list(tm.load(path)), os.listdir(tmp_path)) == (["fox", "jay"], ["model"])


@pytest.mark.parametrize("convert", [str, Path])
@pytest.mark.parametrize(
    "call",
    [
        tm.load,
        tm.KeyedVectors.load,
        tm.Word2Vec.load,
        tm.Corpus,
        tm.Graph,
        tm.BayesianNetwork.load,
        tm.BayesianNetwork.learn,
        VECTORS.save,
        VECTORS.evaluate_similarity,
        lambda path: tm.Corpus.from_events(path, session=0, item=1),
        lambda path: tm.GloVe().fit(["a b"], checkpoint=path),
    ],
)
def test_errors_do_not_show_the_credentials_of_a_url(call, convert):
    with pytest.raises((OSError, ValueError)) as error:
        call(convert(URL))
    assert "made-up" not in str(error.value) and "example.invalid" in str(error.value)


@pytest.mark.parametrize(
    "command",
    ["train {} -o new", "train text.txt -o {}", "similar {} w1", "infer {}", "demo {}", "convert model {}"],
)
def test_commands_do_not_show_the_credentials_of_a_url(run, command):
    status, _, errors = run(command.format(URL))
    assert status == 2 and "made-up" not in errors and "example.invalid" in errors
