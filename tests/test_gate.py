"""The gate's decisions and refusals. `make gate-check` tests it on real builds."""

import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from bocpd.bench import CASES

ROOT = Path(__file__).resolve().parents[1]
if not (ROOT / "benchmarks").is_dir():
    pytest.skip("needs a checkout", allow_module_level=True)
with pytest.MonkeyPatch.context() as patch:
    patch.setattr(sys, "path", [*sys.path, str(ROOT)])
    baseline, builds, command, measure, selfcheck, tools, verdict = (
        import_module(f"benchmarks.gate.{name}")
        for name in ("baseline", "builds", "__main__", "measure", "selfcheck", "tools", "verdict")
    )
    limit, pages = import_module("benchmarks.limit"), import_module("benchmarks.pages")

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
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


def test_a_missing_tool_is_an_error(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command.main([]) == 2
    assert "valgrind" in capsys.readouterr().err


def test_a_filter_that_matches_nothing_is_an_error(capsys):
    assert command.main(["--only", "nothing like it"]) == 2
    assert "no benchmark" in capsys.readouterr().err


class Repository:
    """`main` has a baseline and then a change. `topic` has a change, a move and another change."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "benchmarks").mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.commit("start")
        self.first = self.commit("first", baseline.FILE)
        self.git("switch", "-c", "topic")
        self.commit("faster")
        self.moved = self.commit("moved", baseline.FILE)
        self.commit("later")
        self.git("switch", "main")
        self.commit("meanwhile")

    def git(self, *arguments):
        settings = "user.name=test", "user.email=test@example.org", "commit.gpgsign=false"
        options = [word for setting in settings for word in ("-c", setting)]
        return tools.output("", "git", *options, *arguments, cwd=self.folder).strip()

    def commit(self, text, file=None):
        (self.folder / (file or text)).write_text(text)
        self.git("add", ".")
        self.git("commit", "-m", text)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        target = self.folder.with_name("".join(["clone", *options]))
        self.git("clone", "--single-branch", *options, self.folder.as_uri(), target)
        return target


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "origin")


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


def test_inputs_do_not_come_from_the_build_under_test(tmp_path):
    (tmp_path / "bocpd.py").touch()  # a build that has no generators at all
    code = (
        "import json; from benchmarks.suites.tree import cases;"
        "print(json.dumps({name: c.series(500).checksum for name, c in cases.CASES.items()}))"
    )
    environment = builds.Build(tmp_path).environment()
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))
    listed = {name: case for name, case in CASES.items() if not case.pair}  # or needs its model
    assert found == {name: case.series(500).checksum for name, case in listed.items()}


def test_the_worker_refuses_to_measure_another_build(tmp_path):
    with pytest.raises(tools.GateError, match="could not time"):
        measure.time_ratios(builds.Build(tmp_path), builds.Build(tmp_path), ["filter/update"])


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
