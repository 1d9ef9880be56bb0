"""Installed copies of a commit and of the working tree, built alike."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .tools import CC, output

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".gate"


@dataclass(frozen=True)
class Build:
    """A folder that holds the three packages."""

    folder: Path

    def environment(self, **more: str) -> dict[str, str]:
        """For a process that imports this build, and repeats its work exactly."""
        fixed = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        paths = {"PYTHONPATH": f"{self.folder}{os.pathsep}{ROOT}", "PYTHONSAFEPATH": "1"}
        return {**os.environ, **fixed, **paths, **more}


def install(name: str, fill: Callable[[Path], object], folder: Path) -> Build:
    """Build the sources that `fill` writes to an empty folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        source, target = Path(scratch, "source"), Path(scratch, "target")
        source.mkdir()
        fill(source)
        pip = sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"
        # Debugging information changes no instruction, and is slow to write and to load.
        flags = os.environ | {"CPPFLAGS": f"{os.environ.get('CPPFLAGS', '')} -g0"}
        output(f"build {name}", *pip, "--no-cache-dir", "--target", target, source, env=flags)
        target.rename(folder)  # so that an interrupted build is never taken for a whole one
    return Build(folder)


def copy_tree(destination: Path) -> None:
    """Tracked files and new ones, with their uncommitted edits."""
    listing = "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    for name in output("list the working tree", *listing, cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, destination / name)


def of_commit(commit: str) -> Build:
    """Kept between runs, for as long as the toolchain stays the same."""
    compiler = output("run the C compiler", *CC, "--version")
    packages = output("list the packages", sys.executable, "-m", "pip", "list", "--format=freeze")
    flags = [os.environ.get(name) for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
    key = hashlib.sha256(repr((commit, compiler, packages, flags, sys.version)).encode())
    folder = CACHE / key.hexdigest()[:12]

    def export(source: Path) -> None:
        archive = source.with_suffix(".tar")
        output("export the baseline", "git", "archive", "-o", archive, commit, cwd=ROOT)
        output("unpack the baseline", "tar", "-xf", archive, "-C", source)

    return Build(folder) if folder.is_dir() else install("the baseline", export, folder)


def of_tree() -> Build:
    """The working tree as it is now."""
    return install("the working tree", copy_tree, CACHE / "working-tree")
