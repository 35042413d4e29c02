"""item2vec (Barkan and Koenigstein, 2016), and recommendations of what comes next."""

from collections.abc import Iterable, Set
from typing import Any, Literal

import numpy as np

from .._utils import validation
from .._utils.caching import cached_property, forget_caches
from .._utils.errors import warn
from .._utils.key_errors import in_other_type
from .._utils.linalg.sparse import Csr
from .._utils.progress import progress_bar
from .._utils.threads import thread_count
from .._utils.types import Doubles, Floats, Key, Longs, PathLike, State
from ..base.epochs import Callback
from ..corpus.corpus import encoded
from ..corpus.encoded import Encoded
from ..corpus.identifiers import identifier
from ..embeddings.word2vec.context_model import ContextModel
from ..embeddings.word2vec.fitting import Word2VecFit
from ..serialization.arrays import pack_csr, read_array, read_csr
from ..serialization.pickling import stored_as
from ..serialization.registry import stored_field
from ..tables.table import Table
from ..vectors.lookup import Neighbours, pair_keys_with_scores, to_key_list
from . import evaluation
from .fitting import Item2VecFit, fingerprint, read_sessions
from .overlap import count_sessions, has_excess_overlap
from .recommender import PREDICTORS, Embedding, Recommender, best_rows
from .repeats import REPEAT_KIND_COUNT, RepeatRule, split_repeats

_MAX_REPEAT_WEIGHT = 1e30  # so that a float32 product is finite
_OVERLAP_MESSAGE = (
    "The model was fitted on some or all of these sessions, so it has seen the answers. Evaluate on other "
    "sessions, or fit on each session without its last item."
)


