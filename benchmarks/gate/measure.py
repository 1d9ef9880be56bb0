"""Instruction counts and paired timings, each from processes of their own."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bocpd_kernels import LEVELS

from .builds import Build
from .tools import GateError, output, shared_library

COUNTED_LEVEL = "avx2" if "avx2" in LEVELS else LEVELS[0]  # valgrind cannot run AVX-512
PAIRS = 11

_WORKER = sys.executable, "-m", "benchmarks.gate.worker"


@dataclass(frozen=True)
class Counts:
    """By benchmark: callgrind's profile of the measured call alone, or why it could not run."""

    profiles: dict[str, str]
    failures: dict[str, str]

    def instructions(self) -> dict[str, int]:
        """The total of each profile."""
        return {name: int(_field("totals:", text)) for name, text in self.profiles.items()}


def _field(label: str, profile: str) -> str:
    if found := re.search(f"^{label} (.+)$", profile, re.MULTILINE):
        return found[1]
    raise GateError(f"callgrind wrote a profile with no line {label!r}")


def count(build: Build, names: Sequence[str], *options: str) -> Counts:
    """Run the benchmarks under callgrind, with any further `options` of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        library = shared_library(Path(__file__).with_name("counter.c"), Path(scratch))
        callgrind = "valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", *options
        printed = output(
            f"count instructions in {build.folder}",
            *(*callgrind, f"--callgrind-out-file={scratch}/profile"),
            *(*_WORKER, "count", library, *names),
            env=build.environment(BOCPD_SIMD=COUNTED_LEVEL),
        )
        texts = [path.read_text() for path in Path(scratch).glob("profile.*")]
    profiles = {_field("desc: Trigger: Client Request:", text): text for text in texts}
    return Counts(profiles, json.loads(printed.splitlines()[-1]))


@contextmanager
def _timer(build: Build) -> Iterator[Callable[[str], float]]:
    pipe, environment = subprocess.PIPE, build.environment()
    command = *_WORKER, "time"
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, env=environment) as worker:

        def seconds(name: str) -> float:
            with suppress(BrokenPipeError, ValueError):
                worker.stdin.write(f"{name}\n".encode())
                return float(worker.stdout.readline())
            raise GateError(f"could not time {name} in {build.folder}")

        yield seconds


def time_ratios(before: Build, after: Build, names: Sequence[str]) -> dict[str, float]:
    """The median ratio of paired CPU times, from two fresh processes that take turns."""
    ratios: dict[str, list[float]] = {name: [] for name in names}
    with _timer(before) as old, _timer(after) as new:
        for turn in range(PAIRS):  # outermost, so that a slow spell spoils one pair of each
            for name in names:
                first, second = (old, new)[:: -1 if turn % 2 else 1]
                seconds = {first: first(name), second: second(name)}
                ratios[name].append(seconds[new] / seconds[old])
    return {name: statistics.median(samples) for name, samples in ratios.items()}
