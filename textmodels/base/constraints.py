"""Parameter constraints. Each estimator has one table of them, `_parameter_constraints`.

The constructor declares a parameter's name and default. Its entry in the table declares the rest.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

from .._utils import validation
from .._utils.threads import validate_workers
from .._utils.types import State


class Constraint(NamedTuple):
    """The valid values of one parameter, and what the parameter means to a fitted model."""

    validator: Callable[[str, Any], Any]  # Takes the name and the value. Returns the normalized value.
    parser: Callable[[str], object] | None = None  # of a command-line argument; `bool` for a switch
    description: str = ""  # of the values that `validator` accepts, for the error about a string literal
    literals: tuple[str | None, ...] = ()  # valid values that bypass `validator`
    is_recorded: bool = False
    is_immutable: bool = False

    def allow_literals(self, *literals: str | None) -> Self:
        """Return a copy that also accepts `literals`, such as None or "auto"."""
        return self._replace(literals=(*self.literals, *literals))

    def mark_recorded(self) -> Self:
        """Return a copy for a parameter that the fitted weights depend on, so that the fit records it."""
        return self._replace(is_recorded=True)

    def mark_immutable(self) -> Self:
        """Return a copy for a recorded parameter that `partial_fit` cannot change."""
        return self._replace(is_recorded=True, is_immutable=True)

    def validate_value(self, name: str, value: object) -> Any:
        """Return `value` normalized, or raise an error that names the parameter `name`."""
        if value is None or isinstance(value, str):
            if value in self.literals:
                return value
            if value is not None and self.description and any(self.literals):
                strings = ", ".join(f'"{literal}"' for literal in self.literals if literal)
                raise ValueError(f"{name} must be {strings} or {self.description}; got {value!r}.")
        return self.validator(name, value)


Constraints: TypeAlias = dict[str, Constraint]


class Constrained(Protocol):
    _parameter_constraints: ClassVar[Constraints]


def require_integer(minimum: int = 1, maximum: int = 2**63 - 1) -> Constraint:
    return Constraint(partial(validation.integer, minimum=minimum, maximum=maximum), int, "an integer")


def require_float(minimum: float = -math.inf, maximum: float = math.inf) -> Constraint:
    description = f"a number from {minimum:g} to {maximum:g}"
    return Constraint(partial(validation.real, minimum=minimum, maximum=maximum), float, description)


def require_choice(*options: str) -> Constraint:
    return Constraint(partial(validation.choice, options=options), str)


def _parse_count_or_fraction(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


BOOLEAN = Constraint(validation.flag, bool)
POSITIVE_FLOAT = Constraint(validation.positive, float, "a positive number")
COUNT_OR_FRACTION = Constraint(validation.count_or_share, _parse_count_or_fraction)
UNCONSTRAINED = Constraint(lambda _, value: value)  # The model validates it, if any value is invalid.

SEED = require_integer(0).allow_literals(None)
MAX_VOCAB = require_integer().allow_literals(None)
VOCABULARY_CONSTRAINTS = {"min_count": require_integer(0), "max_vocab": MAX_VOCAB}
RUNTIME_CONSTRAINTS = {
    "workers": Constraint(validate_workers, int).allow_literals(None),
    "progress": UNCONSTRAINED,
}


def get_constraints(model: Constrained | type[Constrained]) -> Constraints:
    return model._parameter_constraints


def validate_params(model: Constrained) -> SimpleNamespace:
    """Return the normalized parameters of `model` as attributes. Raise for the first that is invalid."""
    table = model._parameter_constraints
    return SimpleNamespace(**{name: table[name].validate_value(name, getattr(model, name)) for name in table})


def get_recorded_params(model: Constrained) -> State:
    """Return the current values of the parameters that the fitted weights depend on."""
    table = model._parameter_constraints
    return {name: getattr(model, name) for name in table if table[name].is_recorded}


def reject_changed_params(model: Constrained, recorded_params: Mapping[str, object]) -> None:
    """Raise ValueError if an immutable parameter of `model` differs from its value in `recorded_params`."""
    for name, constraint in model._parameter_constraints.items():
        if constraint.is_immutable and getattr(model, name) != recorded_params[name]:
            raise ValueError(
                f"{name} was {recorded_params[name]!r}, and cannot change without starting afresh."
            )
