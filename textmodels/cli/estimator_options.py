"""Command-line options that are derived from estimators' constructors and constraint tables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import textmodels as tm

from .common import Arguments, CommandParser, add_option, given, spelt

_RUN_OPTIONS = "seed", "workers", "progress"  # `common.add_run_options` adds these.


def add_estimator_options(
    parser: CommandParser,
    class_names: Mapping[str, str],
    help_texts: Mapping[str, str],
    excluded: Collection[str] = (),
) -> None:
    """Add an option for each parameter whose constraint has a parser, except those in `excluded`.

    `class_names` maps each value of --model to a public class. The first is the default.
    """
    group = parser.add_argument_group("the model")
    if len(class_names) > 1:
        group.add_argument("--model", choices=list(class_names), help=f"default: {next(iter(class_names))}")

    def add_options() -> None:
        from ..base.constraints import get_constraints
        from ..serialization.subclasses import get_parameter_defaults

        parsers: dict[str, Callable[[str], object]] = {}
        defaults: defaultdict[str, dict[str, object]] = defaultdict(dict)
        for label, class_name in class_names.items():
            constraints = get_constraints(model_class := getattr(tm, class_name))
            for name, default in get_parameter_defaults(model_class).items():
                if (parse := constraints[name].parser) and name not in (*_RUN_OPTIONS, *excluded):
                    accepts_text = any(constraints[name].literals)
                    parsers.setdefault(name, partial(_parse_or_keep_text, parse) if accepts_text else parse)
                    defaults[name][label] = default
        for name, parse in parsers.items():
            add_option(group, name, parse, help_texts.get(name, "") + _format_defaults(defaults[name]))
        parser.set_defaults(estimator_options=list(parsers))

    parser.deferred_setup = add_options


def configure_model(model: Any, arguments: Arguments) -> Any:
    """Return `model` with the user's options, which are validated before any text is read."""
    from ..base.estimator import check_settings

    params = given(arguments, [*getattr(arguments, "estimator_options", ()), *_RUN_OPTIONS])
    if unknown := params.keys() - model.get_params().keys():
        raise ValueError(f"{spelt(min(unknown))} does not apply to {type(model).__name__}.")
    check_settings(model.set_params(**params))
    return model


def _parse_or_keep_text(parse: Callable[[str], object], text: str) -> object:
    try:
        return parse(text)
    except ValueError:
        return text  # It may be a literal such as "auto". The model validates it.


def _format_defaults(defaults: Mapping[str, object]) -> str:
    """Return a suffix such as " (default: 5; glove: 10)" for the defaults by model label. Omit None."""
    labels: defaultdict[str | None, list[str]] = defaultdict(list)
    for label, value in defaults.items():
        text = ("no", "yes")[value] if isinstance(value, bool) else None if value is None else str(value)
        labels[text].append(label)
    first = next(iter(labels))
    entries = [
        f"{'default' if text == first else ', '.join(labels[text])}: {text}" for text in labels if text
    ]
    return f" ({'; '.join(entries)})" if entries else ""
