"""What GloVe minimises, and the rows in which its biases are folded."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._utils.arrays import aligned_rows, fill_uniform, padded_width
from ..._utils.memory import require_memory
from ..._utils.types import Doubles, Floats


class GloVeSettings(NamedTuple):
    """What the trainers read of a model's validated parameters."""

    vector_size: int
    x_max: float
    weight_exponent: float  # 0 for the indicator weighting
    weight_function: Callable[[Doubles], Any] | None
    optimizer: str
    bias: bool
    epochs: int
    learning_rate: float | None

    @property
    def width(self) -> int:
        return self.vector_size + 2 * self.bias

    def weights(self, counts: Doubles) -> Doubles:
        if self.weight_function is None:
            weights: Doubles = np.minimum(1, counts / self.x_max) ** self.weight_exponent
            return weights
        try:
            weights = np.asarray(self.weight_function(counts.copy()), np.float64)
        except (TypeError, ValueError) as error:
            error.add_note("cell_weight is called with an array of counts: use np.minimum, say, for min.")
            raise
        if weights.shape not in (counts.shape, ()):
            raise ValueError(f"cell_weight returned shape {weights.shape} for {len(counts):,} counts.")
        weights = np.broadcast_to(weights, counts.shape)
        if not (usable := (weights >= 0) & (weights < 1e30)).all():
            bad = np.argmin(usable)
            raise ValueError(
                f"cell_weight gave {weights[bad]} for the count {counts[bad]}: it must be finite and >= 0."
            )
        return weights


class FoldedRows(NamedTuple):
    """In the order of the matrix. A word is (x, b, 1) and a context is (y, 1, c)."""

    words: Floats
    contexts: Floats


_FIRST_SPREAD = 0.5


def first_rows(
    settings: GloVeSettings, n_words: int, n_contexts: int, rng: np.random.Generator, threads: int = 1
) -> tuple[Floats, Floats, Floats]:
    """Random words (x, b, 1) and contexts (y, 1, c), and for each side a mask that is 0 at the constant."""
    size = settings.vector_size
    require_memory(
        (n_words + n_contexts) * 4 * (padded_width(settings.width) + 2 * size),
        f"Training {n_words:,} words in {size:,} dimensions",
        "Lower vector_size, or keep fewer words with min_count or max_vocab.",
    )
    words, contexts, masks = (
        aligned_rows(rows, settings.width, threads) for rows in (n_words, n_contexts, 2)
    )
    for matrix in words, contexts:
        fill_uniform(matrix[:, :size], _FIRST_SPREAD / size, rng)
    masks[:] = 1
    if settings.bias:
        words[:, size + 1] = contexts[:, size] = 1
        masks[0, size + 1] = masks[1, size] = 0
    return words, contexts, masks
