"""Histories in long and wide tables, and the order of their commits."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from repositories import Repository, needs_git

from bocpd.tracking.readers import read_history, read_run, row_since

A, B, C = COMMITS = "0123456", "12e4567", "abcdef0"  # two of which look like numbers
VALUES = [[1.5, np.nan], [1.25, 0], [2.5, 30]]
WIDE = f"commit,read,write\n{A},1.5,\n{B},1.25,0\n{C},2.5,30\n"
LONG = f"""commit,benchmark,value
{B},write,0
{C},write,30
{A},read,1.5
{B},read,1.25
{C},read,2.5
"""
FORMS = {
    "wide": WIDE,
    "long, sorted by benchmark": LONG,
    "no heading for the commits": WIDE.removeprefix("commit"),
    "a title, semicolons and commas": "Nightly\n\n" + WIDE.replace(",", ";").replace(".", ","),
    "a failure": WIDE.replace("1.5,", "1.5,FAILED"),
    "an infinity": WIDE.replace("1.5,", "1.5,inf"),
    "row numbers": pd.read_csv(io.StringIO(LONG), dtype=str).to_csv(),
    "other headings": LONG.replace("commit,benchmark,value", "Git SHA,Test Name,Time"),
    "unknown headings": LONG.replace("commit,benchmark,value", "stand,fall,wert"),
    "a column a commit": f"benchmark,{A},{B},{C}\nread,1.5,1.25,2.5\nwrite,,0,30\n",
    "newest first, on two days": (
        f"date,sha,author,read,write\n2024-01-02,{C},x,2.5,30\n2024-01-01,{B},y,1.25,0\n"
        f"2024-01-01,{A},x,1.5,\n"
    ),
    "shuffled, with Unix times": (
        f"timestamp,sha,read,write\n1700000002000,{B},1.25,0\n1700000003000,{C},2.5,30\n"
        f"1700000001000,{A},1.5,\n"
    ),
    "statistics and a status": (
        f"commit,name,mean,median,stddev,rounds,status\n{A},read,9,1.5,1,5,ok\n"
        f"{A},write,0,0,0,0,skipped\n{B},read,9,1.25,1,5,ok\n{B},write,9,0,1,5,ok\n"
        f"{C},read,9,2.5,1,5,ok\n{C},write,9,30,1,5,ok\n"
    ),
    "JSON lines": pd.read_csv(io.StringIO(LONG), dtype={"commit": str}).to_json(
        orient="records", lines=True
    ),
    "JSON": pd.read_csv(io.StringIO(LONG), dtype={"commit": str}).to_json(orient="records"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table").write_text(text)
        return read_history(tmp_path / "table", **options)

    return read


def check(history):
    assert (history.commits, sorted(history.names)) == (COMMITS, ["read", "write"])
    assert_array_equal(history.values[:, np.argsort(history.names)], VALUES)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_history(read, form):
    check(read(FORMS[form], header=True if form == "a column a commit" else None))


def test_every_form_of_a_frame_gives_the_same_history():
    wide, long = (pd.read_csv(io.StringIO(t), dtype={"commit": str}) for t in (WIDE, LONG))
    indexed = wide.set_index("commit")
    for frame in wide, long, indexed, indexed.convert_dtypes(), long.set_index("commit"):
        check(read_history(frame))
    check(read_history(long.set_index(["commit", "benchmark"])))
    check(read_history(indexed.T.rename_axis("benchmark")))
    check(read_history(indexed.fillna(np.inf).rename_axis(None)))
    dated = indexed.set_axis(pd.date_range("2024-01-01", periods=3))
    for frame in dated, dated[::-1]:
        assert read_history(frame).commits == ("2024-01-01", "2024-01-02", "2024-01-03")
        assert_array_equal(read_history(frame).values, VALUES)
    assert read_history(np.array(VALUES)).commits == ("0", "1", "2")
    with pytest.raises(ValueError, match="empty"):
        read_history(wide[:0])


def test_repeated_samples_are_one_step_whose_spread_counts(read):
    frame = pd.DataFrame({"x": [1, 2, 9, 5, 7, 4]}, index=[*"aaabbc"])
    for history in read_history(frame), read(frame.to_csv(index_label="commit")):
        assert history.values[:, 0].tolist() == [2, 6, 4]
        errors = [np.std([1, 2, 9], ddof=1) * np.sqrt(np.pi / 6), 1, np.nan]
        assert_allclose(history.errors[:, 0], errors, rtol=1e-4)


def test_parameters_machines_units_and_versions_part_the_series(read):
    lines = [
        f"{build},sort,{items},{host},{build * items * (1000 if unit == 'us' else 1)},{unit},{v}"
        for build, unit, v in [(10, "ms", "b"), (9, "us", "a"), (8, "ms", "a")]
        for items in (1, 5)
        for host in "xy"
    ]
    history = read("\n".join(["build,test,items,host,time,unit,benchmark version", *lines]))
    assert history.commits == ("8", "9", "10")
    old = np.array(history.names) == "sort / items=5 [y]"
    assert_allclose(history.values[:, old & history.superseded].ravel(), [40e3, 45e3, np.nan])
    assert history.values.shape == (3, 8)


def test_several_measures_each_have_a_direction(read):
    history = read("commit,name,time,throughput\na,get,5 ms,10\nb,get,6000 us,11\n")
    assert history.names == ("get / time", "get / throughput")
    assert (history.values.tolist(), history.units[0]) == ([[5, 10], [6, 11]], "ms")
    assert history.higher_is_better.tolist() == [False, True]


def test_labels_are_not_taken_for_measures(read):
    history = read(
        "time,pr,name,metric,value,higher_is_better\n1700000100,8,a,throughput,2,\n"
        "1700000000,7,a,throughput,1,\n1700000000,7,a,hits,1,true\n"
    )
    assert (history.names, history.values[0, 0]) == (("a / throughput", "a / hits"), 1)
    assert history.higher_is_better.all()
    assert "as one run" in read("name,value\na,1\na,2\n").problems[0]
    frame = pd.DataFrame({"build": [5.1, 4.2, 6.3], "x": [1, 2, 3], "test": [1.1, 1.2, 1.3]})
    frame = frame.assign(**dict.fromkeys(["sha1", "datetime", "rev", "std(0)"], frame["build"]))
    for order in frame, frame[["x", "test", "build"]]:
        assert read_history(order).names == tuple(order)


def test_counts_with_no_noise_are_benchmarks_and_not_labels(read):
    history = read("a,b\n100,7\n100,7\n200,7\n")
    assert (history.names, history.commits) == (("a", "b"), ("0", "1", "2"))


def test_hashes_are_text_even_if_most_look_like_numbers(read):
    history = read(f"commit,name,value\n{C},a,\n{A},a,1\n{B},a,2\n")
    assert (history.commits, history.problems) == ((C, A, B), ())


def test_a_benchmark_may_have_a_heading_that_labels_also_go_by(read):
    text = "commit,build,test,cpu,size,range\na,60,7,1,5,1\nb,60,7,2,5,1\nc,90,8,1,6,1\n"
    for history in read(text), read_history(pd.read_csv(io.StringIO(text), index_col=0)):
        assert history.names == ("build", "test", "cpu", "size", "range")
    history = read("commit,build,time,stddev\na,7,5,1\nb,9,5,2\n")
    assert history.names == ("time",)
    assert "left out column 'stddev'" in history.problems[0]


def test_queries_are_no_quartiles_and_measurements_no_labels(read):
    rows = "".join(f"c{k},1,2,3,{k}.5,{900 + k * k}\n" for k in range(10))
    history = read("commit,Q1,Q2,Q3,pr,branch\n" + rows)
    assert (history.names, history.problems) == (("Q1", "Q2", "Q3", "pr", "branch"), ())
    history = read("commit,q1,median,q3\na,1,2,3\nb,1,2,4\n")
    assert history.names == ("median",)
    assert "left out column 'q1', column 'q3'" in history.problems[0]


def test_a_spreadsheet_s_dates_and_names_that_look_alike(read):
    history = read("date,name,value\n45300,\xe9,1\n45299,e\u0301,2\n45299,\xc9,3\n")
    assert (str(history.dates[0])[:10], history.values[:, 0].tolist()) == ("2024-01-08", [2, 1])
    assert "are taken for two series" in history.problems[0]


def test_a_folder_of_tables_has_a_commit_in_each_name(tmp_path):
    for k in 10, 9:
        (tmp_path / f"build-{k}.json").write_text(f'[{{"name": "a", "unit": "s", "value": {k}}}]')
    history = read_history(tmp_path)
    assert (history.commits, history.values.tolist()) == (("build-9", "build-10"), [[9], [10]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("1.25", "1.2x5"), r"line 3: '1\.2x5' in column 'read'"),
        (WIDE.replace(B, ""), "line 3: '' in column 'commit' is empty"),
        (WIDE.replace("write", "read"), "columns 2 and 3 are both"),
        (LONG + f"{A},write,1\n", "no one order: add a column of dates"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_since_takes_a_name_or_a_prefix(read):
    history = read(WIDE + f"{C}11,1,1\n")  # the same commit, spelt in full
    assert history.commits == (A, B, C + "11")
    assert [row_since(history, name) for name in (A, "12E4", C + "1122")] == [0, 1, 2]
    with pytest.raises(ValueError, match="is no commit"):
        row_since(history, "v1")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Dates run backwards. `topic` is merged after b, and `fix` grows from a and never is."""
    repository, at = Repository(tmp_path_factory.mktemp("git") / "project"), {}
    for day, name in zip((9, 8, 7), ("root", "a", "b"), strict=True):
        at[name] = repository.commit(name, day=day)
    for name in "topic", "fix":
        repository.git("switch", "-c", name, at["a"])
        at[name] = repository.commit(name, day=20)
    repository.git("switch", "main")
    repository.git("merge", "--no-edit", "topic", day=6)
    at["merge"] = repository.git("rev-parse", "HEAD")
    at |= {name: repository.commit(name, day=2) for name in ("c", "d")}
    repository.git("tag", "-a", "-m", "v1", "v1", at["merge"])
    repository.git("remote", "add", "origin", "https://me:secret@example.org/toy.git")
    return repository, at


