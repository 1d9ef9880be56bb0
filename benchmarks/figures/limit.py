"""How far each model runs from the least time that its vector arithmetic could take, at AVX2."""

import ctypes
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from bocpd_kernels import forced

from bocpd.plumbing.tables import Table
from bocpd.workbench.bench import CASES, cases
from bocpd.workbench.bench.throughput import ERROR_STEPS
from bocpd.workbench.bench.timing import Spread, TimedJob, interleave

from ..gate import builds, measure
from ..gate.tools import output, require, shared_library
from ..suites.calls import LONG_STEPS

# The instructions that need each part of the core. Moves, and loads that broadcast, need none.
UNITS = {
    "divide": re.compile(r"v(div|sqrt)pd.*ymm"),
    "multiply": re.compile(r"v(mul|fn?m(add|sub))"),
    "vector": re.compile(r"v(?!mov|zero|p?broadcast\w* .*\()"),
}


def peak_nanoseconds() -> dict[str, float]:
    """The least time an instruction of each of `UNITS`, measured on this core."""
    with tempfile.TemporaryDirectory() as scratch:
        probes = ctypes.CDLL(shared_library(Path(__file__).with_name("peak.c"), Path(scratch)))

    def best(name: str, rounds: int = 10**6) -> float:
        job = TimedJob(lambda: partial(probes[name], ctypes.c_long(rounds)), 12 * rounds)
        return 1e9 * min(job.seconds() for _ in range(15))

    vector = min(best("mixed"), best("logic"))
    return {"divide": best("divide"), "multiply": best("multiply"), "vector": vector}


def executed(profile: str, library: str) -> Iterator[tuple[int, int]]:
    """Addresses within one library and their counts, from an uncompressed callgrind profile."""
    inside, lines = False, iter(profile.splitlines())
    for line in lines:
        if line.startswith("ob="):
            inside = line.endswith(library)
        elif line.startswith("calls="):
            next(lines)  # the callee's inclusive cost
        elif inside and line.startswith("0x"):
            address, count = line.split()
            yield int(address, 16), int(count)


def by_unit(profile: str, library: str, code: Mapping[int, str]) -> Counter[str]:
    """Instructions executed on each of `UNITS`."""
    totals: Counter[str] = Counter()
    for address, count in executed(profile, library):
        totals.update({unit: count for unit, kind in UNITS.items() if kind.match(code[address])})
    return totals


def _disassembly(library: Path) -> dict[int, str]:
    listing = output("disassemble", "objdump", "-d", "--no-show-raw-insn", library)
    lines = re.findall(r"^\s*([0-9a-f]+):\s+(.+)$", listing, re.MULTILINE)
    return {int(address, 16): instruction for address, instruction in lines}


def _cells(case: cases.BenchCase, data: cases.Floats) -> int:
    """The run lengths held, summed over steps."""
    live, total = case.filter(), 0
    for x in data:
        live.update(x)
        total += len(live.posterior()[0])
    return total


def table() -> Table:
    """Each model of the published table on its changing workload, with the default budget."""
    require("valgrind", "objdump")
    build = builds.of_tree()
    (library,) = build.folder.glob("bocpd_kernels/*.so")
    options = "--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no"
    counts = measure.count(build, [f"long/{name}" for name in cases.TABLE], *options)
    code, peak, totals, rows = _disassembly(library), peak_nanoseconds(), counts.instructions(), []
    for name in cases.TABLE:
        case = CASES[name]
        data = case.series(LONG_STEPS).data
        with forced("avx2"):
            cells = _cells(case, data)
            job = TimedJob(partial(cases.batch, case, data), cells)
            time = 1e9 * Spread.of(*interleave([job.seconds], 15)).median
        used = by_unit(counts.profiles[f"long/{name}"], library.name, code)
        least, unit = max((used[unit] * peak[unit] / cells, unit) for unit in UNITS)
        error = cases.error(case, data[:ERROR_STEPS], against="c").probability
        rows.append(
            [
                *(case.label, f"{cells / LONG_STEPS:.0f}", f"{time:.1f}", f"{error:.1e}"),
                *(f"{totals[f'long/{name}'] / cells:.0f}", f"{used['vector'] / cells:.1f}"),
                *(f"{least:.2f} ({unit})", f"{time / least:.1f}x"),
            ]
        )
    header = [
        *("model", "cells a step", "ns a cell", "error"),
        *("instructions a cell", "of them arithmetic", "limit, ns a cell", "distance"),
    ]
    rates = ", ".join(f"{unit} {time:.3f}" for unit, time in peak.items())
    return Table(header, rows, [f"Peak rates, in ns an instruction: {rates}."])


if __name__ == "__main__":
    print(table())
