"""Migrations of corpora, tokenizers, phrases and document models."""

from .migration import Migration

DOCUMENT_MODELS = "TfIdf", "LSI", "LDA", "NaiveBayes", "DocumentEmbedding"  # those of version 1
TRANSFORMERS = "TfIdf", "LSI", "LDA", "LabeledLDA", "DMR", "DocumentEmbedding", "Doc2Vec"

MIGRATIONS = [
    Migration(2, DOCUMENT_MODELS, added_params={"tokenizer": None}, added_keys={"ngram_range": (1, 1)}),
    Migration(2, ["TfIdf"], added_params={"ngram_range": (1, 1)}),
    Migration(2, ["Phrases"], added_params={"connectors": None}),
    Migration(2, ["Tokenizer"], added_params={"numbers": True, "strip": (), "version": 1}),
    Migration(3, ["Corpus"], added_keys={"metadata": None, "version_changes": None}),
    Migration(3, ["DocumentEmbedding"], added_keys={"default_weight": None, "composed_weights": {}}),
    Migration(3, TRANSFORMERS, added_keys={"output": None}),
]


def joins_repeated_words(start_version: int) -> bool:
    """Return whether `Phrases` could join a word to itself when a run of `start_version` started."""
    return start_version < 3
