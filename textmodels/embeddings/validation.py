"""Checks of the text that a model of word contexts trains on."""

from .._utils.key_errors import in_other_type
from .._utils.types import Key
from ..corpus.validation import CountedText, trainable_words
from ..corpus.vocabulary import Vocabulary
from ..vectors.keyed_vectors import KeyedVectors

_MAX_ONE_WORD_FRACTION = 0.8  # of the tokens
_MAX_ONE_WORD_DOCUMENTS = 100  # A corpus with no more of them passes, whatever their fraction.


def reject_one_word_documents(text: CountedText) -> None:
    """Raise ValueError if nearly every token is a document of its own, as in a flat list of tokens."""
    one_word_count = text.one_word_documents()
    if one_word_count > max(_MAX_ONE_WORD_FRACTION * text.n_tokens, _MAX_ONE_WORD_DOCUMENTS):
        raise ValueError(
            f"{one_word_count:,} of the {text.n_documents:,} documents are one word, which has no context. "
            "Pass whole texts or sequences as documents: for one list of tokens, pass [tokens]. If the "
            "documents are as intended, remove the short ones: corpus[corpus.lengths > 1]."
        )


def select_training_vocabulary(text: CountedText, min_count: int, max_vocab: int | None) -> Vocabulary:
    """Return the words that reach `min_count` and `max_vocab`. Raise ValueError if they lack contexts."""
    reject_one_word_documents(text)
    return trainable_words(text, min_count, max_vocab)


def reject_other_key_type(new_words: list[Key], vectors: KeyedVectors) -> None:
    """Raise if a word is known only under another type, as "7" is in a model whose keys are all `int`."""
    key_type = type(vectors.index_to_key[0])
    for word in new_words:
        if type(word) is not key_type and (known_word := in_other_type(word)) in vectors:
            if all(type(key) is key_type for key in vectors):
                raise ValueError(
                    f"The text has the key {word!r}, and the model has {known_word!r}: all its keys are "
                    f"{key_type.__name__}. Convert the text's keys to {key_type.__name__}."
                )
            return
