"""One benchmark that the runs spell in several ways, or whose unit some leave out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...reading.options import show
from .order import Commit
from .runs import Reading, Run, Series
from .units import measure, stem


def respelt(
    runs: Sequence[Run], places: list[str], rows: Sequence[Commit], reading: Reading
) -> list[Series]:
    """Each known series, under its benchmark's newest spelling and with any unit that it lacks."""
    known = [s._replace(name=str(s.name)) for s in reading.known]
    names = _names(known, runs, places, rows, reading)
    known = [s._replace(name=names.get(s.name, s.name)) for s in known]
    stated: dict[tuple[str, str], dict[object, str]] = defaultdict(dict)
    for s in known:
        if s.unit:
            stated[s.name, s.version][measure(s.unit)] = s.unit
    for k, s in enumerate(known):
        if not s.unit and (units := [*stated.get((s.name, s.version), {}).values()]):
            doubt = f"are taken to be in {units[0]}" if len(units) == 1 else "are kept apart"
            reading.note(f"values with no unit, as of {show(s.name)},", doubt)
            known[k] = s._replace(unit=units[0]) if len(units) == 1 else s
    return known


def _names(
    known: list[Series],
    runs: Sequence[Run],
    places: list[str],
    rows: Sequence[Commit],
    reading: Reading,
) -> dict[str, str]:
    """Names that look alike are one benchmark, unless a commit has two of them in one place."""
    alike: dict[str, dict[str, set[tuple[int, str]]]] = defaultdict(dict)  # where each is measured
    for s in known:
        alike[stem(s.name)][s.name] = set()
    rivals = [group for group in alike.values() if len(group) > 1]
    measured = dict(chain.from_iterable(group.items() for group in rivals))
    doubtful = np.array([s.name in measured for s in known], bool)
    for i, row in enumerate(rows if rivals else ()):
        for k in row.runs:
            for s in runs[k].series[doubtful[runs[k].series]].tolist():
                measured[known[s].name].add((i, places[k]))
    names: dict[str, str] = {}
    for group in rivals:
        *older, newest = sorted(group, key=lambda name: max(group[name], default=(-1, "")))
        counts, pair = [*map(len, group.values())], f"{show(older[-1])} and {show(newest)}"
        if sum(counts) == (either := len(set().union(*group.values()))):
            names |= dict.fromkeys(older, newest)
            reading.note(f"names such as {pair}", "are taken for one benchmark")
        elif 2 * len(set.intersection(*group.values())) <= either:  # twins mostly come together
            reading.note(pair, "are taken for two series, as a commit has both")
    return names
