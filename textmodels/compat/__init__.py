"""gensim 4's classes on our kernels. Replace `gensim` by `textmodels.compat` in each import."""

from . import corpora as corpora
from . import interfaces as interfaces
from . import matutils as matutils
from . import models as models
from . import parsing as parsing
from . import similarities as similarities
from . import utils as utils
from ._keyed_vectors import KeyedVectors
from ._sentences import LineSentence
from ._word2vec import CallbackAny2Vec, Word2Vec

__version__ = "4.4.0"  # of gensim, whose interface this follows. Programs choose their arguments by it.
__all__ = ["CallbackAny2Vec", "KeyedVectors", "LineSentence", "Word2Vec"]
