"""How often the answers are right, on seeded series: the tables of the manual."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from scipy.signal import lfilter

import bocpd
from bocpd.plumbing.tables import Table

Draw = Callable[[Generator], NDArray]


def _halves(before: object, after: object, n: int = 300) -> NDArray:
    return np.repeat(np.array([before, after]), n // 2, axis=0)


def _ar(rng: Generator, n: int, phi: float) -> NDArray:
    return lfilter([1], [1, -phi], rng.normal(size=n + 200))[200:]


OFFLINE: dict[str, tuple[Draw, Sequence[int]]] = {
    "30 points of Gaussian noise": (lambda r: r.normal(size=30), []),
    "3,000 of them": (lambda r: r.normal(size=3000), []),
    "1,000 of t(3)": (lambda r: r.standard_t(3, 1000), []),
    "1,000 of lognormal noise": (lambda r: r.lognormal(size=1000), []),
    "1,000 of AR(1) noise, with phi 0.8": (lambda r: _ar(r, 1000, 0.8), []),
    "1,000 overdispersed counts": (lambda r: r.negative_binomial(2, 0.2, 1000), []),
    "a line with noise": (lambda r: r.normal(np.arange(1000) * 10 ** r.uniform(-3, 1)), []),
    "noise with a 12 sd spike": (lambda r: r.normal(12 * (np.arange(300) == r.integers(300))), []),
    "the mean moves by 2 sd": (lambda r: r.normal(_halves(0, 2)), [150]),
    "the sd triples": (lambda r: r.normal(0, _halves(1, 3)), [150]),
    "a rate goes from 3 to 8": (lambda r: r.poisson(_halves(3, 8)), [150]),
    "a probability goes from 0.2 to 0.8": (lambda r: r.random(300) < _halves(0.2, 0.8), [150]),
    "one of three columns moves by 3 sd": (lambda r: r.normal(_halves([0] * 3, [0, 3, 0])), [150]),
    "steps of 3 sd and 100 sd": (lambda r: r.normal(np.repeat([0, 3, 103], 150)), [150, 300]),
}
QUIET: dict[str, Draw] = {
    "100,000 steps of Gaussian noise": lambda r: r.normal(size=100_000),
    "20,000 of t(3)": lambda r: r.standard_t(3, 20_000),
    "20,000 of lognormal noise": lambda r: r.lognormal(size=20_000),
    "20,000 of AR(1) noise, with phi 0.5": lambda r: _ar(r, 20_000, 0.5),
}
SHIFTS = {
    "the mean moves by 3 sd": (3, 1),
    "the mean moves by 2 sd": (2, 1),
    "the sd triples": (0, 3),
    "the sd falls to a quarter": (0, 0.25),
}


def _series(draw: Draw, seeds: int) -> Iterator[NDArray]:
    return (draw(default_rng(seed)) for seed in range(seeds))


def _alarms(x: NDArray) -> NDArray:
    return np.array([a.detected_at for a in bocpd.OnlineChangeDetector().batch_update(x)])


def offline(seeds: int = 500) -> Table:
    rows = []
    for name, (draw, truth) in OFFLINE.items():
        found = (bocpd.detect(x).changepoints for x in _series(draw, seeds))
        right = [len(at) == len(truth) and (np.abs(at - truth) <= 10).all() for at in found]
        rows.append([name, str(len(truth)), f"{np.mean(right):.0%}"])
    return Table(["input", "changes", "share right"], rows)


def sensitivity(seeds: int = 400) -> Table:
    settings, rows = (0.1, 1, 10, 100), []
    for name, step in ("noise alone", 0), ("a step of 0.5 sd midway", 0.5):
        series = [default_rng(seed).normal(_halves(0, step)) for seed in range(seeds)]
        counts = (
            [len(bocpd.detect(x, sensitivity=s).changepoints) for x in series] for s in settings
        )
        rows.append([name, *(f"{np.count_nonzero(c) / seeds:.1%}" for c in counts)])
    return Table(["sensitivity", *map(str, settings)], rows)


def stream(seeds: int = 50) -> Table:
    rows = []
    for name, draw in QUIET.items():
        counts = [len(_alarms(x)) for x in _series(draw, seeds)]
        rows.append([name, f"{np.mean(counts):.1f} false alarms"])
    for name, (mean, sd) in SHIFTS.items():
        shift = _halves(0, mean, 600), _halves(1, sd, 600)
        raised = (_alarms(default_rng(seed).normal(*shift)) - 300 for seed in range(seeds))
        delays = [at[at >= 0].min(initial=300) for at in raised]
        rows.append([name, f"a delay of {np.mean(delays):.1f} steps"])
    return Table(["input", "on average"], rows)


def intervals(steps: int = 250_000) -> Table:
    hazard, rows = bocpd.ConstantHazard(100), []
    for model in bocpd.GaussianNIG(0, 1, 3, 3), bocpd.PoissonGamma(3, 1), bocpd.BernoulliBeta(1, 1):
        regime = bocpd.regimes.from_prior(model, hazard, steps, seed=1)
        found = bocpd.detect(regime.data, model, hazard).changes
        first, end = np.searchsorted(regime.changepoints, [found["earliest"], found["latest"] + 1])
        held, doubtful = end > first, found["probability"] < 0.95
        own = f"{held[doubtful].mean():.2f} ({found['probability'][doubtful].mean():.2f})"
        rows.append([repr(model), f"{len(found):,}", f"{held.mean():.2f}", own])
    return Table(["model", "changepoints", "all", "probability under 0.95 (its mean)"], rows)
