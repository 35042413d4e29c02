"""The kernels of inference and learning in Bayesian networks."""

from .. import serve_variants

serve_variants(__name__)
