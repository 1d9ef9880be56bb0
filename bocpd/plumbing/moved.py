"""A pickle names the module of each class. This finds the modules that have moved since 0.1.0."""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# Each entry takes in its submodules. One that ends in a dot is still a module, and has lost them.
MOVED = {
    "bocpd.alarms": "bocpd.answers.alarms",
    "bocpd.filter": "bocpd.engine.filter",
    "bocpd.forecast": "bocpd.engine.forecast",
    "bocpd.hazard": "bocpd.engine.hazard",
    "bocpd.metrics.": "bocpd.workbench.metrics.",
    "bocpd.models.": "bocpd.engine.models.",
    "bocpd.observations": "bocpd.engine.observations",
    "bocpd.offline": "bocpd.answers.offline",
    "bocpd.plots.": "bocpd.answers.plots.",
    "bocpd.regimes.": "bocpd.workbench.regimes.",
    "bocpd.saving": "bocpd.engine.saving",
    "bocpd.steps": "bocpd.engine.steps",
    "bocpd.validation.": "bocpd.workbench.validation.",
    "bocpd.workbench.comparison": "bocpd.workbench.comparing.comparison",
    "bocpd.workbench.consistency": "bocpd.workbench.checking.consistency",
    "bocpd.workbench.fitting": "bocpd.workbench.comparing.fitting",
    "bocpd.workbench.ranking": "bocpd.workbench.comparing.ranking",
}


class Moved:
    """An entry of `sys.meta_path`, which gives an old name a module that forwards to the new."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if name == old or name.startswith(old.rstrip(".") + "."):
                home = new + name.removeprefix(old)
                spec = ModuleSpec(name, self, loader_state=home)  # type: ignore[arg-type]
                return find_spec(home) and spec
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        module.__path__ = []  # or it would forward that too, and load each submodule twice
        vars(module)["__getattr__"] = partial(getattr, import_module(spec.loader_state))
        return module

    def exec_module(self, module: ModuleType) -> None:
        """It has no code of its own."""
