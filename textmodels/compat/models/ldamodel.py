"""gensim's `LdaModel`. Its topics are sampled here, where gensim's are variational: see docs/gensim.md."""

import copy
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils import validation
from ..._utils.caching import cached_property, forget_caches
from ..._utils.errors import warn
from ..._utils.linalg.sparse import Csr
from ..._utils.memory import require_memory
from ..._utils.threads import thread_count
from ..._utils.types import Doubles, PathLike, State
from ...serialization.pickling import stored_as
from ...serialization.registry import stored_field
from ...topics.gibbs.sampler import LDASampler, LDASettings
from .._bow import Bag, Bags, blocks_of, blocks_of_matrix, matrix_of
from .._lda_inference import at_least, divergence, document_bound, gamma_of, word_topics
from .._lda_training import LdaState, as_counts, checked_alpha, checked_eta, passes_over
from .._topic_differences import differences
from .._topics import TopicModel
from .._unsupported import refuse_hooks, require_default
from ..matutils import Sparse2Corpus, argsort, dirichlet_expectation
from ..utils import is_corpus
from .coherencemodel import CoherenceModel

_HOOKS = "do_estep", "do_mstep", "update_alpha", "update_eta", "sync_state", "init_dir_prior", "inference"


@stored_as("compat.LdaModel")
class LdaModel(TopicModel):
    """Of the arguments of gensim's optimiser, only `passes` has an effect."""

    _seed: int = stored_field("seed")

    workers: int | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        refuse_hooks(cls, _HOOKS)

    def __init__(
        self,
        corpus: Iterable[Any] | None = None,
        num_topics: int = 100,
        id2word: Mapping[int, str] | None = None,
        distributed: bool = False,
        chunksize: int = 2000,
        passes: int = 1,
        update_every: int = 1,
        alpha: Any = "symmetric",
        eta: Any = None,
        decay: float = 0.5,
        offset: float = 1.0,
        eval_every: int | None = 10,
        iterations: int = 50,
        gamma_threshold: float = 0.001,
        minimum_probability: float = 0.01,
        random_state: Any = None,
        ns_conf: object = None,
        minimum_phi_value: float = 0.01,
        per_word_topics: bool = False,
        callbacks: Iterable[Any] | None = None,
        dtype: Any = np.float32,
    ) -> None:
        require_default(distributed=(distributed, False))
        self.num_topics, self.passes = validation.integer("num_topics", num_topics, maximum=10**6), passes
        self.chunksize, self.update_every, self.eval_every = chunksize, update_every, eval_every
        self.decay, self.offset = decay, offset
        self.iterations, self.gamma_threshold = iterations, gamma_threshold
        self.minimum_probability, self.minimum_phi_value = minimum_probability, minimum_phi_value
        self.per_word_topics, self.callbacks, self.dtype = per_word_topics, callbacks, np.dtype(dtype).name
        self.optimize_alpha, self.optimize_eta = (isinstance(p, str) and p == "auto" for p in (alpha, eta))
        self.alpha, word_prior = checked_alpha(alpha, num_topics).astype(dtype), checked_eta(eta, num_topics)
        if random_state is None or hasattr(random_state, "randint"):  # None follows numpy.random.seed.
            random_state = (random_state or np.random).randint(2**31)
        self._seed, self.num_updates = validation.integer("random_state", random_state, minimum=0), 0
        matrix = self._first_matrix(corpus, id2word)
        require_memory(
            24 * num_topics * self.num_terms, "The topics", "Ask for fewer, or filter the dictionary."
        )
        self.eta = np.full(self.num_terms, word_prior, dtype)
        self.state = LdaState(self.eta, (num_topics, self.num_terms), dtype)
        if matrix is not None:
            self.update(Sparse2Corpus(matrix, documents_columns=False))

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<num_terms={self.num_terms}, num_topics={self.num_topics}, "
            f"decay={self.decay}, chunksize={self.chunksize}>"
        )

    def __getitem__(self, bow: Any, eps: float | None = None) -> Any:
        return self.get_document_topics(bow, eps, self.minimum_phi_value, self.per_word_topics)

    @property
    def expElogbeta(self) -> NDArray[Any]:
        return np.asarray(np.exp(self.state.get_Elogbeta()))

    @property
    def random_state(self) -> np.random.RandomState:
        """For programs that seed it before inference, which here draws nothing."""
        return np.random.RandomState(self._seed % 2**32)

    def update(
        self,
        corpus: Iterable[Any],
        chunksize: int | None = None,
        decay: float | None = None,
        offset: float | None = None,
        passes: int | None = None,
        update_every: int | None = None,
        eval_every: int | None = None,
        iterations: int | None = None,
        gamma_threshold: float | None = None,
        chunks_as_numpy: bool = False,
    ) -> None:
        """Sample the topics of these documents, and add their counts to the earlier ones, which stay."""
        passes = validation.integer("passes", self.passes if passes is None else passes)
        given = self._matrix(corpus)
        if (given.data % 1).any() and not self.num_updates:
            warn(
                "LDA counts words, so these weights are scaled and rounded. Plain counts give better topics."
            )
        counts = matrix_of(map(as_counts, blocks_of_matrix(given)), self.num_terms)
        if counts.nnz:
            self._train(counts, passes)
        elif counts.shape[0] and not self.num_updates:
            raise ValueError(
                f"None of the {counts.shape[0]:,} documents has a word, so no topic can be learned."
            )
        else:
            warn("These documents have no words, so nothing was learned.")

    def inference(self, chunk: Iterable[Any], collect_sstats: bool = False) -> tuple[NDArray[Any], None]:
        """For each document, alpha plus its expected tokens in each topic: gensim's gamma."""
        require_default(collect_sstats=(collect_sstats, False))
        parts = map(self._gamma, blocks_of(chunk))
        return np.concatenate([np.empty((0, self.num_topics)), *parts]).astype(self.dtype), None

    def get_document_topics(
        self,
        bow: Any,
        minimum_probability: float | None = None,
        minimum_phi_value: float | None = None,
        per_word_topics: bool = False,
    ) -> Any:
        """With `per_word_topics`: also each word's topics, likeliest first, and its tokens in each."""
        options: State = {
            "least": self.minimum_probability if minimum_probability is None else minimum_probability,
            "least_tokens": self.minimum_probability if minimum_phi_value is None else minimum_phi_value,
            "per_word_topics": per_word_topics,
        }
        is_many, bow = is_corpus(bow)
        return self._apply(bow, **options) if is_many else self._one(bow, **options)

    def get_topics(self) -> NDArray[Any]:
        return self._topics.astype(self.dtype)

    def get_topic_terms(self, topicid: int, topn: int = 10) -> Bag:
        best = argsort(topic := self._topics[topicid], topn, reverse=True)
        return list(zip(best.tolist(), topic[best].tolist(), strict=True))

    def get_term_topics(self, word_id: int | str, minimum_probability: float | None = None) -> Bag:
        """The topics in which the word is at least so probable."""
        least = self.minimum_probability if minimum_probability is None else minimum_probability
        word = self.id2word.token2id[word_id] if isinstance(word_id, str) else word_id
        return at_least(self._topics[None, :, word], least).lists()[0]

    def show_topic(self, topicid: int, topn: int = 10) -> list[tuple[str, float]]:
        return [(self.id2word[term], chance) for term, chance in self.get_topic_terms(topicid, topn)]

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> Any:
        """If there are more than `num_topics`: those with the smallest alpha, and those with the largest."""
        topics = list(range(self.num_topics))
        if 0 <= num_topics < self.num_topics:
            topics = argsort(self.alpha).tolist()
            del topics[num_topics // 2 : num_topics // 2 + self.num_topics - num_topics]
        return self._shown(topics, num_words, log, formatted)

    def top_topics(
        self,
        corpus: Any = None,
        texts: Any = None,
        dictionary: Any = None,
        window_size: int | None = None,
        coherence: str = "u_mass",
        topn: int = 20,
        processes: int = -1,
    ) -> list[tuple[list[tuple[float, str]], float]]:
        """Each topic's probabilities and words with its coherence, the most coherent first."""
        judge = CoherenceModel(self, None, texts, corpus, dictionary, window_size, None, coherence, topn)
        topics = ([(p, word) for word, p in self.show_topic(topic, topn)] for topic in range(self.num_topics))
        return sorted(zip(topics, judge.get_coherence_per_topic(), strict=True), key=lambda pair: -pair[1])

    def bound(self, corpus: Iterable[Any], gamma: None = None, subsample_ratio: float = 1.0) -> float:
        """The evidence lower bound of Hoffman, Blei and Bach (2010), as in gensim, at our topics."""
        require_default(gamma=(gamma, None))
        return self._bound(self._matrix(corpus), subsample_ratio)

    def log_perplexity(self, chunk: Iterable[Any], total_docs: int | None = None) -> float:
        """`bound` for each token: higher is better."""
        if not (n_tokens := (matrix := self._matrix(chunk)).data.sum()):
            raise ValueError("These documents have no words to score.")
        ratio = (total_docs or matrix.shape[0]) / matrix.shape[0]
        return float(self._bound(matrix, ratio) / (ratio * n_tokens))

    def diff(
        self,
        other: "LdaModel",
        distance: str = "kullback_leibler",
        num_words: int = 100,
        n_ann_terms: int = 10,
        diagonal: bool = False,
        annotation: bool = True,
        normed: bool = True,
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        distances, notes = differences(self, other, distance, num_words, n_ann_terms, diagonal)
        if normed and distances.max() > 1e-8:
            distances /= distances.max()
        return distances, notes if annotation else None

    def sync_state(self, current_Elogbeta: object = None) -> None:
        """Call it after an edit of `state`, as in gensim."""
        forget_caches(self)

    def save(  # type: ignore[override]
        self,
        fname: PathLike,
        ignore: Collection[str] | None = ("state", "dispatcher"),
        separately: object = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """The state is always saved, and the callbacks never."""
        super().save(fname, ignore={"callbacks", *(ignore or ())} - {"state"})

    @classmethod
    def _opens(cls, saved: type) -> bool:
        return issubclass(saved, LdaModel)

    def _check(self) -> None:
        self.state.check((self.num_topics, self.num_terms))
        checked_alpha(self.alpha, self.num_topics)

    @cached_property
    def _topics(self) -> Doubles:
        self._check()
        topics: Doubles = self.state.get_lambda().astype(np.float64)
        topics /= topics.sum(axis=1, keepdims=True)
        return topics

    def _train(self, counts: Csr, passes: int) -> None:
        self._check()
        fixed = "alpha" if not self.optimize_alpha else "eta" if not self.optimize_eta else None
        priors = checked_alpha(self.alpha, self.num_topics), checked_eta(self.eta, self.num_topics)
        settings = LDASettings(*priors, 0, self.optimize_alpha or self.optimize_eta, fixed)
        threads, metrics = min(thread_count(self.workers), thread_count()), list(self.callbacks or ())
        samplers = passes_over(
            counts, self.state.sstats, settings, passes, self._seed + self.num_updates, threads
        )
        self.metrics: dict[str, list[Any]] = defaultdict(list)
        for done, sampler in enumerate(samplers, 1):
            previous = copy.copy(self)
            if done == passes or metrics:
                self._adopt(sampler)
            for metric in metrics:
                value = metric.get_value(model=self, other_model=previous)
                self.metrics[str(metric)].append(value)
                logging.getLogger("textmodels").info("Pass %d: %s is %s", done, metric, value)
        self.num_updates = self.state.numdocs = self.num_updates + counts.shape[0]

    def _adopt(self, sampler: LDASampler) -> None:
        self.alpha, self.eta = sampler.alpha.astype(self.dtype), np.full_like(self.eta, sampler.eta)
        self.state = copy.copy(self.state)
        self.state.eta = self.eta
        self.state.sstats = sampler.word_counts().T.toarray("C").astype(self.dtype)
        self.sync_state()

    def _gamma(self, bags: Bags) -> Doubles:
        return gamma_of(bags, self._topics, np.broadcast_to(self.alpha, len(self._topics)).astype(np.float64))

    def _transform(self, bags: Bags, least: float = 0, **unused: Any) -> Bags:
        gamma = self._gamma(bags)
        return at_least(gamma / gamma.sum(axis=1, keepdims=True), least)

    def _one(self, bow: Any, least: float, least_tokens: float, per_word_topics: bool) -> Any:
        bag = Bags.of([bow])
        gamma = self._gamma(bag)
        [topics] = at_least(gamma / gamma.sum(), least).lists()
        return (topics, *word_topics(bag, self._topics, gamma, least_tokens)) if per_word_topics else topics

    def _bound(self, matrix: Csr, ratio: float) -> float:
        topics, alpha = self.state.get_lambda().astype(np.float64), self.alpha.astype(np.float64)
        logs = dirichlet_expectation(topics)
        total = sum(document_bound(bags, self._gamma(bags), alpha, logs) for bags in blocks_of(matrix.T))
        return float(ratio * total - divergence(topics, self.eta.astype(np.float64)))
