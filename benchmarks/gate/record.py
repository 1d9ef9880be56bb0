"""Add the gate's JSON to the results branch of a remote, and run `bocpd track` on that branch.

Further options go to `bocpd track`. The working tree, its index and its branches are untouched.
"""

import argparse
import csv
import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from .tools import GateError, git

BRANCH = "benchmark-results"
TRIES = 10

_AUTHOR = "-c", "user.name=benchmark gate", "-c", "user.email=", "-c", "commit.gpgsign=false"


def as_table(result: dict[str, Any]) -> str:
    """The working tree's counts, as a long table. A broken benchmark leaves a gap."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    shared = "commit", "date", "environment"
    writer.writerow([*shared, "benchmark", "benchmark version", "value", "unit"])
    for row in result["benchmarks"]:
        own = row["name"], row["version"], row["after"], "instructions"
        writer.writerow([*(result[key] for key in shared), *own])
    return text.getvalue()


def fetch(repository: Path, remote: str) -> str | None:
    """The tip of the remote's results branch, if it has one yet."""
    if not git(repository, "ls-remote", remote, f"refs/heads/{BRANCH}"):
        return None
    git(repository, "fetch", "--no-tags", remote, f"refs/heads/{BRANCH}")
    return git(repository, "rev-parse", "FETCH_HEAD")


def record(result: dict[str, Any], repository: Path, remote: str, copy: Path) -> None:
    """Push a file for the commit, and leave all the branch's files in the empty folder `copy`.

    A push is never forced. One that loses a race starts again from the winner's commit.
    """
    if result["uncommitted"]:
        raise GateError("the gate measured uncommitted changes: commit them, and run it again")
    commit, index = result["commit"], os.environ | {"GIT_INDEX_FILE": str(copy / ".index")}
    blob = git(repository, "hash-object", "-w", "--stdin", input=as_table(result))
    entry = f"100644,{blob},{result['date'][:7]}/{commit}.csv"
    tip = fetch(repository, remote)
    for attempt in range(1, TRIES + 1):
        git(repository, "read-tree", tip or "--empty", env=index)
        git(repository, "update-index", "--add", "--cacheinfo", entry, env=index)
        tree, parents = git(repository, "write-tree", env=index), ("-p", tip) if tip else ()
        new = git(repository, *_AUTHOR, "commit-tree", *parents, "-m", f"Measure {commit}", tree)
        try:
            git(repository, "push", remote, f"{new}:refs/heads/{BRANCH}")
            break
        except GateError:
            time.sleep(random.uniform(0, 0.2 * attempt))
            tip, before = fetch(repository, remote), tip
            if tip == before or attempt == TRIES:  # refused for another reason, such as rights
                raise
    git(repository, f"--work-tree={copy}", "checkout-index", "--all", env=index)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gate.record", description=__doc__)
    parser.add_argument("result", type=Path, help="the file that the gate's --json wrote")
    parser.add_argument("--remote", default="origin")
    parser.add_argument("--repository", type=Path, default=Path())
    options, more = parser.parse_known_args(arguments)
    with tempfile.TemporaryDirectory() as copy:
        try:
            result = json.loads(options.result.read_bytes())
            record(result, options.repository, options.remote, Path(copy))
            git(options.repository, "fetch", options.remote)  # what later runs have measured
        except (GateError, OSError, ValueError) as error:
            print(f"Could not record {options.result}: {error}", file=sys.stderr)
            return 2
        track = sys.executable, "-m", "bocpd", "track", copy, "--repository", options.repository
        return subprocess.run([*track, *more]).returncode


if __name__ == "__main__":
    sys.exit(main())
