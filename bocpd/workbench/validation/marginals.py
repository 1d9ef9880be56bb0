"""The log marginal likelihood of one segment, in mpmath, from the textbook's closed forms.

These read a model's hyperparameters and a case's inputs, and nothing else. They use raw sums and
plain differences of `loggamma`, which the backends must avoid, so the caller sets enough digits.
Each step's likelihood is raised to its weight.
"""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
from mpmath import mp

from ...engine import models
from ...engine.backends.twin import unpack
from ...engine.models.intake import whole_series
from .cases import Case

Big = Any
"""An mpmath number or matrix."""


@dataclass(frozen=True)
class Span:
    """The steps of a case from `first` up to `last`."""

    case: Case
    first: int
    last: int

    def steps(self, lags: int = 0, column: Any = ...) -> list[int]:
        """Those that are observed, with their lags and their inputs."""
        inputs = [v for name, v in self.case.inputs.items() if name != "change_prior"]
        data = self.case.data[:, column]
        gap: Any = np.isnan(data).reshape(len(data), -1).any(axis=1)
        absent: Any = np.isnan(np.column_stack([data, *inputs])).any(axis=1)
        absent |= self.case.inputs.get("weights", 1) == 0
        steps = range(max(self.first, lags), self.last)
        return [t for t in steps if not (absent[t] or (lags and gap[t - lags : t].any()))]

    def input(self, name: str, steps: list[int], default: Any = None) -> list[Big]:
        given = self.case.inputs.get(name)
        return [mp.mpf(default if given is None else given[t]) for t in steps]

    def weighted(self, steps: list[int], column: Any = ...) -> tuple[list[Big], list[Big]]:
        """Their values and weights."""
        xs = [mp.mpf(x) for x in self.case.data[steps, column].tolist()]
        return xs, self.input("weights", steps, 1)

    def elapsed(self, steps: list[int]) -> list[Big]:
        """The time since the segment began, in units of the series' first gap."""
        times = self.case.inputs.get("times", np.arange(len(self.case.data) + 1.0))
        unit = mp.mpf(times[1]) - times[0] if len(times) > 1 else 1
        return [(mp.mpf(times[t]) - times[self.first]) / unit for t in steps]


def _gamma_normaliser(shape: Big, rate: Big) -> Big:
    """log of the integral of `r^(shape - 1) exp(-rate r)`."""
    return mp.loggamma(shape) - shape * mp.log(rate)


def _gamma_update(model: Any, shape: Big, rate: Big) -> Big:
    a, b = mp.mpf(model.alpha0), mp.mpf(model.beta0)
    return _gamma_normaliser(a + shape, b + rate) - _gamma_normaliser(a, b)


def _log_beta(*counts: Big) -> Big:
    return mp.fsum(map(mp.loggamma, counts)) - mp.loggamma(mp.fsum(counts))


def _beta_update(model: Any, hits: Big, misses: Big) -> Big:
    a, b = mp.mpf(model.alpha0), mp.mpf(model.beta0)
    return _log_beta(a + hits, b + misses) - _log_beta(a, b)


def _beta_binomial(model: Any, xs: list[Big], ws: list[Big], ns: list[Big]) -> Big:
    ways = [-mp.log(n + 1) - _log_beta(x + 1, n - x + 1) for x, n in zip(xs, ns, strict=True)]
    hits = mp.fdot(ws, xs)
    return mp.fdot(ws, ways) + _beta_update(model, hits, mp.fdot(ws, ns) - hits)


def _regression(
    model: Any, design: Any, ys: Any, ws: list[Big], slopes: Any = (), inner: Any = 0
) -> Big:
    """`y = (level, slopes) . row + noise`, where `inner` is the slopes' prior precision."""
    if not ws:
        return mp.zero
    padded = np.zeros((len(slopes) + 1,) * 2)
    padded[0, 0], padded[1:, 1:] = model.kappa0, inner
    before, mean = mp.matrix(padded.tolist()), mp.matrix([model.mu0, *slopes])
    columns = list(zip(*design, strict=True))
    *weighted, wy = ([w * v for w, v in zip(ws, c, strict=True)] for c in (*columns, ys))
    after = before + mp.matrix([[mp.fdot(a, b) for a in columns] for b in weighted])
    pull = before * mean + mp.matrix([mp.fdot(a, ys) for a in weighted])
    residual = mp.fdot(wy, ys) + (mean.T * before * mean - pull.T * mp.lu_solve(after, pull))[0]
    half = mp.fsum(ws) / 2
    volume = mp.log(mp.det(before) / mp.det(after)) / 2
    return volume - half * mp.log(2 * mp.pi) + _gamma_update(model, half, residual / 2)


