"""The values of `epochs=None` and `sample="auto"`, which follow the size of the corpus.

benchmarks/quality/embedding_defaults.py measures them.
"""

import numpy as np

from ..._utils.types import Longs
from .sampling import kept_counts

WORD_EPOCHS, DOCUMENT_EPOCHS, SAMPLE = 5, 20, 1e-3  # for a large corpus
_LARGE_CORPUS, _MEDIUM_CORPUS = 10_000_000, 1_500_000  # in tokens
_WORD_EPOCHS_BY_TOKENS = {15_000: 100, 100_000: 15, _MEDIUM_CORPUS: 15, _LARGE_CORPUS: WORD_EPOCHS}
_UPDATES_PER_DOCUMENT = 1000  # its tokens times the epochs
_MAX_DOCUMENT_EPOCHS = 80
_MIN_RETAINED_FRACTION = 0.6  # of the tokens. With SAMPLE, about 0.7 of a large text is retained.
_SAMPLE_STEP = 1.25  # the ratio of consecutive candidates


def choose_word_epochs(token_count: int) -> int:
    return round(_interpolate(token_count, _WORD_EPOCHS_BY_TOKENS))


def choose_document_epochs(token_count: int, mean_document_length: float) -> int:
    """A document's vector is updated once a token and epoch, so short documents need more epochs."""
    epochs = np.clip(_UPDATES_PER_DOCUMENT / mean_document_length, DOCUMENT_EPOCHS, _MAX_DOCUMENT_EPOCHS)
    return round(_interpolate(token_count, {_MEDIUM_CORPUS: epochs, _LARGE_CORPUS: DOCUMENT_EPOCHS}))


def choose_sample(token_count: int, word_counts: Longs) -> float:
    """Return SAMPLE, or more if that would remove too many tokens, as it does from a small vocabulary."""
    fraction = np.interp(token_count, [_MEDIUM_CORPUS, _LARGE_CORPUS], [_MIN_RETAINED_FRACTION, 0])
    sample = SAMPLE
    while fraction and kept_counts(word_counts, sample).sum() < fraction * word_counts.sum():
        sample *= _SAMPLE_STEP
    return sample


def _interpolate(token_count: int, values_by_tokens: dict[int, int]) -> float:
    """Piecewise linear in the logarithms of both, and constant outside the table."""
    sizes, values = np.log([*values_by_tokens.items()]).T
    return float(np.exp(np.interp(np.log(token_count), sizes, values)))
