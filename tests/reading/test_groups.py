"""Tables that hold several series: long ones with --by, and wide ones with --each."""

import csv
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import FLOW, LONG, VALUES, WIDE
from numpy.testing import assert_array_equal

import bocpd
from bocpd.reading import ReadingWarning, choosing, read_series
from bocpd.reading.options import Options
from bocpd.reading.series import read_steps

JITTER = pd.to_timedelta(np.arange(900), unit="s")
SHAPES = {
    "interleaved": LONG,
    "stacked": LONG.sort_values("host", kind="stable", ascending=False),
    "newest first": LONG.sort_values("date", kind="stable", ascending=False),
    "name first": LONG[["host", "value", "date"]],
    "own times": LONG.assign(date=LONG["date"] + JITTER),
    "steps": LONG.assign(date=np.arange(900) // 2).rename(columns={"date": "step"}),
    "commits": LONG.assign(date=[f"c{i // 2:x}" for i in range(900)]).rename(
        columns={"date": "commit"}
    ),
    "no time": LONG[["host", "value"]],
}
SHAPES["stacked steps"] = SHAPES["steps"].sort_values("host", kind="stable", ascending=False)


def read(frame, **options):
    text = frame if isinstance(frame, str) else frame.to_csv(index=False)
    return read_series(io.BytesIO(text.encode()), **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_table_gives_each_series_with_by_and_an_error_without(shape):
    found = read(SHAPES[shape], by="Host")
    assert list(found) == ["web", "db"]
    for name, series in found.items():
        assert_array_equal(series, WIDE[name])
    for options in ({}, {"columns": "value"}):
        with pytest.raises(ValueError, match=r"column 'host' .* --by 'host'"):
            read(SHAPES[shape], **options)


@pytest.mark.filterwarnings("ignore:.*time does not advance")
@pytest.mark.parametrize(
    "more",
    [
        {"weekday": FLOW.index.day_name()},
        {"host": "web"},
        {"name": np.random.default_rng(0).choice(["Ann", "Bo", "Cy"], 450)},
        {"test": np.repeat(["before", "during", "after"], 150)},
        {"status": np.where(VALUES > 12, "high", "low")},
        {"note": ["", "", "checked"] * 150},
        {"date": FLOW.index[np.arange(450) // 9], "level": ["info", "info", "warn"] * 150},
        {"date": FLOW.index[np.arange(450) // 3], "hour": ["am", "noon", "pm"] * 150},
    ],
    ids=lambda more: " ".join(more),
)
def test_a_table_that_merely_has_a_text_column_is_one_series(more):
    assert_array_equal(read(FLOW.reset_index().assign(**more)), VALUES)


@pytest.mark.filterwarnings("ignore:.*time does not advance")
def test_an_empty_by_reads_a_long_table_as_one_series():
    assert_array_equal(read(LONG, by=""), LONG["value"])


def test_series_named_by_two_columns_or_by_numbers():
    both = pd.concat([LONG.assign(metric="p50"), LONG.assign(metric="p99", value=1.5)])
    for by in ((), "host"):
        with pytest.raises(ValueError, match="--by 'host' --by 'metric'"):
            read(both, by=by)
    assert_array_equal(read(both, by=["host", "metric"])["db / p50"], WIDE["db"])
    numbered = LONG.assign(host=[7, 3] * 450)
    with pytest.raises(ValueError, match="--by 'host'"):
        read(numbered)
    assert_array_equal(read(numbered, by="host")["3"], WIDE["db"])


def test_each_series_has_a_unit_of_its_own_and_may_be_called_mean():
    found = read("name,t,v\nrss,1,5 MB\nmean,1,3 ms\nrss,2,6 MB\nmean,2,4 ms\n", by="name")
    assert {name: list(s) for name, s in found.items()} == {"rss": [5, 6], "mean": [3, 4]}


def test_doubts_and_faults_about_series(monkeypatch):
    with pytest.warns(ReadingWarning, match="'Web' and 'web'"):
        assert list(read("t,k,v\n1,web,5\n2,Web,6\n", by="k")) == ["web", "Web"]
    assert list(read("t,k,v\n1,é,5\n2, e\u0301 ,6\n", by="k")) == ["é"]
    with pytest.warns(ReadingWarning, match="left out 'b'"):
        assert list(read("t,k,v\n1,a,5\n1,b,\n", by="k")) == ["a"]
    with pytest.raises(ValueError, match=r"line 3.*names no series"):
        read("t,k,v\n1,a,5\n2,,6\n", by="k")
    with pytest.raises(ValueError, match="names that differ"):
        read("t,v,v\n1,4,5\n2,3,6\n", each=True)
    monkeypatch.setattr(choosing, "MOST_GROUPS", 1)
    with pytest.raises(ValueError, match="over 1 series"):
        read(LONG, by="host")


def test_columns_beside_the_values_follow_their_rows():
    table = LONG.assign(n=np.arange(900), a=-np.arange(900), b=0.5)[::-1].to_csv(index=False)
    options = Options(by=["host"], beside={"trials": ["n"], "covariate": ["a", "b"]})
    db, _ = read_steps(io.BytesIO(table.encode()), options, {})
    assert_array_equal(db.values, WIDE["db"])
    assert_array_equal(db.times, FLOW.index)
    assert_array_equal(db.beside["trials"], np.arange(1, 900, 2))
    assert_array_equal(db.beside["covariate"], [[-i, 0.5] for i in range(1, 900, 2)])


@pytest.mark.parametrize(("option", "table"), [("--by host", LONG), ("--each", WIDE.reset_index())])
def test_detect_reports_each_series_as_it_would_alone(cli, option, table):
    table.to_csv("t.csv", index=False)
    alone = {name: cli("detect --format json", stdin=s.to_csv()).json() for name, s in WIDE.items()}
    expected = [{"group": name} | c for name in WIDE for c in alone[name]["changepoints"]]
    found = cli(f"detect t.csv {option} --format json --plot p.svg").json()
    assert found["changepoints"] == expected
    assert [(c["group"], c["index"]) for c in expected] == [("web", 150), ("web", 300), ("db", 200)]
    assert [(g["group"], g["log_evidence"]) for g in found["groups"]] == [
        (name, alone[name]["log_evidence"]) for name in WIDE
    ]
    rows = csv.DictReader(io.StringIO(cli(f"detect t.csv {option} --format csv").out))
    assert list(rows) == [{name: str(value) for name, value in c.items()} for c in expected]
    lines = cli(f"detect t.csv {option}").out.splitlines()
    assert lines[3].split()[:3] == ["db", "200", "2024-07-19"]
    assert lines[-1].startswith("db: 1 changepoint in 450 steps")
    assert all(f"<!-- {name} -->" in Path("p.svg").read_text() for name in WIDE)


def test_a_plot_of_too_many_series_draws_the_changed_ones(cli, monkeypatch):
    monkeypatch.setattr(sys.modules["bocpd.cli.detect"], "MOST_PANELS", 1)
    table = pd.DataFrame({"flat": 1.0, "web": FLOW}).to_csv()
    assert "1 of 2 series" in cli("detect --each --plot p.svg", stdin=table).err
    assert "<!-- web -->" in Path("p.svg").read_text()
    assert "<!-- flat -->" not in Path("p.svg").read_text()


def test_names_of_series_stay_text_and_errors_name_them(cli):
    text = LONG.replace("db", "=db").to_csv(index=False)
    assert "\n'=db,200," in cli("detect --by host --format csv", stdin=text).out
    assert "series 'web': " in cli("detect --by host --model poisson", stdin=text).err


def test_compare_ranks_each_series(cli):
    command, text = "compare --each --model gaussian --format", WIDE.to_csv()
    found = cli(command, "json", stdin=text).json()["groups"]
    assert {g["group"]: g["models"][0]["log_evidence"] for g in found} == {
        name: bocpd.compare(s, [bocpd.GaussianNIG]).best.log_evidence for name, s in WIDE.items()
    }
    assert all("db" in cli(command, style, stdin=text).out for style in ("table", "csv", "latex"))