@singledispatch
def log_marginal(model: models.Model, part: Span) -> Big:
    """Of one segment, given the data before it.

    A pair with no closed form here gets the product of its reference's predictives, which still
    checks its kernel and the recursion.
    """
    pair, layout = model.reference(), model.layout()
    records = layout.with_history(
        whole_series(model, part.case.data, part.case.inputs)[0], pair.lags
    )
    total, stats = mp.zero, None
    for step in pair.windows(unpack(layout, records[part.first : part.last + pair.lags])):
        stats = pair.fresh() if stats is None else pair.wait(stats, step)
        if pair.informs(step):
            total += float(pair.predictive_logpdf(stats, step.x, **step.given)[0])
        stats = pair.absorb(stats, step)
    return total


def _normal(model: Any, xs: list[Big], ws: list[Big]) -> Big:
    mu, kappa, n = mp.mpf(model.mu0), mp.mpf(model.kappa0), mp.fsum(ws)
    squares = mp.fdot(ws, [x * x for x in xs])
    residual = squares + kappa * mu**2 - (kappa * mu + mp.fdot(ws, xs)) ** 2 / (kappa + n)
    constant = mp.log(kappa / (kappa + n)) / 2 - n / 2 * mp.log(2 * mp.pi)
    return constant + _gamma_update(model, n / 2, residual / 2)


@log_marginal.register
def _gaussian(model: models.GaussianNIG, part: Span) -> Big:
    return _normal(model, *part.weighted(part.steps()))


@log_marginal.register
def _independent(model: models.IndependentNIG, part: Span) -> Big:
    priors = np.transpose([model.mu0, model.kappa0, model.alpha0, model.beta0]).tolist()
    return mp.fsum(
        _normal(models.GaussianNIG(*prior), *part.weighted(part.steps(column=j), j))
        for j, prior in enumerate(priors)
    )


def _student_product(model: models.StudentTNG, xs: list[Big], ws: list[Big], nu: Big) -> Big:
    """The product of the predictives, from the weighted sums S0, S1 and S2."""
    mu0, kappa0 = mp.mpf(model.mu0), mp.mpf(model.kappa0)
    total = s0 = s1 = s2 = mp.zero
    constant = -_log_beta(nu / 2, mp.mpf(0.5))
    for x, weight in zip(xs, ws, strict=True):
        kappa, alpha = kappa0 + s0, model.alpha0 + s0 / 2
        mu = (kappa0 * mu0 + s1) / kappa
        beta = model.beta0 + (s2 + kappa0 * mu0**2 - kappa * mu**2) / 2
        spread = nu * beta * (kappa + 1) / (alpha * kappa)
        tail = (nu + 1) / 2 * mp.log(1 + (x - mu) ** 2 / spread)
        total += weight * (constant - mp.log(spread) / 2 - tail)
        w = weight * (nu + 1) / (nu + (x - mu) ** 2 * alpha / beta)
        s0, s1, s2 = s0 + w, s1 + w * x, s2 + w * x**2
    return total


@log_marginal.register
def _student(model: models.StudentTNG, part: Span) -> Big:
    """Not conjugate, so its predictives define it. On a grid, their mixture over `nu`."""
    seen, grid = part.weighted(part.steps()), np.atleast_1d(np.array(model.nu)).tolist()
    weights = model.nu_prior or [1] * len(grid)
    each = [mp.exp(_student_product(model, *seen, mp.mpf(nu))) for nu in grid]
    return mp.log(mp.fdot(weights, each) / mp.fsum(weights))


@log_marginal.register
def _poisson(model: models.PoissonGamma, part: Span) -> Big:
    (xs, ws), es = part.weighted(steps := part.steps()), part.input("exposure", steps, 1)
    constants = [mp.log(e**x) - mp.loggamma(x + 1) for x, e in zip(xs, es, strict=True)]
    return mp.fdot(ws, constants) + _gamma_update(model, mp.fdot(ws, xs), mp.fdot(ws, es))


@log_marginal.register
def _bernoulli(model: models.BernoulliBeta, part: Span) -> Big:
    return _beta_binomial(model, *part.weighted(steps := part.steps()), [mp.one] * len(steps))


@log_marginal.register
def _binomial(model: models.BinomialBeta, part: Span) -> Big:
    steps = part.steps()
    return _beta_binomial(model, *part.weighted(steps), part.input("trials", steps, model.n_trials))


@log_marginal.register
def _negative_binomial(model: models.NegativeBinomialBeta, part: Span) -> Big:
    (xs, ws), r = part.weighted(part.steps()), mp.mpf(model.r)
    ways = [mp.loggamma(x + r) - mp.loggamma(r) - mp.loggamma(x + 1) for x in xs]
    return mp.fdot(ws, ways) + _beta_update(model, r * mp.fsum(ws), mp.fdot(ws, xs))


