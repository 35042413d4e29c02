"""FastText on a cluster: word2vec's rounds, with other input rows."""

from functools import partial

from ..embeddings.fasttext.model import FastTextFit
from ..embeddings.fasttext.rows import SubwordRows
from ..embeddings.fasttext.trainer import FastTextTrainer
from ..embeddings.word2vec.sampling import kept_counts
from ..embeddings.word2vec.weights import Weights
from .text import SharedText
from .word2vec import Word2VecRounds


def fit_fasttext(fit: FastTextFit, text: SharedText) -> None:
    _FastTextRounds(fit, text).run()


class _FastTextRounds(Word2VecRounds):
    """The client and every worker derive the same rows from the vocabulary."""

    def __init__(self, fit: FastTextFit, text: SharedText) -> None:
        super().__init__(fit, text)
        words, self._hash = text.vocabulary, fit.hash
        uses = kept_counts(words.counts, self.settings.sample)
        self._rows = SubwordRows.of(words.words, uses, self._hash, None, is_fresh=True)
        self.n_inputs = len(self._rows.uses)
        self.make_trainer = partial(FastTextTrainer, hash=self._hash, start=None)

    def learned(self, is_last: bool) -> Weights:
        inputs, outputs = self.backup["inputs"], self.backup["outputs"]
        return self._rows.weights(self._hash, self.settings, self.layout, inputs, outputs, in_place=False)
