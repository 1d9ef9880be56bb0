"""Series drawn from a model's own prior and hazard, on which its posterior is calibrated."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ...plumbing.checks import Floats, check_integer
from .regime import Regime, generators


class DrawsSegments(Protocol):
    def draw_segment(self, rng: np.random.Generator, length: int, past: Floats) -> NDArray:
        """Draw parameters from the prior, then `length` steps that follow the data in `past`."""


class DrawsLengths(Protocol):
    def draw_length(self, rng: np.random.Generator) -> int:
        """Draw the length of one segment, 1 or more."""


def from_prior(
    model: DrawsSegments, hazard: DrawsLengths, n: int, seed: int = 0, **inputs: Any
) -> Regime:
    """`n` steps, in segments whose lengths come from `hazard` and whose data comes from `model`.

    The last segment is cut at `n`. The first one gets a `past` of shape `(0,)`. `inputs` are
    the model's own, such as `trials`, with one value or row a step.
    """
    if not hasattr(model, "draw_segment"):
        raise TypeError(
            f"{type(model).__name__} cannot draw data: give it a method draw_segment(self, rng, "
            "length, past) that draws parameters from the prior and returns `length` observations"
        )
    check_integer("n", n)
    for_lengths, for_data = generators(seed, 2)
    data = np.empty(0)
    starts = []
    start = 0
    while start < n:
        length = hazard.draw_length(for_lengths)
        check_integer("the length from draw_length", length, high=np.inf)
        length = min(int(length), n - start)
        given = {name: np.asarray(v)[start : start + length] for name, v in inputs.items()}
        segment = np.asarray(model.draw_segment(for_data, length, data[:start], **given))
        if start == 0:
            data = np.empty((n, *segment.shape[1:]))
        expected = (length, *data.shape[1:])
        if segment.shape != expected:
            raise ValueError(
                f"draw_segment gave shape {segment.shape} at step {start}: it must give {expected}"
            )
        data[start : start + length] = segment
        starts.append(start)
        start += length
    return Regime(f"prior/{type(model).__name__}", data, np.array(starts[1:]))
