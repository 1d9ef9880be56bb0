"""The throughput table as bars."""

import numpy as np
from matplotlib.figure import Figure

from .cases import CASES
from .report import BenchReport
from .throughput import COMPARISONS


def draw(report: BenchReport) -> Figure:
    """Observations a second, online and in batch, beside the peer's if it ran."""
    models = report.settings.models
    figure = Figure(figsize=(10, 1.7 + 0.45 * len(models)), dpi=110, layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, key in zip(panels, ("online", "batch"), strict=True):
        rows = report.rows(key)
        height = 0.4 if any(m.ratio for m in rows) else 0.7
        places = np.arange(len(rows)) + (height - 0.7) * 2 / 3
        ours = axes.barh(places, [m.rate.median for m in rows], height, color="#0072b2")
        ours.set_label("bocpd")
        labels = [
            f"{m.rate.median / 1e6:.2f} M" + (f", {m.ratio.median:.0f}x" if m.ratio else "")
            for m in rows
        ]
        axes.bar_label(ours, labels, padding=3, fontsize=9)
        theirs = {
            y + height: m.peer_rate.median for y, m in zip(places, rows, strict=True) if m.peer_rate
        }
        if theirs:
            name = COMPARISONS[key].peer.name
            axes.barh(list(theirs), list(theirs.values()), height, color="#e69f00", label=name)
        axes.set(title=COMPARISONS[key].title, xscale="log", xlabel="observations a second")
        axes.spines[["top", "right"]].set_visible(False)
    rates = [r.median for m in report.measurements for r in (m.rate, m.peer_rate) if r]
    panels[0].set_xlim(10 ** np.floor(np.log10(min(rates) / 1.5)), 10 * max(rates))
    panels[0].set_yticks(range(len(models)), [CASES[name].label for name in models])
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(str(report.machine), fontsize=10, parse_math=False)
    return figure
