"""A run's level, which is the mean of an observation given the parameters, and its posterior."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
import scipy

from .families.normal_gamma import NormalGammaPrior
from .families.regression import Regression, regression_student
from .mixture import Mixture
from .pair import Array, Pair, Stats
from .pairs.bernoulli_beta import BernoulliBeta
from .pairs.binomial_beta import BinomialBeta
from .pairs.categorical_dirichlet import CategoricalDirichlet
from .pairs.correlated_nig import CorrelatedNIG
from .pairs.gamma_gamma import GammaGamma
from .pairs.multivariate_niw import MultivariateNIW
from .pairs.negative_binomial_beta import NegativeBinomialBeta
from .pairs.poisson_gamma import PoissonGamma
from .record import Record


@singledispatch
def level(pair: Any, stats: Stats, past: Array, **given: Any) -> Any:
    """The SciPy distribution for every run. Any other pair has a method of this name, or none."""
    if not hasattr(pair, "level"):
        raise NotImplementedError(f"{type(pair).__name__} needs a level() method for this")
    return pair.level(stats, past, **given)


@level.register
def _(pair: NormalGammaPrior, s: Stats, past: Array) -> Any:
    return scipy.stats.t(2 * s["alpha"], s["mu"], np.sqrt(s["beta"] / s["alpha"] / s["kappa"]))


@level.register
def _(pair: Regression, s: Stats, past: Array, **given: Any) -> Any:
    """A missing regressor counts at the run's average."""
    u = pair.regressors(past, **given)
    return scipy.stats.t(*regression_student(s, np.where(np.isnan(u), s["centre"], u), noise=0))


@level.register
def _(pair: CorrelatedNIG, s: Stats, past: Array) -> Any:
    return scipy.stats.t(*regression_student(s, 0 * s["centre"], noise=0))


@level.register
def _(pair: MultivariateNIW, s: Stats, past: Array) -> Any:
    df, spread = (s["nu"] - len(pair.mu0) + 1)[:, None], np.linalg.norm(s["root"], axis=1)
    return scipy.stats.t(df, s["mu"], spread / np.sqrt(s["kappa"][:, None] * df))


@level.register
def _(pair: PoissonGamma, s: Stats, past: Array, exposure: float = 1) -> Any:
    return scipy.stats.gamma(s["alpha"], scale=exposure / s["beta"])


@level.register
def _(pair: GammaGamma, s: Stats, past: Array) -> Any:
    return scipy.stats.invgamma(s["alpha"], scale=pair.shape * s["beta"])


@level.register(BernoulliBeta)
@level.register(BinomialBeta)
def _(pair: Pair, s: Stats, past: Array, trials: float = 1) -> Any:
    return scipy.stats.beta(s["alpha"], s["beta"], scale=trials)


@level.register
def _(pair: NegativeBinomialBeta, s: Stats, past: Array) -> Any:
    return scipy.stats.betaprime(s["beta"], s["alpha"], scale=pair.r)


@level.register
def _(pair: CategoricalDirichlet, s: Stats, past: Array) -> Any:
    """The Beta with the mean and variance of the mean code. With no lag known, rows are pooled."""
    known = pair.lags and not np.isnan(past[0])
    counts = s["alpha"][:, int(past[0])] if known else s["alpha"].sum(axis=1)
    n, u = counts.sum(axis=1), np.linspace(0, 1, counts.shape[1])
    mean = counts @ u / n
    variance = np.vecdot(counts, (u - mean[:, None]) ** 2) / n / (n + 1)
    worth = mean * (1 - mean) / variance - 1
    return scipy.stats.beta(worth * mean, worth * (1 - mean), scale=len(u) - 1)


def band(
    pair: Pair,
    shape: tuple[int, ...],
    steps: Sequence[Record],
    segments: tuple[Array, Array, Array],
    tail: float,
    inputs: dict[str, Any],
) -> Array:
    """For each step and column, the mean and two quantiles of

    p(level_t) = sum over segments [s, e) that hold t of P([s, e) | all) p(level_t | x_s..x_{e-1})

    `steps` start with `pair.lags` of history. `inputs` stand in for theirs of the same name.
    """
    (first, end, weight), windows = segments, list(pair.windows(steps))
    times = np.cumsum([step.elapsed for step in windows])

    def asked(stats: Stats, step: Record) -> tuple[Any, Array]:
        past = step.x[:-1] if pair.lags else np.empty(0)
        given = {name: v for name, v in step.given.items() if name != "weight"}
        return level(pair, stats, past, **given | inputs), past

    asked(pair.fresh(), windows[0])  # to fail before the work, if it will
    runs = {}
    for s in np.unique(first).tolist():
        stats, ends = None, set(end[first == s].tolist())
        for e in range(s + 1, max(ends) + 1):
            stats = pair.fold(stats, steps[e - 1 : e + pair.lags])
            if e in ends:  # with its clock wound back to time 0
                runs[s, e] = pair.advance(stats, -times[e - 1] - 1)
    ordered = [runs[key] for key in zip(first.tolist(), end.tolist(), strict=True)]
    every = {name: np.concatenate([run[name] for run in ordered]) for name in ordered[0]}

    out = []
    for t, step in enumerate(windows):
        holds = (first <= t) & (t < end)
        stats = pair.advance({name: v[holds] for name, v in every.items()}, times[t])
        (frozen, past), weights = asked(stats, step), weight[holds]
        if np.ndim(frozen.args[0] if frozen.args else 0) > 1 + len(shape):
            weights = weights[:, None] * pair.components(stats, past)
        mixtures = Mixture.marginals(frozen, weights, shape)
        out.append([[m.mean(), m.quantile(tail), m.quantile(1 - tail)] for m in mixtures])
    return np.array(out)
