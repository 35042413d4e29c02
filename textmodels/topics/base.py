"""What every topic model offers once it is fitted: inferring, reading, estimating and reporting."""

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.caching import cached_property
from .._utils.linalg import sparse
from .._utils.linalg.sparse import Csr
from .._utils.memory import require_memory
from .._utils.threads import thread_count
from .._utils.types import Doubles, Key, Longs, PathLike, State
from ..base.constraints import (
    COUNT_OR_FRACTION,
    MAX_VOCAB,
    RUNTIME_CONSTRAINTS,
    SEED,
    Constraint,
    require_float,
    require_integer,
)
from ..base.estimator import require_fitted
from ..base.transformer import Transformer
from ..corpus.corpus import Corpus, encoded
from ..corpus.layers import can_split_text
from ..corpus.records import SOURCE
from ..corpus.text_model import TOKENIZER
from ..documents.base import DocumentModel, Ranking, Terms, has_counts
from ..documents.vocabulary_pruning import Limits
from ..io import outputs
from ..io.atomic_write import atomic_write
from ..serialization.arrays import pack_csr, pack_keys, read_array, read_csr, read_keys
from ..serialization.registry import stored_field
from ..serialization.saveable import get_validated_state, save_state
from ..stats import top_words as reading
from ..stats.circularity import Supervision
from ..stats.coherence import MEASURES, c_v, coherences
from ..stats.effects import Observations, estimate_effects, estimate_prevalence
from ..stats.groups import grouped
from ..stats.observations import make_observations, require_same_documents
from ..stats.report import DOCUMENT_COUNT, WORD_COUNT, ReportData, render_report
from ..tables.table import Table, pack_table, stored_table
from . import inference
from .document_priors import DocumentPriors
from .gibbs.sampler import LDASettings, TopicCounts
from .gibbs.tokens import whole_counts
from .priors import LARGEST, SMALLEST


def _validate_alpha(name: str, value: object) -> float | list[float]:
    if isinstance(value, Iterable):
        return [validation.real(name, item, SMALLEST, LARGEST) for item in value]
    return validation.real(name, value, SMALLEST, LARGEST)


MAX_TOPICS = 10**6
TOPIC_CONSTRAINTS = {
    "alpha": Constraint(_validate_alpha, float),
    "eta": require_float(SMALLEST, LARGEST),
    "epochs": require_integer(),
    "min_df": COUNT_OR_FRACTION.allow_literals(None),
    "max_df": COUNT_OR_FRACTION.allow_literals(None),
    "max_vocab": MAX_VOCAB,
    "seed": SEED,
    "tokenizer": TOKENIZER,
    **RUNTIME_CONSTRAINTS,
}


def make_settings(
    params: SimpleNamespace, n_topics: int, optimize_priors: bool
) -> tuple[LDASettings, Limits]:
    """`params` is the result of `validate_params`."""
    alpha = params.alpha if isinstance(params.alpha, list) else [params.alpha] * n_topics
    if len(alpha) != n_topics:
        raise ValueError(f"alpha must be one number, or {n_topics} of them, not {alpha!r:.60}.")
    settings = LDASettings(np.array(alpha), params.eta, params.epochs, optimize_priors)
    return settings, Limits(params.min_df, params.max_df, params.max_vocab)


