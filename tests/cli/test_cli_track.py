"""`bocpd track`: its exit status and its outputs."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import cli  # noqa: F401
from repositories import Repository, needs_git

import bocpd
from bocpd.plumbing.tables import Table

NAMES = ["parse", "a|b *c* [d](e)", "</script><img src=x onerror=alert(1)>", "=1+1 \x1b[2J $x"]


@pytest.fixture
def track(cli):  # noqa: F811
    logs = np.random.default_rng(0).normal(0, 0.005, (60, 4))
    logs[20:] += [0.3, 0, 0, 0]
    logs[40:] += [0, 0.1, 0.1, 0.1]
    frame = pd.DataFrame(np.exp(logs), pd.Index([f"c{i}" for i in range(60)], name="commit"), NAMES)
    frame.to_csv("runs.csv")
    (frame[-1:].rename({"c59": "pr"}) * [1.5, 1, 1, 1]).to_csv("pr.csv")
    return lambda *options: cli("track runs.csv", *options)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 1),
        ("--min-size 50%", 0),
        ("--since c40", 1),
        ("--since c41", 0),
        ("--higher-is-better *", 0),
        ("--fail-on never", 0),
        ("--fail-on suspect", 0),
        ("--fail-on suspect --candidate pr.csv", 1),
        ("--since c41 --candidate pr.csv", 0),
        ("--since c41 --candidate pr.csv --fail-on either", 1),
        ("--since nowhere", 2),
        ("--min-size much", 2),
        ("--accepted absent.txt", 2),
        ("--output absent/page.html", 2),
        ("--output runs.csv", 2),
    ],
)
def test_exit_status(track, options, status):
    outcome = track(*options.split())
    assert outcome.status == status
    assert (outcome.err.count("\n"), bool(outcome.out)) == (status == 2, status != 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_accepted_regressions_are_silenced(track, encoding):
    lines = ["# known", "c20 parse  # a safer parser", "", "c40 a|b *", "c99", "c40 absent"]
    Path("ok.txt").write_text("\r\n".join(lines), encoding=encoding)
    outcome = track("--accepted", "ok.txt", "--format", "json")
    accepted = [c["benchmark"] for c in outcome.json()["changes"] if c["status"] == "accepted"]
    assert (accepted, outcome.status) == (NAMES[:2], 1)
    assert re.findall(r"line (\d)", outcome.err) == ["5", "6"]
    Path("ok.txt").write_text("c20\nc40\n")
    assert track("--accepted", "ok.txt").status == 0


def test_a_pull_request_may_accept_its_own_slowdown(track):
    options = "--candidate", "pr.csv", "--fail-on", "suspect", "--accepted", "ok.txt"
    for line, status in ("pr parse", 0), ("pr a|b *", 1), ("c20 parse", 1):
        Path("ok.txt").write_text(line)
        outcome = track(*options, "--format", "markdown")
        assert (outcome.status, outcome.err) == (status, "")
        assert f"**The run of pr is {'not ' * (not status)}suspect" in outcome.out


@needs_git
def test_any_commit_of_a_pull_request_accepts_it(tmp_path):
    repository = Repository(tmp_path / "code")
    main = [repository.commit(name) for name in "abcd"]
    repository.git("checkout", "-b", "slower", main[1])
    own = repository.commit("slow")
    repository.git("merge", "main", "-m", "merge")
    run = pd.DataFrame({"count": [2000]}, [repository.git("rev-parse", "HEAD")])
    history = pd.DataFrame({"count": [1000] * 4}, main)
    for commit in own, main[1]:
        lines = [f"{commit[:10]} count"]
        report = bocpd.track(history, candidate=run, accepted=lines, repository=repository.folder)
        assert (report.suspect, report.problems) == (commit != own, ())


def test_an_accepted_newest_run_is_no_suspect():
    counts = pd.DataFrame({"count": [1000, 1000, 1000, 2000]}, list("abcd"))
    assert bocpd.track(counts).suspect
    assert not bocpd.track(counts, accepted=["d"]).suspect


def test_markdown_sets_names_as_code_so_that_github_links_nothing():
    names = ["std::thread::spawn @team #1", "`a``b", " "]
    lines = Table(["name"], [[name] for name in names], code=[0]).to_markdown().splitlines()
    assert lines[2:] == ["| `std::thread::spawn @team #1` |", "| ``` `a``b ``` |", "|  |"]


def test_one_run_writes_every_format_and_names_stay_text(track):
    outcome = track("-o", "r.json", "-o", "r.md", "-o", "r.html")
    assert outcome.out.endswith(
        "4 standing regressions of at least 2%, from 2 commits. Read 4 benchmarks at 60 commits.\n"
    )
    assert "\x1b" not in outcome.out

    result = json.loads(Path("r.json").read_text())
    assert sorted(change["benchmark"] for change in result["changes"]) == sorted(NAMES)
    assert [(c["commit"], c["range"]) for c in result["commits"]] == [
        ("c20", ["c20"]),
        ("c40", ["c40"]),
    ]

    markdown = Path("r.md").read_text(encoding="utf-8")
    assert r"| `a\|b *c* [d](e)` |" in markdown
    assert "<" not in re.sub("`.*?`", "", markdown)

    page = Path("r.html").read_text(encoding="utf-8")
    assert "<img" not in page
    data = json.loads(re.search(r'"application/json">(.*?)</script>', page)[1])
    assert sorted(data["changes"]["benchmark"]) == sorted(NAMES)
    assert len(data["series"]) == 4


def test_a_summary_of_thousands_of_changes_fits_a_comment():
    counts = np.cumprod(1 + 0.1 * (np.random.default_rng(0).random((100, 300)) < 0.1), axis=0)
    report = bocpd.track(pd.DataFrame(counts).add_prefix("long name " * 30))
    assert len(json.loads(report.to_json())["changes"]) == (np.diff(counts, axis=0) > 0).sum()
    assert len(report.to_markdown()) < 65_536
