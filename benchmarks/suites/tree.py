"""The working tree's cases, whichever commit `import bocpd` finds.

They load under another package name, so their relative imports reach the working tree's
generators too. Every build that is compared then gets the same input bytes.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[2]

# Bare packages: the real `__init__` files would import the code under test.
for _part in "", ".plumbing", ".workbench", ".workbench.bench", ".workbench.regimes":
    _package = sys.modules[f"bocpd_tree{_part}"] = ModuleType(f"bocpd_tree{_part}")
    _package.__path__ = [str(ROOT / "bocpd" / _part.lstrip(".").replace(".", "/"))]

cases = import_module("bocpd_tree.workbench.bench.cases")
