"""Files behind an fsspec URL. Passwords, signed queries and storage options stay out of every message."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import quote, unquote, urlsplit

from ..io.urls import redact_url, split_secrets

_CACHES = "simplecache::", "filecache::"  # These fetch a whole file before they read any of it.
_WEB = re.compile(r"(\w*cache::)*https?://")
_SHORTEST_SECRET = 3  # Hiding every "1" would only garble a message.


class Remote:
    """A URL as the user gave it. It connects when first used, and again in each task that it is sent to.

    Its files are known by their paths in its file system. A URL that fsspec rebuilds from a path has no host.
    """

    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        self._url, self._options = url, options
        self._connection: tuple[Any, str] | None = None
        self._is_web = bool(_WEB.match(url))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Remote, (self._url, self._options)

    def __repr__(self) -> str:
        return repr(redact_url(self._url))

    def files(self) -> tuple[list[tuple[str, int]], bool]:
        """As `files_of` would list them, with their sizes, and whether they are a folder's."""
        with self._explained():
            system, root = self._connect()
            system.invalidate_cache()
            if in_folder := not self._is_web and system.isdir(root):
                found = system.find(root, detail=True)
            elif (not self._is_web or re.search(r"[*\[]", urlsplit(root).path)) and not system.exists(root):
                found = system.glob(root, detail=True)
                if self._is_web:  # A page of links has no sizes.
                    found = {path: system.info(path) for path in found if found[path]["type"] == "file"}
            else:
                found = {root: system.info(root)}
        hidden = f"/{root}".count("/.")  # A name that starts with a dot is read only if it was asked for.
        paths = [path for path in found if found[path]["type"] == "file" and f"/{path}".count("/.") <= hidden]
        paths.sort(key=lambda path: path.split("/") if in_folder else path)
        if not paths:
            raise FileNotFoundError(f"No file matches {self!r}.")
        return [(path, int(found[path]["size"] or 0)) for path in paths], in_folder

    def url_of(self, path: str) -> str:
        """For messages."""
        if self._is_web:
            return redact_url(path)
        links = redact_url(self._url).split("::")
        at = next(i for i, link in enumerate(links) if "://" in link or i == len(links) - 1)
        start = re.match(r"(\w+://)?([^/]*[@:][^/]*)?", links[at])
        assert start
        return "::".join([start[0] + path, *links[at + 1 :]])

    def name_of(self, path: str) -> str:
        """Without its folders or a web address's query."""
        return (path.partition("?")[0] if self._is_web else path).rpartition("/")[2] or "text"

    def reads_in_part(self, path: str) -> bool:
        """Whether a stretch of the file can be had without all that comes before it."""
        if self._url.startswith(_CACHES):
            return False
        unbuffered = {"cache_type": "none"} if self._is_web else {}
        with self._explained(), self._connect()[0].open(path, "rb", **unbuffered) as file:
            try:
                file.seek(1)
                file.read(1)
            except ValueError:  # from a web server without range requests
                return False
        return True

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        streamed = self._url.startswith("http") and not self.reads_in_part(path)
        how = {"block_size": 0} if streamed else {}
        with self._explained(), self._connect()[0].open(path, "rb", **how) as file:
            yield file

    def _connect(self) -> tuple[Any, str]:
        """Afresh, since a cached file system has old listings, and a connection that may have timed out."""
        from fsspec.core import url_to_fs

        if self._connection is None:
            self._connection = url_to_fs(self._url, **{"skip_instance_cache": True, **self._options})
        return self._connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        explained: Exception
        try:
            yield
            return
        except ImportError as error:
            explained = ImportError(f"A worker lacks a package to read {self!r}. {self._told(error)}")
        except Exception as error:
            kinds = FileNotFoundError, PermissionError, ValueError
            kind = next((kind for kind in kinds if isinstance(error, kind)), OSError)
            explained = kind(f"A worker cannot read {self!r}. {self._told(error.__cause__ or error)}")
        try:
            raise explained
        finally:
            explained.__context__ = None  # The original may hold a secret, and Dask would send it along.

    def _told(self, error: BaseException) -> str:
        of_url = [secret for link in self._url.split("::") for secret in split_secrets(link)[1]]
        # A parser of URLs may show a piece of a secret on its own.
        parts = [part for secret in of_url for part in re.split("[/?#&=@]", secret)]
        secrets = {*of_url, *parts, *_strings_in(self._options)}
        message = f"{type(error).__name__}: {error}"
        for secret in sorted({*secrets, *map(quote, secrets), *map(unquote, secrets)}, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                message = message.replace(secret, "***")
        return message


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings_in(item)
