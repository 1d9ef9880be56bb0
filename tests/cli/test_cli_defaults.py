"""`detect` and `watch` with no model: `--period`, `--min-size`, turns, columns and inputs."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from commands import FLOW, WIDE

import bocpd

_RNG, _T = np.random.default_rng(0), np.arange(480)
HOURLY = pd.Series(
    100 + 20 * np.sin(2 * np.pi * _T / 24) + 10 * (_T >= 300) + _RNG.normal(size=480),
    pd.date_range("2024", periods=480, freq="h", name="time"),
    name="load",
).round(3)
WALK = "".join(f"{v:.3f}\n" for v in _RNG.normal(size=600).cumsum())


@pytest.mark.parametrize(
    ("text", "period"), [("24", 24), ("1 day", "1 day"), ("24h", 24), ("None", False)]
)
def test_a_period_reaches_the_library(cli, text, period):
    found = cli("detect --format json --period", text, stdin=HOURLY.to_csv()).json()
    assert found["reason"] == bocpd.detect(HOURLY, period=period).reason
    assert ("1 day" in found["reason"]) == bool(period)
    alarms = cli("watch --period", text, stdin=HOURLY.to_csv()).alarms()
    true = bocpd.OnlineChangeDetector(period=period).batch_update(HOURLY, times=HOURLY.index)
    assert [a["detected_at"] for a in alarms] == [a.detected_at for a in true]
    if period:
        assert [c["index"] for c in found["changepoints"]] == [alarms[-1]["index"]] == [300]


@pytest.mark.parametrize("model", ["", "--model gaussian"])
@pytest.mark.parametrize(("size", "kept"), [("3", [150, 300]), ("50%", [150]), ("900%", [])])
def test_min_size(cli, model, size, kept):
    """The level goes from 10 to 22 to 13."""
    found = cli(f"detect flow.csv --format json --min-size {size} {model}").json()
    assert [change["index"] for change in found["changepoints"]] == kept
    assert [a["index"] for a in cli(f"watch flow.csv --min-size {size} {model}").alarms()] == kept


def test_a_watcher_keeps_its_period_and_min_size(cli):
    command = "watch --period 1day --min-size 5%"
    first = cli(f"{command} --state s", stdin=HOURLY[:200].to_csv())
    assert cli(f"{command} --state s").err == ""
    assert "saved settings" in cli("watch --min-size 50% --period none --state s").err
    rest = cli("watch --state s", stdin=HOURLY[200:].to_csv())
    assert first.out + rest.out == cli(command, stdin=HOURLY.to_csv()).out != ""
    assert repr(bocpd.load("s")) == repr(bocpd.OnlineChangeDetector(period=["1day"], min_size="5%"))


def test_a_duration_with_no_dates_leaves_no_trace_in_the_state(cli):
    text = HOURLY.to_csv(index=False)
    assert "no dates" in cli("watch --period 1day --state s", stdin=text).err
    assert cli("watch --period 24 --state s", stdin=text).alarms()[-1]["index"] == 300


def test_a_change_has_its_percent(cli):
    up, down = cli("detect flow.csv --format json").json()["changepoints"]
    assert (up["percent"], down["percent"]) == pytest.approx((120, -41), rel=0.04)
    assert cli("detect flow.csv").out.splitlines()[1].split()[-2:] == [
        f"{up['percent']:+.4g}",
        "change",
    ]


def test_a_turn_has_no_probability_in_any_format(cli):
    turns = cli("detect --format json", stdin=WALK).json()["changepoints"]
    assert {(turn["kind"], turn["probability"]) for turn in turns} == {("turn", None)}
    rows = csv.DictReader(io.StringIO(cli("detect --format csv", stdin=WALK).out))
    assert [(row["kind"], row["probability"]) for row in rows] == [("turn", "")] * len(turns)
    text = cli("detect --plot walk.png", stdin=WALK).out
    assert f"No changes and {len(turns)} turn" in text
    assert "nan" not in text


def test_watch_takes_several_columns(cli):
    command = "watch --column web --column db"
    whole = cli(command, stdin=WIDE.to_csv())
    assert [(a["index"], len(a["after"])) for a in whole.alarms()] == [(150, 2), (200, 2), (300, 2)]
    runs = [cli(f"{command} --state s", stdin=WIDE[:n].to_csv()) for n in (5, 151, 450)]
    assert "".join(run.out for run in runs) == whole.out


@pytest.mark.parametrize("command", ["detect", "watch"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--period often", "--period is 'often': give a number of steps"),
        ("--period 1", "--period"),
        ("--period 7 --period none", "--period is 'none'"),
        ("--period 7 --model gaussian", "--period is for the defaults"),
        ("--period 1day --time=", "give it in steps, or give --time"),
        ("--period 1h", "--period is 0.0417 steps"),
        ("--min-size big", "--min-size is 'big'"),
        ("--min-size -5%", "--min-size"),
    ],
)
def test_a_mistake_gives_one_line(cli, command, options, message):
    done = cli(f"{command} {options}", stdin=FLOW.to_csv())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
