"""The JSON that a Google Benchmark program writes."""

import re
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from .runs import Reading, Run, Series, median_error, seconds
from .units import unit_in

_COMMIT = re.compile(r"(git[-_ ]?)?(commit([-_ ]?(id|hash|sha))?|sha|hash|rev(ision)?)", re.I)
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")  # before 1.5, only names tell


def read(document: Any, reading: Reading) -> list[Run]:
    fields, context = [str(name) for name in reading.columns] or ["real_time"], document["context"]
    samples: list[tuple[str, Any, Any]] = []
    aggregates: dict[str, dict[str, Any]] = {}
    for entry in document["benchmarks"]:
        if entry.get("error_occurred") or entry.get("skipped"):
            continue
        if entry.get("run_type") == "aggregate":
            aggregates.setdefault(entry["run_name"], {})[entry["aggregate_name"]] = entry
        elif "run_type" not in entry and (old := _AGGREGATE.fullmatch(entry["name"])):
            aggregates.setdefault(old[1], {})[old[2]] = entry
        else:
            samples.append((entry["name"], entry, {}))
    sampled = {name for name, _, _ in samples}
    for name, kinds in aggregates.items():
        if name not in sampled and (middle := kinds.get("median") or kinds.get("mean")):
            samples.append((name, middle, kinds.get("stddev", {})))

    found = [(field, *sample) for field in fields for sample in samples if field in sample[1]]
    if samples and not found:
        raise ValueError(f"no benchmark has {fields[0]!r}: give --column cpu_time, or a counter")
    series = (
        Series(
            f"{name} / {field}" if fields[1:] else name,
            entry.get("time_unit", "ns") if field in ("real_time", "cpu_time") else unit_in(field),
        )
        for field, name, entry, _ in found
    )
    deviations = [spread.get(field) for field, _, _, spread in found]
    repeats = [spread.get("repetitions") for *_, spread in found]
    commit, words = reading.named()
    program = PureWindowsPath(context.get("executable", "")).stem  # which knows both slashes
    run = Run(
        next((str(v) for k, v in context.items() if v and _COMMIT.fullmatch(k)), commit),
        reading.number(series),
        np.array([entry[field] for field, _, entry, _ in found], float),
        median_error(deviations, repeats),
        machine=context.get("host_name", ""),
        variant=" ".join(dict.fromkeys([*words.split(), program])).strip(),
    )
    with suppress(ValueError):  # old versions wrote the date in the locale's way on Windows
        run.date = seconds(context.get("date"))
    return [run]
