"""The gate's decisions and refusals. `make gate-check` tests it on real builds."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module

import pytest
from repositories import Repository, needs_git
from trees import ROOT

import bocpd

if not (ROOT / "benchmarks").is_dir():
    pytest.skip("needs a checkout", allow_module_level=True)
with pytest.MonkeyPatch.context() as patch:
    patch.setattr(sys, "path", [*sys.path, str(ROOT)])
    baseline, builds, command, measure, selfcheck, tools, verdict = (
        import_module(f"benchmarks.gate.{name}")
        for name in ("baseline", "builds", "__main__", "measure", "selfcheck", "tools", "verdict")
    )
    limit, pages, record, calls = (
        import_module(f"benchmarks.{name}")
        for name in ("figures.limit", "figures.pages", "gate.record", "suites.calls")
    )

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")


def counts(**totals):
    """A number is a count, and text is why the benchmark failed."""
    failures = {name: why for name, why in totals.items() if isinstance(why, str)}
    profiles = {name: f"totals: {n}\n" for name, n in totals.items() if name not in failures}
    return measure.Counts(profiles, failures)


def steady(ratio):
    return lambda names: dict.fromkeys(names, ratio)


@pytest.mark.parametrize(
    ("before", "after", "time", "expected", "fails"),
    [
        (1000, 1010, 1.1, "ok", False),
        (1000, 900, 0.9, "less work", False),
        (1000, 1030, 1.0, "MORE WORK", True),
        (1000, 1000, 1.5, "SLOWER", True),
        (1000, 900, 1.5, "SLOWER", True),
        ("AttributeError", 1000, 1.0, "new", False),
        (1000, "ValueError", 1.0, "BROKEN", True),
        ("ValueError", "ValueError", 1.0, "BROKEN", True),
    ],
)
def test_verdicts(before, after, time, expected, fails):
    rows = verdict.judge(["a"], counts(a=before, b=1), counts(a=after), steady(time))
    assert [(row.verdict, row.failed) for row in rows] == [(expected, fails)]
    assert verdict.report(rows).endswith("The gate failed: a" if fails else "The gate passed.")


def test_a_baseline_that_runs_nothing_is_not_a_pass():
    with pytest.raises(tools.GateError, match="ran no benchmark"):
        verdict.judge(["a"], counts(a="ImportError"), counts(a=1), steady(1))


def test_only_a_timing_that_stays_slow_counts():
    trials = {"fine": iter([1.0]), "noisy": iter([2, 2, 2, 1.1]), "slow": iter([2, 2, 2, 1.9])}
    ratios = verdict.confirmed_times(lambda names: {n: next(trials[n]) for n in names}, [*trials])
    assert ratios == {"fine": 1.0, "noisy": 1.1, "slow": 1.9}


def test_timing_stops_only_when_the_median_is_sure_to_pass():
    times = {
        "fine": iter([1] * 6),
        "close": iter([2] * 5 + [1] * 6),
        "slow": iter([1] * 5 + [2] * 6),
    }
    ratios = measure.paired(lambda name: 1, lambda name: next(times[name]), [*times])
    assert ratios == {"fine": 1, "close": 1, "slow": 2}


@needs_git
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
def test_the_gate_writes_json_and_a_summary(monkeypatch, tmp_path):
    rows = [
        verdict.Outcome("batch/gamma", 100, 100, 1.0),
        verdict.Outcome("track/one", None, 7, None, "AttributeError: <track>"),
        verdict.Outcome("batch/poisson", 100, 110, 1.0),
    ]
    monkeypatch.setattr(command, "require", lambda *programs: None)
    monkeypatch.setattr(command, "compare", lambda *given: rows)
    for name in "of_commit", "of_tree":
        monkeypatch.setattr(builds, name, lambda *commit: None)
    data, page = tmp_path / "gate.json", tmp_path / "gate.md"
    assert command.main(["--baseline=HEAD", f"--json={data}", f"--markdown={page}"]) == 1
    result, text = json.loads(data.read_text()), page.read_text()
    assert (result["passed"], result["commit"]) == (False, result["baseline"])
    found = [(row["before"], row["after"], row["verdict"]) for row in result["benchmarks"]]
    assert found == [(100, 100, "ok"), (None, 7, "new"), (100, 110, "MORE WORK")]
    assert record.as_table(result).count("\n") == 4
    parts = "failed on 1 of 3", "batch/poisson", "&lt;track&gt;", "<details>", "batch/gamma"
    assert sorted(parts, key=text.index) == [*parts]
    with pytest.raises(SystemExit, match="2"):
        command.main([f"--json={tmp_path}/absent/gate.json"])


def test_a_benchmark_s_version_follows_its_definition():
    def version(name, size):
        return calls.Benchmark(partial(calls.defaults.track, name, size)).version

    assert version("a", 1) == version("a", 1) != version("a", 2)
    assert len({calls.BENCHMARKS[f"detect/{kind}"].version for kind in calls.SERIES}) > 8


@pytest.fixture
def runner(repository, tmp_path):
    """Records counts for a commit, from a fresh clone of a bare remote, as a job does."""
    remote = Repository(tmp_path / "remote.git", "--bare")
    repository.git("push", remote.folder, "main")

    def run(commit, count, *options, uncommitted=False):
        clone, file = (tmp_path / f"{commit}{count}{end}" for end in ("", ".json"))
        remote.git("clone", "--single-branch", "--no-local", ".", clone)
        rows = [{"name": "a, b", "version": "v1", "after": count}]
        rows += [{"name": "broken", "version": "v1", "after": None}]
        about = {"commit": commit, "date": "2024-01-01T00:00:00Z", "environment": "avx2, gcc 12"}
        file.write_text(json.dumps(about | {"uncommitted": uncommitted, "benchmarks": rows}))
        if options:
            status = record.main([str(file), f"--repository={clone}", *options])
        else:
            (copy := clone.with_suffix(".copy")).mkdir()
            status = record.record(json.loads(file.read_text()), clone, "origin", copy)
        assert tools.git(clone, "status", "--porcelain") == ""
        return status

    run.remote = remote
    return run


@needs_git
def test_the_results_branch_starts_grows_through_a_race_and_is_tracked(
    repository, runner, monkeypatch, tmp_path
):
    commits = [repository.commit(f"c{k}") for k in range(6)]
    repository.git("push", runner.remote.folder, "main")
    fetch, rivals = record.fetch, {}

    def overtaken(*arguments):
        tip = fetch(*arguments)
        if rivals:
            runner(*rivals.popitem())
        return tip

    monkeypatch.setattr(record, "fetch", overtaken)
    monkeypatch.setattr(record.time, "sleep", lambda seconds: None)
    rivals[commits[1]] = 1_000_000
    runner(commits[0], 1_000_000)  # both find no branch
    rivals[commits[4]] = 1_100_000
    runner(commits[2], 1_000_000)
    runner(commits[3], 5)
    runner(commits[3], 1_100_000)  # a job that is run again replaces its file
    report = tmp_path / "report.json"
    assert runner(commits[5], 1_100_000, "-o", str(report)) == 1
    files = runner.remote.git("ls-tree", "-r", "--name-only", record.BRANCH).split()
    assert files == sorted(f"2024-01/{commit}.csv" for commit in commits)
    assert runner.remote.git("rev-list", "--count", record.BRANCH) == "7"
    [change] = json.loads(report.read_text())["changes"]
    assert (change["benchmark"], change["commit"]) == ("a, b", commits[3])
    assert change["percent"] == pytest.approx(10)


@needs_git
def test_nothing_is_recorded_of_edits_or_against_a_refusal(repository, runner, capsys):
    assert runner(repository.first, 1, "--since=HEAD", uncommitted=True) == 2
    assert "uncommitted" in capsys.readouterr().err
    runner.remote.git("config", "receive.hideRefs", f"refs/heads/{record.BRANCH}")
    assert runner(repository.first, 2, "--since=HEAD") == 2
    assert "git push" in capsys.readouterr().err


def test_a_missing_tool_is_an_error(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command.main([]) == 2
    assert "valgrind" in capsys.readouterr().err


def test_a_filter_that_matches_nothing_is_an_error(capsys):
    assert command.main(["--only", "nothing like it"]) == 2
    assert "no benchmark" in capsys.readouterr().err


@pytest.fixture
def repository(tmp_path):
    """`main` has a baseline and then a change. `topic` has a change, a move and another change."""
    made = Repository(tmp_path / "origin")
    (made.folder / "benchmarks").mkdir()
    made.commit("start")
    made.first = made.commit("first", baseline.FILE)
    made.git("switch", "-c", "topic")
    made.commit("faster")
    made.moved = made.commit("moved", baseline.FILE)
    made.commit("later")
    made.git("switch", "main")
    made.commit("meanwhile")
    return made


@needs_git
@pytest.mark.parametrize(
    ("steps", "subject"),
    [
        (["merge --squash topic", "commit -m squashed"], "squashed"),
        (["rebase main topic", "switch main", "merge --ff-only topic"], "moved"),
        (["merge --no-ff --no-edit topic"], "moved"),  # as CI sees a pull request
        (["switch topic", "merge --no-edit main"], "moved"),
        ([], "first"),
    ],
)
def test_the_baseline_survives_in_a_fresh_clone(repository, steps, subject):
    for step in steps:
        repository.git(*step.split())
    repository.commit("afterwards")
    found = baseline.resolve(None, repository.clone())
    assert repository.git("show", "--no-patch", "--format=%s", found) == subject


@needs_git
def test_merging_a_move_into_a_branch_does_not_excuse_the_branch(repository):
    repository.git("merge", "--no-edit", "topic")
    repository.git("switch", "-c", "slow", repository.first)
    repository.commit("slower")
    repository.git("merge", "--no-edit", "main")
    assert baseline.resolve(None, repository.folder) == repository.moved


@needs_git
def test_a_move_counts_once_it_is_committed(repository):
    assert not baseline.move_is_uncommitted(repository.folder)
    (repository.folder / baseline.FILE).write_text("edited")
    for step in "status", "add .":
        repository.git(*step.split())
        assert baseline.move_is_uncommitted(repository.folder)
        assert baseline.resolve(None, repository.folder) == repository.first


@needs_git
def test_a_shallow_clone_never_takes_its_cut_for_the_baseline(repository):
    repository.commit("afterwards")
    for depth in 1, 2:
        clone = repository.clone(f"--depth={depth}")
        for revision in None, repository.first:
            with pytest.raises(tools.GateError, match="git fetch --unshallow"):
                baseline.resolve(revision, clone)
    repository.commit("moved again", baseline.FILE)
    moved = repository.git("rev-parse", "HEAD")
    assert baseline.resolve(None, repository.clone("--depth=3")) == moved


@needs_git
def test_a_baseline_must_exist(repository):
    assert baseline.resolve("topic~1", repository.folder) == repository.moved
    with pytest.raises(tools.GateError, match="not a commit"):
        baseline.resolve("0" * 40, repository.folder)
    repository.git("switch", "--detach", f"{repository.first}~1")
    with pytest.raises(tools.GateError, match="there is no baseline"):
        baseline.resolve(None, repository.folder)


# The same calls twice. In between, glibc learns to serve large blocks from used memory, where it
# must clear and copy them, instead of from fresh pages, which it need only map.
HEAP_PROBE = """
import ctypes, sys
c = ctypes.CDLL(None)
c.calloc.restype = c.realloc.restype = ctypes.c_void_p
c.counter_instrument()
for label in b"warm-up", b"fresh", b"used":
    if label == b"used":
        c.free(ctypes.c_void_p(c.calloc(1, 2**24)))
    c.counter_zero()
    block, neighbour = c.calloc(1, 2**20), c.calloc(1, 2**20)
    c.realloc(ctypes.c_void_p(block), 2**21)
    c.counter_dump(label)
