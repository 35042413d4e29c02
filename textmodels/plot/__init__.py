"""Pictures of vectors, models and networks. Each function draws on `ax`, or on new axes, and returns them."""

from ._curves import loss, topics, trace
from ._network import network
from ._topics import prevalence, search
from ._words import analogies, words

__all__ = ["analogies", "loss", "network", "prevalence", "search", "topics", "trace", "words"]
