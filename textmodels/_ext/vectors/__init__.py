"""Kernels that search vectors, and read and write their files."""

from .. import serve_variants

serve_variants(__name__)
