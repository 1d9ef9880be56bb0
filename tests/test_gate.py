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
    builds, command, measure, selfcheck, tools, verdict = (
        import_module(f"benchmarks.gate.{name}")
        for name in ("builds", "__main__", "measure", "selfcheck", "tools", "verdict")
    )
    limit, pages = import_module("benchmarks.limit"), import_module("benchmarks.pages")

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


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


@needs_git
def test_a_baseline_must_be_in_the_clone(tmp_path):
    def git(*arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
        return tools.output("", "git", *identity, "-c", "commit.gpgsign=false", *arguments).strip()

    full, shallow, file = tmp_path / "full", tmp_path / "shallow", tmp_path / "baseline"
    git("init", full)
    for message in "first", "second":
        git("-C", full, "commit", "--allow-empty", "-m", message)
    git("clone", "--depth=1", full.as_uri(), shallow)
    first = git("-C", full, "rev-parse", "HEAD~1")

    with pytest.raises(tools.GateError, match="no baseline is named"):
        builds.resolve(None, full, file)
    file.write_text(f"{first}\n")
    assert builds.resolve(None, full, file) == first
    with pytest.raises(tools.GateError, match="git fetch --unshallow"):
        builds.resolve(None, shallow, file)
    with pytest.raises(tools.GateError, match="not a commit"):
        builds.resolve("0" * 40, full, file)


def test_inputs_do_not_come_from_the_build_under_test(tmp_path):
    (tmp_path / "bocpd.py").touch()  # a build that has no generators at all
    code = (
        "import json; from benchmarks.suites.tree import cases;"
        "print(json.dumps({name: c.series(500).checksum for name, c in cases.CASES.items()}))"
    )
    environment = builds.Build(tmp_path).environment()
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))
    assert found == {name: case.series(500).checksum for name, case in CASES.items()}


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
