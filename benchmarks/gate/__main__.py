"""Compare the working tree with the baseline. Exits 1 on a regression, and 2 if it cannot tell."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bocpd.plumbing.text import as_json

from . import baseline, builds
from .results import as_data
from .tools import CC, GateError, require
from .verdict import GATED, compare, report, summary


def _target(name: str) -> Path:
    """Refuse now, and not after the measuring."""
    if (path := Path(name)).is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(
            f"cannot write {name}: name a file in a folder that exists"
        )
    return path


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gate", description=__doc__)
    parser.add_argument(
        "--baseline", help=f"a commit, instead of the last to change {baseline.FILE}"
    )
    parser.add_argument("--only", default="", help="only the benchmarks with this in their names")
    parser.add_argument("--json", type=_target, help="write the measurements to this file")
    parser.add_argument("--markdown", type=_target, help="write a summary to this file")
    options = parser.parse_args(arguments)
    try:
        if not (names := [name for name in GATED if options.only in name]):
            raise GateError(f"no benchmark has {options.only!r} in its name: {', '.join(GATED)}")
        require("valgrind", "git", "tar", CC[0])
        commit = baseline.resolve(options.baseline)
        if options.baseline is None and baseline.move_is_uncommitted():
            print(f"The edit of {baseline.FILE} moves the baseline only once it is committed")
        print(f"Building {commit[:12]} and the working tree", flush=True)
        with ThreadPoolExecutor(2) as pool:
            before, after = pool.submit(builds.of_commit, commit), pool.submit(builds.of_tree)
        print(f"Measuring {len(names)} benchmarks", flush=True)
        rows = compare(before.result(), after.result(), names)
        print(report(rows))
        if options.json:
            options.json.write_text(as_json(as_data(rows, commit), indent=1) + "\n")
        if options.markdown:
            options.markdown.write_text(summary(rows, commit), encoding="utf-8")
    except (GateError, OSError) as error:
        print(f"The gate could not run: {error}", file=sys.stderr)
        return 2
    return int(any(row.failed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
