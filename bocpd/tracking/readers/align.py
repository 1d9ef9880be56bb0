"""Put a run that was read apart, such as a pull request's, under a history's columns."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...reading.choosing import likeness
from ..history import History
from .units import measure, stem


def align(run: History, history: History) -> History:
    """One row: the newest of `run` that the history lacks, or else its newest."""
    measured = set(history.commits)
    rows = np.flatnonzero(np.isfinite(run.values).any(axis=1)).tolist() or [0]
    hashes = [i for i in rows if run.commits[i] not in measured and not run.commits[i].isdecimal()]
    i = (hashes or rows)[-1]
    live, notes = defaultdict(list), defaultdict(list)
    for j in np.flatnonzero(~history.superseded).tolist():
        live[history.benchmarks[j]].append(j)
    spellings: dict[str, list[int]] = defaultdict(list)  # of those the run does not name
    for name in live.keys() - {*run.benchmarks}:
        spellings[stem(name)] += live[name]
    values, errors = np.full((2, 1, len(history.benchmarks)), np.nan)
    present, places = np.flatnonzero(np.isfinite(run.values[i])).tolist(), {*history.environments}
    own_places = {run.environments[k] for k in present}
    homes = {place: _homes(place, places, own_places) for place in own_places}
    for k in present:
        name, place = run.benchmarks[k], run.environments[k]
        named = live[name] or spellings[stem(name)]
        found = [j for j in named if history.environments[j] in homes[place]]
        if len(found) != 1:
            notes["measured in several other places" if found else "new"].append(name)
            continue
        j = found[0]
        (base, size), (wanted, step) = measure(run.units[k]), measure(history.units[j])
        versions = {*run.versions[k : k + 1], *history.versions[j : j + 1]} - {""}
        if len(versions) > 1 or (base and wanted and base != wanted):
            notes["edited"].append(name)
            continue
        scale = size / step if base and wanted else 1.0
        values[0, j], errors[0, j] = scale * run.values[i, k], scale * run.errors[i, k]
        if place and not _within(history.environments[j], place):
            notes[f"compared with {history.environments[j]!r}, but from {place!r}"].append(name)
    problems = [
        f"the run has {len(names)} benchmark{'s' * (len(names) > 1)} {why}, such as {names[0]!r}"
        for why, names in notes.items()
    ]
    if np.isnan(values).all():
        fault = "; ".join(problems) or "the run has no values"
        raise ValueError(f"nothing in the run can be compared with the history: {fault}")
    return replace(
        history,
        values=values,
        errors=errors,
        commits=run.commits[i : i + 1],
        dates=run.dates[i : i + 1],
        unmeasured=((),),
        problems=(*run.problems, *problems),
    )


def _parts(label: str) -> set[str]:
    return {*map(likeness, label.split(", "))}


def _within(label: str, other: str) -> bool:
    """As the label of a pool of runners is within that of one of them."""
    return _parts(label) <= _parts(other) | {""}


def _homes(place: str, places: set[str], taken: set[str]) -> set[str]:
    """The history's places that a run from `place` may continue: the same, or the most alike."""
    if same := {other for other in places if likeness(other) == likeness(place)}:
        return same
    free = places - taken
    free = {other for other in free if _within(other, place)} or free
    shared = {other: len(_parts(other) & _parts(place)) for other in free}
    return {other for other in free if shared[other] == max(shared.values())}
