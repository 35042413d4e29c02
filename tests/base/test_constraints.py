"""Each estimator's table of constraints, and the functions that read it."""

import inspect

import numpy as np
import pytest

import textmodels as tm
from textmodels.base.constraints import (
    get_constraints,
    get_recorded_params,
    reject_changed_params,
    validate_params,
)
from textmodels.base.estimator import Estimator

PUBLIC_OBJECTS = [getattr(tm, name) for name in tm.__all__]
ESTIMATORS = [cls for cls in PUBLIC_OBJECTS if isinstance(cls, type) and issubclass(cls, Estimator)]


@pytest.mark.parametrize("model_class", ESTIMATORS)
def test_table_covers_exactly_the_constructor_parameters(model_class):
    assert set(get_constraints(model_class)) == set(inspect.signature(model_class).parameters)


@pytest.mark.parametrize("model_class", ESTIMATORS)
def test_defaults_satisfy_their_constraints(model_class):
    for name, parameter in inspect.signature(model_class).parameters.items():
        if parameter.default is not parameter.empty:
            get_constraints(model_class)[name].validate_value(name, parameter.default)


def test_validation_normalizes_values_without_changing_the_model():
    model = tm.Word2Vec(np.int32(8), sg=0, window="sentence")
    params = validate_params(model)
    assert (type(params.vector_size), params.window, params.epochs) == (int, "sentence", None)
    assert params.sg is False
    assert type(model.vector_size) is np.int32


@pytest.mark.parametrize(
    ("model", "error_type", "message"),
    [
        (tm.Word2Vec(window="all"), ValueError, 'window must be "sentence" or an integer'),
        (tm.Word2Vec(window=None), TypeError, "window must be an integer"),
        (tm.Word2Vec(epochs="3"), TypeError, "epochs must be an integer"),
        (tm.Doc2Vec(window="sentence"), TypeError, "window must be an integer"),
        (tm.GloVe(workers=0), ValueError, "workers must be at least 1"),
    ],
)
def test_invalid_value_is_reported_by_parameter_name(model, error_type, message):
    with pytest.raises(error_type, match=message):
        validate_params(model)


def test_only_immutable_parameters_cannot_change():
    model = tm.Item2Vec(8)
    recorded_params = get_recorded_params(model)
    assert recorded_params == {"vector_size": 8, "window": 3, "ns_exponent": 0.75}
    reject_changed_params(model.set_params(window=4, epochs=1), recorded_params)
    with pytest.raises(ValueError, match="vector_size was 8"):
        reject_changed_params(model.set_params(vector_size=9), recorded_params)
