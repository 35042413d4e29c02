"""Takes HTML and web addresses out of text. Each pattern takes time in proportion to the text."""

import html
import re
from collections.abc import Callable

_HTML = re.compile(
    r"""
      <!--(?:(?!<!--).)*?-->
    | <(script|style)\b[^<>]*>(?:(?!<(?:script|style)\b).)*?</\1\s*>
    | <(?:!doctype|\?xml)[^<>]*>
    | </?[a-z](?>[\w:-]*)(?:[\s/](?>(?:"[^"<]*"|[^<>])*))?>
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Chinese and Japanese text follows an address without a space.
_URL = re.compile(r'(?i:https?://|ftp://|\bwww\.)[^\s<>"\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]+')
_ENTITY = re.compile(r"&(?:\w{1,32}|#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8});")


def _without_html(text: str) -> str:
    """An entity needs its semicolon, so that "R&D" and "this&notthat" stay as they are."""
    text = _HTML.sub(" ", text) if "<" in text else text
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _without_urls(text: str) -> str:
    return _URL.sub(" ", text) if "://" in text or "ww." in text or "WW." in text else text


STRIPPERS: dict[str, Callable[[str], str]] = {"html": _without_html, "urls": _without_urls}
