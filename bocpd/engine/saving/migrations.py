"""Brings what older versions saved, or pickled, to the current format."""

from typing import Any

import numpy as np

from ...plumbing.checks import check_numbers

VERSION = 2


def _stream_of_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """A detector with no filter kept its latest steps, and learns from them at its next one."""
    origin, reported, *_ = map(int, check_numbers("numbers", state["numbers"], 0, 2**52, 4))
    values = np.concatenate([state["recent"], state["backlog"]])
    steps = origin + int(state.get("vector", [0])[0]) + len(state["backlog"])
    first = steps - len(values)
    # It did not note where earlier segments began, so the monitors would take those for ordinary.
    since = max(origin, first)
    schedule = {"starts": [origin] * (origin > first), "since": since, "reported": reported}
    return {"first": first, "values": values, "habits": [], "schedule": schedule}


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """The reference's state had today's names. C saved only its vector, in layout 1."""
    if "backlog" in saved["state"]:
        return saved | {"state": _stream_of_version_1(saved["state"]), "clock": {}}
    state = {"cache.1" if key == "vector" else key: v for key, v in saved["state"].items()}
    return saved | {"state": state, "clock": {}}


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """What `__getstate__` gave in any version, as it gives it now, less its `format`."""
    rest = dict(saved)
    version = rest.pop("format", 1)
    if version not in range(1, VERSION + 1):
        raise ValueError(f"the state has format version {version!r}: upgrade bocpd-workbench")
    return _from_version_1(rest) if version == 1 else rest
