"""gensim's indexes of documents."""

from .._unsupported import kept_on_gensim, lacking
from . import docsim
from .docsim import MatrixSimilarity, Similarity, SparseMatrixSimilarity

__all__ = ["MatrixSimilarity", "Similarity", "SparseMatrixSimilarity", "docsim"]
__getattr__ = lacking(
    __name__,
    kept_on_gensim(
        "LevenshteinSimilarityIndex SoftCosineSimilarity SparseTermSimilarityMatrix TermSimilarityIndex "
        "UniformTermSimilarityIndex WmdSimilarity WordEmbeddingSimilarityIndex"
    ),
)
