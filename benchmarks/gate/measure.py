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
TIME_LIMIT = 1.25

Clock = Callable[[str], float]

_WORKER = sys.executable, "-m", "benchmarks.gate.worker"

_ALLOCATOR = "default" if "t" in sys.abiflags else "malloc"  # free-threading allows only its own
# valgrind counts `rep movsb` and `rep stosb` once a byte, so have glibc use its vector loops.
_TUNABLES = ":".join(f"glibc.cpu.x86_rep_{op}_threshold={2**40}" for op in ("movsb", "stosb"))
# Python's attribute cache is indexed by the address of the name, so its misses are not counted.
_CALLGRIND = (
    *("valgrind", "-q", "--tool=callgrind", "--instr-atstart=no"),
    *("--toggle-collect=find_name_in_mro", "--collect-atstart=yes"),
)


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


def profiled(build: Build, command: Sequence[str], *options: str) -> tuple[dict[str, str], str]:
    """The profiles that a Python command dumps through counter.c, by label, and its output."""
    with tempfile.TemporaryDirectory() as scratch:
        library = shared_library(Path(__file__).with_name("counter.c"), Path(scratch))
        # The lengths of paths shape the heap, so every build is imported under the same name.
        alias = Build(Path(scratch, "build"))
        alias.folder.symlink_to(build.folder)
        environment = alias.environment(
            BOCPD_SIMD=COUNTED_LEVEL,
            GLIBC_TUNABLES=_TUNABLES,
            LD_PRELOAD=f"./{library.name}",  # relative, as it cannot hold a space
            PYTHONMALLOC=_ALLOCATOR,
            PYTHONDONTWRITEBYTECODE="1",  # or one process compiles what the other only loads
        )
        printed = output(
            f"count instructions in {build.folder}",
            *(*_CALLGRIND, *options, "--callgrind-out-file=profile", *command),
            env=environment,
            cwd=scratch,
        )
        texts = [path.read_text() for path in Path(scratch).glob("profile.*")]
    return {_field("desc: Trigger: Client Request:", text): text for text in texts}, printed


def count(build: Build, names: Sequence[str], *options: str) -> Counts:
    """Run the benchmarks under callgrind, with any further `options` of its own."""
    profiles, printed = profiled(build, [*_WORKER, "count", *names], *options)
    return Counts(profiles, json.loads(printed.splitlines()[-1]))


@contextmanager
def _timer(build: Build) -> Iterator[Clock]:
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
    with _timer(before) as old, _timer(after) as new:
        return paired(old, new, names)


def paired(old: Clock, new: Clock, names: Sequence[str]) -> dict[str, float]:
    """A benchmark stops once most of its `PAIRS` are within the limit, as their median then is."""
    ratios: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(PAIRS):  # outermost, so that a slow spell spoils one pair of each
        for name, samples in ratios.items():
            if sum(ratio <= TIME_LIMIT for ratio in samples) <= PAIRS // 2:
                first, second = (old, new)[:: -1 if turn % 2 else 1]
                seconds = {first: first(name), second: second(name)}
                samples.append(seconds[new] / seconds[old])
    return {name: statistics.median(samples) for name, samples in ratios.items()}
