"""Poisson counts."""

import math

import numpy as np
from scipy.stats.distributions import rv_frozen

from mixlib.exact import Method
from mixlib.exact.conjugate.gamma_poisson import GammaPoisson
from mixlib.family import ExponentialFamily
from mixlib.numerics import Floats, Real, laws
from mixlib.numerics.special import deviance, log_poisson, log_quotient


class Poisson(ExponentialFamily):
    """Counts with mean theta.

    Examples
    --------
    >>> from mixlib import Poisson
    >>> Poisson().fisher(4)
    0.25
    """

    space = sample_space = (0.0, math.inf)
    closed = discrete = True
    inverse_fisher_coefficients = (1, 0)

    def own_method(self, prior: object) -> Method | None:
        return GammaPoisson.recognise(self, prior)

    def minimax_regret(self, n: Floats) -> Floats:
        return np.full(n.shape, np.inf)

    def _fisher(self, theta: Floats) -> Floats:
        return 1 / theta

    def _divergence(self, theta: Floats, other: Floats) -> Floats:
        return deviance(theta, other)

    def variance(self, theta: Real) -> Real:
        return theta

    def flatten(self, theta: Real) -> Floats:
        return 2 * np.sqrt(theta)

    def unflatten(self, u: Real) -> Floats:
        return np.maximum(u, 0) ** 2 / 4

    def log_ratio(self, total: Real, n: Real, other: Real, theta: Real) -> Floats:
        return total * log_quotient(other, theta, other - theta) - n * (other - theta)

    def log_sum_density(self, total: Real, theta: Real, n: Real) -> Floats:
        return log_poisson(total, n * theta)

    def sum_law(self, theta: Real, n: Real) -> rv_frozen:
        return laws.poisson(np.multiply(n, theta))
