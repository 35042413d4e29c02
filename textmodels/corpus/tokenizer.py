"""From a string to its words."""

import copy
import re
import unicodedata
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from .._utils import validation
from .._utils.types import Key, State
from ..serialization.migrations.modules import make_class_resolver
from ..serialization.pickling import stored_as
from . import languages
from .characters import words_in
from .layers import AnyTokenizer, LayeredTokenizer, pack_layer, stored_layer, taken_apart
from .markup import STRIPPERS
from .normalization import (
    ANSI_CODE,
    DOTTED_I,
    DOTTED_I_VERSION,
    TYPOGRAPHY_VERSION,
    find_version_changes,
    replace_typography,
)

VERSION = 3


@stored_as("Tokenizer")
class Tokenizer:
    """A callable from a string to its tokens.

    By default the text is put in Unicode form NFC and lower-cased, and a token is a run of letters, digits,
    `_` and the marks that follow them, with inner apostrophes kept. A typographic apostrophe within a word
    becomes `'`, ligatures become their letters, and soft hyphens and ANSI colour codes are removed.

    Parameters
    ----------
    lowercase : whether to lower-case the text.
    pattern : a regular expression whose matches in the normalized text are the tokens.
    min_length : shorter tokens are dropped.
    stop_words : the words to drop; a language, such as "english"; or "english-short" for its function words.
    stem, lemmatize : a language. The remaining tokens are lemmatised, and then stemmed.
    numbers : False drops tokens that have digits and no letter.
    strip : "html", "urls" or both, which are removed first.

    Examples
    --------
    >>> tm.Tokenizer(stop_words=["the"])("The firm's ﬁrst report")
    ["firm's", 'first', 'report']
    """

    version: int
    """The version of the normalization rules. A saved tokenizer keeps its version, and so its tokens."""

    def __init__(
        self,
        *,
        lowercase: bool = True,
        pattern: str | None = None,
        min_length: int = 1,
        stop_words: str | Collection[str] | None = None,
        stem: str | None = None,
        lemmatize: str | None = None,
        numbers: bool = True,
        strip: str | Collection[str] = (),
    ) -> None:
        for name, value in ("pattern", pattern), ("stem", stem), ("lemmatize", lemmatize):
            if value is not None and not isinstance(value, str):
                raise TypeError(f"{name} must be a str or None, not {value!r}.")
        if not isinstance(strip, Collection):
            raise TypeError(f'strip must be "html", "urls" or a list of both, not {strip!r}.')
        kinds = [
            validation.choice("strip", kind, list(STRIPPERS))
            for kind in ([strip] if isinstance(strip, str) else strip)
        ]
        self.version = VERSION
        self.numbers = validation.flag("numbers", numbers)
        self.strip = tuple(kind for kind in STRIPPERS if kind in kinds)
        self.lowercase = validation.flag("lowercase", lowercase)
        self.pattern = pattern
        self.min_length = validation.integer("min_length", min_length)
        self.stop_words = self._stop_list(stop_words)
        self.stem = stem
        self.lemmatize = lemmatize
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"pattern {pattern!r} is not a regular expression: {error}.") from None
        self._reduce([])  # An unknown language or a missing library is reported before any text is read.

    def __call__(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TypeError(f"A Tokenizer takes one str, not {type(text).__name__}.")
        return [form for form in self._forms(self._split(text)) if form]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((self.lowercase, self.pattern, self.min_length, self.stop_words))

    def __repr__(self) -> str:
        defaults = Tokenizer()._arguments()
        changed = {name: value for name, value in self._arguments().items() if value != defaults[name]}
        shown = [f"{k}=<{len(v)} words>" if k == "stop_words" else f"{k}={v!r}" for k, v in changed.items()]
        return f"Tokenizer({', '.join(shown)})"

    @property
    def _replaces_typography(self) -> bool:
        return self.version >= TYPOGRAPHY_VERSION

    def _split(self, text: str, version_changes: set[int] | None = None) -> list[str]:
        """Return the normalized words, before any is dropped or reduced. Updates `version_changes`."""
        text = self._stripped(text)
        if version_changes is not None:
            version_changes |= self._find_version_changes(text)
        if self._replaces_typography and "\x1b" in text:
            text = ANSI_CODE.sub("", text)
        if self.pattern is None:
            return list(map(self._normalize, words_in(text, self._replaces_typography)))
        # A pattern that contains U+2019 must still match it, so it is replaced in the matches instead.
        matches_apostrophe = "’" in self.pattern or r"\u2019" in self.pattern
        text = self._normalize(text, replace_apostrophes=not matches_apostrophe)
        words = [match[0] for match in re.finditer(self.pattern, text) if match[0]]
        if matches_apostrophe and self._replaces_typography and "’" in text:
            return [replace_typography(word) if "’" in word else word for word in words]
        return words

    def _find_version_changes(self, text: str) -> set[int]:
        """Return each version that may tokenize `text` differently from the preceding version."""
        keeps_apostrophes = self.pattern is not None or not (self.stem or self.lemmatize)
        return find_version_changes(text, self.lowercase, keeps_apostrophes)

    def _stripped(self, text: str) -> str:
        for kind in self.strip:
            text = STRIPPERS[kind](text)
        return text

    def _normalize(self, text: str, replace_apostrophes: bool = True) -> str:
        if text.isascii():
            return text.lower() if self.lowercase else text
        if self.version >= TYPOGRAPHY_VERSION:
            text = replace_typography(text, replace_apostrophes)
        text = unicodedata.normalize("NFC", text)
        if not self.lowercase:
            return text
        text = text.lower().replace(DOTTED_I, "i") if self.version >= DOTTED_I_VERSION else text.lower()
        return unicodedata.normalize("NFC", text)

    def _forms(self, words: list[str]) -> list[str]:
        """What each normalised word becomes: itself, its stem or lemma, or "" if it is dropped."""
        if self.min_length > 1 or self.stop_words:
            stop, shortest = self.stop_words, self.min_length
            words = ["" if len(word) < shortest or _straight(word) in stop else word for word in words]
        if not self.numbers:
            words = ["" if not word.isalpha() and _is_number(word) else word for word in words]
        if not (self.stem or self.lemmatize):
            return words
        reduced = iter(self._reduce([_straight(word) for word in words if word]))
        return [word and (self._normalize(next(reduced)) or word) for word in words]

    def _reduce(self, words: list[str]) -> list[str]:
        if self.lemmatize:
            words = languages.lemmatizer(self.lemmatize)(words)
        return languages.stemmer(self.stem)(words) if self.stem else words

    def _stop_list(self, given: str | Collection[str] | None) -> frozenset[str]:
        words = languages.stop_words(given) if isinstance(given, str) else () if given is None else given
        if not isinstance(words, Collection) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"stop_words must be a language or a collection of str, not {given!r}.")
        return frozenset(_straight(self._normalize(word)) for word in words)

    def _arguments(self) -> State:
        """The constructor's arguments. The stop words themselves are kept, since their lists change."""
        given = {name: value for name, value in vars(self).items() if name != "version"}
        return given | {"stop_words": sorted(self.stop_words), "strip": list(self.strip)}


