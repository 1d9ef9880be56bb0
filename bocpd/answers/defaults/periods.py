"""The evidence for a period, from the periodogram against its local background."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats
from . import constants as tuned
from .robust import dot, fast_size, middle, read, running_median, tamed, upper

_MULTIPLES = 32  # a cycle's strongest harmonic is among its first so many
_LONG = 2**23  # a longer transform is in single precision, as it would set the peak of memory
_BACKGROUND = 48  # bins on either side


class Spectrum:
    """The periodogram of `y`, less `phi` times each earlier value, with its spikes tamed."""

    def __init__(self, y: Floats, positions: Floats, phi: float | None = None) -> None:
        y = y - middle(y)
        if phi is None:
            calm = tamed(y, tuned.FAR)
            phi = min(max(dot(calm[1:], calm[:-1]) / max(dot(calm, calm), 1e-300), 0), 1)
            del calm
        moves, self.phi = y[1:] - phi * y[:-1], phi
        self.span = round(positions[-1] - positions[1]) + 2
        self.size = 2 * fast_size(3 * self.span // 2)
        even, most = np.zeros(self.size), upper(np.abs(moves), 200)
        given = doubles(moves), read(positions[1:]), len(moves)
        lib.bocpd_spread_evenly(*given, most, doubles(even), self.span - 1)
        del y, moves, given
        unit = 1.0
        if self.size > _LONG:  # NumPy stays in single precision only if it normalises
            even = np.divide(even, most or 1.0, out=even).astype(np.float32)
            waves, unit = np.fft.rfft(even, norm="ortho"), most * math.sqrt(self.size)
        else:
            waves = np.fft.rfft(even)
        del even
        self.power = np.square(waves.real, dtype=float)
        self.power += np.square(waves.imag)
        self.power *= unit**2
        self.power += 1e-10 * self.power.max() + 1e-300

    @cached_property
    def ratio(self) -> Floats:
        """The power over its background, which for noise is exponential with mean 1."""
        stride = self.size // self.span + 1
        bins = self.power[stride::stride]
        background = running_median(bins, _BACKGROUND) / math.log(2)
        return self.power / background.repeat(stride).take(np.arange(len(self.power)), mode="clip")

    def _combs(self, periods: Sequence[float], known: float) -> list[float]:
        """The log Bayes factor of each, from its harmonics."""
        out, strong = np.empty(len(periods)), math.log(self.span) + tuned.SURE
        own = doubles(self.ratio), self.size, _BACKGROUND, strong, known
        lib.bocpd_combs(*own, periods, len(out), doubles(out))
        return out.tolist()

    def _peak(self, longest: float) -> float:
        """The period that stands out most."""
        first = math.ceil(self.size / longest)
        power = self.power[first - 1 :]
        crest = (power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:])
        at = first + int(np.argmax(self.ratio[first:-1] * crest))
        a, b, c = np.log(self.power[at - 1 : at + 2]).tolist()
        return self.size / (at + min(max((c - a) / max(2 * (2 * b - a - c), 1e-9), -1), 1))

    def _echo(self, longest: float) -> int:
        """The whole lag with the most autocorrelation, which finds a cycle of short spikes."""
        kind = np.complex64 if self.size > _LONG else np.complex128
        rho = np.fft.irfft(np.minimum(self.ratio, _BACKGROUND).astype(kind), self.size)
        return 2 + int((rho[2 : int(longest) + 1] + rho[4 : 2 * int(longest) + 1 : 2]).argmax())

    def _bar(self, period: float, suggested: Sequence[float]) -> float:
        """Every other period was tried too, unless this one was suggested."""
        return tuned.SURE + (
            0 if period in suggested else math.log(self.span) + 3 * bool(period % 1)
        )

    def likeliest(self, suggested: Sequence[float], known: float) -> float:
        """The period to try next, beside a `known` one, or 0."""
        longest = (self.span + 1) / tuned.TURNS
        periods = {float(self._echo(longest)), *(known * m for m in range(2, tuned.LASTING + 1))}
        peak = self._peak(1.05 * longest)
        if self.ratio[min(round(self.size / peak), len(self.ratio) - 1)] > math.log(self.span) + 2:
            exact = peak * np.arange(1, _MULTIPLES + 1)
            periods |= {*np.rint(exact).tolist(), *exact[:4].tolist()}
        periods = {p for p in periods if 2 <= p <= longest}
        periods |= {p for p in suggested if 2 <= p <= self.span / (tuned.TURNS - 1)}
        tried = sorted(periods - {known})
        combs = zip(tried, self._combs(tried, known), strict=True)
        scores = {p: evidence - self._bar(p, suggested) for p, evidence in combs}
        best = max(scores, key=scores.__getitem__, default=0.0)
        if not best or scores[best] < -tuned.SURE / 2:
            return 0.0
        # A multiple of a period also gathers what leaks from its harmonics, and is tried next.
        parts = [p for p in scores if abs(best / p - round(best / p)) < 1e-9]
        times = round(best / peak)
        if peak in scores and times > tuned.LASTING and best == round(peak * times):
            parts.append(peak)  # some multiple that high is nearly whole by chance
        return min(p for p in parts if scores[p] >= min(scores[best], 0.7 * scores[best]))

    def confirms(
        self, period: float, known: float, left: "Spectrum", suggested: Sequence[float]
    ) -> bool:
        """Whether its harmonics stand out from what is `left` between them, once it is taken out.

        That says how much the turns differ, which few turns measure poorly: it is an F test.
        """
        step, below = self.size / self.span, np.concatenate([[0], left.power.cumsum()])
        reach = int(step * min(max(self.span / period / 2, 3), _BACKGROUND / 2))
        own = doubles(self.power), doubles(below), self.size, step, reach
        evidence = lib.bocpd_comb_against(*own, known, period)
        return bool(evidence > self._bar(period, suggested) - math.log(33))