def table(commits):
    return pd.DataFrame({"x": np.arange(len(commits))}, index=commits)


@needs_git
def test_git_orders_the_commits_and_lists_the_unmeasured(project):
    repository, at = project
    frame = table([at["c"][:8], at["fix"], at["b"], at["a"]])
    history = read_history(frame, repository=repository.folder)
    assert history.values[:, 0].tolist() == [3, 1, 2, 0]
    assert history.unmeasured == ((), (), (), (at["topic"], at["merge"]))
    assert history.commit_url == "https://example.org/toy/commit/"
    assert str(history.dates[0]).startswith("2024-01-08")
    since = at["root"], at["b"][:6], "v1", "topic", at["c"], "main"
    assert [row_since(history, name) for name in since] == [0, 2, 3, 3, 3, 4]


@needs_git
def test_a_repository_is_at_hand_only_if_it_has_the_commits(project, tmp_path, monkeypatch):
    repository, at = project
    table([at["b"], at["a"]]).to_csv(tmp_path / "own.csv")
    table(["main", "v1"]).to_csv(tmp_path / "other.csv")
    monkeypatch.chdir(repository.folder)
    assert read_history(tmp_path / "own.csv").commits == (at["a"], at["b"])
    assert read_history(tmp_path / "other.csv").commits == ("main", "v1")
    with pytest.raises(ValueError, match="finds no repository"):
        read_history(tmp_path / "own.csv", repository=tmp_path / "absent")


