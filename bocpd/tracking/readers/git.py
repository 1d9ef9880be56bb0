"""What a git repository knows of a history's commits."""

import subprocess
from pathlib import Path


def ask(repository: Path, *arguments: str, given: str = "") -> str | None:
    """What git prints, or None if it fails or is not installed."""
    command = ["git", "-C", str(repository), *arguments]
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError:
        return None
    return None if done.returncode else done.stdout


def resolve(repository: Path, name: str) -> str | None:
    """The full name of the commit that a prefix, tag or branch stands for."""
    found = ask(repository, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    return found and found.strip()
