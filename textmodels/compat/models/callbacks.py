"""Callbacks for the vector models, and metrics that `LdaModel` takes after each pass."""

from typing import Any

from .._unsupported import require_default
from .._word2vec import CallbackAny2Vec
from .coherencemodel import CoherenceModel

__all__ = [
    "CallbackAny2Vec",
    "CoherenceMetric",
    "ConvergenceMetric",
    "DiffMetric",
    "Metric",
    "PerplexityMetric",
]


class Metric:
    """Its values go to the model's `metrics`, under its title, and to the log."""

    title: str | None = None

    def __str__(self) -> str:
        return self.title or type(self).__name__.removesuffix("Metric")

    def set_parameters(self, **parameters: Any) -> None:
        vars(self).update(parameters)

    def get_value(self, **kwargs: Any) -> Any:
        """It gets `model`, and as `other_model` the same model one pass before."""
        raise NotImplementedError

    def _label(self, logger: str | None, title: str | None) -> None:
        require_default(logger=(logger or "shell", "shell"))
        self.logger, self.title = logger, title


class CoherenceMetric(Metric):
    def __init__(
        self,
        corpus: Any = None,
        texts: Any = None,
        dictionary: Any = None,
        coherence: str | None = None,
        window_size: int | None = None,
        topn: int = 10,
        logger: str | None = None,
        viz_env: object = None,
        title: str | None = None,
    ) -> None:
        self._label(logger, title)
        self.corpus, self.texts, self.dictionary = corpus, texts, dictionary
        self.coherence, self.window_size, self.topn = coherence, window_size, topn

    def get_value(self, **kwargs: Any) -> float:
        sources = kwargs.get("model"), kwargs.get("topics"), self.texts, self.corpus, self.dictionary
        measure = self.coherence or ("u_mass" if self.texts is None else "c_v")
        return CoherenceModel(*sources, self.window_size, None, measure, self.topn).get_coherence()


class PerplexityMetric(Metric):
    def __init__(
        self, corpus: Any = None, logger: str | None = None, viz_env: object = None, title: str | None = None
    ) -> None:
        self._label(logger, title)
        self.corpus = corpus

    def get_value(self, **kwargs: Any) -> float:
        """2 to the power of minus the bound, as in gensim, although that is in natural logarithms."""
        return float(2 ** -kwargs["model"].log_perplexity(self.corpus))


class DiffMetric(Metric):
    """How far each topic has moved in the pass."""

    def __init__(
        self,
        distance: str = "jaccard",
        num_words: int = 100,
        n_ann_terms: int = 10,
        diagonal: bool = True,
        annotation: bool = False,
        normed: bool = True,
        logger: str | None = None,
        viz_env: object = None,
        title: str | None = None,
    ) -> None:
        self._label(logger, title)
        self.distance, self.num_words, self.diagonal, self.normed = distance, num_words, diagonal, normed

    def get_value(self, **kwargs: Any) -> Any:
        model, before = kwargs["model"], kwargs["other_model"]
        return model.diff(before, self.distance, self.num_words, diagonal=self.diagonal, normed=self.normed)[
            0
        ]


class ConvergenceMetric(DiffMetric):
    """The sum of those distances."""

    def get_value(self, **kwargs: Any) -> float:
        return float(super().get_value(**kwargs).sum())
