"""What the experiments share: their size, their figures' style, and where their findings go.

Under `run.py` the findings go into a page. In a notebook or a plain run they are shown at once.
"""

import io
import os
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase
from typing import TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from bocpd.workbench import Table
from bocpd.workbench.studies.figures import COLOURS as COLOURS
from bocpd.workbench.studies.figures import style as style

T = TypeVar("T")

plt.rcParams.update(
    {
        "figure.constrained_layout.use": True,
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "lines.markersize": 4,
        "pdf.fonttype": 42,  # TrueType, as journals refuse Type 3
    }
)


@dataclass
class Page:
    """A write-up in the making."""

    name: str
    folder: Path
    small: bool
    pdf: bool = False
    blocks: list[str] = field(default_factory=list)


page: Page | None = None


def size(full: T, small: T) -> T:
    """`small` under `run.py --small`, and otherwise `full`."""
    return small if page and page.small else full


def _rewrap(item: re.Match[str]) -> str:
    """Filling in the numbers leaves a list item's lines ragged."""
    words = " ".join(item[0].split())
    return textwrap.fill(words, 100, subsequent_indent="  ", break_on_hyphens=False)


def say(markdown: str) -> None:
    """Report some text."""
    text = re.sub(r"(?m)^- .*(\n  (?! |- ).*)+", _rewrap, textwrap.dedent(markdown).strip())
    (page.blocks.append if page else print)(text)


def show(table: Table) -> None:
    """Report a table."""
    say(table.to_markdown() if page else repr(table))


def claim(holds: object, statement: str) -> None:
    """Stop if the results no longer support a statement. A small run is too noisy to tell."""
    if size(not holds, False):
        raise AssertionError(f"the results do not support this any more: {statement}")


class Skipped(SystemExit):
    """Ends an experiment that lacks its input. Its page stays as it is."""


def skip(remedy: str) -> None:
    """Say that the experiment was skipped, and stop it."""
    print(f"Skipped{f' {page.name}' if page else ''}: {remedy}.", flush=True)
    raise Skipped(0)


def _letter(fig: Figure) -> None:
    """Give each of several panels a letter, before its title. Colour bars and twins get none."""
    places = {
        ax.get_subplotspec(): ax for ax in reversed(fig.axes) if ax.get_label() != "<colorbar>"
    }
    panels = [ax for ax in fig.axes if ax in places.values()]
    letters = [*ascii_lowercase, *(2 * letter for letter in ascii_lowercase)]
    for ax, letter in zip(panels if panels[1:] else [], letters, strict=False):
        title, points = ax.get_title() or ax.get_title("left"), ax.title.get_fontsize()
        ax.set_title("")
        ax.set_title(rf"$\mathbf{{({letter})}}$ {title}", loc="left", fontsize=points)


def folder_of(variable: str) -> Path | None:
    """The folder of data that an environment variable names."""
    return Path(given).expanduser() if (given := os.environ.get(variable)) else None


def well_log_file(turing: Path | None) -> Path | None:
    """The whole well log, in a checkout of the Turing data or beside it."""
    folders = [turing / "datasets" / "well_log", turing.parent] if turing else []
    return next((file for f in folders if (file := f / "well_log.txt").is_file()), None)


def figure(fig: Figure, name: str, caption: str) -> None:
    """Report a figure, as a PNG of 64 colours, and under `run.py --pdf` as a PDF too."""
    _letter(fig)
    if page is None:
        plt.show()
    else:
        file, buffer = f"{page.name[:2]}-{name}.png", io.BytesIO()
        fig.savefig(buffer, format="png", dpi=110)
        image = Image.open(buffer).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
        image.save(page.folder / file, optimize=True)
        if page.pdf:
            fig.savefig((page.folder / file).with_suffix(".pdf"), metadata={"CreationDate": None})
        say(f"![{caption.split('.')[0]}]({file})")
    plt.close(fig)
    say(f"*{caption}*")


def band(ax: Axes, x: object, summary: pd.DataFrame, k: int, label: str) -> None:
    """Series `k`: a line through `mean`, in a band from `low` to `high`."""
    ax.plot(x, summary["mean"], label=label, **style(k))
    ax.fill_between(x, summary["low"], summary["high"], color=COLOURS[k], alpha=0.2, linewidth=0)


def plus_minus(row: pd.Series, spec: str = ".2f") -> str:
    """A summary's mean, with the half-width of its interval."""
    half = row["high"] - row["mean"]
    return f"{row['mean']:{spec.replace('.', 'z.')}} ± {half:{spec.lstrip('+')}}"


def scores_of(summary: pd.DataFrame, *keys: str, metric: str = "f1") -> pd.DataFrame:
    """One metric's rows of a study's summary, indexed by `keys`."""
    return summary[summary["metric"] == metric].set_index(list(keys)).sort_index()


def words(name: str) -> str:
    """A code name, for a label."""
    return name.replace("_", " ")


def listing(items: object) -> str:
    """`a, b and c`, or `none`."""
    *rest, last = [*map(str, items)] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last