if not TYPE_CHECKING:
    __getattr__ = make_class_resolver(__name__)


def _is_number(word: str) -> bool:
    return not any(map(str.isalpha, word)) and any(map(str.isnumeric, word))


def _straight(word: str) -> str:
    """With the apostrophe that word lists and stemmers use."""
    return word.replace("’", "'")


def spellings(tokenizer: "AnyTokenizer | None", name: str, given: object) -> frozenset[Key]:
    """The tokens that the argument `stop_words` or `connectors` stands for, in text that is already split."""
    by_language = languages.stop_words if name == "stop_words" else languages.connectors
    words = by_language(given) if isinstance(given, str) else () if given is None else given
    if not isinstance(words, Collection) or not all(map(validation.is_key, words)):
        raise TypeError(f"{name} must be a language or a collection of words, not {given!r:.60}.")
    texts = [word for word in words if isinstance(word, str)]
    if isinstance(base := taken_apart(tokenizer)[0], Tokenizer):
        normalized = list(map(base._normalize, texts))
        texts += [*normalized, *filter(None, base._forms(normalized))]
    variants = (variant for text in texts for variant in (_straight(text), text.replace("'", "’")))
    return frozenset([*map(validation.key, words), *texts, *variants])


def resolve(tokenizer: object) -> AnyTokenizer:
    """Check a `tokenizer` argument."""
    if tokenizer is None:
        return Tokenizer()
    if isinstance(tokenizer, str) and tokenizer == "whitespace":
        return "whitespace"
    if tokenizer is Tokenizer or not callable(tokenizer):
        raise TypeError(f'tokenizer must be a Tokenizer(), "whitespace" or a function, not {tokenizer!r}.')
    return tokenizer


def is_normalized_word(tokenizer: Tokenizer, text: str) -> bool:
    """A fast sufficient test that `tokenizer` neither splits nor changes `text`, though it may drop it."""
    is_plain_word = text.isascii() and text.isalnum() and text.islower()
    return is_plain_word and not (tokenizer.pattern or tokenizer.stem or tokenizer.lemmatize)


def is_builtin(tokenizer: object) -> bool:
    """Whether it is wholly ours. A subclass may split text in its own way, so it counts as a function."""
    return type(tokenizer) is Tokenizer or tokenizer == "whitespace"


def following(start_version: int, tokenizer: "AnyTokenizer | None") -> "AnyTokenizer | None":
    """Return `tokenizer`, or the default one, in the version that a checkpoint of `start_version` used."""
    if type(resolved := resolve(tokenizer)) is not Tokenizer or resolved.version <= start_version:
        return tokenizer
    older = copy.copy(resolved)
    older.version = start_version
    return older


def to_state(tokenizer: "AnyTokenizer | None") -> Any:
    """A function cannot be saved, so it becomes None. The phrases and filters that follow it are saved."""
    if isinstance(tokenizer, LayeredTokenizer):
        layers = {str(i): pack_layer(layer) for i, layer in enumerate(tokenizer.layers)}
        return {"base": to_state(tokenizer.base), "layers": layers}
    if type(tokenizer) is Tokenizer:
        return {**tokenizer._arguments(), "version": tokenizer.version}
    return tokenizer if is_builtin(tokenizer) else None


def from_state(state: Any) -> "AnyTokenizer | None":
    if state is None or state == "whitespace":
        return state and "whitespace"
    if not isinstance(state, dict):
        raise TypeError(f"the tokenizer is {state!r:.40}.")
    if "layers" in state:
        layers = (stored_layer(state["layers"][str(i)]) for i in range(len(state["layers"])))
        return LayeredTokenizer(from_state(state["base"]), tuple(layers))
    later = "stem", "lemmatize", "stop_words", "version"
    tokenizer = Tokenizer(**{name: state[name] for name in state if name not in later})
    tokenizer.version = validation.integer("The tokenizer's version", state.get("version", 1), 1, VERSION)
    tokenizer.stop_words = tokenizer._stop_list(state["stop_words"])
    # Set afterwards, so that a model opens without the `text` extra until it is given raw text.
    tokenizer.stem, tokenizer.lemmatize = state["stem"], state["lemmatize"]
    return tokenizer