@stored_as("Item2Vec")
class Item2Vec(ContextModel):
    """Learns a vector for each item from sessions, and recommends what comes next.

    A session is a list of ids, a line of them, or a document of `Corpus.from_events`. A line is split at
    blanks only, and keeps its case. The parameters are those of `Word2Vec`'s skip-gram.

    Attributes
    ----------
    blend_ : the weight of each predictor in `recommend`, as learned on held-out items.
    wv, context_vectors_, loss_ : as for `Word2Vec`. `most_similar` finds items that stand in for each other.
    """

    _items: list[Key] = stored_field("keys")
    _counts: Longs = stored_field("counts")
    _follows: Csr = stored_field("follows")
    _blend: Doubles = stored_field("blend")
    _fingerprint: int = stored_field("fingerprint")
    _repeat_rates: Doubles = stored_field("repeat_rates")
    _repeat_weights: Doubles = stored_field("repeat_weights")
    _session_counts: Longs = stored_field("session_counts")

    def __init__(
        self,
        vector_size: int = 32,
        *,
        window: int | Literal["sentence"] = 3,
        min_count: int = 1,
        max_vocab: int | None = None,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float = 0,
        epochs: int = 10,
        learning_rate: float | None = None,
        shrink_windows: bool = True,
        deterministic: bool = False,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.sample = sample
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.shrink_windows = shrink_windows
        self.deterministic = deterministic
        self.seed = seed
        self.workers = workers
        self.progress = progress

    @property
    def blend_(self) -> dict[str, float]:
        self._require_fitted()
        return dict(zip(PREDICTORS, self._blend.tolist(), strict=True))

    def recommend(
        self,
        history: Key | Iterable[Key],
        topn: int = 10,
        *,
        exclude: Iterable[Key] | None = None,
        among: Iterable[Key] | None = None,
    ) -> Neighbours:
        """Return the `topn` likeliest next items with their probabilities, the likeliest first.

        The history's own items are recommended as often as items recur in the fitted sessions: never, if
        they almost never do. An id matches in either type, as 8 or as "8".

        Parameters
        ----------
        history : the items so far, the latest last. Unknown ones are skipped. If all are unknown, it warns
            and returns the popular items.
        topn : the maximum number of items.
        exclude : further items to leave out.
        among : the items to choose from. None allows all.

        Examples
        --------
        >>> model = tm.Item2Vec().fit([["tea", "milk", "sugar"]] * 20)
        >>> [item for item, _ in model.recommend(["tea", "milk"])]
        ['sugar']
        """
        topn = validation.integer("topn", topn, 0)
        if isinstance(history, Set):
            raise TypeError("A set has no last item. Give the history as a list, in its order.")
        items = [history] if validation.is_key(history) else to_key_list(history)  # type: ignore[arg-type]
        repeats = split_repeats(rows := self._rows(items[::-1]))
        if not any(map(len, repeats)):
            message = f"{items[-1]!r} was in no session." if items else "The history is empty."
            warn(f"{message} With no known item to go by, these are the popular ones.")
        probabilities = self._predict(rows, repeats)
        if among is not None:
            is_allowed = np.zeros(len(probabilities), bool)
            is_allowed[self._listed("among", among)] = True
            probabilities[~is_allowed] = -1
        if exclude is not None:
            probabilities[self._listed("exclude", exclude)] = -1
        best = best_rows(probabilities, topn)
        return pair_keys_with_scores(self.wv.index_to_key, best, probabilities[best])

    def evaluate(self, sessions: Any, *, topn: int = 10) -> Table:
        """Predict each session's last item from those before it, beside two baselines.

        The table has method, hit_rate, its 95% interval from low to high, and mrr, the mean of 1 / rank
        within `topn`. "popular" ranks by count, and "follows" by what came after the history's last item.
        No method offers an item that may not recur. An unknown last item is a miss.

        Parameters
        ----------
        sessions : as for `fit`. A session of one item is left out. Sessions that the model was fitted on are
            a ValueError, unless they are no more than would recur by chance.
        topn : the number of recommendations among which the last item is a hit.

        Examples
        --------
        >>> model = tm.Item2Vec().fit([["tea", "milk", "sugar"]] * 20)
        >>> float(model.evaluate([["tea", "milk"]], topn=1)["hit_rate"][0])
        1.0
        """
        topn, (text, rows) = validation.integer("topn", topn), self._read_test_sessions(sessions)
        if self._was_fitted_on(text, rows):
            raise ValueError(_OVERLAP_MESSAGE)
        return self._compute_metrics(text, rows, topn)

    def score(self, sessions: Any, y: object = None) -> float:
        """Return the hit rate at 10 on `sessions`, for scikit-learn's searches. `y` is ignored.

        Those may ask for a training score, so fitted sessions give a warning here, and not an error.

        >>> tm.Item2Vec().fit([["tea", "milk", "sugar"]] * 20).score([["tea", "milk"]])
        1.0
        """
        text, rows = self._read_test_sessions(sessions)
        if self._was_fitted_on(text, rows):
            warn(_OVERLAP_MESSAGE)
        return float(self._compute_metrics(text, rows, 10)["hit_rate"][0])

    def _read_test_sessions(self, sessions: Any) -> tuple[Encoded, Longs]:
        """Return the sessions, and the model's row for each of their ids."""
        if (text := self._later_text(sessions)).longest_document() < 2:
            raise ValueError("No session has two items, so there is nothing to predict.")
        if (rows := self._rows(words := text.vocabulary.words)).max() < 0:
            raise ValueError(f"The model knows no item of these sessions, such as {words[0]!r}.")
        return text, rows

    def _was_fitted_on(self, text: Encoded, rows: Longs) -> bool:
        session_counts = count_sessions(text, rows)
        # The checksum decides for a corpus that is too small for the statistical test.
        has_same_ids = ((rows == np.arange(len(rows))) | (rows < 0)).all()
        if has_same_ids and (session_counts[1] == 1).any() and fingerprint(text) == self._fingerprint:
            return True
        return has_excess_overlap(self._session_counts, session_counts)

    def _compute_metrics(self, text: Encoded, rows: Longs, topn: int) -> Table:
        tested = np.flatnonzero(np.diff(text.offsets) > 1)
        ranks: dict[str, list[float]] = {"model": [], "popular": [], "follows": []}
        with progress_bar(self.progress, "Evaluating", "sessions", len(tested)) as bar:
            for history, item in evaluation.last_items(text, rows, tested):
                repeats = split_repeats(history)
                ranks["model"].append(evaluation.rank_of(self._predict(history, repeats), item))
                baselines: dict[str, Floats | Doubles] = {
                    "popular": self._recommender.popular.copy(),
                    "follows": evaluation.by_counts(self._recommender, int(history[0])),
                }
                for method, scores in baselines.items():
                    self._repeat_rule.mask(scores, repeats)
                    ranks[method].append(evaluation.rank_of(scores, item))
                bar.advance(1)
        return evaluation.summary(ranks, topn)

    def _predict(self, history: Longs, repeats: list[Longs]) -> Floats:
        """Return the probability of each item, or -1 for one that may not recur."""
        embedding = Embedding(self.wv.vectors, self.context_vectors_.vectors, thread_count(self.workers))
        probabilities = self._recommender.chances(history, embedding, self._blend)
        self._repeat_rule.reweight(probabilities, repeats)
        self._repeat_rule.mask(probabilities, repeats)
        return probabilities

    def _rows(self, keys: list[Any]) -> Longs:
        """Return each item's row, or -1 if it is unknown both as an int and as a str."""
        self._require_whole()
        indices: Any = self.wv.key_to_index
        keys = [key if type(key) in (str, int) else identifier(key, False) for key in keys]
        rows = [indices.get(key, -1) for key in keys]
        if -1 in rows:
            pairs = zip(rows, keys, strict=True)
            rows = [
                row if row >= 0 or key is None else indices.get(in_other_type(key), -1) for row, key in pairs
            ]
        return np.array(rows, np.int64)

    def _listed(self, name: str, keys: Iterable[Key]) -> Longs:
        """Return the rows of the known items. Warn if there is none."""
        rows = self._rows(listed := to_key_list(keys))
        if listed and rows.max() < 0:
            warn(f"No item of {name} is known: {listed[0]!r} was in no session.")
        return rows[rows >= 0]

    @property
    def _repeat_rule(self) -> RepeatRule:
        return RepeatRule(self._repeat_rates, self._repeat_weights)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self._follows, self._counts, self._form["ns_exponent"])

    def _require_whole(self) -> None:
        if self.wv.index_to_key is not self._items:
            if self.wv.index_to_key == self._items:
                self._items = self.wv.index_to_key  # The next comparison takes constant time.
                return
            raise ValueError(
                "The keys of wv were changed, so the model is no longer whole. Save or use wv itself."
            )

    def _start_fit(self, callback: Callback | None, checkpoint: PathLike | None = None) -> Word2VecFit:
        return Item2VecFit(self, callback, checkpoint)

    def _later_text(self, X: Any) -> Encoded:
        self._require_whole()
        return encoded(read_sessions(X, thread_count(self.workers), self.progress))

    def _set_transition_counts(self, follows: Csr) -> None:
        """Also record the items and their counts, to which the rows of `follows` refer."""
        forget_caches(self)
        self._counts = self._weights().word_counts().copy()
        self._follows, self._items = follows, self.wv.index_to_key

    def _learned_state(self) -> State:
        self._require_whole()
        if not np.array_equal(self._weights().word_counts(), self._counts):
            raise ValueError("The counts of wv were changed, and recommend does not follow. Undo that.")
        own = {
            "follows": pack_csr(self._follows),
            "blend": self._blend,
            "fingerprint": self._fingerprint,
            "repeat_rates": self._repeat_rates,
            "repeat_weights": self._repeat_weights,
            "session_counts": self._session_counts,
        }
        return super()._learned_state() | own

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        blend = read_array(state, "blend", np.float64, len(PREDICTORS))
        if not ((blend > 0) & (blend <= 1)).all():
            raise ValueError("the weights of its blend are out of range.")
        weights = read_array(state, "repeat_weights", np.float64, REPEAT_KIND_COUNT)
        rates = read_array(state, "repeat_rates", np.float64, REPEAT_KIND_COUNT)
        if not ((rates >= 0) & (rates <= 1) & (weights >= 0) & (weights < _MAX_REPEAT_WEIGHT)).all():
            raise ValueError("repeat_rates must be from 0 to 1, and repeat_weights finite and non-negative.")
        self._session_counts = read_array(state, "session_counts", np.int64, 2, None)
        if (self._session_counts[1] < 1).any():
            raise ValueError("the counts in session_counts must be positive.")
        self._blend, self._repeat_rates, self._repeat_weights = blend, rates, weights
        self._fingerprint = validation.integer("fingerprint", state["fingerprint"], 0)
        self._set_transition_counts(read_csr(state["follows"], len(self.wv), len(self.wv), np.float64))
