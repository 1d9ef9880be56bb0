"""Plants each fault of table.py in a copy of the tree, and fails if the tests miss one.

make faults ARGS="[NAME ...]"
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from table import FAULTS, Fault
from trees import ROOT, build, check_imports, copy_sources, python, require

CORE = (
    *("merge", "alarms", "math", "hazard", "inputs", "models", "numerics", "cross_checks"),
    *("saving", "custom_pair", "offline", "limits", "properties", "oracle", "contract"),
    *("times", "step_inputs", "pairs", "format", "foresight"),
)
PATIENCE = 900  # seconds, after which a fault counts as an endless loop


def faulty_text(tree: Path, fault: Fault) -> str:
    text = (tree / fault.path).read_text()
    if (count := text.count(fault.old)) != 1:
        sys.exit(f"{fault.path} has {fault.old!r} {count} times, not once: update table.py")
    return text.replace(fault.old, fault.new)


def first_failure(tree: Path, files: tuple[str, ...]) -> str | None:
    """The test that fails first, with the files taken in the order given."""
    check_imports(tree)
    for name in files:
        (file,) = (str(path.relative_to(tree)) for path in tree.glob(f"tests/**/test_{name}.py"))
        try:
            done = python(tree, "-m", "pytest", "-xq", "--tb=no", file, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            return f"{file} (no end)"
        if done.returncode < 0:
            return f"{file} (crash)"
        if failed := re.search(r"^FAILED (.+?)( - .*)?$", done.stdout, re.MULTILINE):
            return failed[1]
        require(done)
    return None


def catcher(clean: Path, fault: Fault) -> str | None:
    """What fails with this fault planted."""
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(clean, Path(folder).resolve() / "tree")
        (tree / fault.path).write_text(faulty_text(tree, fault))
        if not fault.path.endswith(".py"):
            build(tree)
        return first_failure(tree, tuple(dict.fromkeys([fault.likeliest, *CORE])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="only the faults whose names hold one of these")
    parser.add_argument("--check", action="store_true", help="only check that the table matches")
    options = parser.parse_args()
    chosen = [name for name in FAULTS if any(part in name for part in options.names or [""])]
    if not chosen:
        parser.error(f"no fault's name holds any of {options.names}: see table.py")
    for name in chosen:
        faulty_text(ROOT, FAULTS[name])
    if options.check:
        print(f"{len(chosen)} substitutions match")
        return 0

    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        clean = Path(folder).resolve()
        copy_sources(clean)
        build(clean)
        if failure := first_failure(clean, CORE):
            sys.exit(f"{failure} fails with no fault planted: fix that first")
        for name in chosen:
            failure = catcher(clean, FAULTS[name])
            survivors += not failure
            print(f"{name}: {failure or 'SURVIVED'}", flush=True)
    print(f"{len(chosen)} planted, {survivors} survived")
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
