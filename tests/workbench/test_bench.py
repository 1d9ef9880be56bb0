"""`bocpd bench`: its arithmetic, its fairness to peers, and its output. No time is asserted."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import bocpd
from bocpd.cli import app
from bocpd.models import PAIRS
from bocpd.regimes import WORKLOADS, workload
from bocpd.workbench.bench import (
    CASES,
    TABLE,
    BenchReport,
    BenchSettings,
    cases,
    chart,
    detectors,
    peers,
    tables,
    throughput,
)
from bocpd.workbench.bench.machine import Platform
from bocpd.workbench.bench.throughput import COMPARISONS, Measurement
from bocpd.workbench.bench.timing import Spread, TimedJob, interleave

SMALL = ["bench", "--steps", "900", "--peer-steps", "50", "--repeats", "2", "--model"]


@pytest.fixture
def with_peers():
    for module in peers.PEERS.values():
        pytest.importorskip(module)


def made_up(ratios):
    """A report in which the first models have these ratios, in batch and online."""
    measurements = [
        Measurement(key, name, 900, "", cases.Error(1e-5, 1e-7), *map(Spread.of, rates))
        for key in ("batch", "online")
        for name, ratio in zip(TABLE, ratios, strict=False)
        for rates in [([1e4 * ratio], [1e4], [ratio])]
    ]
    return BenchReport(Platform.current(), BenchSettings(TABLE[: len(ratios)]), tuple(measurements))


def test_every_kernel_and_workload_has_a_case():
    rng = np.random.default_rng(0)
    assert {type(make(rng)) for make in PAIRS.values()} == {type(c.model()) for c in CASES.values()}
    assert tuple(CASES[name].workload for name in TABLE) == WORKLOADS


@pytest.mark.parametrize("regime", ["table", "stationary", "subtle"])
@pytest.mark.parametrize("name", CASES)
def test_each_case_runs_on_its_data(name, regime):
    data = CASES[name].series(300, regime).data
    assert np.isfinite(cases.batch(CASES[name], data)()).sum() == 300


def test_the_error_shows_a_starved_filter():
    case = CASES["gaussian"]
    data = case.series(300, "stationary").data
    starved = cases.error(case, data, against="reference", max_hypotheses=2)
    exact = cases.error(case, data, against="reference", max_hypotheses=None)
    assert min(starved.probability, starved.evidence) > 1e-5
    assert max(exact.probability, exact.evidence) < 1e-10


def test_samples_alternate_and_stay_with_their_owners():
    ticks = iter(range(6))
    assert interleave([lambda: next(ticks), lambda: -next(ticks)], 3) == [[0, 3, 4], [-1, -2, -5]]


def test_a_job_times_its_calls_and_not_their_preparation():
    spent = []

    def prepare():
        spent.append(1000)
        return lambda: spent.append(20)

    assert TimedJob(prepare, steps=10, calls=3).seconds(lambda: sum(spent)) == 2


def test_ratios_are_paired():
    assert Spread.of_ratios([2, 30, 8], [1, 10, 2]) == Spread(3, 2, 4)


def test_a_summary_has_the_lowest_ratio_and_the_geometric_mean():
    assert tables.summary(made_up([50, 800])).rows[0][1:] == ["2", "50x", "200x"]
    assert [row[1] for row in tables.ratios(made_up([50, 800])).rows] == ["50x", "800x", "200x"]


@pytest.mark.usefixtures("with_peers")
def test_every_detector_finds_plain_changes_of_mean():
    found = list(detectors.detections(BenchSettings(steps=1500, repeats=1)))[:4]
    assert [d.method for d in found] == [*detectors.OFFLINE, *detectors.ONLINE]
    assert all(d.changes == 9 and d.found > d.false for d in found)
    assert [d.delay is None for d in found] == [True, True, False, False]


def test_markdown_and_chart_show_the_measurements():
    report = made_up([123, 456])
    lines = [line.replace(" ", "") for line in tables.as_markdown(report).splitlines()]
    assert "|GaussianNIG|1,230,000|10,000|123x|1.0e-05|" in lines
    for axes in chart.draw(report).axes:
        assert [bar.get_width() for bar in axes.patches] == [1.23e6, 4.56e6, 1e4, 1e4]


def test_json_records_how_to_repeat_the_run(tmp_path):
    out, picture = tmp_path / "r.json", tmp_path / "r.svg"
    options = ["--seed", "7", "--format", "json", "--output", str(out), "--chart", str(picture)]
    result = CliRunner().invoke(app, [*SMALL, "gamma", *options])
    assert (result.exit_code, result.stdout) == (0, "")
    assert "[1/1] GammaGamma" in result.stderr
    report = json.loads(out.read_text())
    assert report["settings"]["seed"] == 7
    assert report["machine"]["simd"] == bocpd.simd_level()
    assert report["machine"]["versions"]["numpy"] == np.__version__
    assert {"cpu", "compiler", "commit"} <= report["machine"].keys()
    assert [m["checksum"] for m in report["measurements"]] == [
        workload("gamma", 900, 7).checksum
    ] * 2
    assert "<svg" in picture.read_text()


@pytest.mark.usefixtures("with_peers")
def test_peers_appear_in_every_comparison():
    result = CliRunner().invoke(app, [*SMALL, "gaussian", "--peers"])
    assert result.exit_code == 0
    for comparison in COMPARISONS.values():
        assert f"{comparison.title}, against {comparison.peer.name}" in result.stdout
    assert "ADWIN" in result.stdout


@pytest.mark.usefixtures("with_peers")
def test_a_peer_on_another_job_is_refused():
    other_prior = replace(CASES["gaussian"], arguments=(0, 1, 2, 1))
    with pytest.raises(ValueError, match=r"changepoint-doctor .* not comparable"):
        peers.DOCTOR.disagreement(other_prior, other_prior.series(100).data)


def test_a_peer_is_timed_on_the_steps_that_it_is_credited_with(monkeypatch):
    fed = []
    peer = replace(peers.FAST, batch=lambda case: lambda data: fed.append(len(data)))
    monkeypatch.setitem(COMPARISONS, "batch", replace(COMPARISONS["batch"], peer=peer))
    job = throughput._peer_job("batch", CASES["gaussian"], np.zeros(2000), most=700)
    assert job.seconds(lambda: sum(fed)) == 1
    assert fed == [450, 700]


def test_a_missing_peer_is_named(monkeypatch):
    monkeypatch.setattr(peers, "PEERS", {"fast-bocpd": "not_installed"})
    with pytest.raises(ValueError, match="pip install fast-bocpd"):
        peers.require_peers()


@pytest.mark.parametrize(
    "bad", [{"models": ("normal",)}, {"steps": 10}, {"steps": 10**12}, {"repeats": 0}, {"seed": -1}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad)).removesuffix("s")):
        BenchSettings(**bad)


@pytest.mark.parametrize("option", [("--output", "no/such/folder.json"), ("--chart", "chart.txt")])
def test_a_bad_destination_is_refused_before_the_run(option):
    result = CliRunner().invoke(app, [*SMALL, "gamma", *option])
    assert result.exit_code == 2
    assert "[1/1]" not in result.stderr
