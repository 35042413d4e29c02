from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm

COLUMNS = {"session": "user", "item": "item", "time": "at"}
MOMENTS = [
    datetime(2026, 2, 1, 0, 5),
    datetime(2026, 1, 13, 12, 0),
    datetime(2026, 1, 31, 23, 50),
    datetime(2026, 1, 2),
]
ITEMS, SESSIONS = ["A-1", "b 2", "007", "D"], [["D"], ["b 2"], ["007", "A-1"]]


def sessions_of(times, **options):
    table = {"user": [1] * len(times), "item": ITEMS[: len(times)], "at": times}
    return list(tm.Corpus.from_events(table, **COLUMNS, **{"gap": "30min"} | options))


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.integers(0, 9)), min_size=1),
    st.integers(0, 9),
)
def test_sessions_equal_a_plain_computation(events, gap):
    found = []
    for user, own in groupby(
        sorted(enumerate(events), key=lambda row: (row[1][0], row[1][2])), lambda row: row[1][0]
    ):
        last = -np.inf
        for number, (_, item, at) in own:
            if at - last > gap:
                found.append((at, number, user, []))
            found[-1][3].append(item)
            last = at
    corpus = tm.Corpus.from_events(pd.DataFrame(events, columns=list(COLUMNS.values())), **COLUMNS, gap=gap)
    starts, _, users, sessions = map(list, zip(*sorted(found), strict=True))
    assert list(corpus) == sessions
    assert corpus.metadata == {"user": users, "at": starts}


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y/%m/%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %H:%M", "%d/%b/%Y:%H:%M:%S +0100",
        "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%d %H:%M:%S UTC", "%Y%m%d%H%M", "%Y-%m-%d %H.%M",
        "%d-%b-%y %I.%M.%S.%f %p", "%m/%d/%Y, %I:%M\u202f%p",
    ],
)  # fmt: skip
def test_times_as_people_write_them(spelling):
    parts = spelling.split("\u202f")  # Windows cannot format this space.
    assert sessions_of(["\u202f".join(map(moment.strftime, parts)) for moment in MOMENTS]) == SESSIONS


def test_times_as_programs_hold_them():
    column = pd.Series(MOMENTS, dtype="M8[ns]")
    numbers = [column.astype("int64") // unit for unit in (1, 10**3, 10**6, 10**9)]
    for times in [
        MOMENTS,
        column,
        column.to_numpy(),
        column.dt.tz_localize("Asia/Tokyo"),
        *numbers,
        numbers[3].astype(str),
    ]:
        for gap in "0.5h", timedelta(minutes=15), np.timedelta64(1, "h"):
            assert sessions_of(times, gap=gap) == SESSIONS
    assert sessions_of(["2026-01-01 12:00+02:00", "2026-01-01 11:00+00:00"], gap="59min") == [
        ["A-1"],
        ["b 2"],
    ]
    assert sessions_of(["10", "9"], gap=None) == [["b 2", "A-1"]]


def test_an_ambiguous_day_and_month_is_an_error_that_says_what_to_do():
    with pytest.raises(
        ValueError, match=r"row 0: '01/02/2026' may have the day or the month first.* dayfirst=True"
    ):
        sessions_of(times := ["01/02/2026", "02/01/2026"])
    assert sessions_of(times, dayfirst=True) == [["b 2"], ["A-1"]]
    assert sessions_of(times, dayfirst=False) == [["A-1"], ["b 2"]]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["13/01/2026", "01/13/2026"], {}, "row 1: .* in another order than the other dates"),
        (["13/01/2026"], {"dayfirst": False}, "row 0: .* in another order than dayfirst=False"),
        (["2026-01-01", "soon"], {}, "row 1: 'soon' is not read as a time"),
        (["1", "2", "x"], {}, "row 2: 'x' is not read as a time"),
        (["2026-02-30"], {}, "row 0: '2026-02-30' is not read as a time"),
        (["2026-01-01", None], {}, "row 1: this event has no time"),
        (["2026-01-01 10:00", "2026-01-01 10:00Z"], {}, "only one has a time zone"),
        ([5, 7], {}, "no Unix time"),
        (["24/01/31", "24/02/01"], {}, "may have the day or the year first"),
        (["2026-01-01"], {"gap": 30}, 'gap="30min"'),
        (["2026-01-01"], {"gap": "1 month"}, "gap must be a time"),
    ],
)
def test_a_bad_time_or_gap_is_named(times, options, message):
    with pytest.raises(ValueError, match=message):
        sessions_of(times, **options)


def test_every_container_gives_the_same_sessions_and_counts_what_it_leaves_out(tmp_path):
    frame = pd.DataFrame({"User": [7, 7, None, 7, 7, 7], "item": [*ITEMS[:2], "x", None, *ITEMS[2:]]})
    frame["at"] = [*MOMENTS[:2], MOMENTS[0], MOMENTS[0], *MOMENTS[2:]]
    frame.to_csv(tmp_path / "events.csv.gz", sep=";", na_rep="NA")
    frame.to_parquet(tmp_path / "events.parquet")
    frame.to_excel(tmp_path / "events.xlsx")
    frame.to_json(tmp_path / "events.jsonl", orient="records", lines=True, date_format="iso")
    for source in [*tmp_path.iterdir(), frame, polars.from_pandas(frame), frame.to_dict("records")]:
        with pytest.warns(
            tm.DataWarning, match="2 of 6 rows are left out, since 1 lack 'user' and 1 lack 'item'"
        ):
            corpus = tm.Corpus.from_events(source, **COLUMNS, gap="30min")
        assert list(corpus) == SESSIONS, source
    corpus.save(tmp_path / "sessions")
    assert tm.load(tmp_path / "sessions").metadata["at"][0] == "2026-01-02 00:00:00"
    assert corpus.metadata["user"].tolist() == [7, 7, 7]


def test_without_times_the_rows_give_the_order():
    table = {"user": ["b", "a", "b"], "item": [3, 2, 1]}
    assert list(tm.Corpus.from_events(table, session="user", item="item")) == [[3, 1], [2]]
    with pytest.raises(ValueError, match="gap needs the column of times"):
        tm.Corpus.from_events(table, session="user", item="item", gap="1h")
    with pytest.raises(ValueError, match="no field 'sku'. It has: 'user', 'item'"):
        tm.Corpus.from_events(table, session="user", item="sku")


def test_a_file_without_a_header_and_ids_that_a_tool_changed(tmp_path):
    (path := tmp_path / "events.csv").write_text("1.23457E+18,a,2026010110\n1.23457E+18,b,2026010510\n")
    with pytest.warns(tm.DataWarning, match="rounded by a spreadsheet"):
        corpus = tm.Corpus.from_events(path, session=0, item=1, time=2, gap="1d", header=False)
    assert list(corpus) == [["a"], ["b"]]