class TopicModel(DocumentModel, Transformer):
    alpha: float | Sequence[float]

    alpha_: Doubles
    eta_: float
    log_likelihood_: list[float]
    _word_counts: sparse.Csr = stored_field("word_counts")
    _document_counts: sparse.Csr = stored_field("document_counts")
    _document_priors: DocumentPriors | None = stored_field("document_priors")
    _metadata: Table = stored_field("metadata")  # of the fitted documents. It is replaced, and never changed.
    _given_names: Sequence[str] = stored_field("names")  # of the first topics
    _coherence: Doubles | None = stored_field("coherence")  # on the fitted documents
    # Each fitted document's mean p(topic | word), and the variance of each topic's size over late sweeps.
    _responsibilities: NDArray[np.float32] | None = stored_field("responsibilities")
    _size_variances: Doubles | None = stored_field("size_variances")

    @cached_property
    def topic_word_(self) -> Doubles:
        """Topics by words. Rows sum to 1."""
        self._require_fitted()
        return smoothed_rows(self._word_counts.T, self.eta_)

    @cached_property
    def doc_topic_(self) -> Doubles:
        """The fitted documents by topics, averaged over late sweeps. Rows sum to 1."""
        self._require_fitted()
        return self._shares(slice(None))

    @cached_property
    def topic_names_(self) -> list[str]:
        """You may set them. At first they are those of the seeds or labels, or else three telling words."""
        telling = reading.telling_words(self.topic_word_, len(self._given_names), 3)
        return [
            *self._given_names,
            *(", ".join(str(self.words_[at]) for at in columns) for columns in telling),
        ]

    @cached_property
    def dropped_words_(self) -> list[Key]:
        """The words that were left out though they are not rare, the commonest first."""
        self._require_fitted()
        return []

    def transform(self, X: Any) -> Doubles:
        """Each document's topics. A row depends on the model and that document alone."""
        return self._framed(self._infer(whole_counts(self._counts(X)), X), X)

    def top_words(
        self, topn: int = 10, *, rank: Literal["probability", "frex"] = "probability"
    ) -> list[Ranking]:
        """For each topic, its top words with their probabilities. "frex" favours words that are its own."""
        if validation.choice("rank", rank, ["probability", "frex"]) == "probability":
            return [self._ranking(topic, topn) for topic in self.topic_word_]
        scores = reading.frex(self.topic_word_)
        return [self._ranking(topic, topn, by) for topic, by in zip(self.topic_word_, scores, strict=True)]

    def top_documents(self, topn: int = 5) -> list[list[tuple[int, float]]]:
        """For each topic, the positions of the fitted documents that have most of it, with its share."""
        return reading.top_documents(
            self._share_blocks(), self._lengths() > 0, validation.integer("topn", topn, 0)
        )

    def summary(self) -> Table:
        """A row for each topic: its mean share, and its top ten words with their NPMI and exclusivity."""
        is_filled = self._lengths() > 0
        shares = sum(is_filled[rows] @ block for rows, block in self._share_blocks()) / is_filled.sum()
        columns = reading.top_columns(self.topic_word_, 10)
        return Table({
            "topic": range(len(columns)),
            "name": names_of(self),
            "share": shares,
            "coherence": np.full(len(columns), np.nan) if self._coherence is None else self._coherence,
            "exclusivity": reading.exclusivity(self.topic_word_, columns),
            "words": [" ".join(str(self.words_[at]) for at in top) for top in columns],
        })  # fmt: skip

    def score(self, X: Any, y: object = None) -> float:
        """The mean log-probability of a random half of the known tokens, given the other half."""
        seen, hidden = inference.halves(whole_counts(self._counts(X)))
        if not hidden.nnz:
            raise ValueError("These documents have too few known words to hold any back.")
        return inference.log_likelihood(hidden, self._infer(seen, X), self.topic_word_)

    def perplexity(self, X: Any) -> float:
        """exp(-score)."""
        return math.exp(-self.score(X))

    def coherence(
        self, X: Any, *, measure: Literal["npmi", "umass", "c_v"] = "npmi", topn: int = 10
    ) -> Doubles:
        """For each topic, how much its `topn` words occur together in `X`. Higher is better."""
        validation.choice("measure", measure, MEASURES)
        columns = reading.top_columns(self.topic_word_, validation.integer("topn", topn, 2))
        if measure == "c_v" and has_counts(X):
            raise ValueError('measure="c_v" needs the order of the words, so it takes text and no matrix.')
        source: Any = self._corpus(X) if measure == "c_v" else self._counts(X)
        if not (len(source) if isinstance(source, Corpus) else source.shape[0]) or len(self.words_) < 2:
            raise ValueError("Coherence needs at least one document, and two words in the model.")
        if isinstance(source, Corpus):
            return c_v(encoded(source), [[self.words_[at] for at in top] for top in columns])
        return coherences(source, np.array(columns, np.int64), measure, thread_count(self.workers))

    def prevalence(self, by: Any, *, corpus: Any = None, cluster: Any = None, level: float = 0.95) -> Table:
        """Estimate each topic's mean share in each group of the fitted documents, with a confidence interval.

        Parameters
        ----------
        by : a column of the metadata, or a value for each document.
        corpus : the fitted documents. It is needed if the model lacks their metadata, as after `save`.
        cluster : a column or values, as for `by`. Documents of one cluster need not be independent.
            None means "_source" if the metadata has it, so that the paragraphs of a speech are one cluster.
        level : the confidence level.

        Examples
        --------
        >>> table = {"text": ["tax cut", "war army"] * 20, "party": ["a", "b"] * 20}
        >>> model = tm.LDA(2).fit(tm.Corpus(table, field="text", keep="party"))
        >>> list(model.prevalence("party"))
        ['topic', 'group', 'share', 'low', 'high']
        """
        return estimate_prevalence(collect_observations(self, corpus), by, cluster, level)

    def effects(self, formula: str, *, corpus: Any = None, cluster: Any = None, level: float = 0.95) -> Table:
        """Regress each topic's share on the metadata, with confidence intervals. It needs the `stats` extra.

        Parameters
        ----------
        formula : such as "party + year". It may have columns, arithmetic, comparisons and the functions
            that docs/study.md lists. No other code runs.
        corpus, cluster, level : as for `prevalence`.

        Examples
        --------
        >>> table = {"text": ["tax cut", "war army"] * 20, "party": ["a", "b"] * 20}
        >>> model = tm.LDA(2).fit(tm.Corpus(table, field="text", keep="party"))
        >>> list(model.effects("party"))
        ['topic', 'term', 'estimate', 'low', 'high']
        """
        return estimate_effects(collect_observations(self, corpus), formula, cluster, level)

    def report(self, path: PathLike, corpus: Any, *, over: Hashable = None, by: Hashable = None) -> None:
        """Write one HTML file that opens offline, with each topic's share, words and best documents.

        `corpus` is the fitted documents: a `Corpus`, or their texts, which read better. `over` is a column of
        the metadata to show trends along, and `by` is one whose groups are compared.
        """
        outputs.check_output(path, outputs.HTML)
        if has_counts(corpus):
            raise TypeError("corpus must be a Corpus or texts, since the report quotes them; got a matrix.")
        documents, counts, metadata = self._read_fitted_documents(corpus)
        data = ReportData(
            model_name=type(self).__name__,
            sweep_count=len(self.log_likelihood_),
            token_count=self._lengths().sum(),
            word_count=len(self.words_),
            dropped_words=self.dropped_words_,
            documents=documents,
            metadata=metadata,
            observations=None if over is None and by is None else self._make_observations(counts, metadata),
            names=names_of(self),
            shares=self.summary()["share"],
            probable_words=self.top_words(WORD_COUNT),
            frex_words=self.top_words(WORD_COUNT, rank="frex"),
            top_documents=self.top_documents(DOCUMENT_COUNT),
        )
        page = render_report(data, over, by)
        with atomic_write(path, outputs.HTML) as file:
            file.write(page.encode("utf-8", "replace"))

    def save(self, path: PathLike, *, include_metadata: bool = False) -> None:
        """Write this model to one file, atomically.

        Parameters
        ----------
        path : the file. It is compressed if its name ends in .gz, .bz2 or .xz. An existing file is replaced
            only if it is a textmodels file.
        include_metadata : also store the fitted corpus's metadata, which can be personal. Without it,
            `prevalence` and `effects` of the loaded model take the columns from their `corpus`.

        Examples
        --------
        >>> tm.LDA(2).fit(["tax cut", "war army"]).save("model.safetensors")
        """
        state = get_validated_state(self)
        if validation.flag("include_metadata", include_metadata):
            state["metadata"] = pack_table(self._metadata)
        save_state(path, self, state)

    def to_pyldavis(self, **options: Any) -> Any:
        """pyLDAvis's `PreparedData`; `options` go to its `prepare`. It numbers topic 0 as 1."""
        from ..stats.pyldavis_export import prepared

        frequencies = self._word_counts @ np.ones(len(self.alpha_))
        return prepared(self.topic_word_, self.doc_topic_, self._lengths(), self.words_, frequencies, options)

    def _adopt(self, terms: Terms, counts: TopicCounts, metadata: Table, extras: State) -> None:
        self._begin(terms)
        self.alpha_, self.eta_, self._document_priors = counts.alpha, counts.eta, counts.document_priors
        self._word_counts, self._document_counts = counts.words, counts.documents
        self._size_variances, self._responsibilities = counts.size_variances, None
        self.dropped_words_, self._metadata = list(terms.dropped), metadata
        self._given_names, self._coherence = [], None
        vars(self).update(extras)

    def _get_supervision(self) -> Supervision | None:
        """Return the labels or covariates that the topics were fitted with."""
        return None

    def _seed_counts(self, terms: Terms, totals: Longs) -> Csr | None:
        return None

    def _priors_for(self, X: Any) -> Doubles:
        """Of later documents: one for all, or a row for each."""
        return self.alpha_

    def _infer(self, counts: Csr, X: Any) -> Doubles:
        threads = thread_count(self.workers)
        return inference.infer(counts, self.topic_word_, self._priors_for(X), threads, self.progress)

    def _shares(self, rows: slice) -> Doubles:
        own = self._document_priors
        return smoothed_rows(
            self._document_counts[rows], self.alpha_ if own is None else own.table[own.rows[rows]]
        )

    def _share_blocks(self) -> Iterator[tuple[slice, Doubles]]:
        """`doc_topic_` a block at a time, since the whole may not fit in memory."""
        self._require_fitted()
        for rows in spans(self._document_counts.shape[0], max(1, BLOCK // len(self.alpha_))):
            yield rows, self.doc_topic_[rows] if "doc_topic_" in vars(self) else self._shares(rows)

    def _lengths(self) -> Doubles:
        """Of the fitted documents, in known words."""
        self._require_fitted()
        return np.asarray(np.round(self._document_counts @ np.ones(self._document_counts.shape[1])))

    def _read_fitted_documents(self, corpus: Any) -> tuple[Any, Csr | None, Table]:
        """Return `corpus` as a Corpus, a list of texts or a matrix; its term counts; and all metadata.

        The counts are None if this model cannot count such input. Raise if these are other documents.
        """
        lengths, documents = self._lengths(), corpus
        is_counts = has_counts(corpus)
        if not (is_counts or isinstance(corpus, Corpus)):
            if hasattr(corpus, "columns") or isinstance(corpus, Mapping):
                raise ValueError(
                    f"corpus is a {type(corpus).__name__}, so the text column is unspecified. Pass "
                    "corpus=tm.Corpus(table, field=<text column>, keep=[<metadata columns>]), with the "
                    "tokenizer and split of the fitted Corpus."
                )
            if isinstance(corpus, Iterable) and not isinstance(corpus, str | os.PathLike):
                documents = list(corpus)
            if not (isinstance(documents, list) and all(isinstance(item, str) for item in documents)):
                documents = self._corpus(documents)
        if (n_documents := documents.shape[0] if is_counts else len(documents)) != len(lengths):
            raise ValueError(
                f"The model was fitted on {len(lengths):,} documents, and corpus has {n_documents:,}."
            )
        metadata = self._metadata
        if isinstance(documents, Corpus):
            metadata = Table({**metadata, **documents.metadata})
        is_unsplittable = isinstance(documents, list) and not can_split_text(self.tokenizer_)
        if is_unsplittable or (self._is_of_matrix() and not is_counts):
            return documents, None, metadata
        counts = self._counts(documents)
        require_same_documents(counts @ np.ones(counts.shape[1]) == lengths)
        return documents, counts, metadata

    def _make_observations(self, term_counts: Csr | None, metadata: Table) -> Observations:
        if self._responsibilities is None and term_counts is None:
            raise ValueError(
                "This estimate needs per-document statistics that the model does not hold: it is very large, "
                "is still training, or was stored by an earlier release. Pass the fitted "
                f"{'count matrix' if self._is_of_matrix() else 'Corpus'} as corpus=."
            )
        arrays = self._word_counts, self._lengths(), self._responsibilities, self._size_variances
        return make_observations(*arrays, term_counts, metadata, self._get_supervision())

    def _is_of_matrix(self) -> bool:
        return self._kept is not None

    def _column_names(self) -> list[str]:
        return self._numbered(type(self).__name__.lower(), len(self.alpha_))

    @property
    def _n_words(self) -> int:
        return int(self._word_counts.shape[0])

    def _state(self) -> State:
        state = super()._state()
        state["params"]["alpha"] = np.asarray(self.alpha).tolist()
        return state

    def _learned_state(self) -> State:
        own = self._document_priors
        return {
            **super()._learned_state(),
            "alpha": self.alpha_,
            "eta": self.eta_,
            "log_likelihood": np.array(self.log_likelihood_),
            "word_counts": pack_csr(self._word_counts),
            "document_counts": pack_csr(self._document_counts),
            "document_priors": None if own is None else {"table": own.table, "rows": own.rows},
            "names": list(names_of(self) if "topic_names_" in vars(self) else self._given_names),
            "dropped_words": pack_keys(self.dropped_words_),
            "metadata": pack_table(_anonymize_metadata(self._metadata)),
            "responsibilities": self._responsibilities,
            "size_variances": self._size_variances,
            "coherence": self._coherence,
        }

    def _restore_learned(self, state: State) -> None:
        super()._restore_learned(state)
        self.alpha_ = read_array(state, "alpha", np.float64, None)
        self.eta_ = validation.positive("eta", state["eta"])
        validation.positive("alpha", self.alpha_.min())
        self.log_likelihood_ = read_array(state, "log_likelihood", np.float64, None).tolist()
        self._word_counts = read_csr(state["word_counts"], len(self.words_), len(self.alpha_), np.float64)
        self._document_counts = read_csr(state["document_counts"], None, len(self.alpha_), np.float64)
        self._restore_study(state, *self._document_counts.shape)

    def _restore_study(self, state: State, n_documents: int, n_topics: int) -> None:
        self._metadata = stored_table(state["metadata"], n_documents)
        self._given_names = _checked_names(state["names"], min(len(state["names"]), n_topics))
        self.dropped_words_ = read_keys(state, "dropped_words")
        self._coherence = self._document_priors = self._responsibilities = self._size_variances = None
        if state["responsibilities"] is not None:
            self._responsibilities = read_array(state, "responsibilities", np.float32, n_documents, n_topics)
        if state["size_variances"] is not None:
            self._size_variances = read_array(state, "size_variances", np.float64, n_topics)
            validation.real("size_variances", self._size_variances.min(), 0)
        if state["coherence"] is not None:
            self._coherence = read_array(state, "coherence", np.float64, n_topics)
        if (own := state["document_priors"]) is not None:
            table = read_array(own, "table", np.float64, None, n_topics)
            rows = read_array(own, "rows", np.int64, n_documents)
            if rows.min() < 0 or rows.max() >= len(table) or table.min() < 0 or not table.any(axis=1).all():
                raise ValueError("a document's prior is out of range.")
            self._document_priors = DocumentPriors(table, rows)


def collect_observations(model: TopicModel, corpus: Any) -> Observations:
    """Return the input of the estimates in `stats`. `corpus` is None or the fitted documents."""
    require_fitted(model)
    if corpus is None:
        return model._make_observations(None, model._metadata)
    _, term_counts, metadata = model._read_fitted_documents(corpus)
    return model._make_observations(term_counts, metadata)


def names_of(model: TopicModel) -> list[str]:
    return _checked_names(model.topic_names_, len(model.alpha_))


def _checked_names(names: Any, n_topics: int) -> list[str]:
    is_list = isinstance(names, Iterable) and not isinstance(names, str | dict | set)
    if not is_list or len(names) != n_topics or not all(isinstance(name, str) for name in names):
        raise ValueError(f"topic_names_ must be a list of {n_topics} strings, not {names!r:.60}.")
    return list(names)


def _anonymize_metadata(metadata: Table) -> Table:
    """Return only the index of each document's source, which the default clustering needs after loading."""
    if SOURCE not in metadata:
        return Table()
    sources, indices = grouped(SOURCE, metadata[SOURCE])
    return Table({SOURCE: indices} if len(sources) < len(indices) else {})


def smoothed_rows(counts: Csr, prior: Doubles | float) -> Doubles:
    require_memory(
        8 * math.prod(counts.shape), f"A dense matrix of shape {counts.shape}", "Use transform on parts."
    )
    rows: Doubles = counts.toarray(order="C")
    rows += prior
    rows /= rows.sum(axis=1, keepdims=True)
    return rows
