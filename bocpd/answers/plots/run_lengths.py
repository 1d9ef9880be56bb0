"""The filter's posterior over run lengths, through time, as a heat map."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from ...engine.backends import AUTO, Budget, open_backend
from ...engine.hazard import Hazard
from ...engine.models import Model
from ...engine.models.intake import whole_series
from ...engine.steps.order import labelled
from ...plumbing.checks import Floats, Indices
from .canvas import axes_or_new, borders, time_axis
from .protocol import is_result

_COLUMNS, _ROWS = 1000, 200
_FAINTEST = 1e-4


def _cuts(count: int, most: int) -> Indices:
    """The borders of at most `most` equal groups of whole numbers, which cover 0 to `count`."""
    width = -(-count // most)
    return np.arange(0, count + width, width)


def binned(lengths: Indices, probabilities: Floats, cuts: Indices, steps: int = 1) -> Floats:
    """The probability between `cuts`. An entry's is spread halfway to each of its neighbours.

    It is averaged along each run's last `steps` steps, so that a wide column shows no dotted lines.
    """
    reach = np.r_[lengths[0], (lengths[:-1] + lengths[1:] + 1) / 2, lengths[-1] + 1]
    ago = np.linspace(0, steps - 1, min(steps, 32))[:, None]
    return np.diff(np.interp(cuts + ago, reach, np.r_[0, probabilities.cumsum()]).mean(axis=0))


def plot_run_lengths(
    source: Any,
    model: Model | None = None,
    hazard: Hazard | None = None,
    ax: Axes | None = None,
    *,
    max_hypotheses: Budget = AUTO,
    **inputs: Any,
) -> Axes:
    """Filter `source`, and draw P(run length | the data so far) at up to 1,000 steps.

    Args:
        source: The data, or a `Segmentation`, which supplies the model and hazard too.
        model: As for `BOCPD`.
        hazard: As for `BOCPD`.
        ax: The axes to draw on.
        max_hypotheses: As for `BOCPD`.
        **inputs: As for `BOCPD.batch_update`.
    """
    values = None
    if is_result(source):
        if model is None:  # one that `detect` chose is of its own view, not of the data as given
            values = source._records
        data, index, inputs = source.data, source.index, source.inputs
        model, hazard = model or source.model, hazard or source.hazard
    else:
        data, inputs, index = labelled(source, inputs)
    if model is None or hazard is None:
        raise TypeError("plot_run_lengths needs a model and a hazard, or the result of detect")
    f = open_backend(model, hazard, max_hypotheses, "c")
    if values is None:
        values, _ = whole_series(model, data, inputs)
    f.check_room(len(values))
    if not len(values):
        raise ValueError("there is no data to plot: give at least one observation")

    columns, posteriors = np.minimum(_cuts(len(values), _COLUMNS), len(values)), []
    for first, end in pairwise(columns):
        f.run(values[first:end])
        posteriors.append(f.posterior())
    longest = max(lengths[np.searchsorted(p.cumsum(), 0.99)] for lengths, p in posteriors)
    rows = _cuts(int(1.05 * longest) + 2, _ROWS)
    image = np.stack([binned(*posterior, rows, columns[1]) for posterior in posteriors], axis=1)

    ax = axes_or_new(ax, 3)
    x = borders(time_axis(ax, index, len(values)))[columns]
    style: dict[str, Any] = {"norm": LogNorm(_FAINTEST, 1), "cmap": "Blues", "rasterized": True}
    mesh = ax.pcolormesh(x, rows - 0.5, np.ma.masked_less(image, _FAINTEST), **style)
    # An inset takes no width from the axes, which so stay in line with those above and below.
    ax.figure.colorbar(mesh, cax=ax.inset_axes((1.01, 0, 0.015, 1)), label="probability")
    ax.set_ylabel("run length")
    return ax
