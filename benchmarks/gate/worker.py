"""Runs the benchmarks against the build on PYTHONPATH: `count NAME...`, or `time`."""

import ctypes
import gc
import json
import os
import sys
import time
from functools import cache
from pathlib import Path

import bocpd_kernels

import bocpd

from ..suites.calls import BENCHMARKS, Call

SAMPLE = 0.004  # seconds


@cache
def ready(name: str) -> Call:
    """The call, once it has loaded what it needs."""
    call = BENCHMARKS[name].prepare()
    call()
    return call


def count(*names: str) -> None:
    """Have callgrind write a profile for each benchmark. Prints why any could not run."""
    process, failures = ctypes.CDLL(None), {}  # counter.c is preloaded
    # Before instrumenting, which would make the imports ten times slower.
    for name in names:
        try:
            ready(name)
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"
    process.counter_instrument()
    for name in names:
        if name not in failures:
            call, label = ready(name), name.encode()
            process.counter_zero()
            for _ in range(BENCHMARKS[name].repeats):
                call()
            process.counter_dump(label)
    print(json.dumps(failures))


def serve() -> None:
    """Answer each name that is read with the CPU seconds of one call."""
    for line in sys.stdin:
        name = line.strip()
        call, repeats = ready(name), BENCHMARKS[name].repeats
        calls, start = 0, time.process_time()
        while (spent := time.process_time() - start) < SAMPLE:
            for _ in range(repeats):
                call()
            calls += repeats
        print(spent / calls, flush=True)


def main(mode: str, *arguments: str) -> None:
    build = os.environ["PYTHONPATH"].split(os.pathsep)[0]
    for module in bocpd, bocpd_kernels:
        if not Path(module.__path__[0]).is_relative_to(build):
            sys.exit(f"{module.__name__} was imported from {module.__path__[0]}, not from {build}")
    # An editable install would supply, from the working tree, each module that the build lacks.
    sys.meta_path[:] = [f for f in sys.meta_path if not f.__module__.startswith("__editable__")]
    gc.disable()  # a collection would be charged to whichever call set it off
    {"count": count, "time": serve}[mode](*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
