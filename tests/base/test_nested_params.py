"""A model that is an argument of another exposes its parameters, as in scikit-learn."""

import pytest
from sklearn.base import clone
from sklearn.pipeline import Pipeline

import textmodels as tm


def test_nested_parameters_are_set_through_a_pipeline():
    pipeline = Pipeline([("bootstrap", tm.Bootstrap(tm.Word2Vec()))])
    pipeline.set_params(bootstrap__model__window=3, bootstrap__runs=4)
    params = clone(pipeline).get_params()
    assert (params["bootstrap__model__window"], params["bootstrap__runs"]) == (3, 4)
    assert list(pipeline[0].get_params(deep=False)) == ["model", "runs", "seed"]


def test_nested_parameter_applies_to_a_model_set_in_the_same_call():
    model = tm.Bootstrap(original := tm.Word2Vec()).set_params(model__x_max=5, model=tm.GloVe())
    assert (model.model.x_max, original.get_params()) == (5, tm.Word2Vec().get_params())


@pytest.mark.parametrize(
    ("name", "message"),
    [("model__depth", "Word2Vec has no parameter 'depth'"), ("seed__x", "needs seed to be a model")],
)
def test_invalid_nested_parameter_changes_nothing(name, message):
    model = tm.Bootstrap(tm.Word2Vec(), runs=3)
    with pytest.raises(ValueError, match=message):
        model.set_params(runs=9, **{name: 1})
    assert model.runs == 3
