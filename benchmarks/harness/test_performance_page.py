"""The harness that measures docs/performance.md, on jobs that only report made-up times."""

import pytest

pytest.importorskip("resource", reason="the benchmarks do not run on Windows")

from benchmarks.harness import measurement, performance_page
from benchmarks.harness.markdown_tables import markdown
from benchmarks.harness.measurement import OURS, Comparison


def runs(*times, **quality):
    return [{"seconds": seconds, **quality} for seconds in times]


def test_a_table_has_medians_spreads_and_ratios():
    tools = {OURS: runs(2, 1, 9, score=0.5), "peer": runs(125, score=-0.25), "quick": runs(0.004, 0.006)}
    assert markdown([Comparison("job", tools)]).splitlines() == [
        "| job | tool | time | ratio | score |",
        "|---|---|---|---|---|",
        "| job | textmodels | 2.00 s (1.00 to 9.00) | | 0.500 |",
        "| | peer | 125 s | 62 | \N{MINUS SIGN}0.250 |",
        "| | quick | 5.00 ms (4.00 to 6.00) | 0.00 | |",
    ]


def test_a_table_without_peers_has_no_ratio_column():
    assert markdown([Comparison("job", {OURS: runs(2)})]).splitlines()[0] == "| job | tool | time |"


def test_tools_take_turns_and_only_a_slow_peer_runs_once(monkeypatch):
    calls = []

    def run(seconds, **settings):
        calls.append((seconds, settings.get("seed")))
        return {"seconds": seconds}

    monkeypatch.setattr(measurement, "run", run)
    found = measurement.side_by_side("job", 20, {"slow": 30, "short": 5, "very short": 0.5})
    assert [len(each) for each in found.runs.values()] == [3, 1, 3, 5]
    assert calls[:6] == [(20, 0), (30, None), (5, None), (0.5, None), (20, 1), (5, None)]


def test_a_headline_is_beside_the_fastest_peer(monkeypatch):
    monkeypatch.setattr(performance_page, "HEADLINES", {"row": ("suite", "job", None)})
    tools = {OURS: runs(1), f"{OURS}, fewer sweeps": runs(2), "slow": runs(9), "fast": runs(3)}
    [row] = performance_page.headlines({"suite": [Comparison("job", tools)]})
    assert (row["the fastest peer"], row["ratio"]) == ("fast: 3.00 s", "3.0")


def test_only_the_marked_blocks_are_rewritten():
    page = "Prose.\n\n<!-- one -->\n| old |\n|---|\n\n| by hand |\n\n<!-- two -->\n"
    expected = "Prose.\n\n<!-- one -->\nnew\n\n| by hand |\n\n<!-- two -->\nlast\n"
    assert performance_page.filled(page, {"one": "new", "two": "last"}) == expected


def test_the_page_has_a_table_from_each_timed_suite():
    page = performance_page.PAGE.read_text("utf-8")
    timed = {name for name, suite in performance_page.suites().items() if suite.__name__.startswith("time_")}
    assert set(performance_page.blocks_of(page)) == {*timed, "machine", "peers"}
    assert all(f"<!-- {name} -->\n|" in page for name in timed)
