"""Fast CPU training of word embeddings and other models of text and symbol sequences."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from .serialization.migrations.modules import register_removed_modules as _register_removed_modules

__version__ = "0.2.0"

_register_removed_modules()

# Where each public name lives. A module is imported when one of its names is first used.
_HOMES = {
    "Alignment": "vectors.alignment",
    "BayesianNetwork": "bayes.network",
    "ConvergenceWarning": "_utils.errors",
    "Cooccurrence": "embeddings.cooccurrence",
    "Corpus": "corpus.corpus",
    "DataWarning": "_utils.errors",
    "Diverged": "_utils.errors",
    "Bootstrap": "model_selection.bootstrap",
    "semantic_change": "model_selection.semantic_change",
    "Graph": "graphs.graph",
    "Node2Vec": "graphs.node2vec",
    "Item2Vec": "sessions.item2vec",
    "Doc2Vec": "embeddings.doc2vec.model",
    "FastText": "embeddings.fasttext.model",
    "DocumentEmbedding": "documents.embedding",
    "FormatError": "_utils.errors",
    "GloVe": "embeddings.glove",
    "ImpossibleEvidence": "_utils.errors",
    "KeyedVectors": "vectors.keyed_vectors",
    "LDA": "topics.lda",
    "LSI": "documents.lsi",
    "DMR": "topics.dmr",
    "LabeledLDA": "topics.labeled",
    "search_topics": "model_selection.topic_search",
    "BM25": "documents.bm25",
    "NaiveBayes": "documents.naive_bayes",
    "NotFittedError": "_utils.errors",
    "PMIEmbedding": "embeddings.pmi",
    "Phrases": "embeddings.phrases",
    "Posterior": "bayes.inference.results",
    "TfIdf": "documents.tfidf",
    "Tokenizer": "corpus.tokenizer",
    "TooLarge": "_utils.errors",
    "Trace": "bayes.inference.gibbs.trace",
    "Vocabulary": "corpus.vocabulary",
    "Word2Vec": "embeddings.word2vec",
    "noisy_or": "bayes.noisy_or",
    "show_config": "_utils.config",
}

if TYPE_CHECKING:
    from ._utils.config import show_config as show_config
    from ._utils.errors import ConvergenceWarning as ConvergenceWarning
    from ._utils.errors import DataWarning as DataWarning
    from ._utils.errors import Diverged as Diverged
    from ._utils.errors import FormatError as FormatError
    from ._utils.errors import ImpossibleEvidence as ImpossibleEvidence
    from ._utils.errors import NotFittedError as NotFittedError
    from ._utils.errors import TooLarge as TooLarge
    from .bayes.inference.gibbs.trace import Trace as Trace
    from .bayes.inference.results import Posterior as Posterior
    from .bayes.network import BayesianNetwork as BayesianNetwork
    from .bayes.noisy_or import noisy_or as noisy_or
    from .corpus.corpus import Corpus as Corpus
    from .corpus.tokenizer import Tokenizer as Tokenizer
    from .corpus.vocabulary import Vocabulary as Vocabulary
    from .documents.bm25 import BM25 as BM25
    from .documents.embedding import DocumentEmbedding as DocumentEmbedding
    from .documents.lsi import LSI as LSI
    from .documents.naive_bayes import NaiveBayes as NaiveBayes
    from .documents.tfidf import TfIdf as TfIdf
    from .embeddings.cooccurrence import Cooccurrence as Cooccurrence
    from .embeddings.doc2vec.model import Doc2Vec as Doc2Vec
    from .embeddings.fasttext.model import FastText as FastText
    from .embeddings.glove.model import GloVe as GloVe
    from .embeddings.phrases import Phrases as Phrases
    from .embeddings.pmi import PMIEmbedding as PMIEmbedding
    from .embeddings.word2vec.model import Word2Vec as Word2Vec
    from .graphs.graph import Graph as Graph
    from .graphs.node2vec import Node2Vec as Node2Vec
    from .model_selection.bootstrap import Bootstrap as Bootstrap
    from .model_selection.semantic_change import semantic_change as semantic_change
    from .model_selection.topic_search import search_topics as search_topics
    from .sessions.item2vec import Item2Vec as Item2Vec
    from .topics.dmr import DMR as DMR
    from .topics.labeled import LabeledLDA as LabeledLDA
    from .topics.lda import LDA as LDA
    from .vectors.alignment import Alignment as Alignment
    from .vectors.keyed_vectors import KeyedVectors as KeyedVectors
else:
    __all__ = [*sorted(_HOMES), "get_include", "load"]

    def __getattr__(name: str) -> Any:
        if name in ("compat", "distributed", "plot"):
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _resolve(name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


def _resolve(name: str) -> Any:
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def get_include() -> str:
    """The folder of C headers that Cython code needs in order to `cimport textmodels.primitives`."""
    return os.path.join(os.path.dirname(__file__), "include")


def load(path: str | os.PathLike[str], *, mmap: bool = False) -> Any:
    """Open whatever `save` wrote, in any format. With `mmap`, arrays are read-only views of the file."""
    from .io.signatures import is_model_file
    from .serialization.saveable import load_file

    if not is_model_file(path):
        from .bayes.formats import names_a_network
        from .vectors.reading import holds_vectors

        if names_a_network(path):
            return _resolve("BayesianNetwork").load(path)
        if holds_vectors(path):
            return _resolve("KeyedVectors").load(path, mmap=mmap)
    return load_file(path, mmap, lambda kind: _resolve(kind) if kind in _HOMES else None)
