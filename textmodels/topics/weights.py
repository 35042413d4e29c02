"""The fitted documents' topics, a block at a time, since the whole table may not fit in memory."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from ..documents.lsi import LSI, fitted_documents
from .base import TopicModel


def fitted_weights(model: TopicModel | LSI) -> Iterator[NDArray[Any]]:
    if isinstance(model, LSI):
        yield fitted_documents(model)
    else:
        yield from (shares for _, shares in model._share_blocks())
