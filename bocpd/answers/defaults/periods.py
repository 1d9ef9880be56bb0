"""The evidence for a period, from the periodogram against its local background."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from operator import sub

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats
from . import constants as tuned
from .robust import fast_size, read, running_median

_MULTIPLES = 32  # a cycle's strongest harmonic is among its first so many
_BACKGROUND = 48  # bins on either side
_singles = partial(ffi.from_buffer, ffi.typeof("float[]"))


class Spectrum:
    """The periodogram of `y`, less `phi` times each earlier value, with its spikes tamed."""

    def __init__(self, y: Floats, positions: Floats, phi: float = math.nan) -> None:
        self.span = round(positions[-1] - positions[1]) + 2
        self.size = 2 * fast_size(self.span)
        even, far = np.zeros(self.size, np.float32), tuned.FAR / MEDIAN_SIZE
        given = read(y), read(positions), len(y), phi, far
        own = lib.bocpd_whiten(*given, doubles(np.empty(len(y))), _singles(even), self.span - 1)
        waves = np.fft.rfft(even, norm="ortho")  # it stays in single precision only if it scales
        del even
        self.phi, self.power = own.phi, np.empty(len(waves))
        lib.bocpd_powers(_singles(waves), len(waves), own.unit, doubles(self.power))

    @cached_property
    def ratio(self) -> Floats:
        """The power over its background, which for noise is exponential with mean 1."""
        stride, out = self.size // self.span + 1, np.empty(len(self.power))
        medians = running_median(self.power[stride::stride], _BACKGROUND)
        own = doubles(self.power), len(out), doubles(medians), len(medians)
        lib.bocpd_ratios(*own, stride, doubles(out))
        return out

    def _combs(self, periods: Sequence[float], known: float) -> list[float]:
        """The log Bayes factor of each, from its harmonics."""
        out, strong = np.empty(len(periods)), math.log(self.span) + tuned.SURE
        own = doubles(self.ratio), self.size, _BACKGROUND, strong, known
        lib.bocpd_combs(*own, periods, len(out), doubles(out))
        return out.tolist()

    def _peak(self, longest: float) -> float:
        """The period that stands out most."""
        own = doubles(self.power), doubles(self.ratio)
        return self.size / lib.bocpd_crest(*own, math.ceil(self.size / longest), len(self.power))

    def _echoes(self, longest: int) -> Sequence[int]:
        """The whole lag with the most autocorrelation, which finds a cycle of short spikes."""
        if longest <= tuned.LASTING:  # it is quicker to try them all
            return range(2, longest + 1)
        calm = np.minimum(self.ratio[::2], _BACKGROUND).astype(np.complex64)
        rho = np.fft.irfft(calm, self.size // 2)
        return [2 + int((rho[2 : longest + 1] + rho[4 : 2 * longest + 1 : 2]).argmax())]

    def _beneath(self, period: float, multiples: Sequence[float]) -> float:
        """The period, or a multiple whose own wave is the stronger: then it is only an overtone."""
        bins = {p: round(self.size / p) for p in (period, *multiples)}
        strong = math.log(self.span) + tuned.SURE
        tried = [p for p, j in bins.items() if p == period or self.ratio[j] > strong]
        return max(tried, key=lambda p: self.power[bins[p]])

    def _bars(self, periods: Sequence[float], suggested: Sequence[float]) -> list[float]:
        """Every other period was tried too, unless one was suggested."""
        sure, tried = tuned.SURE, tuned.SURE + math.log(self.span)
        return [sure if p in suggested else tried + 3 if p % 1 else tried for p in periods]

    def likeliest(self, suggested: Sequence[float], known: float) -> float:
        """The period to try next, beside a `known` one, or 0."""
        longest = (self.span + 1) / tuned.TURNS
        periods: set[float] = {*self._echoes(int(longest))}
        if known:
            periods.update(known * m for m in range(2, tuned.LASTING + 1))
        peak = self._peak(1.05 * longest)
        if self.ratio[min(round(self.size / peak), len(self.ratio) - 1)] > math.log(self.span) + 2:
            exact = [peak * m for m in range(1, min(int(longest / peak) + 1, _MULTIPLES) + 1)]
            periods.update(map(round, exact), exact[:4])
        periods = {p for p in periods if 2 <= p <= longest}
        periods.update(p for p in suggested if 2 <= p <= self.span / (tuned.TURNS - 1))
        tried = sorted(map(float, periods - {known}))
        margins = [*map(sub, self._combs(tried, known), self._bars(tried, suggested))]
        if not tried or max(margins) < -tuned.SURE / 2:
            return 0.0
        scores = dict(zip(tried, margins, strict=True))
        best = max(scores, key=scores.__getitem__)
        # A multiple of a period also gathers what leaks from its harmonics, and is tried next.
        parts = [p for p in scores if abs(best / p - round(best / p)) < 1e-9]
        times = round(best / peak)
        if peak in scores and times > tuned.LASTING and best == round(peak * times):
            parts.append(peak)  # some multiple that high is nearly whole by chance
        part = min(p for p in parts if scores[p] >= min(scores[best], 0.7 * scores[best]))
        return self._beneath(part, [p for p in parts if p in (2 * part, 3 * part)])

    def confirms(
        self, period: float, known: float, left: "Spectrum", suggested: Sequence[float]
    ) -> bool:
        """Whether its harmonics stand out from what is `left` between them, once it is taken out.

        That says how much the turns differ, which few turns measure poorly: it is an F test.
        """
        step, noise = self.size / self.span, np.concatenate([[0.0], left.power])
        reach = int(step * min(max(self.span / period / 2, 3), _BACKGROUND / 2))
        own = doubles(self.power), doubles(noise), self.size, step, reach
        evidence = lib.bocpd_comb_against(*own, known, period)
        return bool(evidence > self._bars([period], suggested)[0] - math.log(33))
