"""A report as text or Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .cases import CASES
from .report import Report
from .throughput import COMPARISONS, ERROR_STEPS
from .timing import Spread


@dataclass(frozen=True)
class Table:
    """Cells of our own text. The first column names the row, and the others align right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def _padded(self) -> list[list[str]]:
        lines = [self.header, *self.rows]
        first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
        rule = ["-" * first, *("-" * width for width in widths)]
        lines.insert(1, rule)
        return [[name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in lines]

    def text(self) -> str:
        """Aligned columns under the title."""
        lines = ["  ".join(cells) for cells in self._padded()]
        return "\n".join([self.title, *lines, self.note]).strip()

    def markdown(self) -> str:
        """The table and its note, without the title."""
        lines = self._padded()
        lines[1][1:] = [rule[:-1] + ":" for rule in lines[1][1:]]
        return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", self.note]).strip()


def rate(spread: Spread) -> str:
    """The median to three significant digits, which is more than a timing has."""
    return f"{float(f'{spread.median:.3g}'):,.0f}"


def _spread(spread: Spread, unit: str = "x") -> str:
    digits = 2 if spread.median < 10 else 1 if spread.median < 30 else 0
    median, low, high = (f"{v:,.{digits}f}" for v in (spread.median, spread.low, spread.high))
    return f"{median}{unit}" + (f" ({low} to {high})" if low != high else "")


def _verdict(met: bool) -> str:
    return "met" if met else "missed"


def throughput(report: Report) -> Table:
    """Each model online and in batch, with its error."""
    rows = []
    for online, batch in zip(report.rows("online"), report.rows("batch"), strict=True):
        case = CASES[batch.model]
        rates = rate(online.rate), rate(batch.rate)
        errors = f"{batch.error.probability:.1e}", f"{batch.error.evidence:.1e}"
        rows.append([case.label, *rates, *errors, f"{case.published:,}" if case.published else "-"])
    steps = report.settings.steps
    return Table(
        f"Observations a second, over {steps:,} steps",
        ["model", "online", "batch", "error", "evidence error", "published"],
        rows,
        f"Errors are against the exact reference on the first {min(steps, ERROR_STEPS):,} steps:\n"
        "the largest in change probability, and that in log evidence a step.\n"
        "Published is Fast-BOCPD's own online figure from another machine, as context only.",
    )


def comparison(report: Report, key: str) -> Table:
    """Each model beside a peer. A ratio is the median of paired samples, with their range."""
    rows = [
        [
            CASES[m.model].label,
            rate(m.rate),
            rate(m.peer_rate),
            _spread(m.ratio),
            f"{m.error.probability:.1e}",
        ]
        for m in report.rows(key)
        if m.ratio and m.peer_rate
    ]
    title, peer = COMPARISONS[key].title, COMPARISONS[key].peer.name
    header = ["model", "obs/s", peer, "ratio (range)", "error"]
    return Table(f"{title}, against {peer} {report.machine.versions[peer]}", header, rows)


def targets(report: Report) -> Table:
    """The lowest and the geometric mean ratio of each comparison, beside their targets."""
    rows = []
    for summary in report.summaries():
        goal = COMPARISONS[summary.comparison]
        mean = f"{goal.geometric_mean}x" if goal.geometric_mean else "-"
        rows.append(
            [
                f"{goal.title}, {goal.peer.name}",
                *(f"{summary.lowest:.1f}x", f"{goal.every_model}x"),
                *(f"{summary.geometric_mean:.1f}x", mean),
                _verdict(summary.met) if summary.models == len(goal.models) else "partial",
            ]
        )
    header = ["comparison", "lowest", "target", "geometric mean", "target", "result"]
    return Table("Ratios beside their targets", header, rows)


def scaling(report: Report) -> Table:
    """The costs at scale, beside their targets."""
    rows = [
        [
            f.what,
            _spread(f.value, f.unit),
            f"at {'least' if f.at_least else 'most'} {f.bound:,}{f.unit}",
            _verdict(f.met),
        ]
        for f in report.scaling
    ]
    return Table("Costs at scale", ["what", "measured (range)", "target", "result"], rows)


def _all(report: Report) -> Iterable[Table]:
    compared = (comparison(report, summary.comparison) for summary in report.summaries())
    tables = throughput(report), *compared, targets(report), scaling(report)
    return (table for table in tables if table.rows)


def as_text(report: Report) -> str:
    """Every table, for a terminal."""
    return "\n\n".join([str(report.machine), *(table.text() for table in _all(report))])


def as_markdown(report: Report) -> str:
    """Every table, each under a heading."""
    sections = (f"### {table.title}\n\n{table.markdown()}" for table in _all(report))
    return "\n\n".join([str(report.machine), *sections])
