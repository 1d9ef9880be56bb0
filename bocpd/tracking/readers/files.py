"""From paths to runs: find the files, and give each to the reader of its format."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from ...reading.series import read_columns
from ...reading.source import read_bytes
from . import action, asv, google, pytest_benchmark, tables
from .order import natural
from .runs import Reading, Run

_SUFFIX = re.compile(
    r"(\.(json|jsonl|ndjson|csv|tsv|parquet|xlsx?)|^data\.js)(\.(gz|bz2|xz|zst|zip))?$", re.I
)
_JSON = re.compile(r'\s*(?:window\.BENCHMARK_DATA\s*=\s*)?(?=\{\s*(?:["}]|$))')
_USUAL = ".asv/results", "results/benchmarks.json", ".benchmarks"
_READERS = {
    ("commit_hash", "results"): asv.read,
    ("machine_info", "benchmarks"): pytest_benchmark.read,
    ("context", "benchmarks"): google.read,
    ("entries",): action.read,
}
_DAMAGE = KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError


def read(paths: Sequence[Path], reading: Reading) -> list[Run]:
    """The runs of every file that can be read. The others are named among the problems."""
    runs, faults, day_first = [], [], reading.day_first
    for file, label in _files(paths):
        reading.file, reading.label, reading.day_first = file, label, day_first
        try:
            found = _read_file(file, reading)
            for run in found:
                _check(run)
            runs += found
        except ValueError as error:
            faults.append(f"{file}: {error}")
        except _DAMAGE as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            faults.append(f"{file}: it is damaged: {fault}")
    if not runs:
        more = f" (and {len(faults) - 1} more files)" if faults[1:] else ""
        remedy = "give results of asv, pytest-benchmark or Google Benchmark, a data.js or a table"
        raise ValueError(faults[0] + more if faults else f"{paths[0]} holds no results: {remedy}")
    reading.problems += [f"left out {fault}" for fault in faults]
    return runs


def _check(run: Run) -> None:
    if not all(isinstance(name, str) for name in (run.commit, run.machine, run.environment)):
        raise TypeError("a commit or a machine has no name")
    if not run.series.shape == run.values.shape == run.errors.shape:
        raise TypeError("its values do not line up with its benchmarks")
    if abs(run.date) > 1e12:
        raise TypeError(f"{run.date} is no date")


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, PurePath]]:
    """Each file once, with the part of its path that may name a commit."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise ValueError(f"{path} does not exist: give a file or a folder of results")
        for file in _below(path) if path.is_dir() else [path]:
            found.setdefault(os.path.abspath(file), file)
    roots = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    root = os.path.commonpath(roots)
    return ((file, PurePath(os.path.relpath(full, root))) for full, file in found.items())


def _below(folder: Path) -> list[Path]:
    """A project's folder stands for the place where asv or pytest-benchmark saves."""
    usual = [folder / name for name in _USUAL if (folder / name).exists()]
    tops = [path if path.is_dir() else path.parent for path in usual]
    files: list[Path] = []
    for top in [top for top in tops if any(top.iterdir())] or [folder]:
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith(".")]
            files += (Path(parent, n) for n in names if _SUFFIX.search(n) and n[0] not in ".~")
    return sorted(files, key=natural)


def _read_file(file: Path, reading: Reading) -> list[Run]:
    data, form = read_bytes(file)
    text = data.decode(json.detect_encoding(data), "replace") if form == "text" else ""
    if start := _JSON.match(text):
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            raise ValueError(f"its JSON is damaged or cut short at line {error.lineno}") from None
        for keys, reader in _READERS.items():
            if all(key in document for key in keys):
                if text[end:].strip("; \t\r\n"):
                    raise ValueError("more follows its JSON: keep one document in a file")
                return reader(document, reading)
        if asv.is_index(document, file):
            return []
        if "\n" in text[start.end() : end]:  # and so it is not JSON lines
            fault = "it is no result of asv, pytest-benchmark or Google Benchmark"
            raise ValueError(f"{fault}: save it as a table of names and values")
    return tables.read(*read_columns(data, form, reading), reading)
