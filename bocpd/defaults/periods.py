"""The evidence for a period, from the periodogram against its local background."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..checks import Floats, Indices
from . import constants as tuned
from .robust import dot, middle, running_median, tamed

_MULTIPLES = 32  # a cycle's strongest harmonic is among its first so many
_BACKGROUND = 48  # bins on either side


def _evidence(surprise: Floats) -> float:
    """The log Bayes factor of a cycle, from the -log p of each of its harmonics.

    Up to some last one, one harmonic in three has power, of about ten times the noise's.
    """
    each = np.logaddexp(math.log(2 / 3), surprise * (10 / 11) - math.log(33))
    return float(each.cumsum().max(initial=-tuned.SURE))


class Spectrum:
    """The periodogram of `y`, less `phi` times each earlier value, with its spikes tamed."""

    def __init__(self, y: Floats, positions: Floats, phi: float | None = None) -> None:
        y = y - middle(y)
        if phi is None:
            calm = tamed(y, tuned.FAR)
            phi = min(max(dot(calm[1:], calm[:-1]) / max(dot(calm, calm), 1e-300), 0), 1)
        moves, self.phi = y[1:] - phi * y[:-1], phi
        most = np.partition(np.abs(moves), k := len(moves) - 1 - len(moves) // 200)[k]
        moves = moves.clip(-most, most)
        even = np.bincount(np.rint(positions[1:] - positions[1]).astype(int), moves - moves.mean())
        self.span, self.size = len(even) + 1, 1 << (5 * len(even) // 2).bit_length()
        place = np.linspace(-1, 1, len(even))
        transform = np.fft.rfft(even * (1 - place * place) ** 1.5, self.size)  # tapered
        self.power = transform.real**2 + transform.imag**2
        self.power += 1e-10 * self.power.max() + 1e-300

    @cached_property
    def ratio(self) -> Floats:
        """The power over its background, which for noise is exponential with mean 1."""
        stride = self.size // self.span + 1
        bins = self.power[stride::stride]
        background = running_median(bins, _BACKGROUND) / math.log(2)
        return self.power / background.repeat(stride).take(np.arange(len(self.power)), mode="clip")

    def _harmonics(self, period: float, known: float) -> Indices:
        """Their bins, less those of a `known` period that divides this one."""
        k = np.arange(1, int(period / 2) + 1)
        if known and abs(period / known - (multiple := round(period / known))) < 1e-9:
            k = k[k % multiple != 0]
        return np.rint(k * (self.size / period)).astype(int).clip(max=len(self.power) - 1)

    def _comb(self, period: float, known: float) -> float:
        ratio = self.ratio[self._harmonics(period, known)]
        strong = ratio > math.log(self.span) + tuned.SURE
        # A harmonic or two with no fundamental are cycles of their own, and this their multiple.
        apart = 0 < np.count_nonzero(strong) <= 2 and not strong[0] and not known
        return _evidence(_BACKGROUND * np.log1p(ratio / _BACKGROUND)) / (1 + 2 * apart)

    def _peak(self, longest: float) -> float:
        """The period that stands out most."""
        first = math.ceil(self.size / longest)
        power = self.power[first - 1 :]
        crest = (power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:])
        at = first + int(np.argmax(self.ratio[first:-1] * crest))
        a, b, c = np.log(self.power[at - 1 : at + 2])
        return self.size / (at + np.clip((c - a) / max(2 * (2 * b - a - c), 1e-9), -1, 1))

    def _echo(self, longest: float) -> int:
        """The whole lag with the most autocorrelation, which finds a cycle of short spikes."""
        rho = np.fft.irfft(np.minimum(self.ratio, _BACKGROUND), self.size)
        lags = np.arange(2, int(longest) + 1)
        return int(lags[np.argmax(rho[lags] + rho[2 * lags])])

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
        scores = {
            p: self._comb(p, known) - self._bar(p, suggested) for p in sorted(periods - {known})
        }
        best = max(scores, key=scores.__getitem__, default=0.0)
        if not best or scores[best] < -tuned.SURE / 2:
            return 0.0
        # A multiple of a period also gathers what leaks from its harmonics, and is tried next.
        parts = [p for p in scores if abs(best / p - round(best / p)) < 1e-9]
        return min(p for p in parts if scores[p] >= min(scores[best], 0.7 * scores[best]))

    def confirms(
        self, period: float, known: float, left: "Spectrum", suggested: Sequence[float]
    ) -> bool:
        """Whether its harmonics stand out from what is `left` between them, once it is taken out.

        That says how much the turns differ, which few turns measure poorly: it is an F test.
        """
        bins, step = self._harmonics(period, known), self.size / self.span
        reach = min(max(self.span / period / 2, 3), _BACKGROUND / 2)
        low = (bins - int(reach * step)).clip(0)
        high = (bins + int(reach * step) + 1).clip(max=len(self.power))
        below = np.concatenate([[0], left.power.cumsum()])
        # Taking a harmonic out also takes about two bins' worth of noise.
        free = np.maximum((high - low) / step - 2, 1)
        noise = np.maximum(below[high] - below[low], 1e-12 * below[-1]) / step / free
        surprise = free * np.log1p(self.power[bins] / noise / free)
        return _evidence(surprise) > self._bar(period, suggested) - math.log(33)
