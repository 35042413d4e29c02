"""What every model promises."""

import copy
import logging
import pickle
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import textmodels as tm
from tests.support.models import LABELS, MODELS, TEXTS, data_for, learned
from textmodels.corpus.layers import can_split_text

ITERATIVE = [name for name, make in MODELS.items() if "epochs" in make().get_params()]


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.fixture(params=[name for name in MODELS if name != "node2vec"])
def of_text(request):
    return MODELS[request.param]()


@pytest.fixture(params=ITERATIVE)
def iterative(request):
    return MODELS[request.param]()


def history(model):
    return model.log_likelihood_ if hasattr(model, "topic_word_") else model.loss_


def test_every_model_is_covered():
    public = {getattr(tm, name) for name in tm.__all__}
    # These need a model, vectors or metadata: see their own tests.
    public -= {tm.Alignment, tm.Bootstrap, tm.DocumentEmbedding, tm.DMR}
    assert {cls for cls in public if hasattr(cls, "get_params")} == {type(make()) for make in MODELS.values()}


def test_parameters(model):
    params = model.get_params()
    assert model.fit(data_for(model), LABELS) is model
    assert model.get_params() == clone(model).get_params() == params
    assert model.set_params(workers=3).workers == 3
    assert "workers=3" in repr(model)
    with pytest.raises(ValueError, match="no parameter 'size'"):
        model.set_params(size=3)


def test_an_unfitted_model_says_so(model, tmp_path):
    assert not hasattr(model, "tokenizer_")
    with pytest.raises(tm.NotFittedError):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_fit_starts_afresh(model):
    expected = learned(clone(model).fit(data_for(model), LABELS))
    assert (
        learned(model.fit(data_for(model, seed=1, groups=3), LABELS).fit(data_for(model), LABELS)) == expected
    )


def test_copies_are_whole(model, tmp_path):
    is_graph, corpus = (
        isinstance(model, tm.Node2Vec),
        tm.Corpus(TEXTS, tokenizer=tm.Tokenizer(stop_words=["w3"])),
    )
    model.fit(data_for(model) if is_graph else corpus, LABELS)
    path = tmp_path / "model"
    model.save(path)
    copies = [
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
        tm.load(path),
        type(model).load(path, mmap=True),
    ]
    for other in copies:
        assert type(other) is type(model)
        assert other.get_params() == model.get_params()
        assert learned(other) == learned(model)
        assert is_graph or other.tokenizer_("W3 W4") == ["w4"]


def test_a_function_as_tokenizer_is_kept_but_not_saved(of_text, tmp_path):
    with pytest.warns(tm.DataWarning, match="tokenizer_ is a function"):
        of_text.fit(tm.Corpus(TEXTS, tokenizer=str.split), LABELS).save(tmp_path / "model")
    assert of_text.tokenizer_("a  b") == ["a", "b"]
    assert not can_split_text(tm.load(tmp_path / "model").tokenizer_)


def test_scikit_learn_can_search_over_it(model):
    search = GridSearchCV(
        Pipeline([("model", model)]),
        {"model__workers": [1, 2]},
        scoring=lambda pipeline, X, y=None: pipeline[-1].workers,
        cv=2,
        error_score="raise",
    )
    assert search.fit(data_for(model), LABELS).best_estimator_[-1].workers == 2


def test_an_error_in_the_text_reaches_the_caller(model):
    def texts():
        yield from data_for(model)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        model.fit(texts(), LABELS)


def test_it_is_silent_unless_asked(model, capfd):
    model.fit(data_for(model), LABELS)
    assert capfd.readouterr() == ("", "")
    model.set_params(progress=True).fit(data_for(model), LABELS)
    out, err = capfd.readouterr()
    assert not out
    assert "tokens/s" in err


def test_progress_and_the_log_give_the_loss(iterative, capfd, caplog, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")  # An old tqdm cuts its line to that.
    with caplog.at_level(logging.INFO, "textmodels"):
        iterative.set_params(progress=True).fit(data_for(iterative), LABELS)
    assert re.search(rf"epoch 3/3, \S+ {history(iterative)[-1]:.4f}", capfd.readouterr().err)
    assert "epoch 3 of 3" in caplog.text


def test_a_callback_sees_each_epoch_and_changes_nothing(iterative, tmp_path):
    seen = {}

    def callback(model, epoch):
        model.save(tmp_path / str(epoch))
        seen[epoch] = copy.copy(model)

    expected = learned(clone(iterative).fit(data_for(iterative), LABELS))
    assert learned(iterative.fit(data_for(iterative), LABELS, callback=callback)) == expected
    assert [len(history(model)) for model in seen.values()] == list(seen) == [1, 2, 3]
    assert learned(seen[1]) == learned(tm.load(tmp_path / "1"))
    assert learned(seen[2]) == learned(tm.load(tmp_path / "2")) != learned(seen[1])


def test_a_callback_can_stop_training_or_raise(iterative):
    assert (
        len(
            history(
                iterative.fit(data_for(iterative), LABELS, callback=lambda model, epoch: np.bool_(epoch == 2))
            )
        )
        == 2
    )
    with pytest.raises(ZeroDivisionError):
        iterative.fit(data_for(iterative), LABELS, callback=lambda model, epoch: 1 / 0)


@pytest.mark.parametrize("name", ["skip-gram", "glove", "lda"])
def test_a_flat_list_of_words_is_rejected(name):
    with pytest.raises(ValueError, match="one word"):
        MODELS[name]().fit([*" ".join(TEXTS).split(), *["w1-w2"] * 50])
