"""An interpreter for the factors of a formula. It passes nothing to `eval`, and reads no attribute."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_LOGIC: dict[type, Callable[..., Any]] = {
    ast.BitAnd: np.logical_and, ast.And: np.logical_and, ast.BitOr: np.logical_or, ast.Or: np.logical_or,
    ast.Invert: np.logical_not, ast.Not: np.logical_not,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda column, values: np.isin(np.asarray(column, object), np.array(values, object)),
    ast.NotIn: lambda column, values: ~_COMPARISONS[ast.In](column, values),
}  # fmt: skip
_ELEMENTWISE = (
    "log",
    "log2",
    "log10",
    "log1p",
    "exp",
    "sqrt",
    "square",
    "power",
    "abs",
    "floor",
    "ceil",
    "sin",
    "cos",
    "minimum",
    "maximum",
)
_CONTRASTS = "Treatment", "Sum", "Poly", "Helmert", "Diff"
_MAX_SPLINE_SIZE = 100


def find_column_names(expression: ast.AST) -> list[str]:
    """Return the identifiers in `expression` and the arguments of its `Q` calls, but no function name."""
    match expression:
        case ast.Name(id=name) | ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str() as name)]):
            return [name]
        case ast.Call():
            children: list[ast.AST] = [*expression.args, *expression.keywords]
        case _:
            children = list(ast.iter_child_nodes(expression))
    return [name for child in children for name in find_column_names(child)]


class Evaluator:
    """Evaluates columns, literals, arithmetic, comparisons and a fixed set of functions."""

    def __init__(self, patsy: Any, columns: Mapping[str, NDArray[Any]]) -> None:
        self._columns = columns
        self._contrasts = {name: getattr(patsy, name) for name in _CONTRASTS}
        self._functions: dict[str, Callable[..., Any]] = {
            "I": lambda values: values,
            "Q": self._get_column,
            "mean": lambda values: np.mean(values),
            "round": lambda values, decimals=0: np.round(values, decimals),
            "where": np.where,
            "C": partial(_make_categorical, patsy),
            **self._contrasts,
            **{name: getattr(patsy, name) for name in ("center", "standardize", "scale")},
            **{name: partial(_make_spline_basis, getattr(patsy, name)) for name in ("bs", "cr", "cc")},
            **{name: partial(_apply_ufunc, getattr(np, name)) for name in _ELEMENTWISE},
        }

    def evaluate(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name) if name in self._contrasts and name not in self._columns:
                return self._contrasts[name]
            case ast.Name(id=name):
                return self._get_column(name)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return list(map(self.evaluate, items))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as value)):
                return -value
            case ast.UnaryOp():
                return _apply_operator(node, node.op, self.evaluate(node.operand))
            case ast.BinOp():
                return _apply_operator(node, node.op, self.evaluate(node.left), self.evaluate(node.right))
            case ast.BoolOp():
                return reduce(partial(_apply_operator, node, node.op), map(self.evaluate, node.values))
            case ast.Compare() if all(type(comparison) in _COMPARISONS for comparison in node.ops):
                operands = list(map(self.evaluate, [node.left, *node.comparators]))
                triples = zip(node.ops, operands, operands[1:], strict=False)
                return reduce(np.logical_and, (_compare(op, a, b) for op, a, b in triples))
            case ast.Call() if all(keyword.arg for keyword in node.keywords):
                function = self._get_function(node.func)
                keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
                return function(*map(self.evaluate, node.args), **keywords)
        raise _make_syntax_error(node)

    def _get_column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise KeyError(name)
        return self._columns[name]

    def _get_function(self, node: ast.AST) -> Callable[..., Any]:
        name = ast.unparse(node).removeprefix("np.").removeprefix("numpy.")
        if name not in self._functions:
            raise ValueError(f"{name!r:.60} is not among the functions {', '.join(self._functions)}")
        return self._functions[name]


def _compare(op: ast.AST, left: Any, right: Any) -> Any:
    """Reject a literal of another type than the column, and a misspelled category."""
    for column, other in (left, right), (right, left):
        if not isinstance(column, np.ndarray) or isinstance(other, np.ndarray):
            continue
        is_numeric = column.dtype.kind in "biuf"
        is_ordering = isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        for literal in other if isinstance(other, list) else [other]:
            if is_numeric and isinstance(literal, str):
                raise ValueError(f"a numeric column is compared with the string {literal!r:.40}")
            if not (is_numeric or is_ordering or (column == literal).any()):
                examples = ", ".join(map(repr, list(dict.fromkeys(column.tolist()))[:5]))
                raise ValueError(f"no document has the value {literal!r:.40}; the column has {examples}")
    return _COMPARISONS[type(op)](left, right)


def _apply_operator(node: ast.AST, op: ast.AST, *operands: Any) -> Any:
    if type(op) in _ARITHMETIC:
        return _apply_ufunc(_ARITHMETIC[type(op)], *operands)
    if type(op) not in _LOGIC:
        raise _make_syntax_error(node)
    if any(np.asarray(operand).dtype != bool for operand in operands):
        raise ValueError(
            f"the operands in {ast.unparse(node)!r:.60} must be true or false, as in I((a > 1) & (b < 2))"
        )
    return _LOGIC[type(op)](*operands)


def _apply_ufunc(ufunc: Any, *operands: Any) -> Any:
    """Compute in float64, since integer powers and products overflow silently."""
    arrays = list(map(np.asarray, operands))
    if len(arrays) != ufunc.nin or any(array.dtype.kind not in "biuf" for array in arrays):
        raise ValueError(f"{ufunc.__name__} takes {ufunc.nin} numeric operand{'s' * (ufunc.nin > 1)}")
    with np.errstate(all="ignore"):  # The design matrix is checked for non-finite values.
        return ufunc(*(array.astype(np.float64) for array in arrays))


def _make_categorical(patsy: Any, values: Any, contrast: Any = None, levels: Any = None) -> Any:
    """Integer-valued floats become integers, so that a term is named [T.1990] and not [T.1990.0]."""
    values = np.asarray(values)
    if values.dtype.kind == "f":
        if not np.isfinite(values).all():
            raise ValueError("the argument of C has a value that is not finite")
        if (values % 1 == 0).all() and np.abs(values).max() < 2**53:
            values = values.astype(np.int64)
    return patsy.categorical.C(values.astype(object), contrast, levels)


def _make_spline_basis(
    make_basis: Any, values: Any, df: Any = None, knots: Any = None, **options: Any
) -> Any:
    if max(df or 0, options.get("degree", 0), 0 if knots is None else len(knots)) > _MAX_SPLINE_SIZE:
        raise ValueError(f"a spline's df, degree and number of knots must be at most {_MAX_SPLINE_SIZE}")
    return make_basis(values, df, knots, **options)


def _make_syntax_error(node: ast.AST) -> ValueError:
    return ValueError(
        f"{ast.unparse(node)!r:.60} is not a column, a literal, arithmetic, a comparison or a function call"
    )
