"""The noisy-OR model (Pearl, 1988), with the leak of Díez (1993)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils import validation
from .._utils.types import Doubles
from ..serialization.pickling import stored_as
from ..tables.cell_normalization import plain_spelling
from .variable import Label, Variable, listed


@stored_as("NoisyOr", keys=["chances", "leak", "on"])
@dataclass(frozen=True)
class NoisyOr:
    """A table that is filled in once its variable's states and parents are known."""

    chances: dict[str, float]
    leak: float
    on: Label | dict[str, Label] | None

    def table(self, family: Sequence[Variable]) -> Doubles:
        """`family` is the parents and then the variable."""
        *parents, own = family
        if self.chances.keys() != set(own.parents):
            raise ValueError(
                f"noisy_or needs a chance for each parent of {own.name!r}: {listed(own.parents) or 'none'}. "
                f"It has {listed(list(self.chances)) or 'none'}."
            )
        if len(own.states) != 2:
            raise ValueError(f"noisy_or is for two states, and {own.name!r} has {len(own.states)}.")
        log_off = np.zeros(()) + _log_failure(self.leak)
        for parent in parents:
            logs = np.zeros(len(parent.states))
            logs[self._active(parent)] = _log_failure(self.chances[parent.name])
            log_off = np.add.outer(log_off, logs)
        table = np.stack([np.exp(log_off), 0 - np.expm1(log_off)], axis=-1)
        return table if self._active(own) == 1 else table[..., ::-1]

    def _active(self, variable: Variable) -> int:
        on = self.on.get(variable.name) if isinstance(self.on, dict) else self.on
        spellings = list(map(plain_spelling, variable.states))
        if on in variable.states:
            return variable.states.index(on)
        if on is not None and plain_spelling(on) in spellings:
            return spellings.index(plain_spelling(on))
        if on is None or not isinstance(self.on, dict):
            for pair in ["false", "true"], ["0", "1"]:
                if sorted(spellings) == pair:
                    return spellings.index(pair[1])
        raise ValueError(
            f"noisy_or must know which state of {variable.name!r} is active, and on= is {self.on!r:.80}. "
            f"It has {listed(variable.states)}: pass on={{{variable.name!r}: ...}}."
        )


def noisy_or(
    chances: Mapping[str, float], *, leak: float = 0.0, on: Label | Mapping[str, Label] | None = None
) -> NoisyOr:
    """A table for `add` and `set_table`: each active parent turns the variable on with its own chance.

    `leak` is the chance that something else does. `on` names the active state, for all variables or in a dict
    by variable. Booleans need none.
    """
    if not hasattr(chances, "items"):
        raise TypeError(f"noisy_or takes a dict of parents and their chances, not {chances!r:.60}.")
    checked = {name: validation.real(f"The chance of {name!r}", p, 0, 1) for name, p in chances.items()}
    return NoisyOr(checked, validation.real("leak", leak, 0, 1), dict(on) if isinstance(on, Mapping) else on)


def _log_failure(chance: float) -> float:
    """In logarithms, so that a tiny chance is not rounded away."""
    return -np.inf if chance == 1 else float(np.log1p(-chance))
