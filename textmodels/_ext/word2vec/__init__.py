"""Word2vec's kernels."""

from .. import serve_variants

serve_variants(__name__)
