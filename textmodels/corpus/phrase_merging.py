"""Applies a tokenizer's layers to an array of ids."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .._ext.text import ids as kernels
from .._utils.arrays import BLOCK, offsets_of, spans
from .._utils.spill_arrays import writable_copy
from .._utils.types import Key
from .encoded import Encoded, rank
from .id_assignment import TokenNumbering
from .layers import Layer, Phrase, WordFilter, get_max_phrase_length, spelt


def apply_layers(text: Encoded, layers: Sequence[Layer], threads: int, may_be_joined: bool) -> Encoded:
    """Return `text` with phrases joined and filters applied, in the order of `layers`.

    With `may_be_joined`, documents may already be the output of `layers`, and then they do not change.
    """
    for index, layer in enumerate(layers):
        remaining_layers = layers[index:] if may_be_joined else ()
        if isinstance(layer, WordFilter):
            selected_words = set(filter(layer.__contains__, text.vocabulary.words))
            text = text.only(selected_words | _find_joined_tokens(text, remaining_layers), threads)
        else:
            text = _join(text, layer, threads, _find_filtered_documents(text, remaining_layers))
    return text


def _find_joined_tokens(text: Encoded, layers: Sequence[Layer]) -> set[Key]:
    """Return the words of `text` that the phrases of `layers` produce."""
    spellings = (_get_joined_tokens(layer) for layer in layers if not isinstance(layer, WordFilter))
    return set().union(*(tokens.intersection(text.vocabulary.words) for tokens in spellings))


def _find_filtered_documents(text: Encoded, layers: Sequence[Layer]) -> NDArray[np.bool_] | None:
    """Return a mask of the documents that have a joined token, and no word that a filter of `layers` drops.

    They are the output of `layers`, in which a filter may have made the words of a phrase adjacent.
    """
    filters = [layer for layer in layers if isinstance(layer, WordFilter)]
    if not filters or not (joined_tokens := _find_joined_tokens(text, layers)):
        return None
    words = text.vocabulary.words
    is_joined = np.fromiter(map(joined_tokens.__contains__, words), bool, len(words))
    is_kept = np.all([np.fromiter(map(layer.__contains__, words), bool, len(words)) for layer in filters], 0)
    return _contains_any(text, is_joined) & ~_contains_any(text, ~is_kept & ~is_joined)


def _contains_any(text: Encoded, word_mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return, for each document, whether it has a word for which `word_mask` is True."""
    result = np.zeros(text.n_documents, bool)
    for block in spans(text.n_tokens, BLOCK):
        positions = block.start + np.flatnonzero(word_mask[text.ids[block]])
        result[np.searchsorted(text.offsets, positions, side="right") - 1] = True
    return result


@lru_cache(maxsize=8)
def _get_joined_tokens(phrases: frozenset[Phrase]) -> frozenset[Key]:
    return frozenset(map(spelt, phrases))


def _select_candidates(text: Encoded, phrases: frozenset[Phrase]) -> Iterable[Phrase]:
    """Return a superset of the phrases in `text`. For a short text the cost is independent of `phrases`."""
    max_length = get_max_phrase_length(phrases)
    if text.n_tokens * max_length >= len(phrases):
        return phrases
    tokens = tuple(map(text.vocabulary.words.__getitem__, text.ids.tolist()))
    ngrams = (tokens[start : start + n] for n in range(2, max_length + 1) for start in range(len(tokens)))
    return phrases.intersection(ngrams)


def _join(
    text: Encoded, phrases: frozenset[Phrase], threads: int, is_skipped: NDArray[np.bool_] | None
) -> Encoded:
    """A phrase that is spelt like a word of the text becomes that word. `is_skipped` masks documents."""
    words, index = text.vocabulary.words, text.vocabulary.index
    known = {
        tuple(map(index.__getitem__, phrase))
        for phrase in _select_candidates(text, phrases)
        if all(map(index.__contains__, phrase))
    }
    # A trie. The words are its first nodes, and each longer prefix follows, level by level.
    prefixes = {phrase[:n] for phrase in known for n in range(2, len(phrase) + 1)}
    ordered = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
    nodes = {prefix: node for node, prefix in enumerate(ordered, len(words))}
    parents = np.array([nodes.get(prefix[:-1], prefix[0]) for prefix in ordered], np.int64)
    branches = offsets_of(np.bincount(parents, minlength=len(words) + len(ordered)))
    last_words = np.array([prefix[-1] for prefix in ordered], np.int32)
    is_whole = np.array([prefix in known for prefix in ordered], np.uint8)
    ids = writable_copy(text.ids)
    for part in spans(len(ids), 4 * BLOCK):
        ends = text.offsets[np.searchsorted(text.offsets, part.start, side="right") :]
        kernels.join_phrases(ids, part.start, part.stop, ends, branches, last_words, is_whole)
    if is_skipped is not None:
        for batch in text.batches():
            offsets = text.offsets[batch.start : batch.stop + 1]
            tokens = slice(offsets[0], offsets[-1])
            np.copyto(ids[tokens], text.ids[tokens], where=np.repeat(is_skipped[batch], np.diff(offsets)))
    merged = TokenNumbering()
    new_ids = merged.number([*words, *(spelt([words[i] for i in prefix]) for prefix in ordered)])
    return rank(ids, text.offsets.copy(), merged.words(), np.append(new_ids, np.int32(-1)), threads)
