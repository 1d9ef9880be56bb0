"""Observation models, one conjugate pair a file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .autoregressive_nig import AutoregressiveNIG
from .base import CustomPair, KernelModel, Model, check_model
from .bernoulli_beta import BernoulliBeta
from .binomial_beta import BinomialBeta
from .gamma_gamma import GammaGamma
from .gaussian_nig import GaussianNIG
from .linear_trend_nig import LinearTrendNIG
from .multivariate_niw import MultivariateNIW
from .poisson_gamma import PoissonGamma
from .student_t_ng import StudentTNG

__all__ = [
    "CLASSES",
    "PAIRS",
    "AutoregressiveNIG",
    "BernoulliBeta",
    "BinomialBeta",
    "CustomPair",
    "GammaGamma",
    "GaussianNIG",
    "KernelModel",
    "LinearTrendNIG",
    "Model",
    "MultivariateNIW",
    "PoissonGamma",
    "StudentTNG",
    "check_model",
]

PAIRS: "dict[str, Callable[[np.random.Generator], KernelModel]]" = {
    "gaussian_nig": GaussianNIG.random,
    "student_t_ng": StudentTNG.random,
    "student_t_grid": StudentTNG.random_grid,
    "poisson_gamma": PoissonGamma.random,
    "bernoulli_beta": BernoulliBeta.random,
    "binomial_beta": BinomialBeta.random,
    "gamma_gamma": GammaGamma.random,
    "linear_trend_nig": LinearTrendNIG.random,
    "autoregressive_nig": AutoregressiveNIG.random,
    "multivariate_niw": MultivariateNIW.random,
}
"""Every kernel, with a maker of random models for it. Tests and validation run over this."""

_OWNERS = [maker.__self__ for maker in PAIRS.values()]  # type: ignore[attr-defined]
CLASSES: dict[str, Any] = {kind.__name__: kind for kind in _OWNERS}
"""Their classes by name. Saved files, `compare` and the command line know these."""
