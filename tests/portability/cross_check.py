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
from functools import partial
from pathlib import Path

import numpy as np
from bocpd_kernels import lib

from bocpd import BOCPD
from bocpd.backends.kernel import hazard_table
from bocpd.backends.merging import AUTO, DEFAULT_BUDGET, merging
from bocpd.models import PAIRS
from bocpd.models.intake import Intake
from bocpd.models.native import width_of
from bocpd.parallel import map_or_raise
from bocpd.validation import tolerances
from bocpd.validation.cases import random_cases

EXACT = tolerances.TOLERANCES[tolerances.AGAINST_REFERENCE]
BOUNDED = tolerances.TOLERANCES[tolerances.FAR_FROM_PRIOR]


def build(compiler, folder):
    extension = runpy.run_path("c_kernels/extension.py")
    source = extension["SOURCE"]
    command = [*compiler, *extension["FLAGS"], "-Werror", f"-I{source}"]
    files = [*source.rglob("*.c"), Path(__file__).with_name("driver.c")]
    objects = {file: folder / f"{file.stem}.o" for file in files}
    if any(map_or_raise(lambda f: subprocess.call([*command, "-c", f, "-o", objects[f]]), files)):
        sys.exit(f"{shlex.join(compiler)} does not build the engine cleanly")
    link = [*compiler, "-static", *objects.values(), "-lm", "-o", folder / "driver"]
    subprocess.run(link, check=True)
    return folder / "driver"


def drive(driver, level, case, budget):
    """The change probabilities and the log evidence, as the driver finds them."""
    model, hazard, steps = case.model, case.hazard, len(case.data)
    kernel, intake = model.kernel(), Intake.of(model)
    layout, (records, _) = intake.layout, intake.read(case.data, case.inputs, 0)
    m = merging(model, hazard, AUTO, False)
    table = np.empty(0) if hazard.constant_rate else hazard_table(hazard, steps)
    header = [layout.dim, model.lags, len(kernel.prior), len(kernel.constants)]
    header += [model.partial, layout.width, width_of(records), hazard.constant_rate]
    header += [len(table), steps, m.budget if budget else 0, m.opening, m.tolerance]
    header += [*m.prices[:-1], *(m.prices.roughness or [0] * lib.BOCPD_OCTAVES)]
    numbers = np.concatenate(
        [header, kernel.prior, kernel.constants, layout.usual, table, records], axis=None
    )
    out = subprocess.check_output([*driver, kernel.name, str(level)], input=numbers.tobytes())
    return np.frombuffer(out)[:-1], np.frombuffer(out)[-1]


def worst_errors(driver, levels, cases, budget, backend):
    """One row a level: the change probability's error, and the evidence's, relative if exact."""
    errors = []
    for case in cases:
        true = BOCPD(case.model, case.hazard, max_hypotheses=None, backend=backend)
        expected = true.batch_update(case.data, **case.inputs)
        unit = len(case.data) if budget else max(abs(true.log_evidence), 1)
        found = [drive(driver, level, case, budget) for level in range(len(levels))]
        errors.append(
            [[np.abs(p - expected).max(), abs(e - true.log_evidence) / unit] for p, e in found]
        )
    return np.max(errors, axis=0)


def cases(pair, steps, count):
    """With plain records, where the pair can do without inputs, and then with full ones."""
    return [c for inputs in (False, True) for c in random_cases(pair, steps, count, inputs=inputs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", type=shlex.split, help="such as aarch64-linux-gnu-gcc")
    parser.add_argument("emulator", type=shlex.split, nargs="?", default="", help="qemu-aarch64")
    arguments = parser.parse_args()
    limits = [EXACT["change probability"], EXACT["relative evidence"]]
    limits += [BOUNDED["change probability"], BOUNDED["evidence a step"]]
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        driver = [*arguments.emulator, build(arguments.compiler, Path(folder))]
        levels = subprocess.check_output(driver, text=True).split()
        worst = partial(worst_errors, driver, levels)
        print(f"{'':29} exact: probability, evidence; default: probability, evidence")
        for pair in PAIRS:
            exact = worst(cases(pair, 120, 4), None, "reference")
            bounded = worst(cases(pair, 4 * DEFAULT_BUDGET, 1), AUTO, "c")
            for level, errors in zip(levels, np.hstack([exact, bounded]), strict=True):
                within = bool((errors <= limits).all())
                passed &= within
                print(
                    f"{pair:22} {level:6}",
                    *(f"{e:12.1e}" for e in errors),
                    "" if within else "FAIL",
                )
    return not passed


if __name__ == "__main__":
    sys.exit(main())
