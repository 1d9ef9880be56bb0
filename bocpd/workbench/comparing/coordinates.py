"""The numbers that `fit` may move, as unconstrained coordinates that are 0 at the start."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...engine.hazard import ConstantHazard, DurationHazard, Hazard
from ...engine.models import Model
from ...plumbing.checks import Floats, check_choice

REACH = math.log(1e8)
"""A positive number stays within this log factor of its start. Repeated values can make the
evidence grow without limit as a variance shrinks."""

_SHEARS = ("alpha0", "beta0"), ("nu0", "psi0")
"""The first says how sure the prior is. The second moves with it, so what it expects stays put."""


@dataclass(frozen=True)
class Knob:
    """One hyperparameter: a number, a vector of locations, or a positive definite matrix."""

    name: str
    start: Any
    positive: bool

    @property
    def size(self) -> int:
        return len(np.atleast_1d(self.start))

    def at(self, z: Floats) -> Any:
        if np.ndim(self.start) == 2:  # each axis is rescaled, and the correlations stay
            return (np.exp(np.add.outer(z, z) / 2) * self.start).tolist()
        moved = np.exp(z) * self.start if self.positive else z + self.start
        return moved.reshape(np.shape(self.start)).tolist()


def _model_knobs(model: Model) -> list[Knob]:
    if not dataclasses.is_dataclass(model):
        return []
    limits, knobs = getattr(model, "limits", {}), []
    for name in (field.name for field in dataclasses.fields(model) if field.init):
        value = getattr(model, name)
        prior = name.endswith("0")
        if isinstance(value, float) or (prior and type(value) is int):
            knobs.append(Knob(name, value, limits.get(name, (value,))[0] > 0))
        elif prior and isinstance(value, tuple):
            knobs.append(
                Knob(name, value, np.ndim(value) == 2 or name in getattr(model, "positive", ()))
            )
    return knobs


def _own_knobs(hazard: Hazard) -> tuple[list[Knob], Callable[..., Hazard]]:
    """Of a user's class: the numbers that its constructor takes, and that it keeps by name."""
    parameters = inspect.signature(type(hazard)).parameters
    if not all(hasattr(hazard, name) for name in parameters):
        return [], lambda: hazard
    given = {name: getattr(hazard, name) for name in parameters}
    knobs = [
        Knob(name, value, value > 0)
        for name, value in given.items()
        if isinstance(value, float) or type(value) is int
        if parameters[name].annotation not in (int, "int")
    ]

    def make(**moved: float) -> Hazard:
        made = type(hazard)(**given | moved)
        # Such a class seldom checks its numbers, and a rate above 1 would pass for evidence.
        if not (np.asarray(made.log_rates(2 ** np.arange(22))) <= 0).all():
            raise ValueError(f"{made!r} has a rate that is not from 0 to 1")
        return made

    return knobs, make


def _hazard_knobs(hazard: Hazard) -> tuple[list[Knob], Callable[..., Hazard]]:
    """The hazard's parameters, and the hazard as a function of them."""
    if hazard.constant_rate:
        excess = Knob("lambda_", getattr(hazard, "lambda_", 1 / hazard.constant_rate) - 1, True)
        return [excess], lambda lambda_: ConstantHazard(1 + lambda_)
    if not isinstance(hazard, DurationHazard):
        return _own_knobs(hazard)
    frozen = hazard.distribution
    if not getattr(getattr(frozen, "dist", None), "shapes", None):
        return [], lambda: hazard
    shapes = frozen.dist.shapes.replace(",", " ").split()
    given = dict(zip([*shapes, "loc"], frozen.args, strict=False)) | frozen.kwds
    knobs = [Knob(name, given[name], True) for name in shapes if given[name] > 0]
    return knobs, lambda **moved: DurationHazard(frozen.dist(**given | moved))


class Coordinates:
    """Maps a vector to a model and a hazard.

    With `free` as `None` it moves the hazard, and the prior: the fields whose names end in 0.
    """

    def __init__(self, model: Model, hazard: Hazard, free: Collection[str] | None) -> None:
        self.model, self.hazard = model, hazard
        of_model = _model_knobs(model)
        of_hazard, self._make_hazard = _hazard_knobs(hazard)
        if free is None:
            free = [k.name for k in of_model if k.name.endswith("0")] + [k.name for k in of_hazard]
        for name in free:
            check_choice("parameter", name, [k.name for k in of_model + of_hazard])
        self.of_model = [k for k in of_model if k.name in free]
        self.of_hazard = [k for k in of_hazard if k.name in free]
        knobs = self.of_model + self.of_hazard
        self.positive = np.array([k.positive for k in knobs for _ in range(k.size)], dtype=bool)
        self._ends = np.cumsum([k.size for k in knobs], dtype=int)
        owner = np.repeat(np.arange(len(knobs)), [k.size for k in knobs])
        self.strides = 1.5 * np.array([owner == i for i, k in enumerate(knobs) if k.positive])
        """For each positive hyperparameter, a long step of all its coordinates together."""

    def at(self, z: Floats) -> tuple[Model, Hazard]:
        """Raises `ValueError` where the numbers are not valid."""
        parts = iter(np.split(z, self._ends))
        moves = {k.name: next(parts) for k in self.of_model}
        for weight, total in _SHEARS:
            if weight in moves and total in moves:
                moves[total] = moves[total] + moves[weight]
        for_model = {k.name: k.at(moves[k.name]) for k in self.of_model}
        for_hazard = {k.name: k.at(next(parts)) for k in self.of_hazard}
        model = dataclasses.replace(self.model, **for_model) if for_model else self.model  # type: ignore[type-var]
        return model, self._make_hazard(**for_hazard) if for_hazard else self.hazard
