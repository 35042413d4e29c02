"""node2vec (Grover and Leskovec, 2016), and with p = q = 1 DeepWalk (Perozzi, Al-Rfou and Skiena, 2014)."""

from typing import Any, ClassVar, Self

import numpy as np

from .._utils.errors import warn
from .._utils.types import PathLike
from ..base.constraints import require_integer, validate_params
from ..base.epochs import Callback
from ..base.fitting import EpochFit
from ..corpus.corpus import Corpus
from ..embeddings.base import EpochEmbedding
from ..embeddings.word2vec.base_trainer import require_model_memory
from ..embeddings.word2vec.fitting import require_training
from ..embeddings.word2vec.settings import KERNEL_CONSTRAINTS, Word2VecSettings, make_settings
from ..embeddings.word2vec.weights import Weights
from ..serialization.migrations.networks import should_restart_walks
from ..serialization.pickling import stored_as
from .graph import Graph
from .trainer import Node2VecTrainer, WalkBuffer
from .walks import MAX_LENGTH, WALK_CONSTRAINTS, WalkSettings

_VISITS, _RATES = (800, 2400), (0.03, 0.02)  # Nodes that are visited more learn enough, and settle better.


@stored_as("Node2Vec")
class Node2Vec(EpochEmbedding):
    """Learns a vector for each node of a graph, by skip-gram on random walks.

    Parameters
    ----------
    walks, length : in each epoch, so many walks from each node, of so many nodes. At a dead end of a
        directed graph, a walk continues from its start.
    p, q : a step back weighs 1/p, and one that leads away from the node before 1/q.
    epochs : each has new walks, which are made as they are needed.
    learning_rate : None falls from 0.03 to 0.02 as epochs * walks * length rises from 800 to 2,400.

    The other parameters are those of `Word2Vec`.

    Attributes
    ----------
    wv : `KeyedVectors` of all nodes, the most visited first. A node without an edge has zeros.
    loss_ : as for `Word2Vec`.
    """

    _parameter_constraints: ClassVar = {
        **KERNEL_CONSTRAINTS,
        **WALK_CONSTRAINTS,
        "length": require_integer(2, MAX_LENGTH),
    }

    def __init__(
        self,
        vector_size: int = 128,
        *,
        walks: int = 10,
        length: int = 80,
        p: float = 1,
        q: float = 1,
        window: int = 10,
        epochs: int = 3,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float = 1e-3,
        learning_rate: float | None = None,
        shrink_windows: bool = True,
        deterministic: bool = False,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.walks = walks
        self.length = length
        self.p = p
        self.q = q
        self.window = window
        self.epochs = epochs
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.sample = sample
        self.learning_rate = learning_rate
        self.shrink_windows = shrink_windows
        self.deterministic = deterministic
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def fit(
        self,
        graph: Any,
        y: object = None,
        *,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train afresh on a `Graph`, or on anything that it reads. The rest is as for `Word2Vec`."""
        if isinstance(graph, Corpus):
            raise TypeError(
                "Node2Vec takes a graph, and makes its own walks. Give a Corpus of walks to Word2Vec."
            )
        Node2VecFit(self, callback, checkpoint).train(graph)
        return self

    def _checked(self) -> tuple[Word2VecSettings, WalkSettings]:
        params = validate_params(self)
        rate = float(np.interp(params.epochs * params.walks * params.length, _VISITS, _RATES))
        walk_settings = WalkSettings(params.walks, params.length, params.p, params.q)
        return make_settings(vars(params), (rate, rate)), walk_settings


class Node2VecFit(EpochFit[WalkBuffer, Weights]):
    def __init__(self, model: Node2Vec, callback: Callback | None, checkpoint: PathLike | None) -> None:
        self._model, (self.settings, self.walking) = model, model._checked()
        super().__init__(model, callback, checkpoint, on_cluster=False)

    def train(self, source: Any) -> None:
        graph = source if isinstance(source, Graph) else Graph(source)
        nodes, adjacency = graph._nodes, graph._adjacency
        require_model_memory(self.settings, len(nodes), len(nodes), 1)
        rng = self.checkpoint.begin(nodes, *(array for array in adjacency[:3] if array is not None))
        buffer = WalkBuffer(
            adjacency,
            self.walking._replace(restarts=should_restart_walks(self.checkpoint.start_version)),
            self.threads,
        )
        self.run(
            buffer, trainer := Node2VecTrainer(self.settings, buffer, nodes, rng, self.threads, self.progress)
        )
        require_training(trainer, self._model.sample)
        if len(isolated := buffer.isolated()):
            example = self._model.wv.index_to_key[isolated[0]]
            warn(f"{len(isolated):,} nodes have no edge, such as {example!r}, so their vectors are zeros.")

    def publish(self, source: WalkBuffer, learned: Weights) -> None:
        learned.words.vectors[source.isolated()] = 0
        self._model.wv, self._model.tokenizer_ = learned.words, None
