"""Each tool's results, in files that the tool wrote."""

import gzip
import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from trees import ROOT

from bocpd.tracking.readers import read_history, read_run
from bocpd.tracking.readers.units import is_rate, measure, unit_in

DATA = ROOT / "tests/data/histories"
COMMITS = ["641e1f9", "3abc1a7", "ceee3bb"]
NAN = np.nan


def column(history, name, part="values"):
    return getattr(history, part)[:, history.names.index(name)]


def load(pattern):
    return json.loads(next(DATA.glob(pattern)).read_text())


def test_asv_results_of_both_formats_make_one_history():
    history = read_history(DATA / "asv")
    assert [commit[:7] for commit in history.commits] == COMMITS
    assert str(history.dates[1]) == "2024-01-02T12:00:00.000"
    assert history.problems == ()
    one, two = " [one, existing-py]", " [two, existing-py]"
    assert_array_equal(column(history, "toy.Grid.track_it(2, 'b')" + one), [21, 21, 21])
    assert_array_equal(column(history, "toy.Grid.track_it(0, 'a')" + one), [NAN, NAN, 0])
    assert_array_equal(column(history, "toy.Grid.track_it(1, 'b')" + two), [NAN, NAN, 11])
    assert not {"toy.time_fails", "toy.Grid.time_it(2, 'a')"} & {*history.benchmarks}
    assert column(history, "toy.track_rate" + one, "values").tolist() == [500] * 3
    higher = {*np.array(history.benchmarks)[history.higher_is_better]}
    assert higher == {"toy.track_rate"}
    assert history.units[history.benchmarks.index("toy.time_sum")] == "seconds"


def test_an_edited_benchmark_starts_afresh():
    history = read_history(DATA / "asv" / "one")
    at = [j for j, name in enumerate(history.names) if name == "toy.track_edited"]
    found = {bool(history.superseded[j]): history.values[:, j] for j in at}
    assert_array_equal(found[True], [1, 1, NAN])
    assert_array_equal(found[False], [NAN, NAN, 2])
    assert history.superseded.sum() == 1


def test_asv_errors_agree_with_the_recorded_samples():
    old = load("asv/one/641e*")["results"]["toy.time_sum"]["samples"][0]
    new = load("asv/one/3abc*")["results"]["toy.time_sum"][11][0]
    history = read_history(DATA / "asv" / "one")
    for i, samples in enumerate([old, new]):
        low, middle, high = np.percentile(samples, [25, 50, 75])
        error = np.sqrt(np.pi / 2 / len(samples)) * (high - low) / 1.349
        assert_allclose(column(history, "toy.time_sum")[i], middle, rtol=1e-9)
        assert_allclose(column(history, "toy.time_sum", "errors")[i], error, rtol=0.01)


def test_pytest_runs_pool_a_commit_and_set_uncommitted_changes_apart():
    history = read_history(DATA / "pytest")
    assert [c[:7] + c[40:] for c in history.commits] == [*COMMITS, "ceee3bb+1"]
    x = [load(f"pytest/*/000{k}*")["benchmarks"][1]["stats"] for k in range(1, 6)]
    medians, name = [s["median"] for s in x], "test_toy.py::test_sum[1000]"
    assert_allclose(column(history, name), [medians[0], np.mean(medians[1:3]), *medians[3:]])
    assert column(history, name, "errors")[1] >= abs(medians[1] - medians[2]) / 2.001
    assert column(read_history(DATA / "pytest", columns="min"), name)[0] == x[0]["min"]
    assert read_history(DATA / "pytest", higher_is_better="*sum[10]").higher_is_better.sum() == 1


