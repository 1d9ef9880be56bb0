"""The software on which a study ran."""

import platform
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from bocpd_kernels import simd_level

_CHECKOUT = Path(__file__).resolve().parents[3]


def _commit(folder: Path) -> str | None:
    """Of the Git checkout that holds `folder`, with `-dirty` if a tracked file has changed."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True, timeout=10
        )
        return done.stdout.strip()
    return None


def _versions() -> dict[str, str]:
    """Of every package that is loaded, which takes in those that the user's methods call."""
    found = {"python": platform.python_version()}
    with suppress(PackageNotFoundError):
        found["bocpd"] = version("bocpd-workbench")
    for name, module in sorted(sys.modules.copy().items()):
        if "." not in name and not name.startswith("_") and name not in sys.stdlib_module_names:
            number = getattr(module, "__dict__", {}).get("__version__")
            found |= {name: number} if isinstance(number, str) else {}
    return found


def environment() -> dict[str, Any]:
    """The time, machine, versions, and the commits of the working folder and of this package."""
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": f"{platform.system()} {platform.machine()}, {simd_level()}",
        "versions": _versions(),
        "commit": _commit(Path()),
        "bocpd_commit": _commit(_CHECKOUT) if (_CHECKOUT / ".git").exists() else None,
    }
