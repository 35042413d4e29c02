"""GloVe (Pennington, Socher and Manning, 2014). docs/internals/glove.md says how it is trained."""

from .model import GloVe

__all__ = ["GloVe"]  # Pickles of release 459fdeb look for it here.
