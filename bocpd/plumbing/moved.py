"""A pickle names the module of each class and function, so those of 0.1.0 keep their names."""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MODELS = (
    "autoregressive_nig base bernoulli_beta binomial_beta gamma_gamma gaussian_nig "
    "linear_trend_nig multivariate_niw poisson_gamma student_t_ng"
)
# By the package that holds them now: the one that held them, and the modules.
_MOVES = {
    "bocpd.plumbing": ("bocpd", "checks tables"),
    "bocpd.engine": ("bocpd", "filter forecast forecast.forecast hazard observations saving"),
    "bocpd.engine.models": ("bocpd.models", _MODELS),
    "bocpd.answers": ("bocpd", "alarms offline"),
    "bocpd.answers.offline": ("bocpd.offline", "detect intervals many segmentation"),
    "bocpd.answers.plots": ("bocpd.plots", "results run_lengths"),
    "bocpd.workbench.regimes": ("bocpd.regimes", "nuisances prior regime shifts streams workloads"),
    "bocpd.workbench.validation": ("bocpd.validation", "findings run text"),
    "bocpd.workbench.metrics": ("bocpd.metrics", "alarms probabilities segmentation"),
    "bocpd.workbench.checking": ("bocpd.workbench", "consistency"),
    "bocpd.workbench.comparing": ("bocpd.workbench", "comparison fitting ranking"),
}
MOVED = {
    f"{old}.{name}": f"{new}.{name}"
    for new, (old, names) in _MOVES.items()
    for name in names.split()
}
RENAMED = {"bocpd.validation.findings": [("Report", "Validation")]}


class Moved:
    """An entry of `sys.meta_path`, which gives an old name a module that forwards to the new."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """An ordinary, empty one will do."""

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(MOVED[module.__name__])
        renamed = {old: getattr(home, new) for old, new in RENAMED.get(module.__name__, ())}
        vars(module).update(renamed, __getattr__=partial(getattr, home))
