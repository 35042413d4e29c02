"""scikit-learn's metadata routing (SLEP006) for a consumer, through its public `MetadataRequest`."""

import inspect
from typing import Any, Self, TypeAlias

Request: TypeAlias = bool | str | None

_ROUTED_METHODS = "fit", "partial_fit", "transform", "score"


class MetadataConsumer:
    """Declares each method's arguments other than `X` and `y` as metadata that a router may pass."""

    def get_metadata_routing(self) -> Any:
        """Return this model's `sklearn.utils.metadata_routing.MetadataRequest`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for method in _ROUTED_METHODS:
            requests = dict.fromkeys(self._get_metadata_names(method))
            if method == "score" and hasattr(self, "score"):
                # Pipeline.score always routes sample_weight, even None, and some step must declare it.
                requests["sample_weight"] = None
            requests |= vars(self).get("_metadata_request", {}).get(method, {})
            for name, alias in requests.items():
                getattr(routing, method).add_request(param=name, alias=alias)
        return routing

    def set_fit_request(self, **requests: Request) -> Self:
        """Choose the arguments of `fit` that scikit-learn's routers pass to this model.

        Parameters
        ----------
        **requests : for each argument, True to receive it, False to ignore it, a str to receive it under
            that name, or None to raise an error if it is passed.

        Examples
        --------
        >>> tm.TfIdf().set_fit_request(words=True)
        TfIdf()
        """
        return self._set_requests("fit", requests)

    def set_partial_fit_request(self, **requests: Request) -> Self:
        """As `set_fit_request`, for `partial_fit`."""
        return self._set_requests("partial_fit", requests)

    def set_transform_request(self, **requests: Request) -> Self:
        """As `set_fit_request`, for `transform`."""
        return self._set_requests("transform", requests)

    def set_score_request(self, **requests: Request) -> Self:
        """As `set_fit_request`, for `score`."""
        return self._set_requests("score", requests)

    def _get_metadata_names(self, method: str) -> list[str]:
        if not inspect.isfunction(function := getattr(type(self), method, None)):
            return []
        parameters = list(inspect.signature(function).parameters.values())[2:]  # after `self` and the data
        return [
            parameter.name
            for parameter in parameters
            if parameter.name != "y"
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]

    def _set_requests(self, method: str, requests: dict[str, Request]) -> Self:
        names = self._get_metadata_names(method)
        for name, alias in requests.items():
            if not (
                alias is None or isinstance(alias, bool) or (isinstance(alias, str) and alias.isidentifier())
            ):
                raise ValueError(
                    f"The request for {name} must be a bool, None or an identifier; got {alias!r}."
                )
            if alias and name not in names:
                raise TypeError(
                    f"{type(self).__name__}.{method} has no argument {name!r}. "
                    f"It accepts: {', '.join(names) or 'no metadata'}."
                )
        # `sklearn.clone` copies the attribute of this name.
        previous = vars(self).get("_metadata_request", {})
        self._metadata_request = previous | {method: previous.get(method, {}) | requests}
        return self
