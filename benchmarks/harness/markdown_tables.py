"""Figures as Markdown tables."""

import statistics

from benchmarks.harness.measurement import Comparison, mean


def markdown(items):
    """Of comparisons, or of dicts that are each a row."""
    rows = [row for item in items for row in (rows_of(item) if isinstance(item, Comparison) else [item])]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if "ratio" in columns and not any(row.get("ratio") for row in rows):
        columns.remove("ratio")
    lines = [columns, *([str(row.get(column, "")) for column in columns] for row in rows)]
    header, *body = ("|" + "".join(f" {cell} |" if cell else " |" for cell in line) for line in lines)
    return "\n".join([header, "|---" * len(columns) + "|", *body])


def print_rows(items):
    print(f"\n{markdown(items)}", flush=True)


def print_table(title, runs):
    """Of one run for each tool."""
    print_rows([Comparison(title, {tool: [figures] for tool, figures in runs.items()})])


def rows_of(comparison):
    for i, (tool, runs) in enumerate(comparison.runs.items()):
        row = {"job": "" if i else comparison.job, "tool": tool, "time": spread(comparison.seconds(tool))}
        row["ratio"] = ratio(comparison.ratio(tool)) if i else ""
        yield row | {name: cell(name, value) for name, value in mean(runs).items() if name != "seconds"}


def ratio(value):
    return f"{value:.{0 if value >= 19.95 else 1 if value >= 1.995 else 2}f}"


def duration(seconds):
    scale, unit = (1000, "ms") if seconds < 0.1 else (1, "s")
    return f"{_digits(scale * seconds)} {unit}"


def spread(times):
    """The median, and after it the least and the most."""
    scale = 1000 if (median := statistics.median(times)) < 0.1 else 1
    ends = f" ({_digits(scale * min(times))} to {_digits(scale * max(times))})"
    return duration(median) + ends * (len(times) > 1)


def _digits(value):
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def cell(column, value):
    if column.endswith("MB") or abs(value) >= 100:
        text = f"{value:,.0f}"
    else:
        text = f"{value:.0e}" if 0 < abs(value) < 1e-4 else f"{value:.{1 if column == 'errors' else 3}f}"
    return text.replace("-", "\N{MINUS SIGN}")
