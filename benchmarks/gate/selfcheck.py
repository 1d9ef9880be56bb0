"""Check the gate: it must name two planted 10% slowdowns, and pass when nothing has changed."""

import argparse
import ast
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..suites.calls import STEPS
from . import builds, measure
from .builds import Build
from .tools import CC, GateError, require
from .verdict import Outcome, compare, percent, report

SLOWDOWN = 0.1
KERNEL = "batch/poisson", "c_kernels/src/pairs/poisson_gamma.h"
WRAPPER = "online/gaussian", "bocpd/answers/alarms.py"


def pad_kernel(source: str, instructions: int) -> str:
    """Open the pair's `observe`, which runs once a step, with instructions that do nothing."""
    padding = f' __asm__ volatile(".rept {instructions}; nop; .endr");'
    opening = r"\w+_observe\([^()]*\)\s*\{"
    padded, found = re.subn(opening, lambda match: match[0] + padding, source, count=1)
    if not found:
        raise GateError(f"{KERNEL[1]} defines no function named *_observe to slow down")
    return padded


def pad_wrapper(source: str, statements: int) -> str:
    """Open the method `update` with statements that do nothing."""
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and node.name == "update":
            node.body[:0] = ast.parse("len(())").body * statements
            return ast.unparse(module)
    raise GateError(f"{WRAPPER[1]} defines no method named update to slow down")


def _instructions(build: Build, name: str) -> int:
    return measure.count(build, [name]).instructions()[name]


def _slow_kernel(plain: Build, folder: Path) -> Build:
    name, file = KERNEL
    extra = round(SLOWDOWN * _instructions(plain, name) / STEPS)

    def fill(source: Path) -> None:
        shutil.copytree(plain.folder.with_name("source"), source, dirs_exist_ok=True)
        (source / file).write_text(pad_kernel((source / file).read_text(), extra))

    return builds.install("the slowed kernel", fill, folder)


def _slow_wrapper(plain: Build, folder: Path) -> Build:
    (name, file), trial = WRAPPER, 20
    slowed, source = Build(shutil.copytree(plain.folder, folder)), (plain.folder / file).read_text()
    (folder / file).write_text(pad_wrapper(source, trial))
    each = (_instructions(slowed, name) / _instructions(plain, name) - 1) / trial
    (folder / file).write_text(pad_wrapper(source, round(SLOWDOWN / each)))
    return slowed


def _caught(rows: Sequence[Outcome], name: str) -> bool:
    """Named, and with no blame on a benchmark that runs neither of the planted lines."""
    failed = [row for row in rows if row.failed]
    print(report(failed), end="\n\n", flush=True)
    names = {row.name for row in failed}
    return name in names and "batch/gaussian" not in names


def _quiet(rows: Sequence[Outcome], label: str) -> bool:
    failed = [row.name for row in rows if row.failed]
    work, time = (
        max(filter(None, ratios), key=lambda ratio: abs(ratio - 1))
        for ratios in ([row.instructions for row in rows], [row.time for row in rows])
    )
    outcome = f"FAILED on {', '.join(failed)}" if failed else "passed"
    noise = f"{percent(work, 3)} in instructions and {percent(time)} in time"
    print(f"{label}: {outcome}; the largest differences were {noise}", flush=True)
    return not failed


def check(scratch: Path, repeats: int, plant: bool) -> bool:
    """Every build comes from one copy of the working tree, which is left untouched."""
    builds.copy_tree(scratch / "source")

    def fill(source: Path) -> None:
        shutil.copytree(scratch / "source", source, dirs_exist_ok=True)

    def build(name: str) -> Build:
        return builds.install("the working tree", fill, scratch / name)

    with ThreadPoolExecutor(2) as pool:
        plain, *twin = pool.map(build, ["before", "second"][: 2 if repeats else 1])
    results = []
    for (name, file), slow in ((KERNEL, _slow_kernel), (WRAPPER, _slow_wrapper)) if plant else ():
        print(f"Planting {SLOWDOWN:.0%} more instructions for {name} in {file}", flush=True)
        results.append(_caught(compare(plain, slow(plain, scratch / Path(file).stem)), name))
    for k in range(1, repeats + 1):
        results.append(_quiet(compare(plain, *twin), f"No change, {k} of {repeats}"))
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gate.selfcheck", description=__doc__)
    parser.add_argument("--repeats", type=int, default=10, help="comparisons with no change")
    parser.add_argument("--plant", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    if options.repeats < (0 if options.plant else 1):
        parser.error("there is nothing to check: raise --repeats")
    try:
        require("valgrind", "git", CC[0])
        with tempfile.TemporaryDirectory() as scratch:
            sound = check(Path(scratch), options.repeats, options.plant)
    except GateError as error:
        print(f"The self-check could not run: {error}", file=sys.stderr)
        return 2
    print("The self-check passed." if sound else "The self-check FAILED.")
    return int(not sound)


if __name__ == "__main__":
    sys.exit(main())
