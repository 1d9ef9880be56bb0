"""The scale on which a series' noise is the same at every level."""

import math
from dataclasses import dataclass

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats
from . import constants as tuned
from .robust import ranked, read


@dataclass(frozen=True)
class Scale:
    """Plain, root or log, for noise that grows as the level to the `power` 0, 1/2 or 1.

    Both of the latter go on below zero as odd functions, and the log is straight within `floor`.
    """

    power: float = 0.0
    floor: float = 1.0

    def __call__(self, x: Floats) -> Floats:
        if self.power:
            x = np.array(x, float, order="C")
            lib.bocpd_rescale(self.power, self.floor, doubles(x), x.size)
        return x

    def inverse(self, y: Floats) -> Floats:
        if self.power == 1:
            most = min(345 - math.log(self.floor), 700)  # so that its square is finite
            return self.floor * np.sinh(y.clip(-most, most))
        return y * np.abs(y) if self.power else y

    @property
    def words(self) -> str:
        return {0: "", 0.5: " on a root scale", 1: " on a log scale"}[self.power]


def choose_scale(x: Floats, lag: int) -> Scale:
    """By the Laplace likelihood of the bends in its moves over `lag` steps, with its Jacobian."""
    if len(x) < 2 * tuned.LASTING + lag or x.min() < 0:
        return Scale()
    scores, room = np.empty(3), doubles(np.empty(3 * len(x)))
    if lib.bocpd_weigh_scales(read(x), len(x), lag, room, doubles(scores)) < 2 * tuned.LASTING:
        return Scale()
    scores[0] += tuned.SURE
    if not (power := int(scores.argmax()) / 2):
        return Scale()
    # The log must be straight up to the least values, if zeros are among them.
    positive = x[x > 0]
    low = ranked(positive, len(positive) // 100)
    return Scale(power, max(low / (10 if len(positive) == len(x) else 1), 1e-100))
