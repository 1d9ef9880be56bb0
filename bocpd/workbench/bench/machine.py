"""What a timing depends on, besides the code."""

import os
import platform
import re
import resource
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from bocpd_kernels import COMPILER, simd_level

from .peers import PEERS

_PACKAGES = "bocpd-workbench", "numpy", "scipy", "cffi", *PEERS


def _output(*command: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return None


def _cpu() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return _output("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()


def _commit() -> str | None:
    """Only from a checkout: an installed copy may lie inside some other repository."""
    repository = Path(__file__).parents[3]
    if not (repository / ".git").exists():
        return None
    return _output("git", "-C", str(repository), "describe", "--always", "--dirty", "--abbrev=12")


def peak_bytes() -> int:
    """The most memory that this process has had resident."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@dataclass(frozen=True)
class Platform:
    """Hardware and software. `commit` is `None` outside a checkout."""

    cpu: str
    cores: int | None
    simd: str
    compiler: str
    system: str
    versions: dict[str, str]
    commit: str | None

    @classmethod
    def current(cls) -> "Platform":
        """This one."""
        versions = {"python": platform.python_version()}
        for name in _PACKAGES:
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
        system = f"{platform.system()} {platform.machine()}"
        return cls(_cpu(), os.cpu_count(), simd_level(), COMPILER, system, versions, _commit())

    def __str__(self) -> str:
        return f"{self.cpu}, {self.simd}, {self.compiler}, Python {self.versions['python']}"
