"""One value is spelt in several ways by the tools that write tables."""

import re
import unicodedata

import numpy as np

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")


def plain_spelling(value: object) -> str:
    """The same for 1 and 1.0, for TRUE and True, and for composed and decomposed accents."""
    text = unicodedata.normalize("NFC", str(value).strip())
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return text.lower() if text.lower() in ("true", "false") else text


def is_missing(value: object) -> bool:
    """None, NaN, or one of pandas's own missing values."""
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or bool(is_nan) or type(value).__name__ in ("NAType", "NaTType")
