"""A run that pytest-benchmark saved."""

from typing import Any

import numpy as np

from .runs import NORMAL_IQR, Reading, Run, Series, median_error, seconds

_STATISTICS = "median", "mean", "min", "max", "ops"


def read(document: Any, reading: Reading) -> list[Run]:
    fields = [str(name) for name in reading.columns] or ["median"]
    if unknown := [name for name in fields if name not in _STATISTICS]:
        raise ValueError(f"--column {unknown[0]!r} is not one of {', '.join(_STATISTICS)}")
    entries = [entry for entry in document["benchmarks"] if entry.get("stats")]
    stats = [entry["stats"] for entry in entries]
    series = [
        Series(entry["fullname"] + f" / {name}" * (len(fields) > 1), _unit(name))
        for name in fields
        for entry in entries
    ]
    values = np.array([[s[name] for s in stats] for name in fields], float)
    spread = np.array([s["iqr"] for s in stats], float) / NORMAL_IQR
    errors = np.full(values.shape, np.nan)
    errors[np.array(fields) == "median"] = median_error(spread, [s["rounds"] for s in stats])

    about, machine = document.get("commit_info") or {}, document["machine_info"]
    started = seconds(document.get("datetime"))
    versioned = about.get("id") not in (None, "unversioned", "unknown")
    python = ".".join(machine.get("python_version", "").split(".")[:2])
    platform = [machine.get(key) for key in ("system", "machine", "python_implementation")]
    cpu = machine.get("cpu") or {}
    parts = " ".join(filter(None, [*platform, python])), cpu.get("brand_raw") or cpu.get("brand")
    run = Run(
        about["id"] if versioned else reading.named()[0].rpartition("/")[2],
        reading.number(series),
        values.ravel(),
        errors.ravel(),
        date=seconds(about["time"]) if about.get("time") else started,
        started=started,
        machine=machine.get("node", ""),
        environment=", ".join(filter(None, parts)),
        dirty=bool(about.get("dirty")),
    )
    return [run]


def _unit(statistic: str) -> str:
    return "ops/s" if statistic == "ops" else "seconds"