c.counter_zero()
repr(sys.path)
c.counter_dump(b"paths")
"""


@needs_valgrind
@pytest.mark.skipif("t" in sys.abiflags, reason="a free-threaded Python keeps its own allocator")
def test_counts_depend_on_neither_the_heap_nor_the_folder(tmp_path):
    def instructions(folder):
        profiles, _ = measure.profiled(builds.Build(folder), [sys.executable, "-Sc", HEAP_PROBE])
        return measure.Counts(profiles, {}).instructions()

    found = instructions(tmp_path / "a")
    assert found["used"] == pytest.approx(found["fresh"], rel=0.002)
    assert 3 * 2**20 / 64 < found["used"] < 3 * 2**20 / 2  # bytes are counted, a vector at a time
    assert instructions(tmp_path / "a folder with a much longer name") == found


def test_every_build_makes_the_same_inputs():
    """Each build makes its own, so a change to a generator must move the baseline."""
    assert calls.cases.__name__ == "benchmarks.suites.cases"  # and not the build's table
    pinned = {"table": "41bfa77c6571", "stationary": "2225309cf891"}
    listed = [case for case in calls.cases.CASES.values() if not case.pair]
    for regime, digest in pinned.items():
        checksums = "".join(case.series(3000, regime).checksum for case in listed)
        assert hashlib.sha256(checksums.encode()).hexdigest()[:12] == digest, regime
    # These go through NumPy's exp, whose last bit depends on the instruction set.
    subtle = b"".join(case.series(3000, "subtle").data.astype("<f4").tobytes() for case in listed)
    assert hashlib.sha256(subtle).hexdigest()[:12] == "fa9e85a04d0b"


def test_the_suites_use_only_public_names():
    """They run on commits with other layouts."""
    for file in (ROOT / "benchmarks/suites").glob("*.py"):
        names = re.findall(r"\bbocpd\.(\w+)", file.read_text(encoding="utf-8"))
        assert set(names) <= set(bocpd.__all__), file.name


def test_the_worker_refuses_to_measure_another_build(tmp_path):
    with pytest.raises(tools.GateError, match="could not time"):
        measure.time_ratios(builds.Build(tmp_path), builds.Build(tmp_path), ["filter/update"])


def test_a_module_that_the_build_lacks_does_not_come_from_the_working_tree(tmp_path):
    for package in "bocpd", "bocpd_kernels", "bocpd_reference":
        source, older = import_module(package).__path__[0], shutil.ignore_patterns("tracking")
        shutil.copytree(source, tmp_path / package, ignore=older)
    build = builds.Build(tmp_path)
    worker = [sys.executable, "-m", "benchmarks.gate.worker", "time"]
    done = subprocess.run(
        worker, input=b"track/one\n", env=build.environment(), capture_output=True
    )
    assert b"No module named 'bocpd.tracking'" in done.stderr


def test_slowdowns_can_still_be_planted():
    kernel, wrapper = ((ROOT / f).read_text() for _, f in (selfcheck.KERNEL, selfcheck.WRAPPER))
    assert selfcheck.pad_kernel(kernel, 77).count(".rept 77;") == 1
    assert selfcheck.pad_wrapper(wrapper, 5).count("len(())") == 5


def test_arithmetic_is_counted_once_and_only_in_the_extension():
    profile = "\n".join(
        [
            *("ob=/lib/libc.so", "0x10 999", "ob=/x/_native.so", "0x10 5", "0x14 7", "0x18 11"),
            *("calls=1 0x10", "0x14 1000", "0x1c 13", "0x20 17"),
        ]
    )
    code = {
        0x10: "vdivpd %ymm1,%ymm2,%ymm3",
        0x14: "vfnmadd231pd %ymm1,%ymm2,%ymm3",
        0x18: "vmovapd %ymm1,(%rax)",
        0x1C: "vaddpd (%rax),%ymm2,%ymm3",
        0x20: "vbroadcastsd 0x8(%rip),%ymm0",
    }
    assert limit.by_unit(profile, "_native.so", code) == {"divide": 5, "multiply": 7, "vector": 25}


def test_figures_replace_only_their_own_blocks():
    page = "a\n<!-- x -->\nold\n<!-- /x -->\nb\n<!-- y -->kept<!-- /y -->"
    once = pages.replace_blocks(page, {"x": r"\1 new"})
    assert once == page.replace("old", "\n\\1 new\n")
    with pytest.raises(tools.GateError, match="<!-- z -->"):
        pages.replace_blocks(page, {"z": ""})
