"""Text from HTTP, FTP and S3 servers that these tests start on loopback."""

import base64
import gzip
import threading
import traceback
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

import textmodels as tm
from tests.support.clusters import assert_same_tfidf
from tests.support.samples import planted_text
from textmodels.distributed import fit, input_splits, segments
from textmodels.distributed.remote import Remote, redact_url

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_pieces")]
TEXTS, PASSWORD = planted_text(200), "s3same"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("served"), "\n".join(TEXTS) + "\n"
    (folder / "t.txt").write_text(text)
    (folder / "t.gz").write_bytes(gzip.compress(text.encode()))
    (folder / "bad.txt").write_bytes(text.encode() + b"caf\xe9\n")
    (folder / "long.txt").write_text(" " * 12_000_000 + text)  # more than two of fsspec's blocks
    (folder / "parts").mkdir()
    for i in range(2):
        (folder / f"parts/{i}.txt").write_text("\n".join(TEXTS[100 * i : 100 * i + 100]))
    with zipfile.ZipFile(folder / "t.zip", "w") as archive:
        archive.writestr("inside.txt", text)
    pq.write_table(pa.table({"text": TEXTS}), folder / "t.parquet", row_group_size=20)
    return folder


class WebHandler(SimpleHTTPRequestHandler):
    """Asks for a password, and knows no ranges."""

    def send_head(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode():
            return self.answer()
        return self.send_error(401)

    def answer(self):
        return super().send_head()

    def log_message(self, *_):
        pass


class RangeHandler(WebHandler):
    def answer(self):
        if not self.headers["Range"]:
            return super().answer()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        content = Path(self.translate_path(self.path)).read_bytes()[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
        return None


@contextmanager
def web_server(handler, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        server.handle_error = lambda *_: None  # A client that has read enough hangs up.
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://ann:{PASSWORD}@127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def ftp_server(folder):
    handler = type("Handler", (FTPHandler,), {"authorizer": DummyAuthorizer(), "auth_failed_timeout": 0})
    handler.authorizer.add_user("ann", PASSWORD, str(folder))
    server, done = FTPServer(("127.0.0.1", 0), handler, IOLoop()), threading.Event()

    def serve():
        while not done.is_set():
            server.serve_forever(timeout=0.05, blocking=False, handle_exit=False)
        server.close_all()

    threading.Thread(target=serve, daemon=True).start()
    yield f"ftp://ann:{PASSWORD}@127.0.0.1:{server.address[1]}"
    done.set()


@pytest.fixture(scope="module")
def roots(folder):
    with (
        web_server(RangeHandler, folder) as http,
        web_server(WebHandler, folder) as plain,
        ftp_server(folder) as ftp,
    ):
        yield {"http": http, "plain": plain, "ftp": ftp, "folder": folder}


@pytest.fixture(scope="module")
def s3(folder):
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    options = {
        "key": "dummy-key",
        "secret": PASSWORD,
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
    }
    system = fsspec.filesystem("s3", **options)
    system.mkdir("texts")
    for name in "t.txt", "t.parquet", "t.zip", "parts/0.txt", "parts/1.txt":
        system.pipe(f"texts/{name}", (folder / name).read_bytes())
    yield options
    server.stop()


@pytest.mark.parametrize(
    ("url", "n_pieces"),
    [
        ("{http}/t.txt", 3),
        ("{http}/t.txt?signature=a*b", 3),
        ("{http}/t.gz", 1),
        ("{plain}/parts/[01].txt", 2),
        ("{http}/t.parquet", 4),
        ("{plain}/long.txt", 1),
        ("{plain}/t.parquet", 1),
        ("{ftp}/t.txt", 3),
        ("{ftp}/parts/*.txt", 4),
        ("{ftp}/t.parquet", 4),
        ("simplecache::{plain}/t.txt", 1),
        ("simplecache::zip://*.txt::file://{folder}/t.zip", 1),
        ("zip://inside.txt::{http}/t.zip", 3),
        ("zip://*::simplecache::{plain}/t.zip", 3),
    ],
)
def test_a_url_gives_the_files_text(client, roots, url, n_pieces, monkeypatch):
    url, options = url.format(**roots), {"field": "text"} if "parquet" in url else {}
    assert_same_tfidf(fit(tm.TfIdf(), url, client, **options), tm.TfIdf().fit(TEXTS))
    monkeypatch.setattr(input_splits, "_SMALLEST", 1)
    planned = input_splits.plan_pieces([Remote(url, {})], options, None, 3)
    assert len(planned) == n_pieces
    assert PASSWORD not in repr(planned)  # Dask logs a failed task's arguments.


def test_s3(client, s3):
    expected = tm.TfIdf().fit(TEXTS)
    for url, options in [
        ("s3://texts/t.txt", {"storage_options": s3}),
        ("s3://texts/parts/*.txt", {"storage_options": s3}),
        ("s3://texts/t.parquet", {"storage_options": s3, "field": "text"}),
        ("zip://*.txt::s3://texts/t.zip", {"storage_options": {"s3": s3}}),
    ]:
        assert_same_tfidf(fit(tm.TfIdf(), url, client, **options), expected)
    assert fit(tm.TfIdf(), "s3://texts/parts", client, storage_options=s3)._documents.shape[0] == 2


def test_no_saved_file_has_the_options(client, s3, tmp_path):
    model = tm.Word2Vec(4, epochs=1, sample=0)
    fit(model, "s3://texts/t.txt", client, storage_options=s3, checkpoint=tmp_path / "c").save(tmp_path / "m")
    assert not any(PASSWORD.encode() in path.read_bytes() for path in [tmp_path / "c", tmp_path / "m"])


@pytest.mark.parametrize(
    ("url", "error", "message"),
    [
        ("{ftp}/none*", FileNotFoundError, r"No file matches 'ftp://ann:\*\*\*@127.0.0.1:\d+/none\*'"),
        ("{ftp}/bad.txt", tm.FormatError, r"^ftp://ann:\*\*\*@127.0.0.1:\d+/bad.txt, line 201"),
        ("{http}/bad.txt?key=s3same", tm.FormatError, r"^http://ann:\*\*\*@127.0.0.1:\d+/bad.txt, line 201"),
        ("{http}/none.txt?key=s3same", FileNotFoundError, "none.txt.*404"),
        ("{http}/none.txt?a='b c'&sig=s3same", FileNotFoundError, "none.txt.*404"),
        ("simplecache::{http}/none.txt", FileNotFoundError, "none.txt.*404"),
        ("zip://none::{http}/t.zip", FileNotFoundError, "No file matches 'zip://none::http"),
    ],
)
def test_an_error_names_the_file_without_its_password(client, roots, url, error, message):
    with pytest.raises(error, match=message) as caught:
        fit(tm.TfIdf(), url.format(**roots), client)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("server", "message"), [("ftp", "530 Authentication failed"), ("http", "401")])
def test_a_wrong_password_is_not_taken_for_a_missing_file(client, roots, server, message):
    url = roots[server].replace(PASSWORD, "mistyped") + "/t.txt"
    with pytest.raises(OSError, match=message) as caught:
        fit(tm.TfIdf(), url, client)
    assert "mistyped" not in "".join(traceback.format_exception(caught.value))


def test_a_missing_package_is_named():
    fsspec.register_implementation("lacking", "lackingfs.System", True, "Install lackingfs for this")
    with pytest.raises(ImportError, match="lacks a package to read 'lacking://a/b'.*Install lackingfs"):
        Remote("lacking://a/b", {}).files()


def test_the_options_are_cut_from_a_file_systems_message():
    class Chatty(fsspec.AbstractFileSystem):
        def __init__(self, **options):
            raise RuntimeError(f"refused {options}")

    fsspec.register_implementation("chatty", Chatty, True)
    with pytest.raises(OSError, match=r"refused {'login': {'token': '\*\*\*'}}"):
        Remote("chatty://a", {"login": {"token": PASSWORD}}).files()


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("sftp://ann:p@ss/w@host:22/t", "sftp://ann:***@host:22/t"),
        ("zip://a@b::https://ann:pw@host/t?sig=1", "zip://a@b::https://ann:***@host/t"),
        ("ftp://ann@x.org:pw@host/t", "ftp://ann@x.org:***@host/t"),
        ("https://token@host/t?a='b c'&sig=1", "https://***@host/t"),
        ("abfs://box@account/t?sig=1", "abfs://box@account/t"),
        ("http://host:80/a@b", "http://host:80/a@b"),
        ("s3://bucket/part?.txt", "s3://bucket/part?.txt"),
    ],
)
def test_redact_url(url, shown):
    assert redact_url(url) == shown


def test_a_file_that_has_shrunk_is_not_read_in_part(tmp_path):
    (tmp_path / "t").write_text("a\nb\n")
    file = segments.SourceFile(str(tmp_path / "t"), 9)
    for segment in segments.WholeFile(file), segments.Lines(file, 3, 3):
        with pytest.raises(OSError, match="had 9 bytes, and now ends at 4"):
            segment.copy_to(tmp_path / "copy", False)
