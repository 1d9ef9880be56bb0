"""The two implementations of the recursion, behind one interface."""

from bocpd_kernels import lib

from ..checks import check_choice, check_instance, check_integer
from ..hazard import Hazard
from ..models import KernelModel, Model
from .base import Backend, Settings
from .kernel import KernelBackend
from .reference import ReferenceBackend

DEFAULT_BUDGET = 256
FILTER_TOLERANCE = 0.01
"""The cost under which runs merge at the default budget. It falls as the budget's square."""
SMOOTHER_TOLERANCE = 0.001
"""The same offline, where later data cannot move mass within a merged run."""


def open_backend(
    model: Model,
    hazard: Hazard,
    max_hypotheses: int | None,
    backend: str,
    tolerance: float = FILTER_TOLERANCE,
) -> Backend:
    """A fresh filter from a user's arguments. A model with no kernel runs on the reference."""
    check_instance("model", model, Model, "GaussianNIG.from_data(data)")
    check_instance("hazard", hazard, Hazard, "ConstantHazard(250)")
    check_choice("backend", backend, ("c", "reference"))
    if max_hypotheses is not None:
        max_hypotheses = check_integer("max_hypotheses", max_hypotheses, 2, lib.BOCPD_MAX_RUNS)
        tolerance *= min(DEFAULT_BUDGET / max_hypotheses, 1) ** 2
    # Merging under budget needs a distance that sees every difference between two runs.
    if not (isinstance(model, KernelModel) and hazard.constant_rate):
        tolerance = -1.0
    settings = Settings(model, hazard, max_hypotheses, tolerance)
    if backend == "c" and isinstance(model, KernelModel):
        return KernelBackend(settings, model)
    return ReferenceBackend(settings)
