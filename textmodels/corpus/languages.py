"""Stop words, stems and lemmas, from the libraries of the `text` extra."""

from collections.abc import Callable

from .._utils.optional_dependencies import require
from . import function_words

# The stemmer knows languages by name and the other two libraries by ISO 639-1 code.
_CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "bulgarian": "bg", "catalan": "ca", "chinese": "zh",
    "croatian": "hr", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en", "estonian": "et",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hebrew": "he", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it", "japanese": "ja", "korean": "ko",
    "latin": "la", "latvian": "lv", "lithuanian": "lt", "nepali": "ne", "norwegian": "no", "persian": "fa",
    "polish": "pl", "portuguese": "pt", "romanian": "ro", "russian": "ru", "serbian": "sr", "slovak": "sk",
    "slovenian": "sl", "spanish": "es", "swedish": "sv", "tamil": "ta", "thai": "th", "turkish": "tr",
    "ukrainian": "uk", "vietnamese": "vi", "yiddish": "yi",
}  # fmt: skip


def stop_words(language: str) -> set[str]:
    name, _, kind = language.lower().partition("-")
    if kind == "short" and _code(name) in function_words.FUNCTION_WORDS:
        return set(function_words.FUNCTION_WORDS[_code(name)].split())
    library = require("stopwordsiso", "stop_words", "text")
    if not library.has_lang(_code(language)):
        raise _unknown("stop_words", language)
    return set(library.stopwords(_code(language)))


def connectors(language: str) -> set[str]:
    if (words := function_words.CONNECTORS.get(_code(language))) is None:
        known = ", ".join(name for name, code in _CODES.items() if code in function_words.CONNECTORS)
        raise ValueError(
            f"connectors={language!r} is not available. Give a list of words, or one of: {known}."
        )
    return set(words.split())


def stemmer(language: str) -> Callable[[list[str]], list[str]]:
    library = require("Stemmer", "stem", "text")
    name = {code: name for name, code in _CODES.items()}.get(language.lower(), language.lower())
    if name not in library.algorithms():
        raise _unknown("stem", language)
    # A Stemmer may not be shared between threads, and is cheap to make without its cache.
    return lambda words: library.Stemmer(name, 0).stemWords(words)


def lemmatizer(language: str) -> Callable[[list[str]], list[str]]:
    library = require("simplemma", "lemmatize", "text")
    code = "nb" if _code(language) == "no" else _code(language)
    try:
        library.lemmatize("a", lang=code)
    except ValueError:
        raise _unknown("lemmatize", language) from None
    return lambda words: [library.lemmatize(word, lang=code) for word in words]


def _code(language: str) -> str:
    return _CODES.get(language.lower(), language.lower())


def _unknown(option: str, language: str) -> ValueError:
    return ValueError(f"{option}={language!r} is not available. Give a language, such as 'english' or 'en'.")
