"""Runs the experiments, and writes them up in docs/experiments/."""

import argparse
import re
import tempfile
import time
from pathlib import Path

import jupytext
import matplotlib
import report

HERE = Path(__file__).resolve().parent
SCRIPTS = sorted(HERE.glob("[0-9][0-9]_*.py"))
DOCS = HERE.parent / "docs" / "experiments"


def write_up(script: Path, folder: Path, small: bool, pdf: bool) -> None:
    """Run a script's cells in order. Its page is its Markdown cells and what its code reports."""
    report.page = page = report.Page(script.stem, folder, small, pdf)
    namespace = {"__name__": "__main__", "__file__": str(script)}
    source = script.read_text(encoding="utf-8")
    for cell in jupytext.reads(source, "py:percent").cells:
        if cell.cell_type == "markdown":
            page.blocks.append(cell.source)
        elif cell.cell_type == "code":
            above = source.count("\n", 0, max(source.find(cell.source), 0))  # for tracebacks
            exec(compile("\n" * above + cell.source, script, "exec"), namespace)
    report.say(f"Generated from `experiments/{script.name}` by `make experiments`.")
    (folder / f"{script.stem}.md").write_text("\n\n".join(page.blocks) + "\n", encoding="utf-8")


def write_index(folder: Path) -> None:
    """List each page by its title and the paragraph under it, which asks its question."""
    lines = [
        "# Experiments",
        "",
        "Each page is generated from a [jupytext](https://jupytext.readthedocs.io) script in",
        "`experiments/`, which also opens as a notebook. `make experiments` runs them all, and",
        "`python experiments/run.py 03` runs one. Seeds are fixed, so only timings vary.",
        "`--pdf` also writes each figure as a PDF, and `--output FOLDER` says where.",
        "",
        "Each conclusion is also tried on other settings, such as smaller shifts or a tuned",
        "hazard, and says where it stops holding. A run fails if its results no longer support",
        "its text.",
        "",
        "| experiment | question |",
        "| --- | --- |",
    ]
    for file in sorted(folder.glob("[0-9][0-9]_*.md")):
        title, *blocks = re.split(r"\n{2,}", file.read_text(encoding="utf-8"))
        question = " ".join(next(b for b in blocks if not b.startswith("#")).split())
        lines.append(f"| [{title.lstrip('# ')}]({file.name}) | {question} |")
    (folder / "index.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the scripts' names, such as 03 or delay")
    parser.add_argument("--small", action="store_true", help="a quick run, into a temporary folder")
    parser.add_argument("--output", type=Path, help="write the pages to this folder instead")
    parser.add_argument("--pdf", action="store_true", help="also write each figure as a PDF")
    args = parser.parse_args()
    parts = [Path(name).stem for name in args.names]
    for part in parts:
        if not any(part in script.stem for script in SCRIPTS):
            parser.error(f"no experiment matches {part!r}: choose from {[s.stem for s in SCRIPTS]}")

    matplotlib.use("Agg")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.output or (Path(scratch) if args.small else DOCS)
        folder.mkdir(parents=True, exist_ok=True)
        for script in SCRIPTS:
            if not parts or any(part in script.stem for part in parts):
                began = time.perf_counter()
                try:
                    write_up(script, folder, args.small, args.pdf)
                except report.Skipped:
                    continue
                print(f"{script.stem}: {time.perf_counter() - began:.1f} s", flush=True)
        write_index(folder)


if __name__ == "__main__":
    main()
