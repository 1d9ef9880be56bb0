"""Other programs, and what to say when they fail."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

CC = shlex.split(os.environ.get("CC") or "cc")


class GateError(Exception):
    """The comparison could not be made. That is never a pass."""


def require(*programs: str) -> None:
    """Refuse to start without these."""
    if missing := [program for program in programs if not shutil.which(program)]:
        raise GateError(f"{', '.join(missing)} not found: install it, or put it on PATH")


def output(purpose: str, *command: str | Path, **options: Any) -> str:
    """What a command prints, if it succeeds."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        tail = "\n".join((done.stdout + done.stderr).splitlines()[-30:])
        raise GateError(f"could not {purpose} (status {done.returncode}):\n{tail}")
    return done.stdout


def git(repository: Path, *arguments: str, **options: Any) -> str:
    """What git prints, if it succeeds."""
    command = "git", "-C", repository, *arguments
    return output(f"run git {' '.join(arguments)}", *command, **options).strip()


def shared_library(source: Path, folder: Path) -> Path:
    """Compile one C file for ctypes."""
    library = folder / f"{source.stem}.so"
    output(f"compile {source.name}", *CC, "-O2", "-shared", "-fPIC", source, "-o", library)
    return library
