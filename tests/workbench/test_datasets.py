"""The readers of labelled series, NAB's score, and the experiment that uses them."""

import json
import math
import os
import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from trees import ROOT

import bocpd
from bocpd.metrics import nab_score, window_tally
from bocpd.workbench import read_nab, read_turing

EXPERIMENTS = ROOT / "experiments"
WINDOWS = [(600, 619), (300, 310)]


def sigmoid(y):
    return 2 / (1 + math.exp(5 * y)) - 1


@pytest.mark.parametrize(
    ("alarms", "points", "caught", "false"),
    [
        ([], -2, 0, 0),
        ([300, 600], 2, 2, 0),
        ([605, 600, 300, 310], 2, 2, 0),  # only a window's first alarm counts
        ([610], sigmoid(-10 / 20) / sigmoid(-1) - 1, 1, 0),
        ([619], sigmoid(-1 / 20) / sigmoid(-1) - 1, 1, 0),
        ([149], -2, 0, 0),  # the unscored start
        ([150, 299, 299], -2.22, 0, 2),
        ([311], 0.11 * sigmoid(1 / 10) - 2, 0, 1),
        ([341], -2.11, 0, 1),
        ([638], 0.11 * sigmoid(19 / 19) - 2, 0, 1),  # by the latest window
    ],
)
def test_alarms_earn_the_standard_profiles_points(alarms, points, caught, false):
    tally = window_tally(alarms, WINDOWS, 1000)
    assert astuple(tally) == pytest.approx((points, 2, caught, false), abs=1e-12)


def test_the_score_runs_from_silence_to_perfection():
    assert [nab_score(points, 4) for points in (-4, 0, 4, -6)] == [0, 50, 100, -25]
    assert math.isnan(nab_score(-0.11, 0))


def test_the_unscored_start_is_at_most_750_rows():
    assert astuple(window_tally([749, 750], [], 9000)) == (-0.11, 0, 0, 1)


@pytest.mark.parametrize(
    ("windows", "message"),
    [([(5, 4)], "first step"), ([(1, 5), (5, 8)], "step 5"), ([(1, 10)], r"\[0\]\[1\] is 10")],
)
def test_bad_windows(windows, message):
    with pytest.raises(ValueError, match=message):
        window_tally([], windows, 10)


def test_the_turing_layout_is_read_with_its_gaps_annotators_and_convention(tmp_path):
    with pytest.raises(FileNotFoundError, match="top folder"):
        read_turing(tmp_path)
    marks = {"6": [2], "7": []}
    (tmp_path / "annotations.json").write_text(
        json.dumps(dict.fromkeys(["one", "two", "absent"], marks))
    )
    for name, columns in ("one", [[1, None, 3]]), ("two", [[1, 2, 3], [4, 5, 6]]):
        (file := tmp_path / "datasets" / name / f"{name}.json").parent.mkdir(parents=True)
        file.write_text(json.dumps({"series": [{"raw": column} for column in columns]}))
    series = read_turing(tmp_path)
    np.testing.assert_equal(
        [s.data for s in series.values()], [[1, np.nan, 3], [[1, 4], [2, 5], [3, 6]]]
    )
    # Precision is 1 and recall (1/2 + 1) / 2, as index 0 is everyone's.
    assert bocpd.study([bocpd.Method(lambda x: [])], series).table("f1").rows[0][1] == "0.86"
    with pytest.raises(FileNotFoundError, match="lacks 'absent'"):
        read_turing(tmp_path, ["one", "absent"])
    file.write_text("{}")
    with pytest.raises(ValueError, match=r"two\.json is not in the Turing layout"):
        read_turing(tmp_path)


def checkout(root, window=("2020-01-09 07:00:00.000000", "2020-01-10 00:00:00.000000")):
    """Hourly values that step at row 205. Rows 0 and 1 have the same time."""
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.r_[0, 0:299], "h")
    values = np.random.default_rng(0).normal(size=300) + 9 * (np.arange(300) >= 205)
    for folder in "data/made", "labels":
        (root / folder).mkdir(parents=True)
    frame = pd.DataFrame({"timestamp": times, "value": values})
    frame.to_csv(root / "data/made/step.csv", index=False)
    (root / "labels/combined_windows.json").write_text(
        json.dumps({"made/step.csv": [window], "made/absent.csv": []})
    )
    return values


def test_windows_are_read_as_rows(tmp_path):
    values = checkout(tmp_path)
    series = read_nab(tmp_path)
    assert list(series) == ["step"]
    assert series["step"].windows.tolist() == [[200, 217]]
    np.testing.assert_allclose(series["step"].data, values)
    found = bocpd.study([bocpd.Method(lambda x: [200, 290])], series).results
    assert found["value"].tolist() == pytest.approx([0.89, 1, 1, 1, 2])


def test_a_wrong_checkout_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="top folder"):
        read_nab(tmp_path)
    checkout(tmp_path, ("2020-01-09", "2021-01-01"))
    with pytest.raises(ValueError, match=r"step\.csv has no row at 2021-01-01"):
        read_nab(tmp_path)
    (tmp_path / "data/made/step.csv").unlink()
    with pytest.raises(FileNotFoundError, match="has no series"):
        read_nab(tmp_path)


@pytest.mark.skipif(not EXPERIMENTS.is_dir(), reason="needs a checkout")
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (False, ["Skipped: set BOCPD_TCPD", "BOCPD_NAB"]),
        (True, ["skipped: set `BOCPD_TCPD`", "1 not used", "1 of 1"]),
    ],
)
def test_the_experiment_says_what_it_lacks(tmp_path, given, expected):
    checkout(tmp_path)
    names = {"BOCPD_TCPD": "", "BOCPD_NAB": str(tmp_path) * given, "MPLBACKEND": "Agg"}
    command = [sys.executable, EXPERIMENTS / "07_real_data.py"]
    done = subprocess.run(command, env=os.environ | names, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [words for words in expected if words not in done.stdout] == []


@pytest.mark.skipif(not EXPERIMENTS.is_dir(), reason="needs a checkout")
def test_published_results_run_on_other_data_with_figures_as_pdf(tmp_path):
    pytest.importorskip("jupytext")
    rng = np.random.default_rng(0)
    levels = rng.normal(size=260) + 9 * (np.arange(260) >= 100)
    nile = pd.DataFrame({"year": range(622, 882), "level": levels})
    nile.to_csv(tmp_path / "nile_minima.csv", index=False)
    dates = np.r_[np.linspace(1880, 1890, 60), 1895, 1900]
    pd.DataFrame({"date": dates}).to_csv(tmp_path / "coal_disasters.csv", index=False)
    names = {"BOCPD_TCPD": "", "BOCPD_PAPERS": str(tmp_path)}
    command = [
        sys.executable,
        EXPERIMENTS / "run.py",
        "09",
        "--small",
        "--pdf",
        "--output",
        tmp_path,
    ]
    done = subprocess.run(command, env=os.environ | names, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "09_published_results.md").read_text(encoding="utf-8")
    assert [words for words in ("| 722 |", "falls in 1890", "skipped") if words not in page] == []
    assert (tmp_path / "09-coal.pdf").read_bytes().startswith(b"%PDF")
