"""Which characters make words, for the scanner and for its twin in Python."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from .._ext.text.scan import Kind
from .normalization import SOFT_HYPHEN

_WORD = re.compile(  # Python before 3.11.5 matches a possessive group wrongly, so this one is atomic.
    b"%c(?>(?:[%c%c]++|%c%c)*)" % (Kind.LETTER, Kind.LETTER, Kind.MARK, Kind.APOSTROPHE, Kind.LETTER)
)
_LAST_PLANE = 0xE0200  # Nothing past here is a letter, a digit or a mark, nor anything in planes 4 to 13.


def words_in(text: str, joins_soft_hyphen: bool) -> Iterator[str]:
    """Runs of letters, digits, `_` and the marks that follow them, with inner apostrophes."""
    kinds = word_kinds(ord(max(text, default=" ")), joins_soft_hyphen)
    spans = _WORD.finditer(bytes(kinds[min(ord(character), len(kinds) - 1)] for character in text))
    return (text[word.start() : word.end()] for word in spans)


def word_kinds(highest: int, joins_soft_hyphen: bool) -> bytes:
    """The `Kind` of each code point up to `highest` at least. The last entry stands for all later ones.

    With `joins_soft_hyphen`, U+00AD continues a word, from which normalization then removes it.
    """
    size = next(size for size in (0x80, 0x800, 0x10000, 0x110000) if highest < size)
    return _word_kinds(size, joins_soft_hyphen)


@cache
def _word_kinds(size: int, joins_soft_hyphen: bool) -> bytes:
    by_category = {"L": Kind.LETTER, "N": Kind.LETTER, "M": Kind.MARK}
    kinds = bytearray(_LAST_PLANE)
    for points in range(min(size, 0x40000)), range(0xE0000, min(size, _LAST_PLANE)):
        initials = "".join(map(unicodedata.category, map(chr, points)))[::2].encode()
        table = bytes(by_category.get(chr(initial), Kind.GAP) for initial in range(256))
        kinds[points.start : points.stop] = initials.translate(table)
    kinds[ord("_")] = Kind.LETTER
    kinds[ord("'")] = kinds[ord("’")] = Kind.APOSTROPHE
    kinds[ord(SOFT_HYPHEN)] = Kind.MARK if joins_soft_hyphen else Kind.GAP
    return bytes(kinds)


@cache
def whitespace_kinds() -> bytes:
    """The same for `str.split`, whose last space is U+3000."""
    return bytes(Kind.GAP if chr(point).isspace() else Kind.LETTER for point in range(0x3002))
