"""A report as text or Markdown."""

from ...plumbing.tables import Table
from .cases import CASES
from .detectors import MARGIN, MAX_DELAY, MOST_STEPS
from .peers import FAST
from .report import BenchReport
from .throughput import COMPARISONS, ERROR_STEPS
from .timing import Spread


def rate(spread: Spread) -> str:
    """The median to three significant digits, which is more than a timing has."""
    return f"{float(f'{spread.median:.3g}'):,.0f}"


def _spread(spread: Spread, unit: str = "x") -> str:
    digits = 2 if spread.median < 10 else 1 if spread.median < 30 else 0
    median, low, high = (f"{v:,.{digits}f}" for v in (spread.median, spread.low, spread.high))
    return f"{median}{unit}" + (f" ({low} to {high})" if low != high else "")


def throughput(report: BenchReport) -> Table:
    """Each model online and in batch, with its error."""
    rows = []
    for online, batch in zip(report.rows("online"), report.rows("batch"), strict=True):
        case = CASES[batch.model]
        rates = rate(online.rate), rate(batch.rate)
        errors = f"{batch.error.probability:.1e}", f"{batch.error.evidence:.1e}"
        rows.append([case.label, *rates, *errors, f"{case.published:,}" if case.published else ""])
    steps = min(report.settings.steps, ERROR_STEPS)
    notes = [
        f"Errors are against the exact reference, on the first {steps:,} steps.",
        "They are the largest in change probability, and that in log evidence a step.",
        "Published: Fast-BOCPD's own online figure from another machine, as context only.",
    ]
    return Table(["model", "online", "batch", "error", "evidence error", "published"], rows, notes)


def comparison(report: BenchReport, key: str) -> Table:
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
    return Table(["model", "obs/s", COMPARISONS[key].peer.name, "ratio (range)", "error"], rows)


def summary(report: BenchReport) -> Table:
    """The lowest and the geometric mean ratio of each comparison."""
    rows = []
    for each in report.summaries():
        way = COMPARISONS[each.comparison]
        ratios = f"{each.lowest:.0f}x", f"{each.geometric_mean:.0f}x"
        rows.append([f"{way.title}, {way.peer.name}", str(each.models), *ratios])
    return Table(["comparison", "models", "lowest", "geometric mean"], rows)


def ratios(report: BenchReport) -> Table:
    """Each model's ratios to Fast-BOCPD side by side, with the other peers in notes."""
    found = {
        key: {CASES[m.model].label: _spread(m.ratio) for m in report.rows(key) if m.ratio}
        for key in COMPARISONS
    }
    means = {each.comparison: f"{each.geometric_mean:.0f}x" for each in report.summaries()}
    keys = [key for key in means if COMPARISONS[key].peer is FAST]
    rows = [[label, *(found[key][label] for key in keys)] for label in found["batch"]]
    notes = [
        f"{way.title}, against {way.peer.name}: {ratio}."
        for key, way in COMPARISONS.items()
        if key not in keys
        for ratio in found[key].values()
    ]
    header = ["model", *(COMPARISONS[key].title.lower() for key in keys)]
    return Table(header, [*rows, ["geometric mean", *(means[key] for key in keys)]], notes)


def detectors(report: BenchReport) -> Table:
    """The defaults and other methods, with what each finds."""
    rows = []
    for d in report.detections:
        counts = f"{d.found} of {d.changes}", str(d.false)
        delay = "" if d.delay is None else f"{d.delay:.0f}"
        rows.append([d.series, d.method, rate(d.rate), *counts, delay])
    notes = [
        f"Each series has {min(report.settings.steps, MOST_STEPS):,} steps of Normal noise.",
        f"Found: placed within {MARGIN} steps, or for a stream an alarm within {MAX_DELAY}.",
        "PELT is KernelCPD with the linear kernel and a penalty of 3 ln n noise variances. ADWIN "
        "has its defaults. Both look for changes of mean only.",
    ]
    return Table(["series", "method", "obs/s", "found", "false", "delay"], rows, notes)


def scaling(report: BenchReport) -> Table:
    """The costs at scale."""
    rows = [[f.what, _spread(f.value, f.unit)] for f in report.scaling]
    return Table(["what", "measured (range)"], rows)


def _titled(report: BenchReport) -> dict[str, Table]:
    tables = {f"Observations a second, over {report.settings.steps:,} steps": throughput(report)}
    for key, way in COMPARISONS.items():
        tables[f"{way.title}, against {way.peer.name}"] = comparison(report, key)
    tables |= {
        "Ratios over the models": summary(report),
        "The defaults beside other methods": detectors(report),
        "Costs at scale": scaling(report),
    }
    return {title: table for title, table in tables.items() if table.rows}


def as_text(report: BenchReport) -> str:
    """Every table, for a terminal."""
    sections = (f"{title}\n{table}" for title, table in _titled(report).items())
    return "\n\n".join([str(report.machine), *sections])


def as_markdown(report: BenchReport) -> str:
    """Every table, each under a heading."""
    sections = (f"### {title}\n\n{table.to_markdown()}" for title, table in _titled(report).items())
    return "\n\n".join([str(report.machine), *sections])
