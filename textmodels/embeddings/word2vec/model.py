"""Word2vec: skip-gram and CBOW, under four objectives."""

from typing import Any, ClassVar, Literal, Self

import numpy as np

from ..._utils.types import PathLike
from ...base.constraints import BOOLEAN, require_choice, require_integer
from ...base.epochs import Callback
from ...corpus.vocabulary import pruned
from ...serialization.pickling import stored_as
from .context_model import ContextModel
from .data import GivenPairs, read_pairs
from .fitting import Word2VecFit
from .layout import RowLayout


@stored_as("Word2Vec")
class Word2Vec(ContextModel):
    """Learns a vector for each word from the words around it.

    Parameters
    ----------
    vector_size : the number of dimensions.
    sg : skip-gram, where a word predicts its context; or if False CBOW, where the context predicts the word.
    window : the context reaches at most this many words to each side, within a document.
        "sentence": every other word of the document, or a sample of them if it has over 51.
    min_count, max_vocab : words rarer than `min_count`, or past the `max_vocab` most frequent, are left out.
    negative : noise words for each true pair.
    ns_exponent : noise words are drawn in proportion to their count to this power.
    sample : words whose share of the text is well above this are thinned out; 0 keeps all. "auto" is 0.001,
        or more where that would remove over 40% of a small corpus.
    epochs : passes over the text. None falls from 100 for 15,000 tokens to 5 for ten million.
    learning_rate : the first rate, which falls linearly to zero. None is 0.03 for skip-gram and 0.02 for
        softmax. For CBOW it is 0.05, or down to 0.015 where most words are met hundreds of times.
    shrink_windows : draw each word's reach from 1 to `window`, so that near words count more.
    objective : "negative" sampling, "nce", the exact "softmax", or "hierarchical" softmax.
    bias : add a learned number for each context to its score.
    tied : use one vector for a word in both roles.
    true_negatives : redraw a noise word that occurs with the word somewhere in the text.
    deterministic : give the same bytes for the same seed, workers and CPU variant, a little more slowly.
    seed : with `workers=1` or `deterministic=True` it fixes the result. None draws fresh entropy.
    workers : threads; None or -1 for every CPU that the process may use.
    progress : True or False to force or hide the bar; None shows it in a terminal or notebook.

    Attributes
    ----------
    wv, context_vectors_ : `KeyedVectors` of the words, and of their role as what is predicted.
    context_bias_ : zeros without `bias`. The hierarchical objective has neither this nor context vectors.
    loss_ : for each epoch, the mean logistic loss of a scored pair, true or noise. Guessing scores ln 2.
        For the two softmax objectives, the mean of -log p.
    tokenizer_ : what split the text; None if it came as tokens.
    """

    _parameter_constraints: ClassVar = {
        **ContextModel._parameter_constraints,
        "sg": BOOLEAN.mark_immutable(),
        "negative": require_integer(0, 10**6),
        "objective": require_choice("negative", "nce", "softmax", "hierarchical").mark_immutable(),
        "bias": BOOLEAN.mark_immutable(),
        "tied": BOOLEAN.mark_immutable(),
        "true_negatives": BOOLEAN,
    }

    def __init__(
        self,
        vector_size: int = 100,
        *,
        sg: bool = True,
        window: int | Literal["sentence"] = 5,
        min_count: int = 5,
        max_vocab: int | None = None,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float | Literal["auto"] = "auto",
        epochs: int | None = None,
        learning_rate: float | None = None,
        shrink_windows: bool = True,
        objective: Literal["negative", "nce", "softmax", "hierarchical"] = "negative",
        bias: bool = False,
        tied: bool = False,
        true_negatives: bool = False,
        deterministic: bool = False,
        seed: int | None = 0,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size = vector_size
        self.sg = sg
        self.window = window
        self.min_count = min_count
        self.max_vocab = max_vocab
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.sample = sample
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.shrink_windows = shrink_windows
        self.objective = objective
        self.bias = bias
        self.tied = tied
        self.true_negatives = true_negatives
        self.deterministic = deterministic
        self.seed = seed
        self.workers = workers
        self.progress = progress

    def fit_pairs(
        self, pairs: Any, *, callback: Callback | None = None, checkpoint: PathLike | None = None
    ) -> Self:
        """Train afresh on (word, context) pairs: tuples, or an array or DataFrame of two columns.

        Words and contexts have a vocabulary each. `window` and `sample` play no part.
        """
        fit = Word2VecFit(self, callback, checkpoint)
        fit.is_on_pairs = True
        if fit.settings.tied or not fit.settings.sg:
            raise ValueError(
                "In fit_pairs a word predicts a context of another kind: it needs sg=True and tied=False."
            )
        ids, all_words, all_contexts = read_pairs(pairs)
        words, contexts = pruned(all_words, *fit.limits), pruned(all_contexts, *fit.limits)
        if not len(ids := ids[(ids < [len(words), len(contexts)]).all(axis=1)]):
            raise ValueError(f"In no pair do both keys reach min_count={self.min_count}. Lower it.")
        rng = fit.checkpoint.begin(words.words, contexts.words, ids)
        rng.shuffle(ids.view(np.int64).ravel())
        data = GivenPairs(ids, words.counts, contexts.counts)
        fit.train(None, fit.make_trainer(data, RowLayout.fresh(fit.settings, words, contexts), rng))
        return self
