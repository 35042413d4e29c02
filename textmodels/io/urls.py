"""URL detection, and redaction of the credentials in a URL for error messages."""

import os
import re
from pathlib import Path

from .._utils.types import PathLike

_URL = re.compile(r"[A-Za-z][\w+.-]+(://|::)")
# `Path` collapses "://" to one separator. A scheme has two or more characters, unlike a Windows drive.
_SCHEME = r"[A-Za-z][\w+.-]+:[/\\]{1,2}+"
# A password may contain any character, so the match extends to the last "@".
_USERINFO = re.compile(_SCHEME + r"([^/:]*:(?!\d+(?:/|$)).*|[^/]*)@", re.DOTALL)


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def redact_url(text: str) -> str:
    """Return `text` without password, token or query string if it is a URL, and unchanged otherwise."""
    return "::".join(split_secrets(link)[0] for link in text.split("::"))


def split_secrets(link: str) -> tuple[str, list[str]]:
    """Return one component of a chained fsspec URL in redacted form, and the redacted strings."""
    if not re.match(_SCHEME, link):
        return link, []
    secrets, is_http = [], link.lower().startswith(("http:", "https:"))
    if userinfo := _USERINFO.match(link):
        user, colon, password = userinfo[1].partition(":")
        if colon or is_http:  # An HTTP server may accept a token as the user name.
            secrets.append(password or user)
            link = f"{link[: userinfo.start(1)]}{f'{user}:' * bool(password)}***{link[userinfo.end(1) :]}"
    path, _, query = link.partition("?")
    if is_http or "=" in query:  # In other URLs "?" is a glob wildcard.
        return path, [*secrets, query]
    return link, secrets


def to_local_path(path: PathLike) -> Path:
    """Return `path` with "~" expanded. Reject a URL, which `open` would quote with its password."""
    name = os.fspath(path)
    if (url := re.match(rf"(\w+::)*{_SCHEME}", name)) and not os.path.isdir(url[0]):
        raise FileNotFoundError(
            f"{redact_url(name)!r:.200} is a URL, but a local path is required. Use a local copy of the "
            "file. Only training on a cluster reads URLs."
        )
    return Path(name).expanduser()
