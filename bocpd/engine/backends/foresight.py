"""Offline inference that merges with foresight.

Later data cannot move probability between the starts of a merged run. So a pass that leaves the
place of a change in doubt is followed by one that keeps those starts apart.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats
from .merging import ROUGH_OPENING, Merging
from .prices import CONSTANTS
from .results import Hindsight

_MOST_PASSES = 4  # under a low ceiling they may never settle


class Passes(NamedTuple):
    slack: float
    """How many times the filter's tolerance a pass has."""
    reach: float
    """How many steps from its true place it may put a change."""
    surprise: float
    """The doubt, within that reach, that it may find where no change was expected."""

    @classmethod
    def of(cls, constants: Mapping[str, float]) -> Self:
        return cls(*(constants[name] for name in cls._fields))


PASSES = Passes.of(CONSTANTS)

Look = Callable[[Merging, Floats | None], Hindsight]
"""One pass under a rule, given the expected number of changes before each step."""


def settled(
    look: Look, rule: Merging, steps: int, how: Passes, foreseen: Floats | None
) -> tuple[Hindsight, Floats | None]:
    """The first pass that finds changes only where it expected them, and what it expected.

    Given that as `foreseen`, it goes straight to the same pass.
    """
    opening, reach = min(rule.opening, ROUGH_OPENING), round(how.reach)
    rule = rule._replace(opening=opening, tolerance=rule.tolerance * how.slack)
    if foreseen is not None and len(foreseen) == steps + 1:
        return look(rule, foreseen), foreseen
    result, foreseen = look(rule, None), None
    for _ in range(_MOST_PASSES - 1):
        found = doubles(result.smoothed().probability)
        expected = ffi.NULL if foreseen is None else doubles(foreseen)
        if lib.bocpd_surprise(found, steps, reach, expected) <= how.surprise:
            break
        del result  # and its trace, before the next is made
        foreseen = np.zeros(steps + 1) if foreseen is None else foreseen
        lib.bocpd_expect(found, steps, reach, doubles(foreseen))
        del found
        result = look(rule, foreseen)
    return result, foreseen
