"""Where the sources are, and a temporary copy of them for checks that edit them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"
PACKAGES = {"bocpd": ".", "bocpd_kernels": "c_kernels", "bocpd_reference": "reference"}


def python(tree: Path, *arguments: str, timeout: float | None = None):
    path = os.pathsep.join(str(tree / folder) for folder in PACKAGES.values())
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=tree,
        env=os.environ | {"PYTHONPATH": path, "CFLAGS": "-g0"},
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def require(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def copy_sources(tree: Path) -> None:
    built = shutil.ignore_patterns("__pycache__", "*.so", "*.egg-info")
    for folder in ("bocpd", "c_kernels", "reference", "tests", "benchmarks", "docs"):
        shutil.copytree(ROOT / folder, tree / folder, ignore=built)
    for file in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tree)


def build(tree: Path) -> None:
    """Compile, and make sure that it is the copy that Python imports."""
    require(python(tree, "setup.py", "build_ext", "--inplace", "--force"))
    check_imports(tree)


def check_imports(tree: Path) -> None:
    names = ["bocpd_kernels._native", *PACKAGES]
    show = f"import {', '.join(names)}; print({', '.join(f'{n}.__file__' for n in names)})"
    if (found := require(python(tree, "-c", show))).count(str(tree)) != len(names):
        sys.exit(f"Python imports {found.strip()}, and not the copy in {tree}")
