"""Errors for what `compat` cannot honour, each with the way out."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn

GENSIM_3_HINT = "textmodels.compat follows gensim 4, which removed this form. Port the program to gensim 4."


def require_default(**arguments: tuple[Any, Any]) -> None:
    """Each is what was given, and the one value that we can honour."""
    for name, (given, default) in arguments.items():
        if given is not default and given != default:
            raise ValueError(
                f"textmodels.compat cannot honour {name}={given!r:.60}, only {default!r}. See docs/gensim.md."
            )


def require_utf8(encoding: str) -> None:
    require_default(encoding=(encoding.lower().replace("-", ""), "utf8"))


def refuse_hooks(cls: type, hooks: Collection[str]) -> None:
    """For `__init_subclass__`."""
    own = {name for base in cls.__mro__ if not base.__module__.startswith(__package__) for name in vars(base)}
    if overridden := sorted(own.intersection(hooks)):
        raise TypeError(
            f"{cls.__name__} overrides {overridden[0]}, a step of gensim's own training that "
            "textmodels.compat never calls. Keep this class on gensim, or use callbacks=."
        )


def lacking(module: str, ways_out: Mapping[str, str]) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`. It raises ImportError, whose message `from ... import` does not replace."""

    def refuse(name: str) -> NoReturn:
        if name in ways_out:
            raise ImportError(f"{module} has no {name}. {ways_out[name]}")
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse


def kept_on_gensim(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "Import it from gensim, which takes our corpora and dictionaries.")
