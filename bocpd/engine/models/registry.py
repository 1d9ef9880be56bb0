"""Every built-in model, one a line. Saved files, validation and the command line find them here."""

from .autoregressive_nig import AutoregressiveNIG as AutoregressiveNIG
from .bernoulli_beta import BernoulliBeta as BernoulliBeta
from .binomial_beta import BinomialBeta as BinomialBeta
from .categorical_dirichlet import CategoricalDirichlet as CategoricalDirichlet
from .correlated_nig import CorrelatedNIG as CorrelatedNIG
from .gamma_gamma import GammaGamma as GammaGamma
from .gaussian_nig import GaussianNIG as GaussianNIG
from .independent_nig import IndependentNIG as IndependentNIG
from .linear_trend_nig import LinearTrendNIG as LinearTrendNIG
from .multivariate_niw import MultivariateNIW as MultivariateNIW
from .negative_binomial_beta import NegativeBinomialBeta as NegativeBinomialBeta
from .poisson_gamma import PoissonGamma as PoissonGamma
from .regression_nig import RegressionNIG as RegressionNIG
from .student_t_ng import StudentTNG as StudentTNG
