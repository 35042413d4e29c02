"""The base of every model: scikit-learn's conventions, without depending on it."""

import copy
from abc import abstractmethod
from collections import defaultdict
from typing import TYPE_CHECKING, Any, ClassVar, Self

from .._utils.errors import NotFittedError
from .._utils.types import State
from ..serialization.edits import is_fitted_attribute
from ..serialization.registry import get_builtin_class
from ..serialization.saveable import Saveable
from ..serialization.subclasses import construct_model, get_parameter_defaults
from .constraints import Constraints, validate_params
from .metadata_routing import MetadataConsumer


class Estimator(Saveable, MetadataConsumer):
    """The constructor stores its arguments under their own names, and `fit` checks them."""

    _parameter_constraints: ClassVar[Constraints] = {}  # one entry for each parameter of the constructor

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, with those that a subclass passes on as `**kwargs`.

        Parameters
        ----------
        deep : also return the parameters of an argument that is a model, as "argument__parameter".

        Examples
        --------
        >>> tm.Bootstrap(tm.Word2Vec(window=3)).get_params()["model__window"]
        3
        """
        params = {name: getattr(self, name) for name in get_parameter_defaults(type(self))}
        for name, value in list(params.items()) if deep else ():
            if _has_params(value):
                params |= {f"{name}__{key}": nested for key, nested in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments for the next `fit`, and return this model.

        Parameters
        ----------
        **params : new values. "argument__parameter" sets a parameter of an argument that is a model.

        Examples
        --------
        >>> tm.Bootstrap(tm.Word2Vec()).set_params(runs=5, model__window=3)
        Bootstrap(model=Word2Vec(window=3), runs=5)
        """
        values = self.get_params(deep=False)
        nested_params: defaultdict[str, State] = defaultdict(dict)
        for key, value in params.items():
            name, separator, nested_key = key.partition("__")
            if name not in values:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}. It has: {', '.join(values)}."
                )
            if separator:
                nested_params[name][nested_key] = value
            else:
                values[name] = value
        for name, nested in nested_params.items():
            if not _has_params(values[name]):
                raise ValueError(
                    f"{name}__{min(nested)} needs {name} to be a model; got {values[name]!r:.60}."
                )
            values[name].set_params(**nested)
        vars(self).update(values)
        return self

    def __repr__(self) -> str:
        defaults = get_parameter_defaults(type(self))
        changed = [
            f"{k}={v!r}" for k, v in self.get_params(deep=False).items() if repr(v) != repr(defaults[k])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        """As scikit-learn's default, but a subclass may fix a parameter that it does not name."""
        from sklearn.base import clone

        params = {name: clone(value, safe=False) for name, value in self.get_params(deep=False).items()}
        model: Self = construct_model(type(self), params)
        for name in vars(self).keys() & {"_sklearn_output_config", "_metadata_request"}:
            setattr(model, name, copy.deepcopy(getattr(self, name)))
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return any(map(is_fitted_attribute, list(vars(self))))  # A query in another thread may add a cache.

    def __getstate__(self) -> State:
        return vars(self).copy()  # A query in another thread may add a cache.

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # Only scikit-learn calls this method.

        text = InputTags(string=True, two_d_array=False)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=text)

    if not TYPE_CHECKING:  # Hidden, so that type checkers still report misspelt attributes.

        def __getattr__(self, name: str) -> Any:
            if is_fitted_attribute(name):
                self._require_fitted()
            return object.__getattribute__(self, name)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _state(self) -> State:
        self._require_fitted()
        return {"params": get_builtin_params(self), **self._learned_state()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        defaults = get_parameter_defaults(cls) | get_parameter_defaults(get_builtin_class(cls))
        if unknown := state["params"].keys() - defaults:
            raise ValueError(f"{cls.__name__} has no parameter {min(unknown)!r}. Use the subclass's load.")
        model: Self = construct_model(cls, {**state.get("extra", {}), **state["params"]})
        model._restore_learned(state)
        return model

    def _checked(self) -> Any:
        """Return the validated parameters. Override it to check combinations or to derive settings."""
        return validate_params(self)

    @abstractmethod
    def _learned_state(self) -> State: ...

    @abstractmethod
    def _restore_learned(self, state: State) -> None: ...


def _has_params(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def get_builtin_params(model: Estimator) -> State:
    """Return the parameters of the built-in class, whichever of them a user's subclass exposes."""
    return {name: getattr(model, name) for name in get_parameter_defaults(get_builtin_class(type(model)))}


def require_fitted(model: object) -> None:
    """Anything that is not one of our models passes."""
    if isinstance(model, Estimator):
        model._require_fitted()


def check_settings(model: Estimator) -> None:
    """Raise what `fit` would raise about the constructor's arguments."""
    model._checked()
