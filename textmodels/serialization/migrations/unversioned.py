"""The pickles of releases 0.1.0 and 0.2.0, which hold raw attribute dictionaries and name modules.

The left side of each table is what those releases wrote, and never changes.
"""

from collections.abc import Container

from .migration import State

# The stored key of each private attribute. It applies in the classes that declare that key.
_ATTRIBUTE_KEYS = {
    "_adjacency": "adjacency",
    "_alpha": "alpha",
    "_attributes": "attributes",
    "_before": "tokenizer",
    "_bias": "bias",
    "_blend": "blend",
    "_centres": "centres",
    "_codes": "codes",
    "_coherence": "coherence",
    "_counts": "counts",
    "_covariates": "covariates",
    "_document_counts": "document_counts",
    "_document_priors": "document_priors",
    "_documents": "documents",
    "_factors": "factors",
    "_fingerprint": "fingerprint",
    "_follows": "follows",
    "_form": "form",
    "_given_names": "names",
    "_graph": "graph",
    "_idf": "idf",
    "_ids": "ids",
    "_inference_seed": "seed",
    "_items": "keys",
    "_kept": "kept",
    "_kind_fitted": "kind",
    "_marginals": "marginals",
    "_metadata": "metadata",
    "_method": "method",
    "_model": "model",
    "_n_given": "n_given",
    "_n_rows": "row_count",
    "_native": "vectors",
    "_new_rows_rng": "generator",
    "_ngram_range": "ngram_range",
    "_nodes": "nodes",
    "_offsets": "offsets",
    "_outputs": "outputs",
    "_paired": "is_paired",
    "_parts": "blocks",
    "_rhats": "rhats",
    "_row": "evidence",
    "_second_loss": "second_loss",
    "_seed": "seed",
    "_seen": "seen",
    "_shares": "marginals",
    "_sizes": "sizes",
    "_source": "source",
    "_space": "vectors",
    "_sublinear": "sublinear",
    "_subwords": "subwords",
    "_target": "target",
    "_topics": "topics",
    "_tree": "tree",
    "_variables": "variables",
    "_vectors": "vectors",
    "_weights": "weights",
    "_word_counts": "word_counts",
    "_words": "keys",
    "_worth_of_no_change": "constant_state_sample_size",
    "index_to_key": "keys",
}
_CACHE_NAMES = {"_column_of", "_hubness", "_linear", "_longest_phrases", "_positions", "_spaces"}

# The fields of named tuples, in order, and of the other records. Each name is also the stored key.
FIELD_NAMES = {
    "Adjacency": ("offsets", "neighbours", "totals", "n_loops"),
    "AnalogyScore": ("correct", "answered", "total", "sections"),
    "Association": ("effect_size", "p_value"),
    "Covariate": ("name", "levels", "mean", "deviation"),
    "DocumentPriors": ("table", "rows", "features", "weights"),
    "HuffmanTree": ("leaves", "nodes"),
    "Independence": ("variable", "others", "given"),
    "Interval": ("estimate", "low", "high"),
    "KeyedVectors": ("counts",),
    "NetworkGraph": ("names", "index", "states", "codes", "sizes", "columns", "parents", "children", "order"),
    "NetworkVariable": ("name", "states", "parents", "table"),
    "NgramHash": ("min_n", "max_n", "n_buckets"),
    "NoisyOr": ("chances", "leak", "on"),
    "PhraseTokenizer": ("base", "layers"),
    "SecondLoss": ("tree", "nodes"),
    "SimilarityScore": ("spearman", "pearson", "coverage"),
    "Subwords": ("hash", "buckets", "rows", "vectors"),
    "WordFilter": ("words", "keeps"),
}


def split_attributes(
    stored_name: str, attributes: State, declared_keys: Container[str]
) -> tuple[int, State, State]:
    """Return the version to migrate from, the other attributes, and the declared fields by stored key."""
    keys = _ATTRIBUTE_KEYS | {name: name for name in FIELD_NAMES.get(stored_name, ())}
    other_attributes, state = {}, {}
    for name, value in attributes.items():
        if keys.get(name, "") in declared_keys:
            state[keys[name]] = value
        elif name not in _CACHE_NAMES:
            other_attributes[name] = value
    return 1, other_attributes, state
