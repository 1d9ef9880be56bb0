"""Offline inference that merges with foresight.

Later data cannot move probability between the starts of a merged run. So a rough pass finds where
changes may lie, and a careful one keeps those starts apart. It is repeated if it finds others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...plumbing.checks import Floats
from .merging import ROUGH_OPENING, Merging
from .prices import CONSTANTS
from .results import Hindsight

_MOST_PASSES = 3  # careful ones; under a low ceiling they may never settle


class Passes(NamedTuple):
    rough: float
    """How many times the filter's tolerance the first pass has."""
    careful: float
    """The same for the others."""
    reach: float
    """How many steps from its true place a pass may put a change."""
    surprise: float
    """The probability, within that reach, that a pass may find where none was expected."""


PASSES = Passes(*(CONSTANTS[name] for name in Passes._fields))

Look = Callable[[Merging, Floats | None], Hindsight]
"""One pass under a rule, given the expected number of changes before each step."""


def _nearby(values: Floats, reach: int) -> Floats:
    """The sum within `reach` of each step."""
    sums = np.zeros(len(values) + 2 * reach + 1)
    sums[reach + 1 : reach + 1 + len(values)] = values
    np.cumsum(sums, out=sums)
    return sums[2 * reach + 1 :] - sums[: len(values)]


def _expect(changes: Floats, found: Floats, reach: int) -> None:
    """Raise each step's share of the running total `changes` to what was found at or near it."""
    each = _nearby(found, reach) / (2 * reach + 1)
    np.maximum(each, found, out=each)
    np.cumsum(np.maximum(each, np.diff(changes), out=each), out=changes[1:])


def settled(look: Look, rule: Merging, steps: int, how: Passes = PASSES) -> Hindsight:
    """The first pass that finds changes only where it expected them."""
    rule, reach = rule._replace(opening=min(rule.opening, ROUGH_OPENING)), round(how.reach)
    result = look(rule._replace(tolerance=rule.tolerance * how.rough), None)
    changes = np.zeros(steps + 1)
    for _ in range(_MOST_PASSES):
        _expect(changes, result.smoothed().probability, reach)
        del result  # and its trace, before the next is made
        result = look(rule._replace(tolerance=rule.tolerance * how.careful), changes)
        unexpected = (result.smoothed().probability - 2 * np.diff(changes)).clip(0)
        if _nearby(unexpected, reach).max() <= how.surprise:
            break
    return result
