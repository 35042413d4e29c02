"""The design matrix of a formula. patsy parses the terms and codes the categories, and evaluates nothing."""

import ast
import math
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import TooLarge
from .._utils.memory import require_memory
from .._utils.optional_dependencies import require
from .._utils.types import Doubles, Longs
from ..tables.table import Table
from .expressions import Evaluator, find_column_names
from .groups import grouped, make_missing_column_error, reject_identifier, warn_of_missing_values

_MAX_COLUMNS = 2000
_STRING_OR_CARET = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\^""")


class Design(NamedTuple):
    matrix: Doubles  # of full column rank
    term_names: list[str]
    rows: Longs  # the index of each row's document
    column_names: list[str]  # of the metadata that the formula uses


def build_design(formula: str, metadata: Table, is_included: NDArray[np.bool_]) -> Design:
    """Return the design of the included documents that have a value in every column of `formula`."""
    patsy = require("patsy", "effects", "stats")
    if not isinstance(formula, str):
        raise ValueError(f'formula must be a str such as "party + year"; got {formula!r:.60}.')
    columns = {str(name): column for name, column in metadata.items()}
    try:
        design = _build_design(patsy, formula, columns, is_included)
    except TooLarge:
        raise
    except KeyError as error:
        hint = _format_quoting_hint(formula, columns)
        raise make_missing_column_error(error.args[0], metadata, hint) from None
    except (patsy.PatsyError, SyntaxError, TypeError, ValueError, IndexError, RecursionError) as error:
        message = str(getattr(error, "msg", error)).partition("\n")[0].rstrip(".")
        raise ValueError(
            f"The formula {formula!r:.200} is invalid: {message}.{_format_quoting_hint(formula, columns)}"
        ) from error
    warn_of_missing_values(int(is_included.sum()) - len(design.rows), int(is_included.sum()))
    if not np.isfinite(matrix := design.matrix).all():
        raise ValueError(f"The formula {formula!r} gives a value that is not finite.")
    if (
        not 0 < matrix.shape[1] < len(matrix)
        or np.linalg.matrix_rank(matrix / (np.abs(matrix).max(axis=0) + 1e-300)) < matrix.shape[1]
    ):
        raise ValueError(
            f"The documents cannot tell the terms of {formula!r} apart: one follows from the others."
            + " Beside an intercept, cr and cc need constraints='center'."
            * bool(re.search(r"\bc[rc]\(", formula))
        )
    return design


def _build_design(
    patsy: Any, formula: str, columns: dict[str, NDArray[Any]], is_included: NDArray[np.bool_]
) -> Design:
    terms = _parse_terms(patsy, formula)
    expressions = {code: ast.parse(code, mode="eval").body for term in terms for code in term}
    if any(isinstance(getattr(node, "op", None), ast.BitOr) for node in expressions.values()):
        raise ValueError('random effects such as (1|group) are not supported. Pass cluster="group" instead')
    names = dict.fromkeys(name for node in expressions.values() for name in find_column_names(node))
    used_columns = {name: columns[name] for name in names if name in columns}
    for name, column in used_columns.items():
        is_included = is_included & (grouped(name, column)[1] >= 0)
    if not len(rows := np.flatnonzero(is_included)):
        raise ValueError("no document has a value in all of its columns")
    evaluator = Evaluator(patsy, Table(used_columns).take(rows))
    factors = {code: evaluator.evaluate(node) for code, node in expressions.items()}
    _validate_size(
        terms, {code: _count_columns(code, factors[code], len(rows)) for code in factors}, len(rows)
    )
    if terms == [[]]:
        return Design(np.ones((len(rows), 1)), ["Intercept"], rows, [])
    description = patsy.ModelDesc([], [patsy.Term(map(patsy.LookupFactor, term)) for term in terms])
    matrix = patsy.dmatrix(description, factors, NA_action=patsy.NAAction(NA_types=[]))
    return Design(np.asarray(matrix), matrix.design_info.column_names, rows, list(used_columns))


def _parse_terms(patsy: Any, formula: str) -> list[list[str]]:
    """Return the source of each term's factors. The intercept has none."""
    formula = _STRING_OR_CARET.sub(lambda match: match[1] or "**", formula)  # As in R, ^ is a power.
    tree = patsy.parse_formula.parse_formula(formula)
    if len(tree.args) > 1:
        raise ValueError('it must name only the covariates, as "party + year" does')
    stack = [tree]
    while stack:
        node = stack.pop()
        if node.type == "**" and not node.args[0].args:  # patsy and R would silently drop the exponent.
            raise ValueError("a power of a column must be inside I(), as in I(year**2)")
        stack.extend(node.args)
    if not (terms := patsy.ModelDesc.from_formula(formula).rhs_termlist):
        raise ValueError("it has no terms")
    return [[factor.code for factor in term.factors] for term in terms]


def _count_columns(code: str, factor: Any, row_count: int) -> int:
    """Return an upper bound on the columns that `factor` contributes to a term."""
    values = factor if isinstance(factor, np.ndarray) else getattr(factor, "data", None)  # C() wraps one.
    if not isinstance(values, np.ndarray) or values.shape[:1] != (row_count,):
        raise ValueError(f"{code!r:.60} does not have a value for each document")
    if values.dtype.kind in "iuf":
        return int(values.size // row_count)
    level_count = len(getattr(factor, "levels", None) or set(values.tolist()))
    reject_identifier(code, level_count, row_count)
    return level_count


def _validate_size(terms: list[list[str]], factor_sizes: dict[str, int], row_count: int) -> None:
    column_count = sum(math.prod(factor_sizes[code] for code in term) for term in terms)
    if column_count > _MAX_COLUMNS:
        raise ValueError(
            f"it has up to {column_count:,} coefficients, and the limit is {_MAX_COLUMNS:,}. "
            "To allow for dependence within many groups, pass their column as cluster="
        )
    require_memory(
        48 * row_count * column_count,
        f"A regression of {row_count:,} documents on {column_count:,} columns",
        "Use fewer terms or fewer categories.",
    )


def _format_quoting_hint(formula: str, columns: dict[str, NDArray[Any]]) -> str:
    unquoted_text = _STRING_OR_CARET.sub("", formula)
    names = [name for name in columns if not name.isidentifier() and name in unquoted_text]
    return f" Write {names[0]!r} as Q({names[0]!r})." if names else ""
