"""Word2vec on a cluster: each worker trains its own copy for a round, and then the changes are merged."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from .._utils.arrays import all_finite, padded_width
from .._utils.types import Longs, State
from ..base.epochs import Slice
from ..corpus.vocabulary import Vocabulary
from ..embeddings.validation import select_training_vocabulary
from ..embeddings.word2vec.base_trainer import require_model_memory
from ..embeddings.word2vec.data import TextWindows
from ..embeddings.word2vec.fitting import Word2VecFit
from ..embeddings.word2vec.layout import RowLayout
from ..embeddings.word2vec.sampling import kept_counts
from ..embeddings.word2vec.settings import Word2VecSettings
from ..embeddings.word2vec.trainer import NOTHING_SCORED, Word2VecTrainer, shuffled_chunks
from ..embeddings.word2vec.weights import Weights
from ..serialization.arrays import read_array
from .group import WorkerGroup
from .merging import Replica, ceilings_for
from .peers import Peers
from .reading import Part
from .rounds import Rounds, in_rounds, total
from .text import SharedText

_MAX_BOOST = 2.0
# How far one occurrence moves a word's rows toward their optimum, at a rate of 1.
_SKIP_GRAM_STEP, _CBOW_STEP = 0.3, 0.1
_FIRST_ROUND = 150_000  # tokens, over all workers
_LONGEST_ROUND = 200  # tokens of one worker per word of the vocabulary, so that merging takes little time
_MIN_WORDS = 50_000  # A smaller vocabulary counts as this many, since any merge has a fixed cost.


def fit_word2vec(fit: Word2VecFit, text: SharedText) -> None:
    Word2VecRounds(fit, text).run()


def boost(n_workers: int) -> float:
    """The factor on the default learning rate, which makes up for what merging damps."""
    return min(1 + math.log2(n_workers) / 2, _MAX_BOOST)


def round_boundaries(epoch: int, epochs: int, n_tokens: int, n_words: int, n_workers: int) -> list[float]:
    """As shares of the epoch. Copies drift apart fastest at the start, and less as the rate falls."""
    max_tokens = _LONGEST_ROUND * max(n_words, _MIN_WORDS) * n_workers
    longest = min(2 * epochs / (epochs + 1 - epoch) / n_workers, 1, max_tokens / n_tokens)
    boundaries, length = [0.0], min(_FIRST_ROUND / n_tokens, longest / 4)
    while epoch == 1 and length < longest and boundaries[-1] + length < 1:
        boundaries.append(boundaries[-1] + length)
        length *= 1 + max(4 / n_workers**2, 0.2)
    return [
        *boundaries[:-1],
        *np.linspace(boundaries[-1], 1, 1 + math.ceil((1 - boundaries[-1]) / longest)).tolist(),
    ]


class Word2VecRounds(Rounds):
    has_learned = False
    make_trainer: Callable[..., Word2VecTrainer] = Word2VecTrainer

    def __init__(self, fit: Word2VecFit, text: SharedText) -> None:
        words = select_training_vocabulary(text, *fit.limits)
        self.settings = fit.resolve_settings(text.n_tokens, words.counts)
        super().__init__(text, self.settings.epochs, min(text.n_tokens // 1000, len(words)))
        self._fit, self._seed = fit, int(text.begin(fit.checkpoint).integers(2**63))
        self.work_per_epoch, self.n_inputs = text.n_tokens, len(words)
        self.layout = RowLayout.fresh(self.settings, words, words)

    def run(self) -> None:
        require_model_memory(self.settings, self.n_inputs, len(self.text.vocabulary), copies=2)
        with self.serving(self._fit):
            self._fit.train(self.text.tokenizer, self)

    def bytes_per_state(self, n_states: int) -> float:
        """Its text, the model twice, and its outgoing and incoming changes at half of that each."""
        return 4 * self.text.n_tokens / n_states + 3 * 4 * sum(map(math.prod, self._shapes().values()))

    def start(self, group: WorkerGroup) -> None:
        text, settings = self.text, self.settings
        if self._fit.has_default_rate:
            settings = settings._replace(learning_rate=boost(group.size) * settings.learning_rate)
        job = {"settings": settings, "seed": self._seed, "threads": text.cluster.threads}
        group.create_states(
            Word2VecWorkerState,
            text.parts(group.size, False),
            words=text.vocabulary,
            make_trainer=self.make_trainer,
            **job,
        )
        if self.backup:
            for rank in range(group.size):
                group.gather(group.call(rank, "resume", group.send(rank, self.backup)))

    def train(self, group: WorkerGroup, epoch: int, goes_on: bool) -> Iterator[Slice]:
        boundaries = round_boundaries(epoch, self.epochs, self.text.n_tokens, self.n_inputs, group.size)
        scored = False
        for done in in_rounds(group, ({"epoch": epoch, "shares": ends} for ends in pairwise(boundaries))):
            scored = scored or done.loss_terms > 0
            yield done
        if scored:
            self.has_learned = True
        else:
            yield NOTHING_SCORED

    def collect(self, group: WorkerGroup) -> State:
        return dict(group.gather(group.call(0, "snapshot")))

    def resume(self, snapshot: State) -> None:
        self.backup = {
            name: np.array(read_array(snapshot, name, np.float32, *shape))
            for name, shape in self._shapes().items()
        }
        self.has_learned = True

    def learned(self, is_last: bool) -> Weights:
        outputs = self.backup["inputs" if self.settings.tied else "outputs"]
        return self.layout.weights(self.settings, self.backup["inputs"], outputs, in_place=False)

    def has_diverged(self, losses: list[float]) -> bool:
        limit = self.settings.worst_loss(len(self.text.vocabulary))
        return losses[-1] > limit or not all_finite(*self.backup.values())

    def _shapes(self) -> dict[str, tuple[int, int]]:
        width = padded_width(self.settings.columns)
        outputs = {} if self.settings.tied else {"outputs": (len(self.text.vocabulary), width)}
        return {"inputs": (self.n_inputs, width)} | outputs


class Word2VecWorkerState:
    _chunks: Longs  # of this epoch, in order

    def __init__(
        self,
        part: Part,
        peers: Peers,
        words: Vocabulary,
        make_trainer: Callable[..., Word2VecTrainer],
        settings: Word2VecSettings,
        seed: int,
        threads: int,
    ) -> None:
        self._settings, self._peers, self._seed = settings, peers, seed
        self._text = TextWindows(part.encoded(), len(words), words.counts, settings)
        same_start, layout = np.random.default_rng(seed), RowLayout.fresh(settings, words, words)
        self._trainer = trainer = make_trainer(settings, self._text, layout, same_start, threads)
        self._replicas = [Replica(rows, peers.size, threads) for rows in trainer.snapshot().values()]
        of_outputs = kept_counts(words.counts, settings.sample)
        if settings.objective == "hierarchical":  # Its outputs are not those of words, and get no ceiling.
            of_outputs = np.zeros(len(words))
        self._uses = [uses[peers.rank :: peers.size] for uses in (trainer.input_uses(), of_outputs)]

    def train(self, epoch: int, shares: tuple[float, float]) -> Slice:
        """One round, between two shares of the epoch."""
        rng, n_chunks = np.random.default_rng([self._seed, self._peers.rank, epoch]), self._trainer.n_chunks
        seed = int(rng.integers(2**63))
        if not shares[0]:
            self._text.shuffle(seed)
            self._chunks = np.concatenate(list(shuffled_chunks(n_chunks, rng)))
        first, stop = (math.ceil(share * n_chunks) for share in shares)
        slices = self._trainer.train(self._chunks[first:stop], (epoch - 1) * n_chunks + first, seed)
        done = total(slices, self._peers)
        rate = self._trainer.rate_at((epoch - 1 + sum(shares) / 2) / self._settings.epochs)
        step = _SKIP_GRAM_STEP if self._settings.sg else _CBOW_STEP
        self._merge(step * rate * (shares[1] - shares[0]))
        return done

    def _merge(self, step_per_use: float) -> None:
        """Each message has an item for each matrix."""
        peers, replicas = self._peers, self._replicas
        changes = peers.all_to_all(list(zip(*(replica.changes() for replica in replicas), strict=True)))
        ceilings = (ceilings_for(step_per_use * uses, peers.size) for uses in self._uses)
        merged = peers.all_gather(list(map(Replica.merge, replicas, zip(*changes, strict=True), ceilings)))
        for replica, of_workers in zip(replicas, zip(*merged, strict=True), strict=True):
            replica.adopt(of_workers)

    def snapshot(self) -> State:
        return {name: rows.copy() for name, rows in self._trainer.snapshot().items()}

    def resume(self, snapshot: State) -> None:
        self._trainer.resume(snapshot)
        for replica in self._replicas:
            replica.mark_synchronised()
