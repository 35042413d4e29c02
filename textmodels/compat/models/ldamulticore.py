"""gensim's `LdaMulticore`. Our `LdaModel` has threads too, so only the arguments differ."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...serialization.pickling import stored_as
from .ldamodel import LdaModel

_OF_LDA_MODEL = inspect.signature(LdaModel).parameters


@stored_as("compat.LdaMulticore")
class LdaMulticore(LdaModel):
    def __init__(
        self,
        corpus: Iterable[Any] | None = None,
        num_topics: int = 100,
        id2word: Mapping[int, str] | None = None,
        workers: int | None = None,
        chunksize: int = 2000,
        passes: int = 1,
        batch: bool = False,
        alpha: Any = "symmetric",
        eta: Any = None,
        decay: float = 0.5,
        offset: float = 1.0,
        eval_every: int | None = 10,
        iterations: int = 50,
        gamma_threshold: float = 0.001,
        random_state: Any = None,
        minimum_probability: float = 0.01,
        minimum_phi_value: float = 0.01,
        per_word_topics: bool = False,
        dtype: Any = np.float32,
    ) -> None:
        shared = {name: value for name, value in locals().items() if name in _OF_LDA_MODEL}
        self.workers, self.batch = workers, batch
        super().__init__(**shared)

    def update(self, corpus: Iterable[Any], chunks_as_numpy: bool = False) -> None:  # type: ignore[override]
        super().update(corpus)
