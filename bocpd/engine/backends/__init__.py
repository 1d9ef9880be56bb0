"""The two implementations of the recursion, behind one interface."""

from ...plumbing.checks import check_choice
from ..hazard import Hazard, check_hazard
from ..models import KernelModel, Model, check_model
from .base import Backend, Settings
from .kernel import KernelBackend
from .merging import AUTO, DEFAULT_BUDGET, Budget, merging

__all__ = ["AUTO", "DEFAULT_BUDGET", "Budget", "open_backend"]


def open_backend(model: Model, hazard: Hazard, max_hypotheses: Budget, backend: str) -> Backend:
    """A fresh filter from a user's arguments."""
    check_model(model)
    check_hazard(hazard)
    check_choice("backend", backend, ("c", "reference"))
    settings = Settings(model, hazard, merging(model, hazard, max_hypotheses))
    if backend == "c" and isinstance(model, KernelModel):
        return KernelBackend(settings, model)
    from .hosted import HostedBackend, can_host  # these two load the reference
    from .reference import ReferenceBackend

    if backend == "c" and can_host(model):
        return HostedBackend(settings)
    return ReferenceBackend(settings)
