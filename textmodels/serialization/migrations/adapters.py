"""Migrations of the attributes of vectors and of `compat`'s adapters, in files and in pickles."""

from .migration import Migration

_WORD_MODELS = "compat.Word2Vec", "compat.FastText", "compat.Doc2Vec"
_VECTORS = "compat.KeyedVectors", "compat.FastTextKeyedVectors"

MIGRATIONS = [
    Migration(3, ["KeyedVectors"], added_keys={"trained_ngrams": None}),
    Migration(3, _WORD_MODELS, added_keys={"generator": None, "second_loss": None}),
    Migration(3, _VECTORS, added_keys={"keys": None, "indices": None, "pending_vectors": None}),
]
