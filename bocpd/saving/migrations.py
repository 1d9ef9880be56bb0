"""Brings what older versions saved, or pickled, to the current format."""

import math
from typing import Any

from ..checks import check_numbers
from ..hazard import ConstantHazard
from ..models import GaussianNIG, StudentTNG

VERSION = 2


def _calibration_of_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 saved a level and a noise, and made the rest from the constants that stand here."""
    level, noise, rounded = check_numbers("calibration", state["calibration"], -1e101, 1e101, 3)
    unit = max(abs(noise), math.ulp(level), 1e-99)
    if rounded or not noise:
        model: Any = GaussianNIG(level, 0.01, 1e9, min(1e9 * unit**2, 1e200))
    else:
        model = StudentTNG(level, 0.01, 1.0, min(unit**2, 1e200), 8.0)
    hazard = ConstantHazard(250.0 ** min(float(state["numbers"][3]), 400 / math.log(250)))
    return {
        "level": level,
        "noise": abs(noise),
        "reach": 7 * unit,
        "model": model,
        "hazard": hazard,
    }


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """The reference's state had today's names. C saved only its vector, in layout 1."""
    state = {"cache.1" if key == "vector" else key: v for key, v in saved["state"].items()}
    if "calibration" in state:
        state["calibration"] = _calibration_of_version_1(state)
    return saved | {"state": state, "clock": {}}


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """What `__getstate__` gave in any version, as it gives it now, less its `format`."""
    rest = dict(saved)
    version = rest.pop("format", 1)
    if version not in range(1, VERSION + 1):
        raise ValueError(f"the state has format version {version!r}: upgrade bocpd-workbench")
    return _from_version_1(rest) if version == 1 else rest