@needs_git
def test_commits_that_a_shallow_clone_lacks_keep_their_place(project):
    repository, at = project
    commits = tuple(at[name] for name in ("a", "b", "c", "d"))
    history = read_history(table(commits), repository=repository.clone("--depth=2"))
    assert history.commits == commits
    assert "lacks 2 of the 4 commits" in history.problems[0]


@pytest.mark.parametrize("other", ["PARSE JSON", " parse  json ", "parse_json.", "\uff50arse json"])
def test_a_benchmark_keeps_its_history_when_its_name_is_spelt_otherwise(tmp_path, other):
    for k, name in enumerate(["parse json", other, "parse json"], 1):
        entry = {"name": name, "real_time": k, "time_unit": "ms"}
        run = {"context": {"host_name": "box" if k % 2 else "BOX"}, "benchmarks": [entry]}
        (tmp_path / f"{k}.json").write_text(json.dumps(run))
    history = read_history(tmp_path)
    assert (history.names, history.values.T.tolist()) == (("parse json",), [[1, 2, 3]])
    assert "are taken for one benchmark" in history.problems[0]
    assert read_run({other: 4}, history).values.tolist() == [[4]]


def test_names_that_one_commit_has_both_of_stay_apart(read):
    history = read("commit,name,value\na,sum[c],1\na,sum[C],2\nb,sum[c],3\nb,sum[C],4\n")
    assert (history.values.tolist(), history.problems) == ([[1, 2], [3, 4]], ())
    assert_array_equal(read_run({"sum[C]": 5}, history).values, [[np.nan, 5]])
    assert_array_equal(read_run({"sum[c]": 5, "SUM[C]": 6}, history).values[0, 0], 5)


