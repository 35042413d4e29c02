"""kill -9 and a full disk, in real processes."""

import os
import signal
import sys
import tempfile

import numpy as np
import pytest

import textmodels as tm
from tests.support.networks import grid
from tests.support.samples import run_python
from textmodels.io.temporary import temporary_directory

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and limits"),
]

# A child runs the same call again and again. It dies at the n-th call or return in the code that runs
# epochs and writes files, for ever larger n, until a run gets through.
KILLED_RUNS = """
    import os, signal, sys
    import textmodels as tm
    from tests.support.samples import planted_rows, several_threads
    os.chdir(sys.argv[1])
    corpus, make = tm.Corpus(planted_rows(12_000, 40, size=100)), lambda: eval(sys.argv[2])
    with several_threads():
        make().fit(corpus).save("unbroken")

    def run(events):
        def count(frame, event, function):
            nonlocal events
            name = frame.f_code.co_filename
            events -= name.endswith(("epochs.py", "checkpoint.py", "atomic_write.py", "container.py"))
            if events < 0:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(count)
        make().fit(corpus, checkpoint="checkpoint").save("model")

    for kills in range(200):
        if not (child := os.fork()):
            run(7 + 37 * kills)
            os._exit(0)
        if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
            break
    print(status, kills)
"""


@pytest.mark.parametrize(
    "model",
    [
        "tm.Word2Vec(8, epochs=6, deterministic=True, workers=2)",
        "tm.GloVe(8, epochs=6, workers=2)",
        "tm.LDA(4, epochs=6, max_df=1.0, workers=2)",
    ],
)
def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bytes(model, tmp_path):
    status, kills = map(int, run_python(KILLED_RUNS, tmp_path, model).split())
    assert status == 0 and kills > 10
    assert (tmp_path / "model").read_bytes() == (tmp_path / "unbroken").read_bytes()


SAVES = {
    "model": "vectors.save(path)",
    "vectors.txt.gz": "vectors.save(path)",
    "network.bif": "grid(20).save(path)",
}


@pytest.mark.parametrize("name", SAVES)
@pytest.mark.parametrize("reaction", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_the_old_file_outlives_a_save_that_stops_half_way(name, reaction, tmp_path):
    code = f"""
        import os, resource, signal, sys
        import numpy as np
        import textmodels as tm
        from tests.support.networks import grid
        path, vectors = sys.argv[1], tm.KeyedVectors(range(999), np.random.default_rng(0).random((999, 50)))
        sys.dont_write_bytecode = True
        if not (child := os.fork()):
            signal.signal(signal.SIGXFSZ, signal.{reaction})
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
            try:
                {SAVES[name]}
            except OSError as error:
                print(error, flush=True)
            os._exit(0)
        print(os.waitpid(child, 0)[1] & 127)
    """
    (grid(2) if name.endswith(".bif") else tm.KeyedVectors(["old"], [[1]])).save(path := tmp_path / name)
    old_content = path.read_bytes()
    said = run_python(code, path)
    assert said == str(int(signal.SIGXFSZ)) if reaction == "SIG_DFL" else f"cannot write {path}" in said
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, old_content)]


@pytest.mark.parametrize("lacking", [None, "O_TMPFILE", "link"])
def test_a_replaced_file_keeps_its_mode_on_any_system(lacking, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    if lacking == "link":
        monkeypatch.setattr(os, "link", refuse)
    elif lacking:
        monkeypatch.delattr(os, lacking)
    (path := tmp_path / "private").touch(0o600)
    tm.KeyedVectors(["a"], np.ones((1, 2))).save(path)
    assert (list(tm.load(path)), path.stat().st_mode & 0o777, os.listdir(tmp_path)) == (
        ["a"],
        0o600,
        ["private"],
    )


@pytest.mark.parametrize("has_o_tmpfile", [True, False])
def test_the_next_save_removes_the_temporary_file_of_a_killed_one(has_o_tmpfile, tmp_path):
    code = f"""
        import os, signal, sys
        import textmodels as tm
        if not (child := os.fork()):
            if not {has_o_tmpfile}:
                del os.O_TMPFILE
            os.replace = lambda *args: os.kill(os.getpid(), signal.SIGKILL)
            tm.KeyedVectors(["a"], [[1]]).save(sys.argv[1])
        os.waitpid(child, 0)
    """
    run_python(code, tmp_path / "model")
    assert len(os.listdir(tmp_path)) == 1
    tm.KeyedVectors(["b"], [[1]]).save(tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]


def test_the_temporary_directory_of_a_killed_process_is_removed(tmp_path, monkeypatch):
    code = """
        import os
        from textmodels.io.temporary import temporary_directory
        with temporary_directory() as directory:
            (directory / "copy").touch()
            os._exit(0)
    """
    run_python(code, TMPDIR=str(tmp_path))
    assert len(os.listdir(tmp_path)) == 1
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with temporary_directory() as first, temporary_directory() as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert not os.listdir(tmp_path)
