"""The data.js of github-action-benchmark, and the same data as JSON."""

import re
from typing import Any

import numpy as np

from .runs import Reading, Run, Series, seconds

_DIRECTIONS = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}


def read(document: Any, reading: Reading) -> list[Run]:
    runs = []
    for suite, entries in document["entries"].items():
        for k, entry in enumerate(entries, 1):
            try:
                runs.append(_run(suite, entry, reading))
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                reading.warn(f"run {k} of {suite!r}", f"is damaged, and is left out ({error!r})")
    if url := document.get("repoUrl"):
        reading.commit_url = f"{url.rstrip('/')}/commit/"
    return runs


def _run(suite: str, entry: Any, reading: Reading) -> Run:
    benches, tool, started = entry["benches"], entry.get("tool"), entry["date"] / 1000
    # Go's further measures follow a tab, and have entries of their own.
    units = [bench.get("unit", "").partition("\t")[0].strip() for bench in benches]
    named = zip((bench["name"] for bench in benches), units, strict=True)
    values = np.array([bench["value"] for bench in benches], float)
    stamp = entry["commit"].get("timestamp")
    return Run(
        entry["commit"]["id"],
        reading.number(Series(name, unit, "", _DIRECTIONS.get(tool)) for name, unit in named),
        values,
        np.array([_error(tool, b, x) for b, x in zip(benches, values.tolist(), strict=True)]),
        date=seconds(stamp) if stamp else started,
        started=started,
        environment=suite,
    )


def _error(tool: str, bench: Any, value: float) -> float:
    """Only two tools' ranges give a standard error. The others omit the count, or the unit."""
    if tool == "benchmarkjs" and (found := re.fullmatch(r"±([\d.]+)%", bench.get("range", ""))):
        return value * float(found[1]) / 100 / 1.96  # half a 95% interval
    if tool == "pytest" and (rounds := re.search(r"rounds: (\d+)", bench.get("extra", ""))):
        deviation, n = float(bench["range"].removeprefix("stddev: ")), int(rounds[1])
        return deviation * value**2 / n**0.5 if n > 1 else np.nan  # the value is 1 / mean
    return np.nan
