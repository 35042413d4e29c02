"""The character replacements of each tokenizer version, and detection of the text that they affect."""

import re

DOTTED_I_VERSION = 2
"""From this version on, İ is lowered to i without a combining dot."""
TYPOGRAPHY_VERSION = 3
"""From this version on, `replace_typography` and `ANSI_CODE` apply."""

DOTTED_I = "i\u0307"  # "İ".lower()
SOFT_HYPHEN = "\u00ad"
# Select Graphic Rendition, and the codes that grep ("[K") and tput ("(B") write next to it. None contains
# whitespace, so the scanner's chunk boundaries never divide one.
ANSI_CODE = re.compile(r"\x1b(?:\[[0-9;:]*[mK]|\(B)")
ANSI_CODE_BYTES = re.compile(ANSI_CODE.pattern.encode())

# The Latin ligatures that Unicode decomposes. It does not decompose œ and æ, which are part of the spelling.
_REPLACEMENTS = {
    "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "Ĳ": "IJ", "ĳ": "ij",
    SOFT_HYPHEN: "",
}  # fmt: skip
_REPLACED_CHARACTER = re.compile(f"[{''.join(_REPLACEMENTS)}]")
_INNER_APOSTROPHE = re.compile(r"’(?<=\S’)(?=\w)")


def replace_typography(text: str, replace_apostrophes: bool = True) -> str:
    """Return `text` with ligatures expanded, soft hyphens removed, and U+2019 within a word as `'`."""
    if _REPLACED_CHARACTER.search(text):
        text = _REPLACED_CHARACTER.sub(lambda match: _REPLACEMENTS[match[0]], text)
    return _INNER_APOSTROPHE.sub("'", text) if replace_apostrophes and "’" in text else text


def find_version_changes(text: str, is_lowercased: bool, keeps_apostrophes: bool) -> set[int]:
    """Return each version that may tokenize `text` differently from the preceding version.

    `keeps_apostrophes` is False if the tokenizer's options replace U+2019 in every version.
    """
    changes = {TYPOGRAPHY_VERSION} if "\x1b" in text and ANSI_CODE.search(text) else set()
    if text.isascii():
        return changes
    if is_lowercased and ("İ" in text or ("\u0307" in text and DOTTED_I in text.lower())):
        changes.add(DOTTED_I_VERSION)
    if any(map(text.__contains__, _REPLACEMENTS)) or (keeps_apostrophes and _INNER_APOSTROPHE.search(text)):
        changes.add(TYPOGRAPHY_VERSION)
    return changes
