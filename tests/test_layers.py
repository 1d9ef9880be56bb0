"""Imports follow the order of the table in docs/architecture.md, and `import bocpd` stays light."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import bocpd

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "architecture.md"
PACKAGES = {"bocpd": ".", "bocpd_kernels": "c_kernels", "bocpd_reference": "reference"}

needs_checkout = pytest.mark.skipif(not PAGE.exists(), reason="needs a checkout")


def imports(package):
    """Each file, with the parts of every name that it imports, in functions too."""
    folder = ROOT / PACKAGES[package] / package
    for file in folder.rglob("*.py"):
        path = file.relative_to(folder)
        parent = ".".join([package, *path.parts[:-1]])
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), parent)
                yield from ((path, [*module.split("."), alias.name]) for alias in node.names)


def layers():
    table = PAGE.read_text(encoding="utf-8").split("| layer | modules |")[1].split("\n\n")[0]
    return re.findall(r"`(\w+)`", table)


@needs_checkout
def test_the_table_lists_each_module_once():
    files = (ROOT / "bocpd").glob("[a-z]*.py")
    folders = (path.parent for path in (ROOT / "bocpd").glob("*/__init__.py"))
    assert sorted(layers()) == sorted(path.stem for path in [*files, *folders])


@needs_checkout
def test_a_module_imports_only_those_listed_before_it():
    rank, upward = layers().index, set()
    for path, (package, *inner) in imports("bocpd"):
        own = path.parts[0].removesuffix(".py")
        target = inner[0] if inner else "workbench"  # bare `import bocpd` reaches this far
        if package == "bocpd" and not own.startswith("__") and rank(target) > rank(own):
            upward.add((path.as_posix(), target))
    assert not upward


@needs_checkout
@pytest.mark.parametrize("package", ["bocpd_kernels", "bocpd_reference"])
def test_the_kernels_and_the_reference_stand_alone(package):
    assert {name[0] for _, name in imports(package)} & PACKAGES.keys() == {package}


def test_importing_loads_no_large_library():
    code = "import sys, bocpd; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "bocpd.filter" in loaded
    assert not loaded & {"matplotlib", "mpmath", "numpy.random", "pandas", "rich", "scipy", "typer"}
    assert "bocpd.defaults.learner" not in loaded


def test_every_exported_name_loads():
    assert [name for name in bocpd.__all__ if not hasattr(bocpd, name)] == []
