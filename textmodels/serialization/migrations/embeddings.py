"""Migrations of word vectors and of the models that train them."""

import numpy as np

from .migration import Migration, State

_MODELS_WITHOUT_SUBWORDS = "Word2Vec", "Doc2Vec", "GloVe", "PMIEmbedding", "Item2Vec", "Node2Vec"


def _add_objective_keys(state: State) -> None:
    """The first files of version 1 have only negative sampling, and none of these keys."""
    state.setdefault("contexts", None)
    state.setdefault("form", state["params"])
    if "bias" not in state:
        state["bias"] = np.zeros(len(state["context"]), np.float32)


def _copy_tokenizer_to_vectors(attributes: State, state: State) -> None:
    if "wv" in attributes:
        attributes["wv"].tokenizer = attributes["tokenizer_"]


def _omit_tokenizer_from_vectors(state: State) -> None:
    """Before version 3, FastText composed an unknown string without tokenizing it."""
    state["wv"].setdefault("tokenizer", None)


MIGRATIONS = [
    Migration(2, ["Word2Vec"], convert_file=_add_objective_keys),
    Migration(3, ["KeyedVectors"], added_params={"tokenizer": None}, added_keys={"subwords": None}),
    Migration(3, _MODELS_WITHOUT_SUBWORDS, convert_pickle=_copy_tokenizer_to_vectors),
    Migration(3, ["FastText"], convert_file=_omit_tokenizer_from_vectors),
    Migration(3, ["Word2Vec", "FastText", "Item2Vec"], added_keys={"pending_counts": None}),
    Migration(3, ["Word2Vec", "FastText"], old_defaults={"epochs": 5, "sample": 1e-3}),
    Migration(3, ["Doc2Vec"], old_defaults={"epochs": 20, "sample": 1e-3}, added_keys={"fitted_epochs": 20}),
]
