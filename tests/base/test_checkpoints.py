"""A callback's result decides whether training stops, and a checkpoint records that."""

import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_text
from textmodels.serialization import container

TEXTS = planted_text(60)
MODEL_CLASSES = [tm.Word2Vec, tm.GloVe, tm.Doc2Vec, tm.LDA]


def get_result(model):
    if isinstance(model, tm.LDA):
        return len(model.log_likelihood_), model.topic_word_.tolist()
    return len(model.loss_), model.wv.vectors.tolist()


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_repeated_call_returns_the_early_stopped_model(model_class, tmp_path):
    def fit_model(**options):
        return get_result(model_class(4, epochs=5, workers=1).fit(TEXTS, **options))

    options = {"checkpoint": tmp_path / "checkpoint", "callback": lambda model, epoch: epoch >= 2}
    first = fit_model(**options)
    assert first[0] == 2
    assert fit_model(**options) == first
    assert fit_model(checkpoint=options["checkpoint"]) == fit_model()


@pytest.mark.parametrize(("result", "epoch_count"), [(True, 1), (np.True_, 1), (False, 3), (None, 3)])
def test_only_true_stops_training(result, epoch_count):
    assert len(tm.GloVe(4, epochs=3).fit(TEXTS, callback=lambda *_: result).loss_) == epoch_count


@pytest.mark.parametrize("result", [0.73, 1, 0, "epoch 1", [0.5]])
def test_other_callback_result_is_a_type_error(result):
    with pytest.raises(TypeError, match="callback must return True"):
        tm.GloVe(4, epochs=3).fit(TEXTS, callback=lambda *_: result)


@pytest.mark.parametrize("key", ["place", "window", "start_version"])
def test_checkpoint_without_a_key_is_rejected(key, tmp_path):
    model = tm.GloVe(4, epochs=1).fit(TEXTS, checkpoint=(path := tmp_path / "checkpoint"))
    stored_name, _, state = container.read(path, mmap=False)
    del (state if key in state else state["settings"])[key]
    container.write(path, stored_name, state)
    with pytest.raises(tm.FormatError, match=key):
        model.fit(TEXTS, checkpoint=path)
