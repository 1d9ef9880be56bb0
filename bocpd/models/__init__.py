"""Observation models, one conjugate pair a file."""

from collections.abc import Callable

import numpy as np

from .autoregressive_nig import AutoregressiveNIG
from .base import CustomPair, KernelModel, Model
from .bernoulli_beta import BernoulliBeta
from .binomial_beta import BinomialBeta
from .gamma_gamma import GammaGamma
from .gaussian_nig import GaussianNIG
from .linear_trend_nig import LinearTrendNIG
from .multivariate_niw import MultivariateNIW
from .poisson_gamma import PoissonGamma
from .student_t_ng import StudentTNG

__all__ = [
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
