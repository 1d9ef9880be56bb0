"""asv's result files, of format 1 (up to asv 0.4) and format 2."""

import json
import re
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from .runs import NORMAL_IQR, Reading, Run, Series, median_error

_FIELDS = "result", "params", "version", "stats_q_25", "stats_q_75", "stats_repeat"
_KINDS = {"seconds": re.compile("time(raw)?_|Time"), "bytes": re.compile("(peak)?mem_|(Peak)?Mem")}


def is_index(document: Any, file: Path) -> bool:
    """Whether it is one of the two files in a results folder that hold no results."""
    return file.name in ("machine.json", "benchmarks.json") and type(document.get("version")) is int


def read(document: Any, reading: Reading) -> list[Run]:
    if (form := document.get("version", 1)) not in (1, 2):
        raise ValueError(f"it has asv's format {form!r}, and only 1 and 2 are known")
    assert reading.file is not None
    units, seen = _units(reading.file.absolute().parent.parent, reading)
    series, values, low, high, repeats = ([] for _ in range(5))
    for name, (result, params, version, *stats) in (_rows if form == 2 else _old_rows)(document):
        if result is None:  # it failed as a whole
            continue
        if (last := seen.get(name)) is None or last[0] != version or last[1] != params:
            own = (Series(n, _unit(name, units), version or "") for n in _names(name, params))
            last = seen[name] = version, params, reading.number(own).tolist()
        if len(result) != len(last[2]):
            raise ValueError(f"{name} has {len(result)} results for {len(last[2])} parameters")
        series += last[2]
        values += result
        if None in stats:
            stats = [[None] * len(result)] * 3
        low += stats[0]
        high += stats[1]
        repeats += stats[2]
    numbers = [x if type(x) in (float, int) else None for x in values]  # track_ may give anything
    spread = (np.array(high, float) - np.array(low, float)) / NORMAL_IQR
    run = Run(
        document["commit_hash"],
        np.array(series, np.int64),
        np.array(numbers, float),
        median_error(spread, repeats),
        date=(document["date"] or np.nan) / 1000,
        machine=document["params"].get("machine", ""),
        environment=document.get("env_name") or reading.file.stem.partition("-")[2],
    )
    return [run]


def _rows(document: Any) -> Any:
    columns = document["result_columns"]
    pick = itemgetter(*(columns.index(name) if name in columns else -1 for name in _FIELDS))
    padding = [None] * (len(columns) + 1)  # a row stops at its last value
    return ((name, pick(row + padding)) for name, row in document["results"].items())


def _old_rows(document: Any) -> Any:
    versions = document.get("benchmark_version", {})
    for name, entry in document["results"].items():
        entry = entry if isinstance(entry, dict) else {"result": entry}
        result, stats = (_listed(entry.get(key)) for key in ("result", "stats"))
        spread = (stats and [s and s.get(key[6:]) for s in stats] for key in _FIELDS[3:])
        yield name, (result, entry.get("params"), versions.get(name), *spread)


def _listed(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


def _names(name: str, params: Any) -> list[str]:
    """As asv prints them, less the addresses in the default repr of an object."""
    names = [f"{name}({', '.join(each)})" for each in product(*params)] if params else [name]
    plain = [re.sub(r" at 0x[0-9a-fA-F]+>", ">", each) for each in names]
    if len(set(plain)) == len(plain):
        return plain
    return [f"{each} #{k}" for k, each in enumerate(plain, 1)]


def _unit(name: str, units: dict[str, str]) -> str:
    kinds = (unit for unit, prefix in _KINDS.items() if prefix.match(name.rpartition(".")[2]))
    unit = units.get(name) or next(kinds, "")
    return "" if unit == "unit" else unit  # asv's word for none


def _units(folder: Path, reading: Reading) -> tuple[dict[str, str], dict[str, Any]]:
    """The units in a results folder's benchmarks.json, and the series last seen under a name."""
    if folder not in reading.kept:
        units: dict[str, str] = {}
        if (index := folder / "benchmarks.json").is_file():
            try:
                entries = json.loads(index.read_bytes()).items()
                units = {name: str(e["unit"]) for name, e in entries if name != "version"}
            except (OSError, ValueError, TypeError, KeyError, AttributeError):
                reading.problems.append(f"{index} is damaged, so units follow from the names")
        reading.kept[folder] = units, {}
    return reading.kept[folder]
