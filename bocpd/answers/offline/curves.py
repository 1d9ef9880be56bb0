"""The curve of a result with no model: its level, with all that the defaults took out put back."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from ...engine.backends.band import Segments, band
from ...engine.hazard import DEFAULT_HAZARD
from ...engine.models import GaussianNIG, KernelModel, LinearTrendNIG, RegressionNIG
from ...engine.models.base import PSEUDOCOUNT
from ...plumbing.checks import Floats
from ..defaults.conditional import Conditional
from ..defaults.cycles import Cycle
from ..defaults.fits import Pieces
from ..defaults.robust import memory, rms
from ..defaults.seasons import total
from ..defaults.trials import MEMORIES, SWINGS, variance
from ..defaults.views import View, placed
from .describing import Described

_LOOSE = 3  # a prior reaches this many times as far as the segments did


def _precision(sd: float, reach: float) -> float:
    return max((sd / (_LOOSE * (reach + sd))) ** 2, PSEUDOCOUNT[0])


def _lasting(described: Described) -> float:
    """The steps that tell as much about a mean as one independent step."""
    o, pieces = described.ordinary, described._pieces
    unknown = o.rough or o.trial.kind == MEMORIES
    phi = min(pieces.phi(1 + described.lines) if unknown else o.trial.phi, 1 - 1 / len(o.steps))
    left = pieces.noise(phi, o.trial.track.least * (not o.rough) + 1e-150).shocks
    return (1 + phi) / (1 - phi) * max(memory(left, len(pieces.counts)), 1)


def _view(described: Described, sd: float, lasting: float) -> View:
    """What is left of the column once its cycles and spikes are out, under a loose prior."""
    o, y, positions = described.ordinary, described._y, described.positions
    centre, n = float(np.median(y)), len(positions)
    prior = centre, _precision(sd, np.abs(y - centre).max()), 1 / lasting, variance(sd**2 / lasting)
    weights = np.full(n, 1 / lasting) / o.sizes(positions) ** 2
    beside = {"weights": weights} if (weights != 1).any() else {}
    model: KernelModel = GaussianNIG(*prior)
    if described.lines:
        model = LinearTrendNIG(*prior, _precision(sd, np.abs(described._pieces.slopes).max()))
        beside["elapsed"] = np.diff(positions, prepend=positions[0] - 1)
    elif o.trial.kind == SWINGS:
        model = RegressionNIG(*prior, 0.0, variance(sd**2 / _LOOSE**2))
        beside["covariates"] = o.cycle(positions)
    return View(placed(y, o.segmented, n), model, DEFAULT_HAZARD, beside)


def _numbers(cycles: Sequence[Cycle]) -> int:
    """That were fitted to the cycles: two for each harmonic."""
    sizes = [np.abs(np.fft.rfft(cycle.profile)) for cycle in cycles]
    return sum(2 * int(np.count_nonzero(size > 1e-9 * size.max())) for size in sizes)


def _added(bands: Floats, fitted: Floats, doubt: Floats | float, tail: float) -> Floats:
    """With something that was fitted apart from the level, and has the variance `doubt`."""
    mean, more = bands[:, :1], np.reshape(ndtri(tail) * np.sqrt(doubt), (-1, 1))
    ends = np.hypot(bands[:, 1:] - mean, more) * [-1, 1]
    return np.hstack([mean, mean + ends]) + fitted[:, None]


def _unscaled(bands: Floats, described: Described) -> Floats:
    """In the data's units. Noise lifts a mean above the inverse of its level, by a sum on a root
    scale and by a factor on a log scale. Each segment's own residuals say how much."""
    pieces, scale = described._pieces, described.ordinary.scale
    plain, out = scale.inverse(pieces.levels), scale.inverse(bands).clip(0)
    values = scale.inverse(pieces.levels.repeat(pieces.counts) + pieces.residuals)
    lift = Pieces.of(values, pieces.counts.cumsum()[:-1]).levels - plain
    if scale.power == 1:
        lift = np.divide(lift, plain, out=0 * lift, where=plain > 0)
    lift = np.nan_to_num(described._each(lift)).repeat(np.diff(described.bounds))[:, None]
    return out + lift * (out if scale.power == 1 else 1)


def ordinary_band(described: Described, segments: Segments, tail: float, backend: str) -> Floats:
    """One column's mean, low and high at each step."""
    o, pieces, positions = described.ordinary, described._pieces, described.positions
    lengths = np.diff(described.bounds)
    if o.wanders:  # it has no level: the band says how far it strays from the lines
        strays = -ndtri(tail) * np.nan_to_num(described.estimates["sd"]).repeat(lengths)
        return described.curve()[:, None] + np.outer(strays, [0, -1, 1])
    sd, lasting = max(pieces.misfit, o.noise), _lasting(described)
    view = _view(described, sd, lasting)
    bands = band(view.model, view.records(), segments, tail, [], backend)[:, 0]
    if o.cycles:
        noise = sd * (sizes := o.sizes(positions)) / rms(sizes)
        doubt = noise**2 * lasting * _numbers(o.cycles) / len(o.steps)
        bands = _added(bands, o.cycle(positions), doubt, tail)
    return _unscaled(bands, described) if o.scale.power else bands


def conditional_band(
    bands: Floats, own: Conditional, positions: Floats, noise: float, tail: float
) -> Floats:
    """From the engine's bands for a rate, or for a regression whose noise has the sd `noise`."""
    fitted, numbers = total(own.cycles, positions) + own.trend(positions), _numbers(own.cycles)
    if not (rate := own.dispersion):
        return _added(bands, fitted, noise**2 * own.inflation * numbers / len(own.steps), tail)
    size = next((v for name, v in own.beside.items() if name != "weights"), np.ones(len(own.steps)))
    tilt = (own.trend(positions) / rms(own.trend(positions[own.steps]))) ** 2 if own.drift[0] else 0
    doubt = own.inflation * (numbers + tilt) / size.sum()
    return rate.rate(_added(rate.stabilised(bands), fitted, doubt, tail))
