"""Measure again, and rewrite the figures in the README and docs/performance.md."""

import sys

from bocpd_kernels import LEVELS

from bocpd.plumbing.tables import Table
from bocpd.workbench.bench import CASES, BenchReport, BenchSettings, chart, run, tables

from ..gate.builds import ROOT
from ..gate.tools import GateError, require
from . import limit
from .pages import replace_blocks

README, PAGE = ROOT / "README.md", ROOT / "docs" / "performance.md"


def _headline(report: BenchReport) -> str:
    rows = []
    for online, batch in zip(report.rows("online"), report.rows("batch"), strict=True):
        cells = [f"{tables.rate(m.rate)} ({m.ratio.median:.0f}x)" for m in (online, batch)]
        rows.append([CASES[batch.model].label, *cells, f"{batch.error.probability:.1e}"])
    note = (
        "In brackets: the ratio to Fast-BOCPD in the same run. The error is the largest in change "
        f"probability, against the exact filter. One core of: {report.machine}."
    )
    return (
        Table(["model", "online, obs/s", "batch, obs/s", "error"], rows).to_markdown()
        + f"\n\n{note}"
    )


def _machine(report: BenchReport) -> str:
    machine = report.machine
    versions = ", ".join(f"{name} {version}" for name, version in machine.versions.items())
    return (
        f"{machine.cpu}, {machine.cores} cores, {machine.simd}, {machine.system}, "
        f"{machine.compiler}; {versions}; commit `{machine.commit}`."
    )


def main() -> None:
    if "avx2" not in LEVELS:
        raise GateError("the arithmetic limit needs AVX2: use `bocpd bench --peers --scaling` here")
    require("valgrind", "objdump")
    replace_blocks(README.read_text(), {"throughput": ""})  # refuse before the long run
    report = run(
        BenchSettings(peers=True), scaling=True, progress=lambda line: print(line, flush=True)
    )
    print("Counting instructions", flush=True)
    figures = {
        "throughput": tables.throughput(report),
        "ratios": tables.ratios(report),
        "detectors": tables.detectors(report),
        "scaling": tables.scaling(report),
        "cells": limit.table(),
    }
    blocks = {name: table.to_markdown() for name, table in figures.items()}
    for path, own in (
        (PAGE, blocks | {"machine": _machine(report)}),
        (README, {"throughput": _headline(report)}),
    ):
        path.write_text(replace_blocks(path.read_text(), own))
    chart.draw(report).savefig(PAGE.with_suffix(".png"))
    print(tables.as_text(report), figures["cells"], sep="\n\n")


if __name__ == "__main__":
    try:
        main()
    except GateError as error:
        sys.exit(str(error))
