"""Measure again the manual's tables of accuracy, errors and reading speed."""

import argparse
from collections.abc import Callable

from bocpd.plumbing.tables import Table
from bocpd.validation import TOLERANCES, validate

from ..gate.builds import ROOT
from ..tuning import prices
from . import accuracy, reading
from .pages import replace_blocks


def errors() -> Table:
    """The worst of each, over all pairs, routines and levels."""
    findings, rows = validate().findings, []
    for check, tolerances in TOLERANCES.items():
        for k, (quantity, tolerance) in enumerate(tolerances.items()):
            worst = max(f.error for f in findings if (f.check, f.quantity) == (check, quantity))
            rows.append([check * (not k), quantity, f"{worst:.1e}", f"{tolerance:.0e}"])
    return Table(["check", "quantity", "worst", "tolerance"], rows)


PAGES: dict[str, dict[str, Callable[[], Table]]] = {
    "defaults": {
        "sensitivity": accuracy.sensitivity,
        "offline": accuracy.offline,
        "stream": accuracy.stream,
    },
    "results": {"intervals": accuracy.intervals},
    "files": {"speed": reading.table},
    "validation": {"errors": errors, "breaches": prices.check},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.figures", description=__doc__)
    parser.add_argument("--page", action="append", choices=PAGES, help="by default, all of them")
    for name in parser.parse_args().page or PAGES:
        print(f"Measuring for docs/{name}.md", flush=True)
        blocks = {key: measure().to_markdown() for key, measure in PAGES[name].items()}
        path = ROOT / "docs" / f"{name}.md"
        path.write_text(replace_blocks(path.read_text(), blocks))


if __name__ == "__main__":
    main()