def test_google_repetitions_aggregates_units_and_errors():
    history = read_history(DATA / "google")
    assert [commit[:7] for commit in history.commits] == COMMITS
    assert history.names == ("Sum/100", "Sum/1000", "Copy/real_time")
    assert history.units == ("ns",) * 3
    first, second, third = (
        {entry["name"]: entry.get("real_time") for entry in load(f"google/{name}*")["benchmarks"]}
        for name in ("641", "run", "latest")
    )
    medians = [first["Sum/100"], 1e6 * second["Sum/100_median"], third["Sum/100_median"]]
    spreads = np.array([NAN, 1e6 * second["Sum/100_stddev"], third["Sum/100_stddev"]])
    assert_allclose(history.values[:, 0], medians)
    assert_allclose(history.errors[:, 0], spreads * np.sqrt(np.pi / 6), rtol=1e-4)
    rates = read_history(DATA / "google", columns=["bytes_per_second"])
    assert (rates.names, rates.higher_is_better.all()) == (("Copy/real_time",), True)


def google(folder, name, value, host="one", day=1, benchmark="a"):
    context = {"date": f"2024-01-{day:02}T00:00:00+00:00", "host_name": host}
    entry = {"name": benchmark, "run_type": "iteration", "real_time": value, "time_unit": "ns"}
    (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"context": context, "benchmarks": [entry]}))
    return file


@pytest.mark.parametrize(
    ("pattern", "commit"),
    [
        ("abc123{}.json", "abc1239"),
        ("bench.abc123{}.json", "abc1239"),
        ("20240101-abc123{}/benchmarks.json", "abc1239"),
        ("v1.{}/results.json", "v1.9"),
        ("run{}.json", "run9"),
    ],
)
def test_a_file_name_gives_the_commit(tmp_path, pattern, commit):
    for k in 10, 9:
        google(tmp_path, pattern.format(k), k, day=k)
    history = read_history(tmp_path)
    assert (history.commits[0], history.values.tolist()) == (commit, [[9], [10]])


def test_programs_share_a_place_unless_they_share_a_benchmark(tmp_path):
    for k in 1, 2:
        google(tmp_path / "one", f"abc123{k}/gcc.json", 1, day=k)
        google(tmp_path / "one", f"abc123{k}/clang.json", 2, day=k)
        google(tmp_path / "two", f"abc123{k}/read.json", 1, day=k)
        google(tmp_path / "two", f"abc123{k}/write.json", 2, day=k, benchmark="b")
    assert column(read_history(tmp_path / "one"), "a [one, clang]").tolist() == [2, 2]
    assert read_history(tmp_path / "two").environments == ("one", "one")


@pytest.mark.parametrize(
    ("hosts", "series"),
    [("aaabbb", 2), ("ababab", 2), ("abcdef", 1), ("aaaaab", 2), (["fv-az1-2", "runnervmx"], 1)],
)
def test_machines_are_apart_unless_their_names_do_not_last(tmp_path, hosts, series):
    for k, host in enumerate(hosts, 1):
        google(tmp_path, f"{k}.json", 1, host, day=k)
    assert read_history(tmp_path).values.shape == (len(hosts), series)


def entry(commit, day, tool, **bench):
    about = {"id": commit, "timestamp": f"2024-01-0{day}T02:00:00+02:00"}
    return {"commit": about, "date": 9 - day, "tool": tool, "benches": [{"name": "a", **bench}]}


def test_data_js(tmp_path):
    rounds = {"unit": "iter/sec", "range": "stddev: 0.002", "extra": "mean: 10 msec\nrounds: 4"}
    suites = {
        "C++": [
            entry("b", 2, "catch2", value=1.1, unit="us"),
            entry("a", 1, "catch2", value=990, unit="ns"),
            {"commit": {"id": "c"}},
        ],
        "Go": [entry("a", 1, "go", value=3, unit=f"ns/op\t {k} B/op") for k in (1, 2)],
        "Own": [entry("b", 2, "customBiggerIsBetter", value="7", unit="ms")],
        "Python": [entry("b", 2, "pytest", value=100, **rounds)],
    }
    text = json.dumps({"repoUrl": "https://example.org/toy", "entries": suites}, indent=2)
    (tmp_path / "data.js").write_text(f"window.BENCHMARK_DATA = {text}")
    history = read_history(tmp_path)
    assert history.names == ("a [C++]", "a [Go]", "a [Own]", "a [Python]")
    assert_allclose(history.values, [[0.99, 3, NAN, NAN], [1.1, NAN, 7, 100]])
    assert history.errors[1, 3] == pytest.approx(10)
    assert history.higher_is_better.tolist() == [False, False, True, True]
    assert history.commit_url == "https://example.org/toy/commit/"
    assert ["run 3 of 'C++'" in problem for problem in history.problems] == [True]
    (tmp_path / "data.js").write_text(text.replace("https:", "javascript:"))
    assert read_history(tmp_path).commit_url is None


