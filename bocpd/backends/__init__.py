"""The two implementations of the recursion, behind one interface."""

from bocpd_kernels import lib
from bocpd_reference import Merge

from ..checks import check_choice, check_integer
from ..hazard import Hazard, check_hazard
from ..models import KernelModel, Model, check_model
from .base import Backend, Settings
from .hosted import HostedBackend, can_host
from .kernel import KernelBackend
from .reference import ReferenceBackend

DEFAULT_BUDGET = 256


def merging(model: Model, hazard: Hazard, budget: int, offline: bool) -> Merge:
    """The merge rule's settings. Offline they are stricter, because later data cannot move
    probability between the starts of a merged run."""
    tolerance = (0.006 if offline else 0.02) * min(DEFAULT_BUDGET / budget, 1) ** 2
    # Merging under budget needs a distance that sees every difference between two runs.
    if not (isinstance(model, KernelModel) and hazard.constant_rate):
        tolerance = -1.0
    return Merge(budget, tolerance, 30 / hazard.spread**2, offline)


def open_backend(
    model: Model, hazard: Hazard, max_hypotheses: int | None, backend: str, *, offline: bool = False
) -> Backend:
    """A fresh filter from a user's arguments."""
    check_model(model)
    check_hazard(hazard)
    check_choice("backend", backend, ("c", "reference"))
    rule = None
    if max_hypotheses is not None:
        budget = check_integer("max_hypotheses", max_hypotheses, 2, lib.BOCPD_MAX_RUNS)
        rule = merging(model, hazard, budget, offline)
    settings = Settings(model, hazard, rule)
    if backend == "c" and isinstance(model, KernelModel):
        return KernelBackend(settings, model)
    if backend == "c" and can_host(model):
        return HostedBackend(settings)
    return ReferenceBackend(settings)
