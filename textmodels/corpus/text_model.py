"""The base of the models that take raw text and a `tokenizer` for it."""

from typing import Self

from .._utils.types import State
from ..base.constraints import Constraint
from ..base.estimator import Estimator
from . import tokenizer as tokenizers
from .layers import AnyTokenizer

TOKENIZER = Constraint(lambda _, value: tokenizers.resolve(value)).allow_literals(None)


class TextModel(Estimator):
    tokenizer: "AnyTokenizer | None"

    def _state(self) -> State:
        state = super()._state()
        return state | {"params": packed_params(state["params"])}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return super()._from_state(state | {"params": stored_params(state["params"])})


def packed_params(params: State) -> State:
    """A model's arguments as a file can hold them."""
    if params.get("tokenizer") is None:
        return params
    return params | {"tokenizer": tokenizers.to_state(tokenizers.resolve(params["tokenizer"]))}


def stored_params(params: State) -> State:
    restore: State = {"tokenizer": tokenizers.from_state, "ngram_range": tuple}
    return {**params} | {name: restore[name](params[name]) for name in restore.keys() & params}
