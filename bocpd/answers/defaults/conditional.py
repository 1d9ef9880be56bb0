"""Views of a series that comes with trials, an exposure or covariates, or is of categories."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...engine.models import BernoulliBeta, BinomialBeta, KernelModel, PoissonGamma, RegressionNIG
from ...engine.models.native import NativeModel
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .cycles import Cycle
from .excursions import SPIKE, Flags, find_excursions, missed
from .fits import trusted
from .learner import learn
from .ordinary import Ordinary
from .rates import Dispersion, fit_dispersion, segment_rates
from .readings import moves_in
from .robust import memory, middle
from .seasons import find_cycles, total
from .timeline import Periods
from .trials import LEVELS, LINES, Track, Trial, best_path, default_hazard
from .views import View, placed


@dataclass(frozen=True)
class Conditional:
    """What was learnt of such a series, from its observed `steps`.

    Attributes:
        cuts: Of the best trial, counted among the steps that are not `aside`.
        inflation: The variance of a typical step over the model's own, times the memory.
        coefficients: Of the covariates, in the last segment that can be trusted.
        drift: The slope that was taken out of a rate, and the position at which it leaves it.
    """

    model: KernelModel
    values: Floats
    beside: dict[str, Floats]
    steps: Indices
    aside: Flags
    cuts: Indices
    inflation: float = 1.0
    cycles: tuple[Cycle, ...] = ()
    dispersion: Dispersion | None = None
    coefficients: tuple[float, ...] = ()
    drift: tuple[float, float] = 0.0, 0.0

    def trend(self, positions: Floats) -> Floats:
        return self.drift[0] * (positions - self.drift[1])

    def view(self, n: int, sensitivity: float) -> View:
        kept = ~self.aside
        beside = {name: placed(v[kept], self.steps[kept], n) for name, v in self.beside.items()}
        hazard = default_hazard(n, sensitivity, len(self.cuts) if self.inflation < 1.5 else 0)
        return View(placed(self.values[kept], self.steps[kept], n), self.model, hazard, beside)

    def segmented(self) -> "Conditional":
        """With new cuts, and with any spike that took a segment set aside."""
        kept = ~self.aside
        beside = {name: v[kept] for name, v in self.beside.items()}
        cuts, _ = best_path(self.values[kept], beside, self.model, default_hazard(len(kept)))
        counts = np.diff(cuts, prepend=0, append=np.count_nonzero(kept))
        short, aside = missed(counts, np.zeros(len(counts)), self.aside), self.aside.copy()
        aside[kept] = short.repeat(counts)
        return replace(self, cuts=counts[~short].cumsum()[:-1], aside=aside)


def _weights(weights: Floats) -> dict[str, Floats]:
    return {"weights": weights} if weights.min() < 0.9 else {}


def learn_rate(
    hits: Floats, size: Floats, bounded: bool, positions: Floats, periods: Periods
) -> Conditional:
    """`size` is the trials if `bounded`, and else the exposure. Each step is weighted by how much
    less it says than chance alone would have it say."""
    steps = np.flatnonzero((hits == hits) & (size > 0))
    hits, size, positions, dispersion = (
        hits[steps],
        size[steps],
        positions[steps],
        Dispersion(bounded),
    )
    y = dispersion.stabilised(hits / size)
    cycles = find_cycles(y, positions, periods)
    ordinary, drift = total(cycles, positions), (0.0, 0.0)
    if (
        size.max() > 1
        and len(y) > 4 * tuned.LASTING
        and (trial := learn(y - ordinary, positions, Periods([]), plain=True).trial).kind == LINES
    ):
        drift = float(trial.pieces.slopes[trial.pieces.counts.argmax()]), float(positions.mean())
        ordinary += drift[0] * (positions - drift[1])
    if ordinary.any():
        hits = np.rint(size * dispersion.rate(y := y - ordinary))

    # Before there are segments, from neighbours.
    chance = (1 / size[1:] + 1 / size[:-1]) if len(y) > 1 else np.ones(0)
    rate = segment_rates(hits, size, steps[:0], bounded)
    if len(y) > 2 * SPIKE and middle(size * dispersion.unit(rate)) > 1:
        squares = np.diff(y) ** 2 / chance
        usual = squares <= tuned.FAR**2 * max(np.quantile(squares, 0.9), 1)
        dispersion = fit_dispersion(
            squares[usual], (2 / chance * dispersion.unit(rate[1:]))[usual], bounded
        )
    aside = find_excursions(y, positions, 1.0, np.sqrt(dispersion(rate, size) / size))

    own = {"trials" if bounded else "exposure": size}
    family: Any = BinomialBeta if bounded else PoissonGamma
    model = family.from_data(hits[~aside], **{k: v[~aside] for k, v in own.items()})
    if (size == 1).all():
        own, model = {}, BernoulliBeta(model.alpha0, model.beta0) if bounded else model
    found = Conditional(
        model,
        hits,
        own | _weights(1 / dispersion(rate, size)),
        steps,
        aside,
        steps[:0],
        cycles=tuple(cycles),
        drift=drift,
    )
    for _ in range(3):
        found = found.segmented()
        k, n = hits[kept := ~found.aside], size[kept]
        fitted = segment_rates(k, n, found.cuts, bounded)
        pearson = (k - n * fitted) / np.sqrt(expected := n * dispersion.unit(fitted))
        if not bounded or n.max() > 1:
            free = len(k) / max(len(k) - len(found.cuts) - 1, 1)
            dispersion = fit_dispersion(pearson**2 * free, expected, bounded)
        lasting = memory(pearson / np.sqrt(dispersion(fitted, n)), len(found.cuts) + 1)
        # Surplus changes absorb memory, so allow for more than is left.
        inflation = (
            lasting * min(lasting, 2) * dispersion(np.interp(steps, steps[kept], fitted), size)
        )
        last = found.beside.get("weights", np.ones(1))
        found = replace(
            found,
            beside=own | _weights(1 / inflation),
            inflation=middle(inflation),
            dispersion=dispersion,
        )
        if np.abs(np.log(last * inflation)).max() < 0.3:
            break
    return found


def learn_regression(
    y: Floats, covariates: Floats, model: RegressionNIG, positions: Floats, periods: Periods
) -> Conditional:
    """The cycles and the noise are in what each segment's own regression leaves."""
    steps = np.flatnonzero((y == y) & ~np.isnan(covariates).any(axis=1))
    y, own, positions = y[steps], {"covariates": covariates[steps]}, positions[steps]
    found = Conditional(model, y, own, steps, np.zeros(len(y), bool), steps[:0])
    native = NativeModel(model)
    for turn in range(4):
        found = found.segmented()
        kept, cuts = ~found.aside, found.cuts
        x, bounds = own["covariates"][kept], np.r_[0, cuts, np.count_nonzero(kept)]
        stats = native.fold(native.layout.join(y[kept], {"covariates": x}), bounds[:-1], bounds[1:])
        mu, centre, slopes = (
            stats[name].repeat(np.diff(bounds), axis=0) for name in ("mu", "centre", "slopes")
        )
        left, least = y[kept] - mu - np.vecdot(slopes, x - centre), 1e-6 * model.beta0**0.5
        if not turn and (cycles := find_cycles(left, positions[kept], periods)):
            y = y - total(cycles, positions)
            found = replace(found, values=y, aside=np.zeros(len(y), bool), cycles=tuple(cycles))
            continue
        far, aside = find_excursions(left, positions[kept], least), found.aside.copy()
        aside[kept] = far
        cuts = np.unique((~far).cumsum()[cuts - 1].clip(1, max(int((~far).sum()) - 1, 1)))
        trial = Trial(Track(left, positions[kept], least)[~far], LEVELS, cuts, 0.0)
        inflation = trial.inflation * min(memory(trial.shocks, len(cuts) + 1), 2)
        steady = not far.any() and inflation < 1.3 * found.inflation
        weights = _weights(np.full(len(y), 1 / inflation)) if inflation > 1.3 else {}
        found = replace(
            found,
            beside=own | weights,
            aside=aside,
            cuts=cuts,
            inflation=inflation,
            coefficients=tuple(stats["slopes"][trusted(np.diff(bounds))].tolist()),
        )
        if steady:
            break
    return found


def as_counts(x: Floats, o: Ordinary, positions: Floats) -> Conditional | None:
    """For plain outcomes of 0 or 1, and plain counts whose variance is near their mean."""
    if o.trial.kind != LEVELS or o.cycles or o.wanders or o.hold > 1 or x[o.steps[0]] % 1:
        return None
    if (seen := x[o.steps]).min() < 0 or seen.max() > 1e15 or (seen % 1).any():
        return None
    if not moves_in(seen).flickers:  # every value lasts, so there is no chance in it
        return None
    if not (binary := seen.max() == 1):
        noise = np.mean(np.diff(seen) ** 2 / (seen[1:] + seen[:-1] + 1e-9)) / np.mean(
            seen[1:] + seen[:-1] > 0
        )
        if abs(np.log(noise)) > min(max(0.2, 3 * np.sqrt(3 / len(seen))), 0.7):
            return None
    return learn_rate(x, np.ones(len(x)), bool(binary), positions, Periods([]))
