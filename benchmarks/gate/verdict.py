"""From measurements to a decision."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from bocpd.plumbing.tables import Table

from ..suites.calls import BENCHMARKS
from . import measure
from .builds import Build
from .measure import COUNTED_LEVEL, TIME_LIMIT, Counts
from .tools import GateError

INSTRUCTION_LIMIT = 1.02
TIME_TRIALS = 4

GATED = [name for name, benchmark in BENCHMARKS.items() if benchmark.gated]

Timer = Callable[[Sequence[str]], Mapping[str, float]]


@dataclass(frozen=True)
class Outcome:
    """One benchmark. A count is `None` where that build could not run it."""

    name: str
    before: int | None
    after: int | None
    time: float | None = None
    reason: str = ""

    @property
    def instructions(self) -> float | None:
        """The working tree's count over the baseline's."""
        return self.after / self.before if self.after and self.before else None

    @property
    def verdict(self) -> str:
        """In capitals if it fails the gate."""
        if not self.after:
            return "BROKEN"
        if self.instructions is None or self.time is None:
            return "new"
        if self.instructions > INSTRUCTION_LIMIT:
            return "MORE WORK"
        if self.time > TIME_LIMIT:
            return "SLOWER"
        return "less work" if self.instructions < 1 / INSTRUCTION_LIMIT else "ok"

    @property
    def failed(self) -> bool:
        """Whether it fails the gate."""
        return self.verdict.isupper()


def confirmed_times(timer: Timer, names: Sequence[str]) -> dict[str, float]:
    """Time again whatever is over the limit. A regression stays over; noise does not."""
    ratios = dict(timer(names))
    for _ in range(TIME_TRIALS - 1):
        if suspects := [name for name in names if ratios[name] > TIME_LIMIT]:
            ratios |= timer(suspects)
    return ratios


def judge(names: Sequence[str], before: Counts, after: Counts, timer: Timer) -> list[Outcome]:
    """A row for each name."""
    old, new = before.instructions(), after.instructions()
    reasons = before.failures | after.failures
    if not old:
        listing = "\n".join(f"{name}: {reason}" for name, reason in before.failures.items())
        raise GateError(f"the baseline ran no benchmark, so name a later one:\n{listing}")
    times = confirmed_times(timer, [name for name in names if name in old and name in new])
    return [Outcome(n, old.get(n), new.get(n), times.get(n), reasons.get(n, "")) for n in names]


def compare(before: Build, after: Build, names: Sequence[str] = GATED) -> list[Outcome]:
    """Count both builds at once, since counts ignore load, and then time them in turn."""
    with ThreadPoolExecutor(2) as pool:
        old, new = pool.map(partial(measure.count, names=names), (before, after))
    return judge(names, old, new, partial(measure.time_ratios, before, after))


def percent(ratio: float | None, digits: int = 1) -> str:
    """A ratio as a change."""
    return "" if ratio is None else f"{ratio - 1:+.{digits}%}"


_TITLE = (
    f"Instructions at {COUNTED_LEVEL} (limit {percent(INSTRUCTION_LIMIT)}) "
    f"and CPU time (limit {percent(TIME_LIMIT)})"
)


def _table(rows: Sequence[Outcome]) -> Table:
    """With a note for each benchmark that could not run."""
    cells = [
        [
            row.name,
            *(f"{count:,}" if count else "" for count in (row.before, row.after)),
            *(percent(row.instructions), percent(row.time), row.verdict),
        ]
        for row in rows
    ]
    header = ["benchmark", "baseline", "working tree", "instructions", "time", "verdict"]
    return Table(header, cells, [f"{r.name} ({r.verdict}): {r.reason}" for r in rows if r.reason])


def report(rows: Sequence[Outcome]) -> str:
    """The table and the decision."""
    failed = ", ".join(row.name for row in rows if row.failed)
    decision = f"The gate failed: {failed}" if failed else "The gate passed."
    return "\n".join([_TITLE, str(_table(rows)), "", decision])


def summary(rows: Sequence[Outcome], baseline: str) -> str:
    """Markdown: the decision, then what changed, failures first, and the rest folded away."""
    changed = sorted((row for row in rows if row.verdict != "ok"), key=lambda row: not row.failed)
    same = [row for row in rows if row.verdict == "ok"]
    failed = sum(row.failed for row in rows)
    parts = [
        f"## The gate failed on {failed} of {len(rows)}" if failed else "## The gate passed",
        f"{_TITLE}, against {baseline[:12]}.",
    ]
    if changed:
        parts.append(_table(changed).to_markdown())
    if same:
        heading = f"<details><summary>{len(same)} within the limits</summary>"
        parts += [heading, _table(same).to_markdown(), "</details>"]
    return "\n\n".join(parts) + "\n"
