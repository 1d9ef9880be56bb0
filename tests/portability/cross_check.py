"""Build the engine with a given compiler under -Werror, and check every pair at every level.

Exact mode is held to the NumPy reference, and the default budget to the exact filter.
Run it from the project's root.
"""

import argparse
import runpy
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import bochs
import numpy as np
from bocpd_kernels import lib

from bocpd import BOCPD
from bocpd.engine.backends.kernel import hazard_table
from bocpd.engine.backends.merging import AUTO, DEFAULT_BUDGET, merging
from bocpd.engine.models.intake import Intake
from bocpd.engine.models.native import width_of
from bocpd.models import PAIRS
from bocpd.plumbing.parallel import map_or_raise
from bocpd.workbench.validation import tolerances
from bocpd.workbench.validation.cases import random_cases

EXACT = tolerances.TOLERANCES[tolerances.AGAINST_REFERENCE]
BOUNDED = tolerances.TOLERANCES[tolerances.FAR_FROM_PRIOR]


def build(compiler, folder):
    extension = runpy.run_path("c_kernels/extension.py")
    source = extension["SOURCE"]
    command = [*compiler, *extension["FLAGS"], "-Werror", f"-I{source}"]
    files = [*source.rglob("*.c"), Path(__file__).with_name("driver.c")]
    objects = {file: folder / f"{file.parent.name}-{file.stem}.o" for file in files}
    if any(map_or_raise(lambda f: subprocess.call([*command, "-c", f, "-o", objects[f]]), files)):
        sys.exit(f"{shlex.join(compiler)} does not build the engine cleanly")
    link = [*compiler, "-static", *objects.values(), "-lm", "-o", folder / "driver"]
    subprocess.run(link, check=True)
    return folder / "driver"


def job(case, budget):
    """The pair, and what the driver reads."""
    model, hazard, steps = case.model, case.hazard, len(case.data)
    kernel, intake = model.kernel(), Intake.of(model)
    layout, (records, _) = intake.layout, intake.read(case.data, case.inputs, 0)
    m = merging(model, hazard, AUTO)
    table = np.empty(0) if hazard.constant_rate else hazard_table(hazard, steps)
    header = [layout.dim, model.lags, len(kernel.prior), len(kernel.constants)]
    header += [model.partial, layout.width, width_of(records), hazard.constant_rate]
    header += [len(table), steps, m.budget if budget else 0, m.opening, m.tolerance]
    header += [*m.prices[:-1], *(m.prices[-1] or [0] * lib.BOCPD_OCTAVES)]
    numbers = np.concatenate(
        [header, kernel.prior, kernel.constants, layout.usual, table, records], axis=None
    )
    return kernel.name, numbers.tobytes()


def errors(case, budget, outputs):
    """One row a level: the change probability's error, and the evidence's, relative if exact."""
    backend = "c" if budget else "reference"
    true = BOCPD(case.model, case.hazard, max_hypotheses=None, backend=backend)
    expected = true.batch_update(case.data, **case.inputs)
    unit = len(case.data) if budget else max(abs(true.log_evidence), 1)
    found = map(np.frombuffer, outputs)
    return [[np.abs(p[:-1] - expected).max(), abs(p[-1] - true.log_evidence) / unit] for p in found]


def execute(compiler, emulator, jobs):
    """For each level's name, the driver's output for each job."""
    with tempfile.TemporaryDirectory() as folder:
        driver = build(compiler, Path(folder))
        if emulator == ["bochs"]:
            return {"avx512": bochs.run_all(driver, jobs, Path(folder))}
        command = [*emulator, driver]
        return {
            name: [subprocess.check_output([*command, p, str(level)], input=x) for p, x in jobs]
            for level, name in enumerate(subprocess.check_output(command, text=True).split())
        }


def cases(pair, steps, count):
    """With plain records, where the pair can do without inputs, and then with full ones."""
    return [c for inputs in (False, True) for c in random_cases(pair, steps, count, inputs=inputs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", type=shlex.split, help="such as aarch64-linux-gnu-gcc")
    parser.add_argument(
        "emulator", type=shlex.split, nargs="?", default="", help="qemu-aarch64, or bochs"
    )
    arguments = parser.parse_args()
    limits = [EXACT["change probability"], EXACT["relative evidence"]]
    limits += [BOUNDED["change probability"], BOUNDED["evidence a step"]]
    work = [
        (pair, case, budget)
        for pair in PAIRS
        for budget, steps, count in ((None, 120, 4), (AUTO, 4 * DEFAULT_BUDGET, 1))
        for case in cases(pair, steps, count)
    ]
    outputs = execute(arguments.compiler, arguments.emulator, [job(*each[1:]) for each in work])
    found, passed = defaultdict(list), True
    for (pair, case, budget), *own in zip(work, *outputs.values(), strict=True):
        found[pair, budget].append(errors(case, budget, own))
    print(f"{'':29} exact: probability, evidence; default: probability, evidence")
    for pair in PAIRS:
        worst = np.hstack([np.max(found[pair, budget], axis=0) for budget in (None, AUTO)])
        for level, row in zip(outputs, worst, strict=True):
            passed &= (within := bool((row <= limits).all()))
            print(f"{pair:22} {level:6}", *(f"{e:12.1e}" for e in row), "" if within else "FAIL")
    return not passed


if __name__ == "__main__":
    sys.exit(main())