@log_marginal.register
def _categorical(model: models.CategoricalDirichlet, part: Span) -> Big:
    size, data, steps = len(model.alpha0), part.case.data, part.steps(model.order)
    before = [[*map(mp.mpf, row)] for row in np.broadcast_to(model.alpha0, (size, size)).tolist()]
    after = [row.copy() for row in before]
    for t, weight in zip(steps, part.input("weights", steps, 1), strict=True):
        after[int(data[t - 1]) if model.order else 0][int(data[t])] += weight
    return mp.fsum(_log_beta(*a) - _log_beta(*b) for a, b in zip(after, before, strict=True))


@log_marginal.register
def _gamma(model: models.GammaGamma, part: Span) -> Big:
    (xs, ws), shape = part.weighted(part.steps()), mp.mpf(model.shape)
    constant = mp.fdot(ws, [mp.log(x ** (shape - 1)) - mp.loggamma(shape) for x in xs])
    return constant + _gamma_update(model, shape * mp.fsum(ws), mp.fdot(ws, xs))


@log_marginal.register
def _trend(model: models.LinearTrendNIG, part: Span) -> Big:
    steps = part.steps()
    design = [[1, d - model.time0] for d in part.elapsed(steps)]
    return _regression(model, design, *part.weighted(steps), [model.slope0], model.slope_kappa0)


@log_marginal.register
def _correlated(model: models.CorrelatedNIG, part: Span) -> Big:
    """Generalised least squares: a row, less `rho` times the one before, has independent noise of
    `1 - rho^2` times the variance."""
    steps = part.steps()
    (ys, ws), times, lines = part.weighted(steps), part.elapsed(steps), bool(model.slope_kappa0)
    rows = [[*[1, d - model.time0][: 1 + lines], y] for d, y in zip(times, ys, strict=True)]
    volume = mp.zero
    for t in range(len(rows) - 1, 0, -1):
        rho = mp.mpf(model.phi) ** (times[t] - times[t - 1])
        sd = mp.sqrt(1 - rho**2)
        rows[t] = [(a - rho * b) / sd for a, b in zip(rows[t], rows[t - 1], strict=True)]
        volume += ws[t] * mp.log(sd)
    design, slope = [row[:-1] for row in rows], ([model.slope0] * lines, model.slope_kappa0 or 0)
    return _regression(model, design, [row[-1] for row in rows], ws, *slope) - volume


@log_marginal.register
def _autoregression(model: models.AutoregressiveNIG, part: Span) -> Big:
    p, data, steps = model.order, part.case.data, part.steps(model.order)
    centre = np.broadcast_to(model.lag_mean0 or model.mu0, p).tolist()
    design = [[1, *(mp.mpf(data[t - 1 - k]) - centre[k] for k in range(p))] for t in steps]
    inner = model.phi_precision0 or model.beta0 / model.alpha0 * np.eye(p)
    return _regression(model, design, *part.weighted(steps), model.phi0, inner)


@log_marginal.register
def _covariates(model: models.RegressionNIG, part: Span) -> Big:
    steps, centre = part.steps(), np.ravel(model.covariate_mean0).tolist()
    rows = np.reshape(part.case.inputs["covariates"], (-1, len(centre)))[steps].tolist()
    design = [[1, *(mp.mpf(v) - c for v, c in zip(row, centre, strict=True))] for row in rows]
    return _regression(model, design, *part.weighted(steps), model.coef0, model.coef_precision0)


@log_marginal.register
def _multivariate(model: models.MultivariateNIW, part: Span) -> Big:
    steps = part.steps()
    xs, ws = (
        [mp.matrix(row) for row in part.case.data[steps].tolist()],
        part.input("weights", steps, 1),
    )
    n, d, seen = mp.fsum(ws), len(model.mu0), list(zip(ws, xs, strict=True))
    mu, psi = mp.matrix(model.mu0), mp.matrix(model.psi0)
    kappa, nu = mp.mpf(model.kappa0), mp.mpf(model.nu0)
    pull = sum((w * x for w, x in seen), kappa * mu)
    after = sum(
        (w * x * x.T for w, x in seen), psi + kappa * mu * mu.T - pull * pull.T / (kappa + n)
    )
    gammas = mp.fsum(mp.loggamma((nu + n - j) / 2) - mp.loggamma((nu - j) / 2) for j in range(d))
    volume = nu * mp.log(mp.det(psi)) - (nu + n) * mp.log(mp.det(after))
    return gammas + (volume + d * mp.log(kappa / (kappa + n)) - n * d * mp.log(mp.pi)) / 2
