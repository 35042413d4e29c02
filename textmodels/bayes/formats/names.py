"""Names in files: those that a format cannot hold, and a closing comment for what it would lose.

No format knows that a state is an int or a bool, and UAI has no names at all. Other tools skip the comment.
"""

import json
import re
from collections.abc import Callable, Sequence

from ..._utils.errors import warn
from ..variable import Variable, checked_variable

_MARK = "textmodels names: "


def checked_name(name: object, allowed: str, format_name: str, rule: str) -> str:
    if not re.fullmatch(allowed, text := str(name)) or not text.isprintable():
        raise ValueError(
            f"{format_name} cannot hold the name {name!r}: {rule}. A .safetensors file holds any."
        )
    return text


def warn_unless_portable(
    path: object, variables: Sequence[Variable], is_portable: Callable[[str, bool], object]
) -> None:
    """`is_portable` takes a name, and whether it is a state's."""
    for variable in variables:
        for name, is_state in [(variable.name, False), *((str(state), True) for state in variable.states)]:
            if not is_portable(name, is_state):
                warn(
                    f"{path} is written, but pyAgrum cannot read the name {name!r} in this format. "
                    "A .bifxml file can hold it."
                )
                return


def note(variables: Sequence[Variable], has_names: bool) -> str | None:
    def lost(place: int, variable: Variable) -> bool:
        if has_names:
            return any(not isinstance(state, str) for state in variable.states)
        numbered = tuple(range(len(variable.states)))
        return variable.name != str(place) or repr(variable.states) != repr(numbered)  # True == 1

    if not (entries := [[i, v.name, v.states] for i, v in enumerate(variables) if lost(i, v)]):
        return None
    return _MARK + json.dumps(entries).replace("--", "-\\u002d")  # XML comments cannot hold two hyphens.


def restore_labels(variables: list[Variable], text: str, has_names: bool) -> list[Variable]:
    """With the names of the comment, wherever they still fit the file."""
    if _MARK not in text:
        return variables
    result, places = list(variables), {variable.name: i for i, variable in enumerate(variables)}
    try:
        for place, name, states in json.JSONDecoder().raw_decode(text.rpartition(_MARK)[2])[0]:
            found, meant = variables[places[name] if has_names else place], checked_variable(name, states, ())
            if len(states) == len(found.states) and (
                not has_names or tuple(map(str, states)) == found.states
            ):
                result[places[found.name]] = found._replace(name=meant.name, states=meant.states)
    except (ValueError, TypeError, LookupError, RecursionError):
        return variables
    renamed = {old.name: new.name for old, new in zip(variables, result, strict=True)}
    if len(set(renamed.values())) < len(renamed):
        return variables
    return [
        variable._replace(parents=tuple(map(renamed.__getitem__, variable.parents))) for variable in result
    ]
