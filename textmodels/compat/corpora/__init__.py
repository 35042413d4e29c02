"""gensim's dictionary, and its corpus on disk."""

from .._unsupported import kept_on_gensim, lacking
from . import dictionary, mmcorpus
from .dictionary import Dictionary
from .mmcorpus import MmCorpus

__all__ = ["Dictionary", "MmCorpus", "dictionary", "mmcorpus"]
__getattr__ = lacking(
    __name__,
    kept_on_gensim(
        "BleiCorpus HashDictionary IndexedCorpus LowCorpus MalletCorpus OpinosisCorpus SvmLightCorpus "
        "TextCorpus TextDirectoryCorpus UciCorpus WikiCorpus"
    ),
)