@pytest.mark.parametrize("unit", ["MS", "Ms", "ms.", "\uff4d\uff53", "MSEC", ""])
def test_a_unit_spelt_otherwise_or_left_out_continues_the_series(read, unit):
    history = read(f"commit,name,value,unit\na,x,1,{unit}\nb,x,2,ms\nc,x,3,ms\n")
    assert (history.units, history.values.T.tolist()) == (("ms",), [[1, 2, 3]])
    assert ["taken to be in ms" in problem for problem in history.problems] == [True] * (not unit)


def test_units_in_capitals_convert_and_give_the_direction(read):
    history = read("commit,name,value,unit\na,x,2000,US\nb,x,0.003,S\nc,x,4,MS\n")
    assert_allclose(history.values.T, [[2, 3, 4]])
    history = read("COMMIT,PARSE (MS),HEAP (MIB),COPY (MB/S)\na,1,2,3\nb,1,2,3\n")
    assert history.units == ("MS", "MIB", "MB/S")
    assert history.higher_is_better.tolist() == [False, False, True]


def test_a_row_of_units_may_hold_only_a_dash(read):
    history = read("date,name,value\n,,-\n2024-01-01,x,1\n2024-01-02,x,2\n")
    assert history.values.T.tolist() == [[1, 2]]
    assert "as units" in history.problems[0]


def test_a_name_spelt_otherwise_on_one_machine_s_row_continues_its_series(read):
    rows = "a,x,p,1\na,y,p,4\nb,x,P,2\nb,y,p,5\nc,x,p,3\nc,y,p,6\n"
    assert read("commit,host,name,value\n" + rows).values.T.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_two_spellings_that_meet_at_one_commit_are_pointed_out(read):
    history = read("commit,name,value\na,p,1\nb,p,2\nb,P,2\nc,P,3\n")
    assert "are taken for two series" in history.problems[0]


def test_a_hash_or_a_version_in_capitals_is_the_same_one(read):
    rows = f"{A},p,v1,1\n{A.upper()},q,v1,2\n{B},p,V1,3\n{B},q,v1,4\n"
    history = read("commit,name,benchmark version,value\n" + rows)
    assert (history.commits, history.values.tolist()) == ((A, B), [[1, 2], [3, 4]])


