"""`bocpd validate`: its report, and that a fault shows as a breach."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from bocpd_kernels import LEVELS
from typer.testing import CliRunner

import bocpd
from bocpd.cli import app
from bocpd.workbench import validation
from bocpd.workbench.validation import exact, routines, tolerances
from bocpd.workbench.validation.cases import random_cases
from bocpd.workbench.validation.findings import absolute, worst

QUICK = ["validate", "--pair", "bernoulli_beta", "--steps", "600"]


def test_the_command_reports_every_check_at_every_level():
    result = CliRunner().invoke(app, [*QUICK, "--format", "json"])
    assert (result.exit_code, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    assert report["passed"]
    assert {(f["check"], f["quantity"], f["level"]) for f in report["findings"]} >= {
        (check, quantity, level)
        for check, quantities in validation.TOLERANCES.items()
        for quantity in quantities
        for level in LEVELS
    }
    assert {f["subject"] for f in report["findings"]} == {"bernoulli_beta", *routines.ROUTINES}


@pytest.mark.parametrize(
    ("error", "shown", "status"),
    [(0, "0.0e+00 <", 0), (1e-3, "1.0e-03 !", 1), (math.nan, "nan !", 1), (math.inf, "inf !", 1)],
)
def test_a_breach_is_shown_and_fails_the_command(error, shown, status, monkeypatch):
    fine = dict.fromkeys(validation.TOLERANCES[tolerances.FILTERING], 0.0)
    cases = [("first", fine), ("culprit", fine | {"posterior": error}), ("last", fine)]
    report = validation.Validation(
        tuple(worst(tolerances.FILTERING, "x", "y", cases)), 0, 1, "1", "cc"
    )
    monkeypatch.setattr(validation, "validate", lambda *args, **options: report)
    text, data = (CliRunner().invoke(app, ["validate", "--format", f]) for f in ("text", "json"))
    assert text.exit_code == data.exit_code == status
    assert f"{shown} 1e-10" in text.stdout
    assert ("culprit" in text.stdout) == ("FAILED" in text.stdout) == bool(status)
    assert json.loads(data.stdout, parse_constant=pytest.fail)["passed"] == (not status)


def test_a_nan_or_a_wrong_shape_is_no_small_error():
    assert math.isnan(absolute([0, np.nan], [1, 1]))
    assert absolute([1], [1, 1]) == math.inf


def _breached(findings):
    return {finding.level for finding in findings if not finding.passed}


@pytest.mark.parametrize(("part", "levels"), [("kernel", LEVELS), ("reference", ["reference"])])
def test_a_slightly_wrong_backend_is_caught(part, levels, monkeypatch):
    right = getattr(bocpd.PoissonGamma, part)
    monkeypatch.setattr(
        bocpd.PoissonGamma, part, lambda m: right(replace(m, beta0=m.beta0 * (1 + 1e-7)))
    )
    cases = list(random_cases("poisson_gamma", 6, 2))
    assert _breached(exact.against_enumeration("x", cases, LEVELS)) == set(levels)
    assert _breached(exact.against_reference("x", cases, LEVELS)) == set(LEVELS)


@pytest.mark.parametrize("name", routines.ROUTINES)
def test_slightly_wrong_math_is_caught(name, monkeypatch):
    right = routines.vector_math
    monkeypatch.setattr(routines, "vector_math", lambda *args: right(*args) * (1 + 1e-12))
    assert _breached(routines.against_mpmath(name, LEVELS, 20)) == set(LEVELS)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pairs": ["gauss"]}, "gaussian_nig"), ({"steps": 10**7}, "100,000"), ({"seed": -1}, "seed")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        validation.validate(**options)
