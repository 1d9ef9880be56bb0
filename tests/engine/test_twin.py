"""The reference is only the twin: ordinary use never loads it, and few files name it."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import bocpd

PACKAGE = Path(bocpd.__file__).parent

ORDINARY = """
import pickle, sys
import numpy as np, pandas as pd
import bocpd
from bocpd.engine.backends.outlook import with_law
from bocpd.models import PAIRS

rng, hazard = np.random.default_rng(0), bocpd.ConstantHazard(50)
for make in PAIRS.values():
    if not with_law(model := make(rng), "c"):  # its forecasts and curves are the twin's
        continue
    own = {each.name: np.ones((1, each.width)) for each in model.layout().own if not each.default}
    every = {name: row.repeat(40, axis=0) for name, row in own.items()}
    data = model.draw_segment(rng, 40, np.empty(0), **every)
    f = bocpd.BOCPD(model, hazard)
    f.batch_predict(data, [0.5], **every)
    forecast = pickle.loads(pickle.dumps(f)).predict(**own)
    forecast.interval(), forecast.logpdf(data[-1]), model.posterior(data, **every)
    bocpd.OnlineChangeDetector(f).batch_update(data, **every)
    found = bocpd.detect(data, model, hazard, **every)
    found.changes, found.curve(), found.sample(2), found.change_counts

x = rng.normal(np.repeat([100, 120], 150))
found = bocpd.detect(x)
assert len(found.changes) and len(found.curve()) and bocpd.OnlineChangeDetector().batch_update(x)
bocpd.detect_many([x, x])
bocpd.track(pd.DataFrame({"benchmark": "a", "commit": range(300), "value": x}))
assert "bocpd_reference" not in sys.modules
bocpd.BOCPD(model, hazard, backend="reference")
assert "bocpd_reference" in sys.modules
"""


def test_ordinary_use_does_not_load_the_reference():
    subprocess.run([sys.executable, "-c", ORDINARY], check=True)


def imported(node, parent):
    """What runs under `node` imports, but for its `reference()` hooks."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), parent)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif getattr(node, "name", "") != "reference":
        typing = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        for child in node.orelse if typing else ast.iter_child_nodes(node):
            yield from imported(child, parent)


def imports():
    found = {}
    for file in PACKAGE.rglob("*.py"):
        *folders, name = file.relative_to(PACKAGE.parent).with_suffix("").parts
        tree, parent = ast.parse(file.read_text(encoding="utf-8")), ".".join(folders)
        found[f"{parent}.{name}".removesuffix(".__init__")] = set(imported(tree, parent))
    return found


def test_few_modules_import_the_reference():
    users = {
        module
        for module, names in imports().items()
        if any(name.startswith("bocpd_reference") for name in names)
    }
    own = "backends.hosted", "backends.reference", "backends.twin", "models.custom"
    checks = "bocpd.workbench.checking", "bocpd.workbench.validation"
    assert {m for m in users if not m.startswith(checks)} == {f"bocpd.engine.{m}" for m in own}


def test_the_engine_has_no_import_circle():
    engine = {m: names for m, names in imports().items() if m.startswith("bocpd.engine")}
    graph = {
        module: {name if name in engine else name.rpartition(".")[0] for name in names} - {module}
        for module, names in engine.items()
    }
    order = [*TopologicalSorter(graph).static_order()]
    assert order.index("bocpd.engine.models.base") > order.index("bocpd.engine.models.native")