def test_a_unit_in_brackets_needs_no_space(read):
    history = read("commit,a(MS),b(ops/s),c[MB/s],d (in ms),max[int],test[fps]\nx,1,2,3,4,5,6\n")
    assert history.units == ("MS", "ops/s", "MB/s", "ms", "", "")
    assert history.higher_is_better.tolist() == [False, True, True, False, False, False]
    history = read("commit,name,value,unit\na,x,2000,(US)\nb,x,3,ms\n")
    assert_allclose(history.values.T, [[2, 3]])


@pytest.mark.parametrize(("heading", "cell"), [("StdErr(US)", "500"), ("stderr", "500 us")])
def test_an_error_takes_the_unit_of_its_value(read, heading, cell):
    history = read(f"commit,name,Mean(MS),StdDev(MS),{heading}\na,x,7,2,{cell}\n")
    assert (history.names, history.values.tolist()) == (("x",), [[7]])
    assert_allclose(history.errors, [[0.5]])


@pytest.mark.parametrize("first", ["commit", "date"])
@pytest.mark.parametrize("units", [",(MS),(ops/s)", ",MS,ops/s"])
def test_a_row_of_units_gives_units_and_no_names(read, first, units):
    history = read(f"{first},parse,serve\n{units}\n2024-01-01,1,2\n2024-01-02,3,4\n")
    assert (history.names, history.units) == (("parse", "serve"), ("MS", "ops/s"))
    assert history.higher_is_better.tolist() == [False, True]


def test_a_heading_that_changes_its_unit_continues_its_series(read):
    history = read("commit,parse (ms),parse (s)\na,900,\nb,,1.5\n")
    assert history.values.T.tolist() == [[0.9, 1.5]]
    assert read_run({"Parse (us)": 2e6}, history).values.tolist() == [[2]]


def test_dates_with_a_zone_s_name_still_order_the_commits(read):
    rows = "b,Tue Feb 13 15:00:00 CET 2024,2\na,Mon Feb 12 15:00:00 CET 2024,1\n"
    assert read("commit,date,parse\n" + rows).commits == ("a", "b")


@pytest.mark.parametrize(
    "commits",
    [[f"{digit}abc123" for digit in "7e19c35"], ["v1.9.0", "v1.10.0", "v1.11.0"], ["c9", "c10"]],
)
def test_commits_in_alphabetical_order_are_pointed_out(commits):
    frame = pd.DataFrame({"parse": 1.5}, commits)
    assert not read_history(frame).problems
    assert "alphabetical order" in read_history(frame.sort_index()).problems[0]


@pytest.mark.parametrize(("heading", "files"), [("command", ("1", "2")), ("what", (A, C))])
def test_the_first_column_of_one_run_s_file_names_benchmarks(tmp_path, heading, files):
    for k, name in enumerate(files):
        (tmp_path / f"{name}.csv").write_text(f"{heading},mean,stdev\nx,{k},0.1\ny,5,0.2\n")
    history = read_history(tmp_path)
    assert (history.commits, history.names) == (files, ("x", "y"))
    assert history.values.tolist() == [[0, 5], [1, 5]]


@pytest.mark.parametrize("cell", ["9.5 ± 0.2", "1m5.2s", "1:05.20", "0:01:05"])
def test_a_column_of_measurements_that_cannot_be_read_is_pointed_out(read, cell):
    history = read(f"commit,link,parse\na,{cell},1\nb,{cell},2\n")
    assert f"{cell!r} in column 'link' is left out" in history.problems[0]


def test_a_pattern_takes_another_spelling_only_if_its_own_is_missing(read):
    text = "commit,Serve,sort,Sort\na,1,2,3\n"
    history = read(text, higher_is_better=["serve*", "sort"])
    assert history.higher_is_better.tolist() == [True, True, False]
