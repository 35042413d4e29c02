"""The names under which classes and attributes are stored, independent of their names in the source."""

import importlib
import sys
from functools import cache, reduce
from typing import Any, NamedTuple, Protocol

_ROOT_PACKAGE = __name__.partition(".")[0]

# A public class is stored under its public name, such as "LDA" or "compat.Word2Vec". The others are here.
_INTERNAL_CLASSES = {
    "Adjacency": "graphs.adjacency:Adjacency",
    "AnalogyScore": "vectors.evaluation:AnalogyScore",
    "Association": "vectors.association:Association",
    "BatchPosterior": "bayes.inference.results:BatchPosterior",
    "Covariate": "topics.dmr:_Covariate",
    "DocumentPriors": "topics.document_priors:DocumentPriors",
    "HuffmanTree": "embeddings.word2vec.huffman:HuffmanTree",
    "Independence": "bayes.querying:Independence",
    "Interval": "model_selection.bootstrap:Interval",
    "NetworkGraph": "bayes.graph:Graph",
    "NetworkVariable": "bayes.variable:Variable",
    "NoisyOr": "bayes.noisy_or:NoisyOr",
    "NgramHash": "vectors.subwords:NgramHash",
    "PhraseTokenizer": "corpus.layers:LayeredTokenizer",
    "SecondLoss": "embeddings.word2vec.layout:SecondLoss",
    "SimilarityScore": "vectors.evaluation:SimilarityScore",
    "Subwords": "vectors.subwords:Subwords",
    "Table": "tables.table:Table",
    "TraceSamples": "bayes.inference.gibbs.trace:_Samples",
    "WordFilter": "corpus.layers:WordFilter",
}
_ADAPTER_CLASSES = {
    "compat.ClippedCorpus": "compat.utils:ClippedCorpus",
    "compat.CoherenceModel": "compat.models.coherencemodel:CoherenceModel",
    "compat.CorpusABC": "compat.interfaces:CorpusABC",
    "compat.Dictionary": "compat.corpora.dictionary:Dictionary",
    "compat.Doc2Vec": "compat.models.doc2vec:Doc2Vec",
    "compat.FakeDict": "compat.utils:FakeDict",
    "compat.FastText": "compat.models.fasttext:FastText",
    "compat.FastTextKeyedVectors": "compat._keyed_vectors:FastTextKeyedVectors",
    "compat.FrozenPhrases": "compat.models.phrases:FrozenPhrases",
    "compat.KeyedVectors": "compat._keyed_vectors:KeyedVectors",
    "compat.LdaModel": "compat.models.ldamodel:LdaModel",
    "compat.LdaMulticore": "compat.models.ldamulticore:LdaMulticore",
    "compat.LdaState": "compat._lda_training:LdaState",
    "compat.LsiFactors": "compat._topics:LsiFactors",
    "compat.LsiModel": "compat.models.lsimodel:LsiModel",
    "compat.MatrixSimilarity": "compat.similarities.docsim:MatrixSimilarity",
    "compat.MmCorpus": "compat.corpora.mmcorpus:MmCorpus",
    "compat.Phrases": "compat.models.phrases:Phrases",
    "compat.SaveLoad": "compat._saving:SaveLoad",
    "compat.Similarity": "compat.similarities.docsim:Similarity",
    "compat.SparseMatrixSimilarity": "compat.similarities.docsim:SparseMatrixSimilarity",
    "compat.TfidfModel": "compat.models.tfidfmodel:TfidfModel",
    "compat.TransformationABC": "compat.interfaces:TransformationABC",
    "compat.TransformedCorpus": "compat.interfaces:TransformedCorpus",
    "compat.VocabTransform": "compat.corpora.dictionary:VocabTransform",
    "compat.Word2Vec": "compat._word2vec:Word2Vec",
}


class Converter(Protocol):
    def __call__(self, value: Any, /) -> Any: ...


class StoredField(NamedTuple):
    attribute_name: str
    convert: Converter | None = None


class _FieldDeclaration:
    """Registers itself in the owner's `_stored_fields` and then deletes itself, so it is never a default."""

    def __init__(self, key: str, convert: Converter | None) -> None:
        self._key, self._convert = key, convert

    def __set_name__(self, owner: Any, name: str) -> None:
        declared = vars(owner).get("_stored_fields", {})
        owner._stored_fields = declared | {self._key: StoredField(name, self._convert)}
        delattr(owner, name)


def stored_field(key: str, convert: Converter | None = None) -> Any:
    """Declare, in a class body, that this instance attribute is stored under `key`.

    The attribute can then be renamed without a migration. `convert` is applied to a restored value
    other than None.
    """
    return _FieldDeclaration(key, convert)


@cache
def get_stored_fields(cls: type) -> dict[str, StoredField]:
    """Return the fields that `cls` and its bases declare, by stored key."""
    declarations = (vars(base).get("_stored_fields", {}) for base in reversed(cls.__mro__))
    return {key: field for declared in declarations for key, field in declared.items()}


@cache
def find_class(stored_name: str) -> Any:
    """Import and return the class that is stored under `stored_name`, which must be trusted."""
    location = _INTERNAL_CLASSES.get(stored_name) or _ADAPTER_CLASSES.get(stored_name, stored_name)
    module_name, _, attribute_path = location.rpartition(":")
    module = importlib.import_module(f".{module_name}", _ROOT_PACKAGE)
    return reduce(getattr, attribute_path.split("."), module)


def find_public_class(stored_name: object) -> Any:
    """Return the class that the package exports under an untrusted `stored_name`, or None."""
    package = sys.modules[_ROOT_PACKAGE]
    exported = getattr(package, str(stored_name)) if stored_name in package.__all__ else None
    return exported if isinstance(exported, type) else None


def find_adapter_class(stored_name: str | None) -> Any:
    """Return the class of `compat` that is stored under an untrusted `stored_name`, or None."""
    return find_class(stored_name) if stored_name in _ADAPTER_CLASSES else None


def get_builtin_class(cls: type) -> Any:
    """Return `cls` or, for a user's subclass, its nearest base that has a stored name."""
    return next(base for base in cls.__mro__ if "_stored_name" in vars(base))


def get_stored_name(cls: type) -> str:
    """Return the stored name of `get_builtin_class(cls)`."""
    stored_name: str = get_builtin_class(cls)._stored_name
    return stored_name
