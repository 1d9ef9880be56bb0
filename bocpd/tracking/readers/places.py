"""Where each run was measured. Runs from different places never share a series."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...reading.choosing import likeness
from .runs import Run

# Host names that GitHub's, Azure's and GitLab's shared runners and containers take.
_HOSTED = re.compile(r"fv-az\d+-\d+|runnervm\w+|runner-\w+-project-.*|[0-9a-f]{12}")


def places(runs: Sequence[Run]) -> list[str]:
    """A label for each run: its machine, its environment and, if needed, its variant."""
    passing = _passing(runs)
    labels = [_label(run.machine * (run.machine not in passing), run.environment) for run in runs]
    spelling = {likeness(label): label for label in labels}
    labels = [spelling[likeness(label)] for label in labels]
    together = defaultdict(list)
    for label, run in zip(labels, runs, strict=True):
        together[label, run.commit].append(run)
    split = {label for (label, _), group in together.items() if _collide(group)}
    return [_label(at, run.variant * (at in split)) for at, run in zip(labels, runs, strict=True)]


def _label(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _passing(runs: Sequence[Run]) -> set[str]:
    """Host names that stand for no one machine. As series, each would be a point or two."""
    measured = defaultdict(set)
    for run in runs:
        measured[run.machine].add(run.commit)
    commits = len({run.commit for run in runs})
    passing = set(filter(_HOSTED.fullmatch, measured))
    brief = [own for own in measured.values() if len(own) <= 2 and 2 * len(own) < commits]
    if len(brief) >= 3 and 2 * len(set().union(*brief)) >= commits:
        passing |= {name for name, own in measured.items() if len(own) < min(10, commits / 2)}
    return passing


def _collide(runs: list[Run]) -> bool:
    """Whether two variants have a benchmark in common."""
    if len({run.variant for run in runs}) == 1:
        return False
    owner: dict[int, str] = {}
    return any(
        owner.setdefault(k, run.variant) != run.variant for run in runs for k in run.series.tolist()
    )
