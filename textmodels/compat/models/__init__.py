"""gensim's models."""

from .._unsupported import kept_on_gensim, lacking
from ..corpora.dictionary import VocabTransform
from . import (
    callbacks,
    coherencemodel,
    doc2vec,
    fasttext,
    keyedvectors,
    ldamodel,
    ldamulticore,
    lsimodel,
    phrases,
    tfidfmodel,
    word2vec,
)
from .coherencemodel import CoherenceModel
from .doc2vec import Doc2Vec
from .fasttext import FastText
from .keyedvectors import KeyedVectors
from .ldamodel import LdaModel
from .ldamulticore import LdaMulticore
from .lsimodel import LsiModel
from .phrases import Phrases
from .tfidfmodel import TfidfModel
from .word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "CoherenceModel",
    "Doc2Vec",
    "FastText",
    "KeyedVectors",
    "LdaModel",
    "LdaMulticore",
    "LsiModel",
    "Phrases",
    "TfidfModel",
    "VocabTransform",
    "Word2Vec",
    "callbacks",
    "coherencemodel",
    "doc2vec",
    "fasttext",
    "keyedvectors",
    "ldamodel",
    "ldamulticore",
    "lsimodel",
    "phrases",
    "tfidfmodel",
    "word2vec",
]
__getattr__ = lacking(
    __name__,
    kept_on_gensim(
        "AuthorTopicModel BackMappingTranslationMatrix EnsembleLda HdpModel LdaSeqModel LogEntropyModel Nmf "
        "NormModel RpModel"
    )
    | dict.fromkeys(["AtireBM25Model", "LuceneBM25Model", "OkapiBM25Model"], "Use textmodels.BM25.")
    | {
        "TranslationMatrix": "Use textmodels.Alignment.",
    },
)
