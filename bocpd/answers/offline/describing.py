"""One column's segments in the data's own units, given what it ordinarily does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...engine.models.model import Contrasts, Stats
from ...plumbing.checks import Floats, Indices
from ..defaults import constants as tuned
from ..defaults.eras import Eras
from ..defaults.fits import Pieces
from ..defaults.ordinary import Ordinary
from ..defaults.robust import moves_of, rms
from ..defaults.trials import LINES, MEMORIES, SWINGS
from .estimates import contrasts_of

_SAMPLED = 2**16  # steps, which are enough to compare two cycles


@dataclass(frozen=True)
class Described:
    """Estimates leave out the cycles, spikes and bursts. A segment with no value has NaN."""

    ordinary: Ordinary
    positions: Floats
    bounds: Indices

    @property
    def lines(self) -> bool:
        return self.ordinary.trial.kind == LINES or self.ordinary.wanders

    @cached_property
    def _edges(self) -> Indices:
        return self.ordinary.segmented.searchsorted(self.bounds)

    @cached_property
    def _filled(self) -> Indices:
        """The segments that are not empty."""
        return moves_of(self._edges).nonzero()[0]

    def _each(self, values: Floats | Indices) -> Any:
        """From one value for each of those."""
        if len(values) == len(self.bounds) - 1:
            return values
        out = np.full(len(self.bounds) - 1, np.nan)
        out[self._filled] = values
        return out

    @cached_property
    def _y(self) -> Floats:
        o = self.ordinary
        return o.level if o.rough else o.level[~o.aside]

    @cached_property
    def _pieces(self) -> Pieces:
        o, cuts = self.ordinary, self._edges[self._filled[1:]]
        if not (self.lines or o.trial.kind == SWINGS):
            return Pieces.of(self._y, cuts)
        at = self.positions[o.segmented]
        return Pieces.of(self._y, cuts, at if self.lines else o.cycle(at))

    def _level(self, which: Indices, steps: Indices) -> Floats:
        """On the ordinary scale, with no cycle: of those segments, at those steps."""
        p = self._pieces
        if not (self.lines or self.ordinary.trial.kind == SWINGS):
            return self._each(p.levels)[which]
        level, slope, centre = (self._each(v)[which] for v in (p.levels, p.slopes, p.centres))
        return level + slope * ((self.positions[steps] if self.lines else 0) - centre)

    def curve(self) -> Floats:
        """The fitted value at every step, cycles included."""
        o, own = self.ordinary, np.arange(len(self.bounds) - 1).repeat(np.diff(self.bounds))
        swing = 1 + (0 if self.lines else self._each(self._pieces.slopes)[own])
        if not (o.cycles or self.lines):
            return self.estimates["mean"][own]
        return o.scale.inverse(
            self._level(own, np.arange(len(own))) + swing * o.cycle(self.positions)
        )

    def _sd(self, residuals: Floats) -> Floats:
        squares = np.add.reduceat(residuals * residuals, self._edges[self._filled])
        free = np.maximum(self._pieces.counts - (1 + self.lines), 1)
        return self._each(np.sqrt(squares / free))

    @cached_property
    def _noise(self) -> Floats:
        """Each segment's sd, on the ordinary scale."""
        return self._sd(self._pieces.residuals)

    @cached_property
    def estimates(self) -> Stats:
        """For a line, `mean` is its value at the segment's last step."""
        p, inverse, every = (
            self._pieces,
            self.ordinary.scale.inverse,
            np.arange(len(self.bounds) - 1),
        )
        if not self.lines:
            if not (self.ordinary.scale.power or self.ordinary.trial.kind == SWINGS):
                return {"mean": self._each(p.levels), "sd": self._noise}
            flat = (p.levels - p.slopes * p.centres).repeat(p.counts) + p.residuals
            own = Pieces.of(inverse(flat), p.counts.cumsum()[:-1])
            return {"mean": self._each(own.levels), "sd": self._sd(own.residuals)}
        firsts, lasts = self.bounds[:-1], self.bounds[1:] - 1
        start, end = (inverse(self._level(every, steps)) for steps in (firsts, lasts))
        slope = (end - start) / np.maximum(self.positions[lasts] - self.positions[firsts], 1)
        return {
            "mean": end,
            "sd": self._sd(inverse(self._y) - inverse(self._y - p.residuals)),
            "slope": slope,
        }

    def contrasts(self) -> Contrasts:
        """Their effects are judged on the ordinary scale, where the noise is even."""
        o, p, every = self.ordinary, self._pieces, np.arange(len(self.bounds) - 1)
        firsts, lasts = self.positions[self.bounds[:-1]], self.positions[self.bounds[1:] - 1]
        sd = np.maximum(self._noise, o.trial.track.least * (not o.rough) + 1e-150)
        working = {"mean": self._level(every, self.bounds[1:] - 1), "sd": sd}
        working |= {"slope": self._each(p.slopes)} if self.lines else {}
        worth = self._each(p.counts) / o.trial.lasting
        if o.trial.kind == MEMORIES:
            phi = working["phi"] = self._phis()
            worth *= (1 - np.abs(phi)) / (1 + np.abs(phi))
        judged = contrasts_of(working, firsts, lasts, worth)
        shown = {name: (v[:-1], v[1:]) for name, v in self.estimates.items()}
        if "phi" in working:
            shown["phi"] = phi[:-1], phi[1:]
        if self.lines:
            before, after, _ = judged["mean"]
            shown["mean"] = o.scale.inverse(before[:, 0]), o.scale.inverse(after[:, 0])
        if o.wanders:  # a turn is of the path, not of its noise
            judged["sd"] = (*judged["sd"][:2], 0 * judged["sd"][2])
        found = {name: (*shown[name], effect[:, 0]) for name, (*_, effect) in judged.items()}
        return found | self._amplitudes(sd) if o.trial.kind == SWINGS and not self.lines else found

    def _phis(self) -> Floats:
        """Each segment's lag-one correlation."""
        r, cuts = self._pieces.residuals, self._edges[self._filled[1:]]
        return self._each(Pieces.of(r, cuts, np.append(0, r[:-1])).slopes.clip(-0.999, 0.999))

    def _amplitudes(self, sd: Floats) -> Contrasts:
        """Half the cycle's range. A move of the level that is at all like it in size goes first."""
        o, p = self.ordinary, self._pieces
        cycle, level = o.cycle(self.positions), self._each(p.levels - p.slopes * p.centres)
        size = self._each(1 + p.slopes)
        low, high = (o.scale.inverse(level + size * v) for v in (cycle.min(), cycle.max()))
        half, noise = np.abs(high - low) / 2, np.hypot(sd[:-1], sd[1:])
        return {"amplitude": (half[:-1], half[1:], moves_of(size) * cycle.std() / noise / 2)}

    def jumps(self) -> Contrasts:
        """For the changes of a series that wanders: in its value, or in the sd of its moves."""
        y, inverse, swell = self._y, self.ordinary.scale.inverse, self.ordinary.trial.swell
        p, edges = self._pieces, self._edges

        def sd_of_moves(series: Floats) -> Floats:
            moves = np.diff(series, prepend=series[0])
            moves[p.counts.cumsum() - p.counts] = 0
            return self._sd(moves)

        # Under quick noise, it takes a few values to show where the series stands.
        reach = round(1 / (1 - swell.theta)) if swell else 1
        at, near = edges[1:-1, None], np.arange(reach)
        sides = (
            np.maximum(at - 1 - near, edges[:-2, None]),
            np.minimum(at + near, edges[2:, None] - 1),
        )
        before, after = (y.take(side, mode="clip").mean(axis=1) for side in sides)
        sd, shown, counts = sd_of_moves(y), sd_of_moves(inverse(y)), np.maximum(moves_of(edges), 1)
        most, doubt = np.maximum(sd[:-1], sd[1:]), np.sqrt(1 / counts[:-1] + 1 / counts[1:])
        jump = np.abs(after - before)
        jumped = jump > np.minimum((tuned.FAR - 1) * most, np.abs(moves_of(sd)) / doubt)
        return {
            "mean": (inverse(before), inverse(after), jumped * 1.0),
            "sd": (shown[:-1], shown[1:], ~jumped * 1.0),
        }

    def phases(self) -> Contrasts:
        """The steps by which the cycles come later than they did."""
        shifts, at = self.ordinary.shifts, self.positions[self.bounds[1:-1]]
        which, ones = shifts.nearest(at), np.ones(len(at))
        if isinstance(shifts, Eras):
            return self._eras(which)
        return {"phase": (0 * ones, shifts.sizes[which], ones)}

    def _eras(self, which: Indices) -> Contrasts:
        """A move of the level by more than the noise sd goes before the cycle's own change."""
        o, level = self.ordinary, self._each(self._pieces.levels)
        found = {} if o.wanders else {"mean": self.contrasts()["mean"]}
        ones = np.ones(len(which))
        if not any(cycle.flat for cycle in o.cycles):
            periods = np.array([cycle.beat for cycle in o.cycles])
            return found | {"period": (periods[which], periods[which + 1], ones)}
        ranges = np.array([[cycle.profile.min(), cycle.profile.max()] for cycle in o.cycles])
        sides = (which, level[:-1]), (which + 1, level[1:])
        old, new = (np.ptp(o.scale.inverse(ranges[j] + own[:, None]), 1) / 2 for j, own in sides)
        return found | {"amplitude": (old, new, ones)}

    def displaced(self, change: int) -> float:
        """How far that change of phase or period typically moves a value, in the data's units."""
        o, (first, end) = self.ordinary, self.bounds[change + 1 : change + 3]
        at, level = self.positions[first:end][:_SAMPLED], np.nanmean(self._pieces.levels)
        which = np.full(len(at), o.shifts.nearest(at[:1])[0])
        old, new = (o.scale.inverse(level + side) for side in o.shifts.sides(o.cycles, at, which))
        return rms(new - old)

    def spikes(self) -> Contrasts:
        """The share of steps that are spikes or in bursts."""
        o = self.ordinary
        edges = np.searchsorted(o.steps, self.bounds)
        share = np.diff(np.r_[0, o.aside.cumsum()][edges]) / np.maximum(np.diff(edges), 1)
        return {"spikes": (share[:-1], share[1:], np.ones(len(share) - 1))}
