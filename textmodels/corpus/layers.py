"""The steps that follow splitting: joining phrases and dropping words. A model replays them on later text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NoReturn, TypeAlias

import numpy as np

from .._utils import validation
from .._utils.types import Key, State
from ..serialization.arrays import pack_keys, read_array, read_keys
from ..serialization.pickling import stored_as

AnyTokenizer: TypeAlias = Literal["whitespace"] | Callable[[str], Sequence[Key]]  # such as a Tokenizer
Phrase: TypeAlias = tuple[Key, ...]


@stored_as("WordFilter", keys=["words", "keeps"])
@dataclass(frozen=True)
class WordFilter:
    """Keeps only `words`, or drops only them."""

    words: frozenset[Key]
    keeps: bool

    def __contains__(self, word: object) -> bool:
        """Whether it passes."""
        return (word in self.words) == self.keeps


Layer: TypeAlias = frozenset[Phrase] | WordFilter


@stored_as("PhraseTokenizer", keys=["base", "layers"])
@dataclass(frozen=True)
class LayeredTokenizer:
    """Splits text by `base`, and then applies each layer. With `base=None` it applies only to tokens."""

    base: "AnyTokenizer | None"
    layers: tuple[Layer, ...]

    def __call__(self, text: str) -> list[Key]:
        split = str.split if self.base == "whitespace" else self.base or reject_text
        tokens: list[Key] = list(split(text))
        for layer in self.layers:
            if isinstance(layer, WordFilter):
                tokens = [token for token in tokens if token in layer]
            else:
                tokens = _joined(tokens, layer, get_max_phrase_length(layer))
        return tokens

    def __repr__(self) -> str:
        steps = (
            f"{len(layer.words):,} words {'kept' if layer.keeps else 'dropped'}"
            if isinstance(layer, WordFilter)
            else f"{len(layer):,} phrases"
            for layer in self.layers
        )
        return f"<{'tokens' if self.base is None else repr(self.base)} with {', then '.join(steps)}>"


def reject_text(text: str) -> NoReturn:
    """Raise ValueError. It is the tokenizer of a model that has none."""
    raise ValueError(
        "This model has no tokenizer: it was fitted on tokens or a matrix, or its function was not saved. "
        "Give the documents as tokens, or as a Corpus with the same tokenizer."
    )


@lru_cache(maxsize=8)
def get_max_phrase_length(phrases: frozenset[Phrase]) -> int:
    return max(map(len, phrases), default=0)


def _joined(tokens: list[Key], phrases: frozenset[Phrase], longest: int) -> list[Key]:
    """From left to right, the longest phrase first."""
    joined: list[Key] = []
    at = 0
    while at < len(tokens):
        length = next((n for n in range(longest, 1, -1) if tuple(tokens[at : at + n]) in phrases), 1)
        joined.append(spelt(tokens[at : at + length]) if length > 1 else tokens[at])
        at += length
    return joined


def spelt(phrase: Sequence[Key]) -> str:
    return "_".join(map(str, phrase))


def taken_apart(tokenizer: "AnyTokenizer | None") -> "tuple[AnyTokenizer | None, tuple[Layer, ...]]":
    return (tokenizer.base, tokenizer.layers) if isinstance(tokenizer, LayeredTokenizer) else (tokenizer, ())


def can_split_text(tokenizer: "AnyTokenizer | None") -> bool:
    """Return False if `tokenizer` is None, or has only phrases and filters for documents given as tokens."""
    return taken_apart(tokenizer)[0] is not None


def add_layers(tokenizer: "AnyTokenizer | None", new_layers: Iterable[Layer]) -> "AnyTokenizer | None":
    """Return a tokenizer that applies `new_layers` after those of `tokenizer`."""
    base, layers = taken_apart(tokenizer)
    layers = (*layers, *new_layers)
    return LayeredTokenizer(base, layers) if layers else base


def pack_layer(layer: Layer) -> State:
    if isinstance(layer, WordFilter):
        return {"words": pack_keys(sorted(layer.words, key=repr)), "keeps": layer.keeps}
    return pack_phrases(sorted(layer, key=repr))


def stored_layer(state: State) -> Layer:
    if "keeps" in state:
        return WordFilter(frozenset(read_keys(state, "words")), validation.flag("keeps", state["keeps"]))
    return frozenset(stored_phrases(state))


def pack_phrases(phrases: Iterable[Phrase]) -> State:
    """A row of word numbers for each, padded with -1."""
    index: dict[Key, int] = {}
    rows = [[index.setdefault(word, len(index)) for word in phrase] for phrase in phrases]
    width = max(map(len, rows), default=2)
    padded = np.array([row + [-1] * (width - len(row)) for row in rows], np.int32).reshape(-1, width)
    return {"words": pack_keys(list(index)), "pairs": padded}


def stored_phrases(state: State) -> list[Phrase]:
    words = dict(enumerate(read_keys(state, "words")))
    rows = read_array(state, "pairs", np.int32, None, None).tolist()
    return [
        (words[first], words[second], *(words[number] for number in rest if number != -1))
        for first, second, *rest in rows
    ]
