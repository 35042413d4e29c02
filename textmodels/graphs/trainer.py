"""One run of node2vec: word2vec's, on a buffer that is filled with new walks as they are needed."""

from collections.abc import Iterator

import numpy as np

from .._ext.text import ids as kernels
from .._utils.arrays import BLOCK
from .._utils.progress import progress_bar
from .._utils.types import Ids, Key, Longs
from ..corpus.encoded import Encoded
from ..corpus.vocabulary import Vocabulary
from ..embeddings.word2vec.data import TextWindows
from ..embeddings.word2vec.layout import RowLayout
from ..embeddings.word2vec.settings import Word2VecSettings
from ..embeddings.word2vec.trainer import Word2VecTrainer
from .adjacency import Adjacency
from .walks import WalkSettings, walk_blocks

TOKENS_PER_THREAD = 8 * BLOCK  # in the buffer


class WalkBuffer:
    """Holds a part of an epoch's walks. After a dead end or the last walk comes an id that is pruned."""

    def __init__(self, graph: Adjacency, settings: WalkSettings, threads: int) -> None:
        self._graph, self._settings, self._threads = graph, settings, threads
        self._n_nodes = len(graph.offsets) - 1
        n_walks = settings.walks * self._n_nodes
        self.n_parts = -(-n_walks // max(1, threads * TOKENS_PER_THREAD // settings.length))
        self._rows = np.empty((-(-n_walks // self.n_parts), settings.length), np.int32)
        self._held_seed: int | None = None  # if the buffer has all walks of that seed

    def count(self, nodes: list[Key], seed: int, progress: bool | None) -> Encoded:
        """Number the nodes by their visits in the walks of this seed. Returns the buffer as a text."""
        visits = np.zeros((1, self._n_nodes + 1), np.int64)
        self._ids = np.arange(self._n_nodes + 1, dtype=np.int32)
        with progress_bar(progress, "Walking", "tokens", self.n_parts * self._rows.size) as bar:
            for _ in self.parts(seed):
                kernels.count(self._rows.reshape(-1), visits)
                bar.advance(self._rows.size)
        order = np.argsort(-visits[0, :-1], kind="stable")
        self._ids[order] = np.arange(self._n_nodes)
        kernels.renumber(self._rows.reshape(-1), self._ids, self._threads)
        offsets = np.arange(0, self._rows.size + 1, self._settings.length)
        vocabulary = Vocabulary(map(nodes.__getitem__, order.tolist()), visits[0, order])
        return Encoded(self._rows.reshape(-1), offsets, vocabulary)

    def parts(self, seed: int) -> Iterator[None]:
        """Fills the buffer with each part in turn."""
        if self._held_seed == seed:
            yield
            return
        blocks = walk_blocks(self._graph, self._settings, seed, self._threads)
        waiting: Ids | None = next(blocks)
        for _ in range(self.n_parts):
            filled = 0
            while waiting is not None and filled < len(self._rows):
                some, waiting = np.split(waiting, [len(self._rows) - filled])
                np.take(self._ids, some, out=self._rows[filled : filled + len(some)], mode="wrap")
                filled, waiting = filled + len(some), waiting if len(waiting) else next(blocks, None)
            self._rows[filled:] = self._n_nodes
            self._held_seed = seed if self.n_parts == 1 else None
            yield

    def isolated(self) -> Longs:
        """The ids of the nodes that no edge touches."""
        has_edge = np.diff(self._graph.offsets) > 0
        if not has_edge.all():
            has_edge[self._graph.neighbours] = True
        return self._ids[:-1][~has_edge].astype(np.int64)


class Node2VecTrainer(Word2VecTrainer):
    """Each epoch has walks of its own. The counts are those of the first."""

    def __init__(
        self,
        settings: Word2VecSettings,
        buffer: WalkBuffer,
        nodes: list[Key],
        rng: np.random.Generator,
        threads: int,
        progress: bool | None,
    ) -> None:
        self._buffer, self._seeds = buffer, int(rng.integers(2**62))
        text = buffer.count(nodes, self._seeds + 1, progress)
        counted = text.vocabulary
        data = TextWindows(text, len(counted), counted.counts, settings)
        super().__init__(settings, data, RowLayout.fresh(settings, counted, counted), rng, threads)
        self.n_chunks, self.work_per_epoch = buffer.n_parts * self.n_chunks, buffer.n_parts * text.n_tokens

    def _batches(self, epoch: int) -> Iterator[tuple[Longs, int]]:
        for _ in self._buffer.parts(self._seeds + epoch):
            yield from super()._batches(epoch)
