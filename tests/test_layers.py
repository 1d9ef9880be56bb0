"""The package's shape: the order of docs/architecture.md, its names, and a light import."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from operator import attrgetter
from pathlib import Path

import pytest
from trees import PACKAGES, ROOT

import bocpd

PAGE = ROOT / "docs" / "architecture.md"

needs_checkout = pytest.mark.skipif(not PAGE.exists(), reason="needs a checkout")


def nodes(node, lazy):
    """All below `node`; with no `lazy`, less a package's list of what loads on first use."""
    yield node
    typing = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if typing and node.orelse and not lazy else ast.iter_child_nodes(node):
        yield from nodes(child, lazy)


def imports(package, lazy=True):
    """Each file, with the parts of every name that it imports, in functions too."""
    folder = ROOT / PACKAGES[package] / package
    for file in folder.rglob("*.py"):
        path = file.relative_to(folder)
        parent = ".".join([package, *path.parts[:-1]])
        for node in nodes(ast.parse(file.read_text(encoding="utf-8")), lazy):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), parent)
                yield from ((path, [*module.split("."), alias.name]) for alias in node.names)


def layers():
    """In order, `(folder, module)` for each module that the table lists, or else `(folder,)`."""
    table = PAGE.read_text(encoding="utf-8").split("| folder | job | modules |")[1].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", row) for row in table.splitlines()[2:]]
    return [part for top, *inner in rows for part in [(top, name) for name in inner] or [(top,)]]


def members(folder):
    return [p.stem for p in [*folder.glob("[a-z]*.py"), *folder.glob("*/")] if p.stem[0] != "_"]


@needs_checkout
def test_the_table_lists_each_module_once():
    listed = layers()
    folders = {path.parent.name for path in (ROOT / "bocpd").glob("*/__init__.py")}
    whole = [(top,) for top in folders if (top,) in listed]
    parts = [
        (top, n) for top in folders if (top,) not in listed for n in members(ROOT / "bocpd" / top)
    ]
    assert sorted(listed) == sorted(whole + parts)


@needs_checkout
def test_a_module_imports_only_those_listed_before_it():
    listed, upward = layers(), set()

    def rank(parts):
        """A folder as a whole comes with its last module. Bare `import bocpd` reaches `bench`."""
        parts = tuple(part.removesuffix(".py") for part in parts or ("workbench", "bench"))
        if parts[:2] in listed:
            return listed.index(parts[:2])
        return max(k for k, entry in enumerate(listed) if entry[0] == parts[0])

    for path, (package, *inner) in imports("bocpd"):
        if package == "bocpd" and len(path.parts) > 1 and rank(inner) > rank(path.parts):
            upward.add((path.as_posix(), *inner))
    assert not upward


@needs_checkout
@pytest.mark.parametrize("package", ["bocpd_kernels", "bocpd_reference"])
def test_the_kernels_and_the_reference_stand_alone(package):
    assert {name[0] for _, name in imports(package)} & PACKAGES.keys() == {package}


@needs_checkout
@pytest.mark.parametrize("package", PACKAGES)
def test_no_imports_go_round_in_a_circle(package):
    folder, needs = ROOT / PACKAGES[package] / package, defaultdict(set)
    for path, (top, *inner) in imports(package, lazy=False):
        if top == package:
            names = ["/".join(inner[:k]) or "." for k in range(len(inner), -1, -1)]
            files = (Path(name + end) for name in names for end in ("/__init__.py", ".py"))
            needs[path] |= {next(file for file in files if (folder / file).is_file())} - {path}
    TopologicalSorter(needs).prepare()  # which raises, and names the circle


@needs_checkout
def test_no_name_belongs_to_two_classes():
    """The reference's twins are outside this, and so are asv's classes, which name its results."""
    homes = defaultdict(list)
    for file in [*ROOT.glob("bocpd/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]:
        if file.parent.name != "suites":
            for name in re.findall(r"^class (\w+)", file.read_text(encoding="utf-8"), re.MULTILINE):
                homes[name].append(str(file.relative_to(ROOT)))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_importing_loads_no_large_library():
    code = "import sys, bocpd; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "bocpd.engine.filter" in loaded
    assert not loaded & {"matplotlib", "mpmath", "numpy.random", "pandas", "rich", "scipy", "typer"}
    assert "bocpd.answers.defaults.learner" not in loaded


def test_every_exported_name_loads():
    assert [name for name in bocpd.__all__ if not hasattr(bocpd, name)] == []


@pytest.mark.parametrize(
    "path",
    [
        "metrics.detection_delay",
        "models.PAIRS",
        "models.GaussianNIG",
        "models.base.KernelModel",
        "models.poisson_gamma.COUNTS",
        "observations.Support",
        "plots.plot_segments",
        "reading.read_series",
        "regimes.mean_shift",
        "saving.Saveable",
        "steps.EXPOSURE",
        "tracking.Report",
        "validation.validate",
        "workbench.Study",
    ],
)
def test_a_documented_path_works_by_attribute_and_by_import(path):
    found, (module, _, name) = attrgetter(path)(bocpd), path.rpartition(".")
    assert getattr(import_module(f"bocpd.{module}"), name) is found
