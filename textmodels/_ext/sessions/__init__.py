"""The kernel that scores every item for a recommendation."""

from .. import serve_variants

serve_variants(__name__)
