"""What all word embedding models share: the queries of their vectors, and the tokenizer of their text."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from .._utils.types import Key, State
from ..base.estimator import Estimator
from ..corpus import tokenizer as tokenizers
from ..corpus.layers import AnyTokenizer
from ..serialization.arrays import read_array
from ..serialization.saveable import get_state, load_from_state
from ..vectors.keyed_vectors import KeyedVectors
from ..vectors.lookup import Neighbours
from ..vectors.queries import QueryTerm, QueryTerms


class Embedding(Estimator):
    wv: KeyedVectors
    tokenizer_: "AnyTokenizer | None"

    def most_similar(
        self,
        positive: QueryTerms = None,
        negative: QueryTerms = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        exclude: Iterable[Key] | None = None,
        among: Iterable[Key] | None = None,
    ) -> Neighbours:
        """See `KeyedVectors.most_similar`."""
        return self.wv.most_similar(
            positive, negative, topn, restrict_vocab=restrict_vocab, exclude=exclude, among=among
        )

    def similarity(self, a: QueryTerm, b: QueryTerm) -> float:
        """See `KeyedVectors.similarity`."""
        return self.wv.similarity(a, b)

    def analogy(
        self, a: Key, b: Key, c: Key, topn: int = 1, *, method: Literal["add", "mul"] = "add"
    ) -> Neighbours:
        """See `KeyedVectors.analogy`."""
        return self.wv.analogy(a, b, c, topn, method=method)

    def _learned_state(self) -> State:
        vectors = get_state(self.wv)
        if self.wv.tokenizer is self.tokenizer_:
            del vectors["tokenizer"]  # It is stored once.
        return {"wv": vectors, "tokenizer": tokenizers.to_state(self.tokenizer_)}

    def _restore_learned(self, state: State) -> None:
        self.wv = load_from_state(KeyedVectors, state["wv"])
        self.tokenizer_ = tokenizers.from_state(state["tokenizer"])
        if "tokenizer" not in state["wv"]:
            self.wv.tokenizer = self.tokenizer_


class EpochEmbedding(Embedding):
    """An embedding that is trained in epochs, and stores the loss of each."""

    loss_: list[float]

    def _learned_state(self) -> State:
        return super()._learned_state() | {"loss": np.array(self.loss_, np.float64)}

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.loss_ = read_array(state, "loss", np.float64, None).tolist()