@pytest.mark.parametrize("tool", ["asv/one", "pytest/Linux-CPython-3.11-64bit", "google"])
def test_a_damaged_file_is_named_and_the_rest_are_read(tmp_path, tool):
    folder = shutil.copytree(DATA / tool, tmp_path / "results")
    whole, file = read_history(folder), next(folder.glob("*641e*"))
    text = file.read_text()
    damage = {
        "cut": text[:300],
        "empty": "",
        "none": "[]",
        "zeros": "\0" * 50,
        "other": '{\n"name": "x"\n}',
        "deep": '{"a":' * 10**5,
        "joined": text + text,
        "shape": json.dumps(dict.fromkeys(json.loads(text), 1)),
    }
    for name, content in damage.items():
        (folder / f"{name}.json").write_text(content)
    file.with_suffix(".json.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    file.unlink()
    history = read_history(folder)
    assert_array_equal(history.values, whole.values)
    assert [name for name in damage if f"{name}.json: " not in "".join(history.problems)] == []
    with pytest.raises(ValueError, match=r"cut\.json: .* cut short"):
        read_history(folder / "cut.json")


def test_nothing_to_read_is_a_mistake(tmp_path):
    with pytest.raises(ValueError, match="holds no results"):
        read_history(tmp_path)
    with pytest.raises(ValueError, match="absent does not exist"):
        read_history([DATA / "asv", tmp_path / "absent"])
    with pytest.raises(ValueError, match="matches no benchmark"):
        read_history(DATA / "asv", lower_is_better="toy")
    with pytest.raises(TypeError, match="give a path"):
        read_history([1.0, 2.0])


def test_a_run_given_apart_is_put_under_the_columns_of_the_history(tmp_path):
    history = read_history([*DATA.glob("asv/one/[63]*")])
    run = read_run(next(DATA.glob("asv/one/ceee*")), history)
    assert column(run, "toy.Grid.track_it(2, 'b')") == [21]
    assert np.isnan(column(run, "toy.track_edited"))
    assert {p.split(",")[0] for p in run.problems} == {
        "the run has 4 benchmarks new",
        "the run has 1 benchmark edited",
    }
    both = read_history(DATA / "asv")
    run = read_run(DATA / "asv" / "two", both)
    assert {*np.array(both.environments)[np.isfinite(run.values[0])]} == {"two, existing-py"}

    history = read_history(DATA / "google")
    run = read_run(next(DATA.glob("google/run*")), history)  # in another unit
    assert_allclose(run.values[0], history.values[1])
    run = read_run(google(tmp_path, "pr.json", 5, host="other", benchmark="Sum/100"), history)
    assert run.values[0, 0] == 5
    assert "'other'" in run.problems[0]
    assert read_run({"Sum/1000": 7}, history).values[0, 1] == 7
    with pytest.raises(ValueError, match="nothing in the run"):
        read_run({"absent": 7}, history)


def test_units():
    more = "ops/s", "iter/sec", "ops/ms", "MB/s", "items_per_second", "GFLOPS", "req per min"
    less = "", "ns/iter", "s/op", "B/op", "seconds", "instructions", "ms/s", "allocs/op"
    assert [unit for unit in (*more, *less) if is_rate(unit)] == [*more]
    assert measure("MB/ms") == ("B/s", pytest.approx(1e9))
    assert measure("Milliseconds") == measure("ms") != measure("Mb")
    headings = {"parse (ms)": "ms", "heap_bytes": "bytes", "get requests/s": "requests/s"}
    headings |= {"read_throughput": "throughput", "rows_per_sec": "rows/sec"}
    headings |= dict.fromkeys(["time_throughput", "sum (10)", "time/s", "bit_ops", "a_min"], "")
    assert {heading: unit_in(heading) for heading in headings} == headings
